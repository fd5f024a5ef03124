//! Checks that each instance of an S3 bucket is covered: that a resource such as a bucket policy refers to it.

use std::collections::{BTreeSet, HashMap};

use terrane::{Block, Review, prelude::*};

use crate::baseline::values::{Identity, instances, literal, undecided};

/// Reports `message` for each of `buckets` that no resource of the type `covered_by` refers to.
pub fn require<'a>(review: &mut Review<'a>, buckets: Vec<&'a Block>, covered_by: &str, message: &str) {
    let mut coverage = Coverage::default();
    for block in review.named(covered_by) {
        coverage.add(review, block);
    }
    coverage.require(review, buckets, message);
}

/// The buckets that the covering resources refer to.
#[derive(Default)]
struct Coverage {
    covered: HashMap<Identity, Keys>,
    /// The buckets that are referred to by a literal name.
    names: BTreeSet<String>,
    /// In a plan, a `bucket` that is not known, and so may turn out to be any of them.
    pending: Option<Expr<Any>>,
}

/// The keys of one block's covered instances, as text. A block without `count` or `for_each` has the empty key.
#[derive(Default)]
struct Keys {
    known: BTreeSet<String>,
    computed: Vec<Expr<List<String>>>,
}

impl Coverage {
    fn add(&mut self, review: &Review<'_>, block: &Block) {
        let bucket = block.get("bucket");
        let is_bucket = |block: &Block| block.type_name() == "aws_s3_bucket";
        if review.is_plan() && bucket.known().is_none() && !review.referent(&bucket).is_some_and(is_bucket) {
            self.pending = Some(bucket.clone());
        }
        let Some(buckets) = instances(review, block, &bucket) else {
            if let Some((identity, key)) = Identity::of(review, &bucket) {
                let keys = review.per_instance(block, as_text(&key)).untyped().cast();
                self.covered.entry(identity).or_default().computed.push(keys);
            }
            return;
        };
        for bucket in buckets {
            let Some((identity, key)) = Identity::of(review, &bucket) else { continue };
            let (keys, key) = (self.covered.entry(identity).or_default(), as_text(&key));
            match literal(&key.untyped()) {
                Some(key) => _ = keys.known.insert(key),
                None => keys.computed.push(Expr::new([key])),
            }
            self.names.extend(literal(&bucket));
        }
    }

    fn require<'a>(self, review: &mut Review<'a>, buckets: Vec<&'a Block>, message: &str) {
        for bucket in buckets {
            let own = self.covered.get(&Identity::block(bucket));
            if own.is_some_and(|keys| keys.known.contains("")) && bucket.is_single() {
                continue;
            }
            let name = bucket.get("bucket");
            let ways = [Some((Identity::block(bucket), bucket.instance_key())), Identity::of(review, &name)];
            let mut tests = Vec::new();
            for (identity, key) in ways.into_iter().flatten() {
                tests.extend(self.covered.get(&identity).map(|keys| keys.contain(&as_text(&key))));
            }
            if !bucket.is_single() && name.known().is_none() && !self.names.is_empty() {
                tests.push(func::contains(&self.names, name.cast::<String>()));
            }
            tests.extend(self.pending.as_ref().map(undecided));
            review.require(bucket, func::anytrue(tests), message);
        }
    }
}

impl Keys {
    fn contain(&self, key: &Expr<String>) -> Expr<bool> {
        let known = match literal(&key.untyped()) {
            Some(key) => Expr::new(self.known.contains(&key)),
            None if self.known.is_empty() => Expr::new(false),
            None => func::contains(&self.known, key),
        };
        self.computed.iter().fold(known, |so_far, keys| so_far.or(func::contains(keys, key)))
    }
}

fn as_text(key: &Expr<Any>) -> Expr<String> {
    match key.known() {
        Some(serde_json::Value::Null) => Expr::new(""),
        Some(keys) if keys.is_array() => Expr::new(keys.to_string()),
        _ => func::tostring(key),
    }
}
