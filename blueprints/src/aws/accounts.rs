//! Whether two resources of a stack are in one account, as far as their provider configurations tell.

use terrane::{Block, BlockKind, prelude::*};

/// The provider arguments that select credentials.
const CREDENTIALS: [&str; 7] = [
    "access_key",
    "allowed_account_ids",
    "assume_role",
    "assume_role_with_web_identity",
    "profile",
    "shared_config_files",
    "shared_credentials_files",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Accounts {
    /// Also assumed for a resource that the stack does not create.
    Same,
    MayDiffer,
    Differ,
}

impl Accounts {
    /// Compares the resources that `a` and `b` are attributes of.
    pub fn of(scope: &Scope, a: &Expr<String>, b: &Expr<String>) -> Self {
        let Some([a, b]) = configurations(scope, a, b) else { return Self::Same };
        let is_shared = |name: &&str| a.get(name).known().is_some_and(|value| b.get(name).known() == Some(value));
        match (account(&a), account(&b)) {
            (Some(a), Some(b)) if a != b => Self::Differ,
            (Some(_), Some(_)) => Self::Same,
            _ if CREDENTIALS.iter().all(is_shared) => Self::Same,
            _ => Self::MayDiffer,
        }
    }
}

/// The provider configurations of two resources, if the stack makes both and they do not share one.
pub fn configurations(scope: &Scope, a: &Expr<String>, b: &Expr<String>) -> Option<[Block; 2]> {
    if scope.alias_of(a) == scope.alias_of(b) {
        return None;
    }
    let of = |value| {
        scope
            .provider_of(value)
            .filter(|_| scope.block_of(value).is_some_and(|block| block.kind() == BlockKind::Resource))
    };
    Some([of(a)?, of(b)?])
}

/// The account of the role that a configuration assumes last, or else the only entry in `allowed_account_ids`.
pub fn account(configuration: &Block) -> Option<String> {
    let roles = configuration.get("assume_role").known().unwrap_or_default();
    if let Some(arn) = roles.as_array().and_then(|chain| chain.last()).unwrap_or(&roles)["role_arn"].as_str() {
        return arn.split(':').nth(4).map(str::to_owned);
    }
    match configuration.get("allowed_account_ids").known()?.as_array()?.as_slice() {
        [only] => only.as_str().map(str::to_owned),
        _ => None,
    }
}
