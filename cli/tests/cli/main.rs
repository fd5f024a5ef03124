//! The `terrane` command, run as users run it, on what a real synth program writes.
#![cfg(unix)]

mod adopted;
mod approval;
mod behind;
mod broken;
mod ci;
mod convert;
mod copied_secrets;
mod formats;
mod get;
#[cfg(target_os = "linux")]
mod host;
mod interruption;
mod lost;
mod model;
mod moving;
mod project;
mod promotion;
mod protection;
mod retiring;
mod running;
mod safety;
mod secrets;
mod seeing;
mod synth;
mod terminal;
mod upgrade;
mod user;
mod watching;
