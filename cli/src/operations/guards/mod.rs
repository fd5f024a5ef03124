//! Safety checks that stop a run when this checkout is out of date, or a state is missing or half written.

pub mod behind;
pub mod lost_state;
pub mod unfinished_move;
pub mod unsaved_state;
