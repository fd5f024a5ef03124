use terrane_aws as aws;

fn main() {
    let _ = aws::QuicksightDashboard::builder();
}
