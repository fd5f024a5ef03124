//! Cloud Storage buckets are private.

use terrane::{Block, Review};

use crate::baseline::values::{has_any, is_any, is_on, variants};

const EVERYONE: [&str; 2] = ["allAuthenticatedUsers", "allUsers"];

pub fn private<'a>(review: &mut Review<'a>, block: &'a Block) {
    match block.type_name() {
        "google_storage_bucket" => {
            let is_private = is_any(&block.get("public_access_prevention"), &["enforced"])
                .and(is_on(&block.get("uniform_bucket_level_access")));
            let message = "set `public_access_prevention` to \"enforced\" and `uniform_bucket_level_access` to true";
            review.require(block, is_private, message);
        }
        // A member that synth does not know passes: it is usually an attribute of a service account, and
        // `public_access_prevention` refuses a public one anyway.
        "google_storage_bucket_iam_binding" | "google_storage_bucket_iam_member" => {
            let mut members =
                ["member", "members"].into_iter().flat_map(|name| variants(review, block, block.get(name)));
            let is_public = members.any(|value| has_any(&value, &EVERYONE).known().is_some_and(|known| known == true));
            review.require(block, !is_public, "it must not grant access to everyone");
        }
        _ => {}
    }
}
