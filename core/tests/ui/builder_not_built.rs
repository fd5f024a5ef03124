use terrane::prelude::*;
use terrane_aws as aws;

fn blueprint(stack: &Stack) {
    stack.add("logs", aws::S3Bucket::builder());
}

fn main() {
    let _ = blueprint;
}
