use terrane_aws as aws;

fn main() {
    let _ = aws::SqsQueue::builder().delay_seconds("soon");
}
