//! Names that must be unique beyond one account.

use terrane::prelude::*;
use terrane_random as random;

/// The stack's name for `kind`, followed by six random hexadecimal digits that are kept in state.
///
/// A name from `[terrane.names]` is used exactly as it is. The digits are the `random_id` at `suffix` in `scope`.
#[track_caller]
pub fn unique_name(scope: &Scope, kind: &str) -> Expr<String> {
    if let Some(exact) = scope.name_override(kind) {
        return Expr::new(exact);
    }
    let prefix = format!("{}-", scope.name(kind));
    scope.add("suffix", random::Id::builder().prefix(prefix).byte_length(3).build()).hex()
}
