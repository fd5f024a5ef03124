use terrane::prelude::*;
use terrane_aws as aws;

fn blueprint(stack: &Stack) {
    let bucket = stack.add("logs", aws::S3Bucket::builder().build());
    let _ = format!("{}/*", bucket.arn());
}

fn main() {
    let _ = blueprint;
}
