//! Buckets are private, and nothing is served over plain HTTP.

use std::collections::HashSet;

use terrane::{Block, Review, prelude::*};

use super::values::{Identity, each, has_any, is_any, is_on, is_set, resources, statements};

const BLOCKS: [&str; 4] = ["block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets"];
const PUBLIC_ACLS: [&str; 3] = ["authenticated-read", "public-read", "public-read-write"];
const EVERYONE: [&str; 2] = ["allAuthenticatedUsers", "allUsers"];

/// The S3 buckets of a stack, and those that some other block has been seen to refer to.
#[derive(Default)]
struct Buckets<'a> {
    all: Vec<&'a Block>,
    covered: HashSet<Identity>,
}

pub fn private(review: &mut Review<'_>) {
    let mut buckets = Buckets::default();
    for block in resources(review) {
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
                let is_public = |name| has_any(&block.get(name), &EVERYONE).known().is_some_and(|known| known == true);
                review.require(
                    block,
                    !["member", "members"].into_iter().any(is_public),
                    "it grants access to everyone",
                );
            }
            _ => {}
        }
    }
    buckets
        .require_covered(review, "it has no `aws_s3_bucket_public_access_block`; add one, or use the `Bucket` block");
}

pub fn https_only(review: &mut Review<'_>) {
    let mut buckets = Buckets::default();
    for block in resources(review) {
        match block.type_name() {
            "aws_s3_bucket" if is_set(&block.get("policy")) => require_denial(review, block),
            "aws_s3_bucket" => buckets.all.push(block),
            "aws_s3_bucket_policy" => {
                buckets.cover(review, block);
                require_denial(review, block);
            }
            "aws_alb_listener" | "aws_lb_listener" => {
                let refuses = |action: &Expr<Any>| is_any(&action.attribute("type"), &["fixed-response", "redirect"]);
                let is_safe =
                    (!is_any(&block.get("protocol"), &["HTTP"])).or(each(&block.get("default_action"), refuses));
                review.require(block, is_safe, "it serves plain HTTP; use HTTPS, or make its action a redirect");
            }
            "aws_cloudfront_distribution" => {
                let is_safe =
                    |behavior: &Expr<Any>| !is_any(&behavior.attribute("viewer_protocol_policy"), &["allow-all"]);
                let behaviors = ["default_cache_behavior", "ordered_cache_behavior"];
                let are_safe = func::alltrue(behaviors.map(|name| each(&block.get(name), is_safe)));
                review.require(block, are_safe, "set each `viewer_protocol_policy` to \"redirect-to-https\"");
            }
            _ => {}
        }
    }
    buckets.require_covered(
        review,
        "it has no `aws_s3_bucket_policy` to deny plain HTTP; add one, or use the `Bucket` block",
    );
}

fn require_denial<'a>(review: &mut Review<'a>, block: &'a Block) {
    let policy = block.get("policy");
    let denies = match statements(&policy) {
        Some(statements) => func::anytrue(statements.iter().map(|statement| {
            let tests = ["Bool", "BoolIfExists"].map(|operator| {
                let value = statement.attribute("Condition").attribute(operator).attribute("aws:SecureTransport");
                Expr::<bool>::new(value.known().is_some_and(|value| value.to_string().contains("false")))
            });
            is_any(&statement.attribute("Effect"), &["Deny"]).and(func::anytrue(tests))
        })),
        None => raw_expr!(
            r#"anytrue([for s in flatten([jsondecode({policy}).Statement]) : s.Effect == "Deny" && can(regex("(?i)aws:SecureTransport\\W+false", jsonencode(s)))])"#
        )
        .cast(),
    };
    review.require(block, denies, "add a statement that denies `s3:*` where `aws:SecureTransport` is false");
}

impl<'a> Buckets<'a> {
    fn cover(&mut self, review: &Review<'a>, block: &Block) {
        self.covered.extend(Identity::of(review, &block.get("bucket")));
    }

    fn require_covered(self, review: &mut Review<'a>, message: &str) {
        for bucket in self.all {
            let is_covered = self.covered.contains(&Identity::block(bucket))
                || Identity::of(review, &bucket.get("bucket")).is_some_and(|name| self.covered.contains(&name));
            review.require(bucket, is_covered, message);
        }
    }
}
