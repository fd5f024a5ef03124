//! S3 buckets.

use std::{fmt, rc::Rc};

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

use super::{
    EncryptionKeyRef, Grantee, LogBucketRef,
    cross_account::{self, Access, ResourcePolicy},
    hardened::Encryption,
    key,
    policy::allow,
};
use crate::{Sharing, debug::debug_with_getters, unique_name};

const READ: &str = "s3:GetObject";
pub(super) const DELETE: &str = "s3:DeleteObject";
const UPLOAD: [&str; 3] = ["s3:AbortMultipartUpload", "s3:ListMultipartUploadParts", "s3:PutObject"];
/// S3 decrypts the parts of a multipart upload to join them.
const UPLOAD_KEY_USE: [&str; 2] = ["kms:Decrypt", "kms:GenerateDataKey"];

/// Makes a statement of a bucket's policy from the bucket's ARN.
type Statement = Rc<dyn Fn(&Expr<String>) -> Json>;

/// A private S3 bucket.
///
/// # Enforced
///
/// - Public access is blocked, ACLs are off, and plain HTTP is denied.
/// - Objects are encrypted and versioned. Incomplete uploads are deleted after 7 days.
/// - It has `force_destroy` only in development. In production it has `prevent_destroy`.
///
/// # Testing
///
/// Applied on an emulator, both as a stack's own bucket and as a shared one. Its access logging is only checked with
/// `terraform validate`.
#[derive(Clone, TypedBuilder)]
#[builder(mutators(
    /// Adds a statement to its policy, such as one for another account. `statement` is given the bucket's ARN.
    pub fn statement(&mut self, statement: impl Fn(&Expr<String>) -> Json + 'static) {
        self.statements.push(Rc::new(statement));
    }
))]
#[non_exhaustive]
pub struct Bucket {
    /// The last part of its name, before the random suffix. Default: `bucket`.
    #[builder(default = "bucket".to_owned(), setter(into))]
    pub name: String,
    /// The KMS key that encrypts its objects. Default: the AWS managed key for S3. If a role in another account is
    /// granted access, the default is S3 managed keys (SSE-S3).
    #[builder(default, setter(transform = |key: &EncryptionKeyRef| Some(key.clone())))]
    pub key: Option<EncryptionKeyRef>,
    /// The bucket for its access logs. By default, requests are not logged.
    #[builder(default, setter(transform = |logs: &LogBucketRef| Some(logs.clone())))]
    pub access_logs: Option<LogBucketRef>,
    /// Days after which objects are deleted. By default, they are kept.
    #[builder(default, setter(into))]
    pub expire_after_days: Option<u32>,
    /// Days for which replaced and deleted objects can be restored. Default: the tier's `backup_days`.
    #[builder(default, setter(into))]
    pub keep_versions_days: Option<u32>,
    /// More statements for its bucket policy. Add them with `statement(closure)`. The closure gets the bucket's ARN. S3
    /// refuses a statement that would make it public.
    #[builder(via_mutators)]
    pub statements: Vec<Statement>,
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

debug_with_getters!(BucketRef: name, arn);

#[derive(Clone, Contract)]
struct SharedBucket {
    name: Expr<String>,
    arn: Expr<String>,
    key_arns: Expr<List<String>>,
}

impl fmt::Debug for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, key, access_logs, expire_after_days, keep_versions_days, statements, sharing } = self;
        f.debug_struct("Bucket")
            .field("name", name)
            .field("key", key)
            .field("access_logs", access_logs)
            .field("expire_after_days", expire_after_days)
            .field("keep_versions_days", keep_versions_days)
            .field("statements", &format_args!("<{} closures>", statements.len()))
            .field("sharing", sharing)
            .finish()
    }
}

impl Component for Bucket {
    type Handle = BucketRef;

    fn add_to(self, scope: &Scope) -> BucketRef {
        let shared = Sharing::resolve(self.sharing.as_ref(), scope, &self.name, || {
            let hardened = self.harden(scope, unique_name(scope, &self.name), Encryption::Kms);
            hardened.add_policy(scope, self.statements.iter().map(|make| make(&hardened.bucket.arn())).collect());
            SharedBucket::of(&hardened.bucket, self.key.as_ref())
        });
        BucketRef { scope: scope.clone(), shared }
    }
}

impl BucketRef {
    /// Its name.
    pub fn name(&self) -> Expr<String> {
        self.shared.name.clone()
    }

    /// Its ARN.
    pub fn arn(&self) -> Expr<String> {
        self.shared.arn.clone()
    }

    /// Lets `grantee` list and read objects.
    #[track_caller]
    pub fn grant_read(&self, grantee: &impl Grantee) {
        self.grant(grantee, "read", vec![self.listing(), self.on_objects(&[READ])], &["kms:Decrypt"]);
    }

    /// Lets `grantee` upload and replace objects, but not read or delete them.
    #[track_caller]
    pub fn grant_write(&self, grantee: &impl Grantee) {
        self.grant(grantee, "write", vec![self.on_objects(&UPLOAD)], &UPLOAD_KEY_USE);
    }

    /// Lets `grantee` list, read, upload, replace and delete objects, but not their earlier versions.
    #[track_caller]
    pub fn grant_manage(&self, grantee: &impl Grantee) {
        let actions = [&[READ, DELETE][..], &UPLOAD].concat();
        self.grant(grantee, "manage", vec![self.listing(), self.on_objects(&actions)], &UPLOAD_KEY_USE);
    }

    #[track_caller]
    fn grant(&self, grantee: &impl Grantee, intent: &str, statements: Vec<Json>, key_actions: &'static [&'static str]) {
        let all = key::with_key_use(statements.clone(), &self.shared.key_arns, "s3", key_actions);
        grantee.role().grant(&self.scope, intent, all);
        let (resource, keys) = (self.arn(), self.shared.key_arns.clone());
        let access = Access { resource, policy: ResourcePolicy::Bucket, statements, keys, key_actions };
        cross_account::allow_in_resource_policy(&self.scope, grantee.role(), access);
    }

    fn listing(&self) -> Json {
        allow(["s3:ListBucket"], [self.arn()])
    }

    pub(super) fn of(scope: &Scope, bucket: &aws::S3Bucket, key: Option<&EncryptionKeyRef>) -> Self {
        Self { scope: scope.clone(), shared: SharedBucket::of(bucket, key) }
    }

    pub(super) fn on_objects(&self, actions: &[&str]) -> Json {
        allow(actions, [format_expr!("{}/*", self.shared.arn)])
    }
}

impl SharedBucket {
    fn of(bucket: &aws::S3Bucket, key: Option<&EncryptionKeyRef>) -> Self {
        Self { name: bucket.bucket(), arn: bucket.arn(), key_arns: key::arns(key) }
    }
}
