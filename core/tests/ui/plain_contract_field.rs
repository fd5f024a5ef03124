use terrane::prelude::*;

#[derive(Contract)]
struct Network {
    vpc_id: String,
}

fn main() {

}
