use terrane::prelude::*;
use terrane_aws as aws;

fn build(stack: &Stack) {
    let bucket = stack.add("bucket", aws::S3Bucket::builder().build());
    let _ = aws::IamRole::builder().tags(map_expr! { "Bucket": bucket.arn(), "Port": 443 });
}

fn main() {}
