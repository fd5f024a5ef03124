//! Cloud Storage buckets.

use terrane::prelude::*;
use terrane_google as google;
use typed_builder::TypedBuilder;

use super::{Grantee, region};
use crate::{Sharing, TierDefaults, debug::debug_with_getters, retention, unique_name};

/// A private Cloud Storage bucket in the environment's region.
///
/// # Enforced
///
/// - Public access is prevented and ACLs are off. Objects are encrypted and versioned.
/// - It has `force_destroy` only in development. In production it has `prevent_destroy`.
///
/// A bucket cannot refuse plain HTTP by itself: for that, use the organisation policy `storage.secureHttpTransport`.
///
/// # Testing
///
/// Applied with a mock provider.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct Bucket {
    /// The last part of its name, before the random suffix. Default: `bucket`.
    #[builder(default = "bucket".to_owned(), setter(into))]
    pub name: String,
    /// Days after which objects are deleted. By default, they are kept.
    #[builder(default, setter(into))]
    pub expire_after_days: Option<u32>,
    /// Days for which replaced and deleted objects can be restored. Default: the tier's `backup_days`.
    #[builder(default, setter(into))]
    pub keep_versions_days: Option<u32>,
    /// The name of a Cloud KMS key that the project's Cloud Storage service agent may use. Default: Google-managed
    /// encryption.
    #[builder(default, setter(strip_option, into))]
    pub key: Option<Expr<String>>,
    /// A setting that can make it use another stack's bucket.
    #[builder(default, setter(transform = |sharing: &Sharing| Some(sharing.clone())))]
    pub sharing: Option<Sharing>,
}

/// A bucket, either this stack's own or shared from another stack.
#[derive(Clone)]
pub struct BucketRef {
    scope: Scope,
    shared: SharedBucket,
}

debug_with_getters!(BucketRef: name);

#[derive(Clone, Contract)]
pub(super) struct SharedBucket {
    pub name: Expr<String>,
}

impl Component for Bucket {
    type Handle = BucketRef;

    fn add_to(self, scope: &Scope) -> BucketRef {
        let create = || self.create(scope, unique_name(scope, &self.name), scope.tier());
        BucketRef { scope: scope.clone(), shared: Sharing::resolve(self.sharing.as_ref(), scope, &self.name, create) }
    }
}

impl Bucket {
    pub(super) fn create(&self, scope: &Scope, name: Expr<String>, tier: Tier) -> SharedBucket {
        let tier = TierDefaults::of(tier);
        let version_days = retention::version_days(scope, tier, self.keep_versions_days, self.expire_after_days);
        let bucket = google::StorageBucket::builder()
            .name(name)
            .location(region(scope).to_uppercase())
            .public_access_prevention("enforced")
            .uniform_bucket_level_access(true)
            .force_destroy(tier.disposable)
            .versioning(|versioning| versioning.enabled(true))
            .encryption_each(&self.key, |encryption, key| encryption.default_kms_key_name(key))
            .lifecycle_rule(|rule| rule.action(|a| a.r#type("AbortIncompleteMultipartUpload")).condition(|c| c.age(7)))
            .lifecycle_rule(|rule| {
                rule.action(|a| a.r#type("Delete")).condition(|c| c.days_since_noncurrent_time(version_days))
            })
            .lifecycle_rule_each(self.expire_after_days, |rule, days| {
                rule.action(|a| a.r#type("Delete")).condition(|c| c.age(days).with_state("LIVE"))
            });
        SharedBucket { name: scope.add("bucket", bucket.build().prevent_destroy(tier.protected)).name() }
    }
}

impl BucketRef {
    /// Its name.
    pub fn name(&self) -> Expr<String> {
        self.shared.name.clone()
    }

    /// Lets `grantee` list and read objects.
    #[track_caller]
    pub fn grant_read(&self, grantee: &impl Grantee) {
        self.grant(grantee, "read", "roles/storage.objectViewer");
    }

    /// Lets `grantee` upload new objects, but not read, replace or delete them. To replace objects, use `grant_manage`.
    #[track_caller]
    pub fn grant_create(&self, grantee: &impl Grantee) {
        self.grant(grantee, "write", "roles/storage.objectCreator");
    }

    /// Lets `grantee` list, read, upload, replace and delete objects.
    #[track_caller]
    pub fn grant_manage(&self, grantee: &impl Grantee) {
        self.grant(grantee, "manage", "roles/storage.objectUser");
    }

    #[track_caller]
    fn grant(&self, grantee: &impl Grantee, intent: &str, role: &str) {
        let account = grantee.service_account();
        let grant = google::StorageBucketIamMember::builder().bucket(self.name()).role(role).member(account.member());
        self.scope.add(&account.grant_id(intent), grant.build());
    }
}
