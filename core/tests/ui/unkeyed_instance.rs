use terrane::prelude::*;
use terrane_aws as aws;

fn blueprint(stack: &Stack) {
    let queues = stack.add("jobs", for_each(["a", "b"], |key| aws::SqsQueue::builder().name(key).build()));
    let _ = queues.arn();
}

fn main() {
    let _ = blueprint;
}
