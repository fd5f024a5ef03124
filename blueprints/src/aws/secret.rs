//! Secrets in Secrets Manager.

use terrane::prelude::*;
use terrane_aws as aws;
use terrane_random as random;
use typed_builder::TypedBuilder;

use super::{
    EncryptionKeyRef, Grantee, RoleRef,
    cross_account::{self, Access, ResourcePolicy, Statements},
    key,
    policy::allow,
};
use crate::{Sharing, TierDefaults, debug::debug_with_getters};

const READ: [&str; 2] = ["secretsmanager:DescribeSecret", "secretsmanager:GetSecretValue"];
/// The tag that holds the path of a secret's stack. A name prefix would not work, because one stack's name can start
/// with another's.
const OWNER: &str = "stack";

/// A secret in Secrets Manager.
///
/// # Enforced
///
/// - Its value is write-only, so it never appears in the generated JSON, a plan or state. A literal value fails at
///   synth.
/// - Outside development, a deleted secret can be restored for the tier's `backup_days`. In production it has
///   `prevent_destroy`.
///
/// # Testing
///
/// Applied on an emulator. The test checks that the value is not in the state.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct ManagedSecret {
    /// The last part of its name. Default: `secret`.
    #[builder(default = "secret".to_owned(), setter(into))]
    pub name: String,
    /// Its value, usually a `Secret` setting. Default: 40 random letters and digits.
    #[builder(default, setter(transform = |value: impl IntoExpr<String>| Some(value.into_expr())))]
    pub value: Option<Expr<String>>,
    /// Raise this to write the value again: Terraform cannot see that a write-only value has changed. Default: 1.
    #[builder(default = 1)]
    pub value_version: u32,
    /// Creates the secret without a value, for a person or another tool to fill in. Default: `false`.
    #[builder(default)]
    pub filled_elsewhere: bool,
    /// The KMS key for its value. Default: the AWS managed key for Secrets Manager.
    #[builder(default, setter(transform = |key: &EncryptionKeyRef| Some(key.clone())))]
    pub key: Option<EncryptionKeyRef>,
    /// A setting that can make it use another stack's secret.
    #[builder(default, setter(transform = |sharing: &Sharing| Some(sharing.clone())))]
    pub sharing: Option<Sharing>,
}

/// A secret, either this stack's own or shared from another stack. It holds the ARN and never the value.
#[derive(Clone)]
pub struct ManagedSecretRef {
    scope: Scope,
    shared: SharedSecret,
    origin: Origin,
}

debug_with_getters!(ManagedSecretRef: arn);

/// What created a secret. This decides who writes its policy.
#[derive(Clone)]
enum Origin {
    /// A [`ManagedSecret`], with the statements for other accounts' roles.
    Block(Statements),
    Database,
    Other,
}

#[derive(Clone, Contract)]
pub(super) struct SharedSecret {
    pub arn: Expr<String>,
    pub key_arns: Expr<List<String>>,
}

impl Component for ManagedSecret {
    type Handle = ManagedSecretRef;

    fn add_to(self, scope: &Scope) -> ManagedSecretRef {
        let shared = Sharing::resolve(self.sharing.as_ref(), scope, &self.name, || self.create(scope));
        ManagedSecretRef { scope: scope.clone(), shared, origin: Origin::Block(Statements::default()) }
    }
}

impl ManagedSecret {
    fn create(&self, scope: &Scope) -> SharedSecret {
        let tier = TierDefaults::of(scope.tier());
        let secret = aws::SecretsmanagerSecret::builder()
            .name(scope.name(&self.name))
            .kms_key_id(self.key.as_ref().map(|key| &key.arn))
            .tags([(OWNER, scope.path())])
            .recovery_window_in_days(if tier.disposable { 0 } else { tier.backup_days });
        let mut arn = scope.add("secret", secret.build().prevent_destroy(tier.protected)).arn();
        if !self.filled_elsewhere {
            let value = self.value.clone().unwrap_or_else(|| {
                scope.add("random", random::ephemeral::Password::builder().length(40).special(false).build()).result()
            });
            let version = aws::SecretsmanagerSecretVersion::builder().secret_id(arn).secret_string_wo(value);
            // Whatever is given the ARN waits until there is a value to read.
            arn = scope.add("value", version.secret_string_wo_version(self.value_version).build()).secret_id();
        } else if self.value.is_some() {
            scope.fail("a secret that is `filled_elsewhere` cannot have a `value`; remove one of them");
        }
        SharedSecret { arn, key_arns: key::arns(self.key.as_ref()) }
    }
}

impl ManagedSecretRef {
    /// Refers to a secret that was created elsewhere. Pass its `key`, unless it uses the AWS managed key. Its grants
    /// are added to `scope`.
    pub fn existing(scope: &Scope, arn: impl IntoExpr<String>, key: Option<&EncryptionKeyRef>) -> Self {
        Self {
            scope: scope.clone(),
            shared: SharedSecret { arn: arn.into_expr(), key_arns: key::arns(key) },
            origin: Origin::Other,
        }
    }

    pub(super) fn of_database(scope: &Scope, secret: &SharedSecret) -> Self {
        Self { scope: scope.clone(), shared: secret.clone(), origin: Origin::Database }
    }

    /// Its ARN.
    pub fn arn(&self) -> Expr<String> {
        self.shared.arn.clone()
    }

    /// Lets `grantee` read the value.
    #[track_caller]
    pub fn grant_read(&self, grantee: &impl Grantee) {
        grantee.role().grant(&self.scope, "read", self.read_statements());
        self.allow_in_resource_policy(grantee.role());
    }

    /// The secret's side of a grant to `role`.
    #[track_caller]
    pub(super) fn allow_in_resource_policy(&self, role: &RoleRef) {
        match &self.origin {
            Origin::Block(so_far) => {
                let access = Access {
                    resource: self.arn(),
                    policy: ResourcePolicy::Secret { so_far: so_far.clone() },
                    statements: vec![allow(READ, ["*"])],
                    keys: self.shared.key_arns.clone(),
                    key_actions: &["kms:Decrypt"],
                };
                cross_account::allow_in_resource_policy(&self.scope, role, access);
            }
            Origin::Database => cross_account::refuse(&self.scope, role, self.arn(), "a database's password"),
            Origin::Other => {}
        }
    }

    pub(super) fn read_statements(&self) -> Expr<Any> {
        read([self.arn()], &self.shared.key_arns)
    }
}

/// The statements that allow reading the secrets at `arns`, which are encrypted with `keys`.
pub(crate) fn read(arns: impl IntoExpr<List<String>>, keys: &Expr<List<String>>) -> Expr<Any> {
    with_decryption(allow(READ, arns), keys)
}

/// Like [`read`], but only for those of `secrets` that this stack creates.
pub(super) fn read_own(scope: &Scope, secrets: Expr<String>, keys: Expr<String>) -> Expr<Any> {
    let tag = format!("aws:ResourceTag/{OWNER}");
    let is_own = json_expr!({ "StringEquals": { tag: scope.path() } });
    let read = json_expr!({ "Effect": "Allow", "Action": READ, "Resource": secrets, "Condition": is_own });
    with_decryption(read, &Expr::new([keys]))
}

fn with_decryption(read: Json, keys: &Expr<List<String>>) -> Expr<Any> {
    key::with_key_use(vec![read], keys, "secretsmanager", &["kms:Decrypt"])
}
