//! The work behind the commands, and the safety checks that go with it.

pub mod ci;
pub mod convert;
pub mod diff;
pub mod forget;
pub mod get;
pub mod guards;
pub mod import;
pub mod moves;
pub mod plan;
pub mod watch;
