use terrane::prelude::*;

fn build(stack: &Stack) {
    stack.output("tags", map_expr! { "Team" => "payments" });
}

fn main() {}
