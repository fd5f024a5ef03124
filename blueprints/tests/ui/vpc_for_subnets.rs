use terrane::prelude::*;
use terrane_blueprints::aws::*;

fn add(stack: &Stack, network: &Network) {
    stack.add("db", Postgres::builder().network(network).subnets(&network.vpc_id).build());
}

fn main() {}
