//! The bucket that Terraform keeps state in.

use schemars::JsonSchema;
use serde::Deserialize;
use terrane::prelude::*;

use super::{Bucket, LogBucket, hardened::Encryption};
use crate::retention::STATE_VERSION_DAYS;

/// The bucket for the `s3` backend, as a stack of its own. It uses S3 lock files, so there is no DynamoDB table.
///
/// `docs/blueprints.md` shows how to move this stack's own state into the bucket.
///
/// # Outputs
///
/// `bucket`.
///
/// # Enforced
///
/// - Everything that a `Bucket` enforces. Earlier versions of each state are kept for 90 days, and every request is
///   logged.
/// - In every tier it has `prevent_destroy`, and its policy denies `s3:DeleteBucket`.
///
/// # Testing
///
/// Applied on an emulator. The test then migrates the stack's own state into the bucket. Its access logging is only
/// checked with `terraform validate`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StateStack {
    /// The bucket's exact name, as in `[terrane.backend]`.
    pub state_bucket: String,
}

impl Blueprint for StateStack {
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    fn build(&self, stack: &Stack) -> Result<()> {
        let scope = stack.scope("state");
        let logs = stack.add("logs", LogBucket::builder().build());
        let bucket = Bucket::builder().keep_versions_days(STATE_VERSION_DAYS).access_logs(&logs).build();
        let hardened = bucket.harden(&scope, Expr::new(&self.state_bucket), Encryption::Kms);
        scope.edit::<terrane_aws::S3Bucket>("bucket", |bucket| {
            bucket.force_destroy(false).build().prevent_destroy(true)
        });
        let keep = json_expr!({
            "Sid": "DenyDeletion",
            "Effect": "Deny",
            "Principal": "*",
            "Action": "s3:DeleteBucket",
            "Resource": hardened.bucket.arn(),
        });
        hardened.add_policy(&scope, vec![keep]);
        stack.output("bucket", hardened.bucket.bucket());
        Ok(())
    }
}
