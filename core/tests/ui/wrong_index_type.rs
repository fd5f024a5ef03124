use terrane::prelude::*;
use terrane_aws as aws;

fn build(stack: &Stack) {
    let queue = stack.add("queue", aws::SqsQueue::builder().build());
    let _ = func::jsondecode(queue.policy()).get(queue.fifo_queue());
}

fn main() {}
