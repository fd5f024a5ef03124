use terrane::prelude::*;
use terrane_blueprints::aws::*;

fn add(stack: &Stack, _: &Network) {
    stack.add("files", Bucket::builder().block_public_access(false).build());
}

fn main() {}
