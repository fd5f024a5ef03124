use terrane::prelude::*;
use terrane_blueprints::aws::*;

fn add(stack: &Stack, _: &Network) {
    stack.add("db", Postgres::builder().version("17").build());
}

fn main() {}
