//! The example company, from its live tree to the real engines.

mod accounts;
mod ansible;
mod checkov;
mod emulator;
mod environment;
mod formats;
mod frozen;
mod google;
mod kubernetes;
mod orders;
mod preconditions;
mod project;
mod snapshots;
mod tags;
mod uploads;
mod validate;
