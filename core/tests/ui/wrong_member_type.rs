use terrane_aws as aws;

fn main() {
    let _ = aws::IamRole::builder().tags(["team", "payments"]);
}
