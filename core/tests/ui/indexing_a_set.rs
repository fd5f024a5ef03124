use terrane::prelude::*;
use terrane_aws as aws;

fn blueprint(stack: &Stack) {
    let certificate = stack.add("tls", aws::AcmCertificate::builder().build());
    let _ = certificate.domain_validation_options().get(0);
}

fn main() {
    let _ = blueprint;
}
