//! No IAM policy allows every action.

use terrane::{Block, BlockKind, Review, prelude::*};

use super::{documents, statements};
use crate::baseline::values::{has_any, is_any, is_set, some};

/// `PowerUserAccess` allows everything except IAM, with `NotAction`.
const ADMIN_POLICIES: [&str; 2] = [":aws:policy/AdministratorAccess", ":aws:policy/PowerUserAccess"];
const ALLOWS_ALL: &str = "no `Allow` may have `NotAction`, or be for every action; list the actions that are needed";
const ATTACHES_ADMIN: &str =
    "it must not attach `AdministratorAccess` or `PowerUserAccess`; choose a policy of one service";

pub fn no_admin_policies<'a>(review: &mut Review<'a>, block: &'a Block) {
    let any_attached = |name| some(&block.get(name), |arn| is_admin(review, arn));
    let (is_admin, message) = match block.type_name() {
        "aws_iam_group_policy" | "aws_iam_policy" | "aws_iam_role_policy" | "aws_iam_user_policy" => {
            (allows_all(review, &block.get("policy")), ALLOWS_ALL)
        }
        "aws_iam_role" if is_set(&block.get("inline_policy")) || is_set(&block.get("managed_policy_arns")) => {
            let is_attached = any_attached("managed_policy_arns");
            // An empty block removes all inline policies.
            let is_inline_admin = some(&block.get("inline_policy"), |inline| {
                Some(inline.attribute("policy"))
                    .filter(is_set)
                    .map_or(Expr::new(false), |text| allows_all(review, &text))
            });
            review.require(block, !is_inline_admin, ALLOWS_ALL);
            (is_attached, ATTACHES_ADMIN)
        }
        "aws_iam_group_policy_attachment"
        | "aws_iam_policy_attachment"
        | "aws_iam_role_policy_attachment"
        | "aws_iam_user_policy_attachment" => (is_admin(review, &block.get("policy_arn")), ATTACHES_ADMIN),
        "aws_iam_group_policy_attachments_exclusive"
        | "aws_iam_role_policy_attachments_exclusive"
        | "aws_iam_user_policy_attachments_exclusive" => (any_attached("policy_arns"), ATTACHES_ADMIN),
        _ => return,
    };
    review.require(block, !is_admin, message);
}

fn allows_all(review: &Review<'_>, policy: &Expr<Any>) -> Expr<bool> {
    match statements::reviewed(review, policy).or_else(|| documents::all_statements(review, documents::exact(review, policy)?)) {
        Some(statements) => func::anytrue(statements.iter().map(|statement| {
            let is_all = has_any(&statement.attribute("Action"), &["*", "*:*"]);
            is_any(&statement.attribute("Effect"), &["Allow"]).and(is_all.or(is_set(&statement.attribute("NotAction"))))
        })),
        None => raw_expr!(
            r#"anytrue([for s in flatten([jsondecode({policy}).Statement]) : s.Effect == "Allow" && (can(s.NotAction) || length(setintersection(flatten([try(s.Action, [])]), ["*", "*:*"])) > 0)])"#
        )
        .cast(),
    }
}

fn is_admin(review: &Review<'_>, arn: &Expr<Any>) -> Expr<bool> {
    if !is_set(arn) || is_custom(review, arn) {
        return Expr::new(false);
    }
    func::anytrue(ADMIN_POLICIES.map(|name| func::endswith(arn.cast::<String>(), name)))
}

/// Whether `arn` refers to a policy that this stack creates, and so not to one that AWS manages.
fn is_custom(review: &Review<'_>, arn: &Expr<Any>) -> bool {
    review
        .referent(arn)
        .is_some_and(|block| block.kind() == BlockKind::Resource && block.type_name() == "aws_iam_policy")
}
