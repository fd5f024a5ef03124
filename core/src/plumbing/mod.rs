//! What synth and the `terrane` command must do alike. Nothing here is for other programs, and any release may change it.

pub mod credentials;
pub mod local_state;
pub mod location;
pub mod paths;
pub mod pattern;
pub mod stack_json;
pub mod text;
