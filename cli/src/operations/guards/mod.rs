//! Safety checks that stop a run when this checkout is out of date, a state is missing or half written, or a secret would leak.

pub mod behind;
pub mod copied_secrets;
pub mod lost_state;
pub mod missing_state;
pub mod unfinished_move;
pub mod unsaved_state;
