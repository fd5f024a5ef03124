use terrane::prelude::*;

#[derive(Contract)]
struct Network {
    #[contract(name = "vpc")]
    id: Expr<String>,
}

#[derive(Record)]
#[record(optional)]
struct Listener {
    port: Expr<Number>,
}

fn main() {}
