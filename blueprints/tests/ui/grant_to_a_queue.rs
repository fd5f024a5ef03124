use terrane::prelude::*;
use terrane_blueprints::aws::*;

fn add(stack: &Stack, jobs: &QueueRef) {
    stack.add("files", Bucket::builder().build()).grant_read(jobs);
}

fn main() {}
