//! Common requirements on a resource's arguments.

use terrane::{Block, Review, prelude::*};

use super::values::{is_given, is_off, is_on, is_set, some, undecided};

/// The usual remedy for [`deny_stored_secret`].
pub const USE_WRITE_ONLY: &str = "use its write-only form, which ends in `_wo`, or let the cloud manage it";

/// Reports `argument` if it is set, because Terraform would store its secret value in state.
pub fn deny_stored_secret<'a>(review: &mut Review<'a>, block: &'a Block, argument: &str, remedy: &str) {
    let value = block.get(argument);
    if review.is_plan() && value.known().is_none() && review.sources(&value).is_empty() {
        // The provider may compute it in place of null.
        review.require(block, undecided(&value), format!("`{argument}` must not be set, as state keeps it; {remedy}"));
    } else if is_set(&value) {
        review.deny(block, format!("`{argument}` is kept in state; {remedy}"));
    }
}

/// Requires that a bucket cannot be destroyed while it has objects.
pub fn require_no_force_destroy<'a>(review: &mut Review<'a>, bucket: &'a Block) {
    review.require(bucket, !is_on(&bucket.get("force_destroy")), "remove `force_destroy`");
}

pub fn require_on<'a>(review: &mut Review<'a>, block: &'a Block, argument: &str) {
    require_on_unless(review, block, argument, &Expr::new(false));
}

/// For an argument that is false by default.
pub fn require_on_unless<'a>(review: &mut Review<'a>, block: &'a Block, argument: &str, is_exempt: &Expr<bool>) {
    review.require(block, either(is_exempt, is_on(&block.get(argument))), format_args!("set `{argument}` to true"));
}

/// For an argument that is true by default.
pub fn require_not_off_unless<'a>(review: &mut Review<'a>, block: &'a Block, argument: &str, is_exempt: &Expr<bool>) {
    let is_safe = either(is_exempt, !is_off(&block.get(argument)));
    review.require(block, is_safe, format_args!("remove `{argument}`, or set it to true"));
}

/// `a || b`, without an `a` that is known to be false, which would only clutter a precondition.
pub fn either(a: &Expr<bool>, b: Expr<bool>) -> Expr<bool> {
    if matches!(a.known(), Some(serde_json::Value::Bool(false))) { b } else { a.or(b) }
}

/// Whether `argument` has a value.
pub fn has(review: &Review<'_>, block: &Block, argument: &str) -> Expr<bool> {
    is_given(review, block, &block.get(argument))
}

/// Like [`has`], for a type of nested block.
pub fn has_blocks(review: &Review<'_>, block: &Block, name: &str) -> Expr<bool> {
    let blocks = block.get(name);
    if block.is_single() && !review.is_plan() { Expr::new(is_set(&blocks)) } else { some(&blocks, |_| Expr::new(true)) }
}
