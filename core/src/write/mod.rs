//! Writes a finished stack as JSON or HCL. A writer changes and checks nothing.

mod files;
mod hcl;
mod json;
mod parts;

pub(crate) use files::{File, body_as_json, files, in_both_formats, is_generated};
