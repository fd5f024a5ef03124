use terrane::prelude::*;
use terrane_aws as aws;

fn build(stack: &Stack) {
    let queue = stack.add("queue", aws::SqsQueue::builder().build());
    let _ = aws::IamRole::builder().tags(map_expr! { "Delay": queue.delay_seconds(), "Port": 443 });
}

fn main() {}
