use terrane::prelude::*;
use terrane_aws as aws;

fn build(stack: &Stack) {
    let bucket = stack.add("bucket", aws::S3Bucket::builder().build());
    let _ = func::merge!(bucket.tags(), [("Team", "payments")], bucket.arn());
}

fn main() {}
