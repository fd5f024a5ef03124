use terrane_aws as aws;

fn main() {
    let _ = aws::S3BucketVersioning::builder().versioning_configuration(|c| c.mfa_delete("Disabled"));
}
