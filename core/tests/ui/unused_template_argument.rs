use terrane::prelude::*;

fn main() {
    let _ = format_expr!("{}", "a", "b");
}
