//! The security settings that every S3 bucket in this crate has.

use terrane::prelude::*;
use terrane_aws as aws;

use super::{Bucket, policy::document};
use crate::{TierDefaults, retention};

/// A bucket with everything but its policy, which each block adds its own statements to.
pub(super) struct Hardened {
    pub bucket: aws::S3Bucket,
    private: aws::S3BucketPublicAccessBlock,
}

/// Whether objects are encrypted with KMS. Some AWS services can read or write only objects with S3 managed keys.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encryption {
    Kms,
    S3,
}

impl Bucket {
    pub(super) fn harden(&self, scope: &Scope, name: Expr<String>, encryption: Encryption) -> Hardened {
        let tier = TierDefaults::of(scope.tier());
        let bucket = aws::S3Bucket::builder().bucket(name).force_destroy(tier.disposable);
        let bucket = scope.add("bucket", bucket.build().prevent_destroy(tier.protected));

        let private = aws::S3BucketPublicAccessBlock::builder()
            .bucket(bucket.id())
            .block_public_acls(true)
            .block_public_policy(true)
            .ignore_public_acls(true)
            .restrict_public_buckets(true);
        let private = scope.add("private", private.build());
        let owned = aws::S3BucketOwnershipControls::builder().bucket(bucket.id());
        scope.add("ownership", owned.rule(|rule| rule.object_ownership("BucketOwnerEnforced")).build());

        let is_kms = encryption == Encryption::Kms;
        let encrypted = aws::S3BucketServerSideEncryptionConfiguration::builder().bucket(bucket.id()).rule(|rule| {
            rule.bucket_key_enabled(is_kms).apply_server_side_encryption_by_default(|by| {
                by.sse_algorithm(if is_kms { "aws:kms" } else { "AES256" })
                    .kms_master_key_id(self.key.as_ref().map(|key| &key.arn))
            })
        });
        scope.add("encryption", encrypted.build());

        if let Some(logs) = &self.access_logs {
            let logging = aws::S3BucketLogging::builder().bucket(bucket.id()).target_bucket(&logs.name);
            scope.add("logging", logging.target_prefix(format_expr!("s3/{}/", bucket.bucket())).build());
        }
        self.add_versions(
            scope,
            &bucket,
            retention::version_days(scope, tier, self.keep_versions_days, self.expire_after_days),
        );
        Hardened { bucket, private }
    }

    fn add_versions(&self, scope: &Scope, bucket: &aws::S3Bucket, days: u32) {
        let versioning = aws::S3BucketVersioning::builder().bucket(bucket.id());
        let versioning = scope.add("versioning", versioning.versioning_configuration(|v| v.status("Enabled")).build());
        let lifecycle = aws::S3BucketLifecycleConfiguration::builder().bucket(bucket.id()).rule(|rule| {
            rule.id("tidy")
                .status("Enabled")
                .filter(|all| all)
                .abort_incomplete_multipart_upload(|upload| upload.days_after_initiation(7))
                .noncurrent_version_expiration(|version| version.noncurrent_days(days))
                .expiration(|expiration| match self.expire_after_days {
                    Some(days) => expiration.days(days),
                    None => expiration.expired_object_delete_marker(true),
                })
        });
        scope.add("lifecycle", lifecycle.build().depends_on(&versioning));
    }
}

impl Hardened {
    /// Adds the bucket's one policy: `statements`, after the one that denies plain HTTP.
    pub fn add_policy(&self, scope: &Scope, mut statements: Vec<Json>) -> aws::S3BucketPolicy {
        let deny_http = json_expr!({
            "Sid": "DenyPlainHttp",
            "Effect": "Deny",
            "Principal": "*",
            "Action": "s3:*",
            "Resource": [self.bucket.arn(), format_expr!("{}/*", self.bucket.arn())],
            "Condition": { "Bool": { "aws:SecureTransport": "false" } },
        });
        statements.insert(0, deny_http);
        let policy = aws::S3BucketPolicy::builder().bucket(self.bucket.id()).policy(document(statements));
        // S3 refuses these two changes to one bucket at the same time.
        scope.add("policy", policy.build().depends_on(&self.private))
    }
}
