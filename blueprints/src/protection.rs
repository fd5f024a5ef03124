//! Turns off the protection that resources have in production.
//!
//! A cloud's own deletion protection fails only in the middle of an apply, after everything that depends on the
//! resource has been destroyed. So the building blocks also set `prevent_destroy`, which stops the plan.

use terrane::Block;

/// Turns off `prevent_destroy` and the cloud's deletion protection, for every resource type that this crate protects.
///
/// Call it from [`App::transform`](terrane::App::transform) for the stack or blocks that you want to destroy, and apply
/// that change first. Final snapshots are still taken, and you must still empty a bucket.
pub fn lift_protection(block: &mut Block) {
    #[cfg(feature = "aws")]
    crate::aws::protection::lift(block);
    #[cfg(feature = "google")]
    crate::google::protection::lift(block);
    #[cfg(feature = "kubernetes")]
    crate::kubernetes::protection::lift(block);
}
