//! Values for a stack's variables, from the environment and from secrets files.

pub mod declared;
pub mod redactor;
pub mod values;
