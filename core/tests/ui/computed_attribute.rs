use terrane_aws as aws;

fn main() {
    let _ = aws::S3Bucket::builder().arn("arn:aws:s3:::logs");
}
