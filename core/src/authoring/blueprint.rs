//! The trait of a whole stack.

use super::scope::Stack;
use crate::Result;

/// What a whole stack is made of. Its fields are its settings, which the live tree fills in.
///
/// A closure that takes `&Stack` is a blueprint with no settings.
#[diagnostic::on_unimplemented(note = "a closure is a blueprint if its parameter is written `stack: &Stack`")]
pub trait Blueprint {
    /// The version that `terrane list` shows. By default, it is looked up in `Cargo.lock`, which cannot tell two versions
    /// of one crate apart, so a library sets it to `env!("CARGO_PKG_VERSION")`.
    const VERSION: &'static str = "";

    /// Adds the stack's blocks. It must give the same blocks for the same settings, on any machine.
    fn build(&self, stack: &Stack) -> Result<()>;
}

impl<F: Fn(&Stack) -> Result<()>> Blueprint for F {
    fn build(&self, stack: &Stack) -> Result<()> {
        self(stack)
    }
}
