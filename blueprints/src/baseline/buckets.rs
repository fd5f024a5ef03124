//! Buckets are private.

use terrane::{Review, prelude::*};

use super::{
    coverage::Buckets,
    values::{has_any, is_any, is_on, variants},
};

const BLOCKS: [&str; 4] = ["block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets"];
const PUBLIC_ACLS: [&str; 3] = ["authenticated-read", "public-read", "public-read-write"];
const EVERYONE: [&str; 2] = ["allAuthenticatedUsers", "allUsers"];

pub fn private(review: &mut Review<'_>) {
    let mut buckets = Buckets::default();
    for &block in review.resources() {
        match block.type_name() {
            "aws_s3_bucket" => buckets.all.push(block),
            "aws_s3_bucket_public_access_block" => {
                buckets.cover(review, block);
                let is_complete = func::alltrue(BLOCKS.map(|name| is_on(&block.get(name))));
                review.require(
                    block,
                    is_complete,
                    "set all four of its `block_…`, `ignore_…` and `restrict_…` to true",
                );
            }
            "aws_s3_bucket_acl" => {
                review.require(block, !is_any(&block.get("acl"), &PUBLIC_ACLS), "its `acl` makes the bucket public");
            }
            "google_storage_bucket" => {
                let is_private = is_any(&block.get("public_access_prevention"), &["enforced"])
                    .and(is_on(&block.get("uniform_bucket_level_access")));
                let message =
                    "set `public_access_prevention` to \"enforced\" and `uniform_bucket_level_access` to true";
                review.require(block, is_private, message);
            }
            // A member that synth cannot see is some account's own attribute, and the bucket refuses a public one.
            "google_storage_bucket_iam_binding" | "google_storage_bucket_iam_member" => {
                let mut members =
                    ["member", "members"].into_iter().flat_map(|name| variants(review, block, block.get(name)));
                let is_public =
                    members.any(|value| has_any(&value, &EVERYONE).known().is_some_and(|known| known == true));
                review.require(block, !is_public, "it grants access to everyone");
            }
            _ => {}
        }
    }
    buckets
        .require_covered(review, "it has no `aws_s3_bucket_public_access_block`; add one, or use the `Bucket` block");
}
