//! Nobody gets a basic role that can change a whole project, folder or organisation.

use terrane::{Block, BlockKind, Review, prelude::*};

use crate::baseline::values::is_any;

const BASIC_ROLES: [&str; 4] = ["roles/admin", "roles/editor", "roles/owner", "roles/writer"];

pub fn no_admin_roles<'a>(review: &mut Review<'a>, block: &'a Block) {
    match block.type_name() {
        "google_folder_iam_binding"
        | "google_folder_iam_member"
        | "google_organization_iam_binding"
        | "google_organization_iam_member"
        | "google_project_iam_binding"
        | "google_project_iam_member"
            if !is_custom(review, &block.get("role")) =>
        {
            let message = "its `role` must not be one that can change nearly everything; choose a role of one service";
            review.require(block, !is_any(&block.get("role"), &BASIC_ROLES), message);
        }
        _ => {}
    }
}

/// Whether `role` refers to a custom role that this stack creates, and so not to a basic role.
fn is_custom(review: &Review<'_>, role: &Expr<Any>) -> bool {
    review
        .referent(role)
        .is_some_and(|block| block.kind() == BlockKind::Resource && block.type_name().ends_with("_iam_custom_role"))
}
