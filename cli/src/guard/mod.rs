//! Checks of the checkout against what git knows, since a working copy can be out of date or missing something.

pub mod behind;
pub mod states;
