//! Grants to a role in another account. The resource's policy and its key's policy must both name that role.

use std::{cell::RefCell, rc::Rc};

use terrane::{Block, prelude::*};
use terrane_aws as aws;

use super::{RoleRef, accounts::Accounts, key, policy::document};
use crate::{
    aws_rules::statements::statements,
    baseline::values::{is_set, members},
};

/// What a role has been granted on one resource.
pub(super) struct Access {
    /// An attribute of the resource.
    pub resource: Expr<String>,
    pub policy: ResourcePolicy,
    /// The role's statements about the resource itself.
    pub statements: Vec<Json>,
    pub keys: Expr<List<String>>,
    pub key_actions: &'static [&'static str],
}

/// Where a resource names other accounts' roles.
pub(super) enum ResourcePolicy {
    /// In the policy that every bucket has.
    Bucket,
    /// In a policy that the first such grant adds.
    Queue {
        url: Expr<String>,
        so_far: Statements,
    },
    Secret {
        so_far: Statements,
    },
}

pub(super) type Statements = Rc<RefCell<Vec<Json>>>;

/// Adds `role` to the resource's policies if it is in another account. `scope` is the resource's scope.
#[track_caller]
pub(super) fn allow_in_resource_policy(scope: &Scope, role: &RoleRef, access: Access) {
    let role = role.arn();
    scope.finally(move |scope| {
        refuse_if_shared_across_accounts(scope, &role, &access.resource);
        let accounts = Accounts::of(scope, &role, &access.resource);
        if accounts != Accounts::Same {
            access.open_resource(scope, &role, accounts);
        }
        access.open_keys(scope, &role, accounts);
    });
}

/// Refuses a grant on `what`, which has no policy of its own, if `role` turns out to be in another account.
#[track_caller]
pub(super) fn refuse(scope: &Scope, role: &RoleRef, resource: Expr<String>, what: &'static str) {
    let role = role.arn();
    scope.finally(move |scope| {
        refuse_if_shared_across_accounts(scope, &role, &resource);
        if Accounts::of(scope, &role, &resource) == Accounts::Differ {
            scope.fail(format!(
                "{what} cannot be granted to a role in another account; grant it to a role in its own account, and \
                 let the other role assume that one with `Trust::principal`"
            ));
        }
    });
}

/// Only the stack that makes a resource can write its policy.
fn refuse_if_shared_across_accounts(scope: &Scope, role: &Expr<String>, resource: &Expr<String>) {
    let Some(producer) = scope.producer_of(resource).filter(|_| scope.alias_of(role).is_none()) else { return };
    let allowed = [&**scope, producer].map(|site| site.provider_setting("aws", "allowed_account_ids")?.as_array());
    if let [Some(own), Some(other)] = allowed
        && !own.iter().any(|account| other.contains(account))
    {
        scope.fail(format!(
            "this is shared from `{}`, which is in another account, so the grant would give no access; share from a \
             stack in this account, or remove `shared_from`",
            producer.path()
        ));
    }
}

impl Access {
    fn open_resource(&self, scope: &Scope, role: &Expr<String>, accounts: Accounts) {
        let new = self.statements.iter().map(|statement| with_principal(role, statement)).collect();
        let extend = |so_far: &Statements, new: Vec<Json>| {
            let is_first = so_far.borrow().is_empty();
            so_far.borrow_mut().extend(new);
            (is_first, document(so_far.borrow().clone()))
        };
        match &self.policy {
            ResourcePolicy::Bucket => {
                let Some(block) = scope.block_of(&scope.find::<aws::S3BucketPolicy>("policy").id()) else { return };
                scope.edit::<aws::S3BucketPolicy>("policy", |policy| {
                    policy.policy(with_statements(&block, new)).build()
                });
                use_shareable_encryption(scope);
            }
            ResourcePolicy::Queue { url, so_far } => match extend(so_far, new) {
                (true, all) => {
                    let policy = aws::SqsQueuePolicy::builder().queue_url(url).policy(all);
                    scope.add("policy", policy.build().same_provider_as(url));
                }
                (false, all) => scope.edit::<aws::SqsQueuePolicy>("policy", |policy| policy.policy(all).build()),
            },
            ResourcePolicy::Secret { so_far } => {
                if accounts == Accounts::Differ && !is_set(&self.keys.untyped()) {
                    scope.fail("a role in another account cannot use the AWS managed key; give the secret a `key`");
                }
                match extend(so_far, new) {
                    (true, all) => {
                        let policy = aws::SecretsmanagerSecretPolicy::builder().secret_arn(&self.resource).policy(all);
                        scope.add("policy", policy.block_public_policy(true).build().same_provider_as(&self.resource));
                    }
                    (false, all) => {
                        scope.edit::<aws::SecretsmanagerSecretPolicy>("policy", |policy| policy.policy(all).build());
                    }
                }
            }
        }
    }

    /// `accounts` are those of the role and the resource.
    fn open_keys(&self, scope: &Scope, role: &Expr<String>, accounts: Accounts) {
        let service = match self.policy {
            ResourcePolicy::Bucket => "s3",
            ResourcePolicy::Queue { .. } => "sqs",
            ResourcePolicy::Secret { .. } => "secretsmanager",
        };
        for key in members(&self.keys.untyped()).into_iter().flatten().map(|key| key.cast::<String>()) {
            let key_accounts = Accounts::of(scope, role, &key);
            if accounts == Accounts::Same && key_accounts == Accounts::Same {
                continue;
            }
            // A key that is given by its ARN is not in this stack, so the user manages its policy.
            let Some(block) = scope.block_of(&key) else { continue };
            let is_editable = block.type_name() == "aws_kms_key" && is_set(&block.get("policy"));
            // An imported key is assumed to be in the account of the stack's default configuration.
            let is_imported = block.type_name() == "terraform_remote_state";
            if is_editable && key_accounts != Accounts::Same {
                let new = vec![with_principal(role, &key::key_use(Expr::new("*"), service, self.key_actions))];
                scope.edit::<aws::KmsKey>(&format!("/{}", block.id()), |key| {
                    key.policy(with_statements(&block, new)).build()
                });
            } else if is_imported && accounts == Accounts::Differ && scope.alias_of(&self.resource).is_none() {
                scope.fail(
                    "the role is in another account, and the key belongs to another stack, so this stack cannot add \
                     the role to the key's policy; give the resource an `EncryptionKey` from this stack",
                );
            }
        }
    }
}

/// No other account can use the KMS key that AWS manages for S3, so a bucket with no key of its own uses SSE-S3.
fn use_shareable_encryption(scope: &Scope) {
    const DEFAULT: &str = "rule.apply_server_side_encryption_by_default";
    type Encryption = aws::S3BucketServerSideEncryptionConfiguration;
    let encryption = scope.block_of(&scope.find::<Encryption>("encryption").id());
    if encryption.is_some_and(|block| !is_set(&block.get(&format!("{DEFAULT}.kms_master_key_id")))) {
        scope.edit::<Encryption>("encryption", |encryption| {
            let encryption = encryption.build().raw_argument("rule.bucket_key_enabled", false);
            encryption.raw_argument(&format!("{DEFAULT}.sse_algorithm"), "AES256")
        });
    }
}

/// Turns a statement of `role`'s own policy into a statement for a resource policy.
fn with_principal(role: &Expr<String>, statement: &Json) -> Json {
    let statement = Expr::<Any>::new(statement);
    let fields = ["Action", "Condition", "Effect", "Resource"].map(|name| (name, statement.attribute(name)));
    let principal = ("Principal", Expr::new(json_expr!({ "AWS": role })));
    Json::new(Expr::<Map<Any>>::new(fields.into_iter().filter(|(_, value)| is_set(value)).chain([principal])))
}

/// The `policy` of `block`, which an edit may have changed, with `new` statements at its end.
fn with_statements(block: &Block, new: Vec<Json>) -> Json {
    let policy = block.get("policy");
    match statements(&policy) {
        Some(old) => document(old.into_iter().map(Json::new).chain(new).collect::<Vec<_>>()),
        None => document(raw_expr!("flatten([jsondecode({policy}).Statement, {}])", Expr::<Any>::new(new))),
    }
}
