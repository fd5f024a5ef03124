//! The example company, from its live tree to the real engines.

mod emulator;
mod project;
mod snapshots;
mod uploads;
mod validate;
