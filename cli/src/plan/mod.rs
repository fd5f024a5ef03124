//! Making plans, deciding whether they may be applied, and applying them.

mod apply;
mod approval;
mod changes;
mod collector;
pub mod crossing;
mod details;
mod digest;
mod inspect;
mod json;
mod marked;
mod planner;
pub mod reviewed;
mod run;
mod saved;
mod teardown;
mod vanished;

pub use self::{
    apply::Rollout,
    approval::{Approval, ApprovalArgs},
    changes::{Action, Changes, ResourceChange},
    details::{is_saved, show},
    planner::{Planner, Purpose, Reuse},
    run::run_plan,
    saved::discard,
};
