//! The bucket that Terraform keeps state in.

use schemars::JsonSchema;
use serde::Deserialize;
use terrane::prelude::*;

use super::Bucket;
use crate::retention::STATE_VERSION_DAYS;

/// The bucket for the `gcs` backend, as a stack of its own.
///
/// # Outputs
///
/// `bucket`.
///
/// # Enforced
///
/// Everything that a `Bucket` enforces. Earlier versions of each state are kept for 90 days, and it has
/// `prevent_destroy` in every tier.
///
/// # Testing
///
/// Planned with a mock provider.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StateStack {
    /// The bucket's exact name, as in `[terrane.backend]`.
    pub state_bucket: String,
}

impl Blueprint for StateStack {
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    fn build(&self, stack: &Stack) -> Result<()> {
        let bucket = Bucket::builder().keep_versions_days(STATE_VERSION_DAYS).build();
        let bucket = bucket.create(&stack.scope("state"), Expr::new(&self.state_bucket), Tier::Production);
        stack.output("bucket", bucket.name);
        Ok(())
    }
}
