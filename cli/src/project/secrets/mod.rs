//! Values for a stack's variables, from the environment and from secrets files.

pub mod declared;
mod forms;
pub mod members;
pub mod redactor;
pub mod values;
