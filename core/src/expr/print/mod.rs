//! Prints expressions in HCL syntax.

mod layout;
mod line;
mod loop_names;
mod precedence;
mod redact;
pub(crate) mod text;

pub(crate) use layout::{attribute_value, write_aligned};
pub(crate) use line::{Mode, Names, Printer};
pub(crate) use loop_names::is_free;
