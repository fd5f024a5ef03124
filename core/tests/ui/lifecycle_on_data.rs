use terrane::prelude::*;
use terrane_aws as aws;

fn blueprint(stack: &Stack) {
    stack.add("vpc", aws::data::Vpc::builder().build().prevent_destroy(true));
}

fn main() {
    let _ = blueprint;
}
