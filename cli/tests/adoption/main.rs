//! Terrane as a new user gets it: from templates, a git URL and packages, outside this checkout.

mod packages;
mod teams;
mod templates;
mod workshop;
