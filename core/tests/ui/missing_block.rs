use terrane_aws as aws;

fn main() {
    let _ = aws::S3BucketVersioning::builder().bucket("logs").build();
}
