use terrane::prelude::*;
use terrane_blueprints::aws::*;

fn add(stack: &Stack, network: &Network, role: &RoleRef) {
    stack.add("db", Postgres::builder().network(network).build()).allow_from(role);
}

fn main() {}
