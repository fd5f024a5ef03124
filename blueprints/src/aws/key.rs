//! KMS keys.

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

use super::{lookup, policy::document};
use crate::TierDefaults;

/// A customer managed KMS key. Every network has one, so that snapshots outlive the service that created them.
///
/// # Enforced
///
/// - It rotates every year, and its deletion waits 30 days. In production it has `prevent_destroy`.
/// - Its policy leaves access to the account's IAM policies, and lets CloudWatch Logs use it for this account's log
///   groups.
///
/// # Testing
///
/// Applied on an emulator, which does not evaluate policies.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct EncryptionKey {
    /// The last part of its alias. Default: `key`.
    #[builder(default = "key".to_owned(), setter(into))]
    pub name: String,
}

/// A key, in this stack or another.
#[derive(Clone, Debug, Contract)]
#[contract(name = "key")]
pub struct EncryptionKeyRef {
    /// Its ARN.
    pub arn: Expr<String>,
}

impl Component for EncryptionKey {
    type Handle = EncryptionKeyRef;

    fn add_to(self, scope: &Scope) -> EncryptionKeyRef {
        let (partition, region, account) = (lookup::partition(scope), lookup::region(scope), lookup::account(scope));
        let name = scope.name(&self.name);
        let policy = document(json_expr!([
            {
                "Sid": "LeaveAccessToIam",
                "Effect": "Allow",
                "Principal": { "AWS": format_expr!("arn:{partition}:iam::{account}:root") },
                "Action": "kms:*",
                "Resource": "*",
            },
            {
                "Sid": "EncryptLogGroups",
                "Effect": "Allow",
                "Principal": { "Service": format_expr!("logs.{region}.amazonaws.com") },
                "Action": ["kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:GenerateDataKey*", "kms:ReEncrypt*"],
                "Resource": "*",
                "Condition": { "ArnLike": {
                    "kms:EncryptionContext:aws:logs:arn": format_expr!("arn:{partition}:logs:{region}:{account}:*"),
                } },
            },
        ]));
        let key = aws::KmsKey::builder()
            .description(&name)
            .enable_key_rotation(true)
            .deletion_window_in_days(30)
            .policy(policy);
        let key = scope.add("key", key.build().prevent_destroy(TierDefaults::of(scope.tier()).protected));
        scope.add("alias", aws::KmsAlias::builder().name(format!("alias/{name}")).target_key_id(key.key_id()).build());
        EncryptionKeyRef { arn: key.arn() }
    }
}

/// The key's ARN as a list of one or none. Unlike a null, its length is known before the key exists.
pub(crate) fn arns(key: Option<&EncryptionKeyRef>) -> Expr<List<String>> {
    Expr::new(key.map(|key| &key.arn).into_iter())
}

/// `statements`, and one that allows `actions` on `keys` only through `service`.
pub(crate) fn with_key_use(
    mut statements: Vec<Json>,
    keys: &Expr<List<String>>,
    service: &str,
    actions: &[&str],
) -> Expr<Any> {
    let statement = |keys| key_use(keys, service, actions);
    match func::length(keys).known() {
        Some(length) if length == 0 => {}
        Some(_) => statements.push(statement(keys.untyped())),
        // Only the other stack's state tells whether a shared resource has a key.
        None => return func::concat(statements, keys.map(|key| statement(key.untyped()))).untyped(),
    }
    Expr::new(statements)
}

/// The statement that allows `actions` on `keys` only through `service`.
pub(super) fn key_use(keys: Expr<Any>, service: &str, actions: &[&str]) -> Json {
    json_expr!({
        "Effect": "Allow",
        "Action": actions,
        "Resource": keys,
        "Condition": { "StringLike": { "kms:ViaService": format!("{service}.*.amazonaws.com") } },
    })
}
