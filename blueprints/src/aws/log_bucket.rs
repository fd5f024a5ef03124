//! The bucket that AWS delivers access logs to.

use terrane::prelude::*;
use typed_builder::TypedBuilder;

use super::{Bucket, hardened::Encryption, lookup};
use crate::{TierDefaults, unique_name};

/// A bucket for the access logs of load balancers and other buckets in its region. Every network has one.
///
/// # Enforced
///
/// - Everything that a [`Bucket`] enforces. It uses S3 managed keys (SSE-S3), because AWS delivers these logs with no
///   other kind.
/// - AWS may write only this account's logs to it. They are deleted after the tier's `log_days`.
///
/// # Testing
///
/// Applied on an emulator, which delivers no logs.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct LogBucket {
    /// The last part of its name, before the random suffix. Default: `logs`.
    #[builder(default = "logs".to_owned(), setter(into))]
    pub name: String,
}

/// A log bucket, in this stack or another.
#[derive(Clone, Debug, Contract)]
#[contract(name = "log_bucket")]
pub struct LogBucketRef {
    /// Its name.
    pub name: Expr<String>,
}

impl Component for LogBucket {
    type Handle = LogBucketRef;

    fn add_to(self, scope: &Scope) -> LogBucketRef {
        let bucket = Bucket::builder().expire_after_days(TierDefaults::of(scope.tier()).log_days).build();
        let hardened = bucket.harden(scope, unique_name(scope, &self.name), Encryption::S3);
        let (arn, account) = (hardened.bucket.arn(), lookup::account(scope));
        let load_balancers = json_expr!({
            "Sid": "LoadBalancerLogs",
            "Effect": "Allow",
            "Principal": { "Service": "logdelivery.elasticloadbalancing.amazonaws.com" },
            "Action": "s3:PutObject",
            "Resource": format_expr!("{arn}/load-balancers/AWSLogs/{account}/*"),
        });
        let buckets = json_expr!({
            "Sid": "BucketLogs",
            "Effect": "Allow",
            "Principal": { "Service": "logging.s3.amazonaws.com" },
            "Action": "s3:PutObject",
            "Resource": format_expr!("{arn}/s3/*"),
            "Condition": { "StringEquals": { "aws:SourceAccount": account } },
        });
        // A load balancer tests its access at once, so whatever uses the name must wait for the policy.
        LogBucketRef { name: hardened.add_policy(scope, vec![load_balancers, buckets]).bucket() }
    }
}
