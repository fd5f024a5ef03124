//! Checks what modules and HCL plan against the policies that Rust is checked against at synth.

mod check;
mod facts;
mod marks;
mod outline;
mod read;
mod references;
mod values;

#[cfg(feature = "hcl")]
pub(crate) use check::Input;
pub(crate) use check::PlanCheck;
#[cfg(feature = "hcl")]
pub(crate) use facts::Needed;
pub(crate) use facts::SourceFacts;
pub(crate) use outline::calls_remote_module;
