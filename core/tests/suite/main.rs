//! The tests of this crate, as one program, so that it is linked once.

mod adoption;
mod assets;
mod backends;
mod compiler;
mod contracts;
mod debug;
mod engine;
mod hcl;
mod hcl_copy;
mod hcl_output;
mod ids;
mod language;
mod limits;
mod live;
mod output;
mod policies;
mod project;
mod provider_rules;
mod providers;
mod secrets;
mod state;
