use terrane::prelude::*;
use terrane_aws as aws;

fn build(stack: &Stack) {
    let ports: Option<Vec<u16>> = None;
    stack.add("group", aws::SecurityGroup::builder().ingress(|rule| rule.cidr_blocks(ports)).build());
}

fn main() {}
