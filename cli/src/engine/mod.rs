//! Running the engine (Terraform or OpenTofu) in the folders of stacks, and the outcome of each run.

pub mod backend;
pub mod cache;
pub mod changes;
mod clouds;
pub mod context;
pub mod copies;
pub mod copy;
pub mod diagnostic;
#[cfg_attr(not(target_os = "linux"), path = "no_host.rs")]
mod host;
pub mod init;
pub mod installed;
pub mod local_state;
pub mod metadata;
mod modules;
pub mod outcome;
pub mod program;
pub mod progress;
pub mod remote_state;
pub mod runner;
pub mod schedule;
pub mod state;
pub mod stored_metadata;
pub mod stored_secrets;
pub mod workdir;

pub use self::{
    context::{Engine, EngineArgs},
    host::rules as provider_rules,
    outcome::{Outcome, Outcomes, Status},
    state::State,
    workdir::Workdir,
};
