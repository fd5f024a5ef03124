use terrane::prelude::*;
use terrane_aws as aws;

fn blueprint(stack: &Stack) {
    let db = stack.add("db", aws::DbInstance::builder().instance_class("db.t4g.micro").build());
    let _ = db.password_wo();
}

fn main() {
    let _ = blueprint;
}
