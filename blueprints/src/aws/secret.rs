//! Secrets in Secrets Manager.

use terrane::prelude::*;
use terrane_aws as aws;
use terrane_random as random;
use typed_builder::TypedBuilder;

use super::{Grantee, KeyRef, key, role::allow};
use crate::{Sharing, TierDefaults};

/// A secret in Secrets Manager.
///
/// # Enforced
///
/// - Its value is write-only, so it is in no JSON, plan or state. A literal value fails at synth.
/// - Outside development, a deleted secret can be restored for the tier's `backup_days`.
///
/// # Proof
///
/// Applied on an emulator, and the state searched for the value.
#[derive(TypedBuilder)]
#[non_exhaustive]
pub struct ManagedSecret {
    /// The last part of its name. Unset, `secret`.
    #[builder(default = "secret".to_owned(), setter(into))]
    pub name: String,
    /// Its value, usually a `Secret` setting. Unset, 40 random letters and digits.
    #[builder(default, setter(transform = |value: impl IntoExpr<String>| Some(value.into_expr())))]
    pub value: Option<Expr<String>>,
    /// Raise this to write the value again: Terraform cannot see that a write-only value has changed. Unset, 1.
    #[builder(default = 1)]
    pub version: u32,
    /// Writes no value, because a person or another tool does.
    #[builder(setter(strip_bool))]
    pub filled_elsewhere: bool,
    /// The key for its value. Unset, the one that AWS manages for Secrets Manager.
    #[builder(default, setter(transform = |key: &KeyRef| Some(key.clone())))]
    pub key: Option<KeyRef>,
    /// Lets settings choose another stack's secret.
    #[builder(default, setter(transform = |sharing: &Sharing| Some(sharing.clone())))]
    pub sharing: Option<Sharing>,
}

/// A secret, dedicated or shared. It holds the ARN and never the value.
#[derive(Clone)]
pub struct SecretRef {
    pub(super) scope: Scope,
    pub(super) shared: SharedSecret,
}

#[derive(Clone, Contract)]
pub(super) struct SharedSecret {
    pub arn: Expr<String>,
    pub key_arns: Expr<List<String>>,
}

impl Component for ManagedSecret {
    type Handle = SecretRef;

    fn add_to(self, scope: &Scope) -> SecretRef {
        let shared = Sharing::resolve(self.sharing.as_ref(), scope, &self.name, || self.create(scope));
        SecretRef { scope: scope.clone(), shared }
    }
}

impl ManagedSecret {
    fn create(&self, scope: &Scope) -> SharedSecret {
        let tier = TierDefaults::of(scope.tier());
        let secret = aws::SecretsmanagerSecret::builder()
            .name(scope.name(&self.name))
            .kms_key_id(self.key.as_ref().map(|key| &key.arn))
            .recovery_window_in_days(if tier.disposable { 0 } else { tier.backup_days });
        let mut arn = scope.add("secret", secret.build()).arn();
        if !self.filled_elsewhere {
            let value = self.value.clone().unwrap_or_else(|| {
                scope.add("random", random::ephemeral::Password::builder().length(40).special(false).build()).result()
            });
            let version = aws::SecretsmanagerSecretVersion::builder().secret_id(arn).secret_string_wo(value);
            // Whatever is given the ARN waits until there is a value to read.
            arn = scope.add("value", version.secret_string_wo_version(self.version).build()).secret_id();
        } else if self.value.is_some() {
            scope.fail("a secret that is `filled_elsewhere` cannot have a `value`; remove one of them");
        }
        SharedSecret { arn, key_arns: key::arns(self.key.as_ref()) }
    }
}

impl SecretRef {
    /// Its ARN.
    pub fn arn(&self) -> Expr<String> {
        self.shared.arn.clone()
    }

    /// Lets `grantee` read the value.
    #[track_caller]
    pub fn grant_read(&self, grantee: &impl Grantee) {
        grantee.role().grant(&self.scope, "read", self.read_statements());
    }

    pub(super) fn read_statements(&self) -> Expr<Any> {
        let read = allow(["secretsmanager:DescribeSecret", "secretsmanager:GetSecretValue"], [self.arn()]);
        key::with_key_use(vec![read], &self.shared.key_arns, "secretsmanager", &["kms:Decrypt"])
    }
}
