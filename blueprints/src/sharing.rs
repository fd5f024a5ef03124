//! Sharing a resource between stacks.

use schemars::JsonSchema;
use serde::Deserialize;
use terrane::prelude::*;

/// A setting that chooses whether a stack creates a resource, or uses another stack's.
///
/// A building block that is given this setting exports its resource. The same service in another environment can then
/// use it with `receipts.shared_from = "dev/orders"`.
///
/// On AWS, a grant is an IAM policy in the stack that uses the resource, so both stacks must be in one account. On
/// Google Cloud, a grant is added to the resource itself, so whoever applies that stack needs permission to add it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Sharing {
    /// The stack whose resource to use, such as `dev/orders`. By default, the stack creates its own.
    pub shared_from: Option<String>,
    /// Allows a production stack to use another stack's resource, or to share its own.
    pub allow_in_production: bool,
}

impl Sharing {
    /// Uses the resource of the stack at `path`, written as for [`Scope::import`].
    pub fn shared_from(path: &str) -> Self {
        Self { shared_from: Some(path.to_owned()), allow_in_production: false }
    }

    /// Imports the contract `name` if `sharing` names a stack. Otherwise calls `make`, and exports the result unless
    /// `sharing` is `None`. Call this to make your own component shareable.
    pub fn resolve<C: Contract>(sharing: Option<&Self>, scope: &Scope, name: &str, make: impl FnOnce() -> C) -> C {
        let Some(sharing) = sharing else { return make() };
        let is_allowed = scope.tier() != Tier::Production || sharing.allow_in_production;
        let Some(from) = &sharing.shared_from else {
            let made = make();
            if is_allowed {
                scope.export_as(name, &made);
            }
            return made;
        };
        if !is_allowed {
            scope.fail(format!(
                "`{name}` is shared from `{from}`, but sharing is off in production; remove `shared_from`, or \
                 set `allow_in_production = true` in both stacks"
            ));
            return make();
        }
        let export = if from.contains('#') { from.clone() } else { format!("{from}#{name}") };
        scope.import(&export).unwrap_or_else(|error| {
            scope.report(error);
            make()
        })
    }
}
