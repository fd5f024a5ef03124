//! The blocks and the baseline, synthesised in memory. `plans` and `examples/tests` give them to the real engines.

mod accounts;
mod baseline;
mod blocks;
mod clone_and_debug;
mod inputs;
mod instances;
mod live_tree;
mod plans;
mod protection;
mod reference;

use terrane::{
    Errors,
    prelude::*,
    testing::{Preview, STACK},
};
use terrane_blueprints::{aws::Network, kubernetes::ClusterSettings};

#[test]
fn mistakes_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

/// Builds a stack in `tier` that imports a network.
#[track_caller]
fn build(tier: &str, add: impl Fn(&Stack, &Network) + Send + Sync + 'static) -> Result<Preview, Errors> {
    let blueprint = move |stack: &Stack| {
        add(stack, &stack.import("network")?);
        Ok(())
    };
    App::new().settings("test", json_expr!({ "terrane": { "tier": tier } })).stack(STACK, blueprint).preview(STACK)
}

fn cluster_settings() -> ClusterSettings {
    ClusterSettings::new("1.34", &["arn:aws:iam::1:role/a"])
}

#[track_caller]
fn assert_fails<T>(result: Result<T, Errors>, parts: &[&str]) {
    let errors = result.err().unwrap_or_else(|| panic!("there is no error, such as {parts:?}")).to_string();
    for part in parts {
        assert!(errors.contains(part), "there is no `{part}` in:\n{errors}");
    }
}
