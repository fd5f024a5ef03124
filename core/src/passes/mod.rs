//! The passes that turn what a blueprint added into a finished stack. `run.rs` has their order. None touches a file of
//! the output.

mod existing;
mod finished;
mod inherit;
mod kinds;
mod merge;
mod moves;
mod policy;
mod provider_rules;
mod providers;
mod raw;
mod retire;
mod run;
mod secrets;
mod settings;
mod switched_off;
mod tags;
mod verify;

pub(crate) use existing::ExistingHcl;
pub(crate) use finished::FinishedStack;
pub use policy::{DefaultPolicies, Policy, Reference, Review};
pub(crate) use policy::{enforce, waiver_problem};
pub(crate) use run::{Conventions, Inputs, run};
#[cfg(feature = "hcl")]
pub(crate) use {
    existing::{HclConfiguration, HclRequirement},
    merge::HclArgument,
};
