//! S3 buckets are private.

use terrane::{Block, Review, prelude::*};

use super::coverage;
use crate::baseline::values::{is_any, is_on};

const PUBLIC_ACCESS_FLAGS: [&str; 4] =
    ["block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets"];
const PUBLIC_ACLS: [&str; 3] = ["authenticated-read", "public-read", "public-read-write"];

pub fn private<'a>(review: &mut Review<'a>, block: &'a Block) {
    match block.type_name() {
        "aws_s3_bucket_public_access_block" => {
            let is_complete = func::alltrue(PUBLIC_ACCESS_FLAGS.map(|name| is_on(&block.get(name))));
            review.require(block, is_complete, "set all four of its `block_…`, `ignore_…` and `restrict_…` to true");
        }
        "aws_s3_bucket_acl" => {
            review.require(
                block,
                !is_any(&block.get("acl"), &PUBLIC_ACLS),
                "its `acl` must not make the bucket public",
            );
        }
        _ => {}
    }
}

pub fn require_public_access_blocks(review: &mut Review<'_>) {
    let message = "it needs an `aws_s3_bucket_public_access_block`; add one, or use the `Bucket` block";
    coverage::require(review, review.named("aws_s3_bucket").collect(), "aws_s3_bucket_public_access_block", message);
}
