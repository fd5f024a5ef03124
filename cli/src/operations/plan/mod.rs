//! Making plans, deciding whether they may be applied, and applying them.

pub mod apply;
pub mod approval;
pub mod collector;
pub mod cross_stack;
pub mod destroy_order;
pub mod details;
pub mod digest;
pub mod inspect;
pub mod json;
pub mod metadata_changes;
pub mod planner;
pub mod reviewed;
pub mod run;
pub mod saved;
pub mod vanished;
