//! What only the real engines can judge. Each test runs on Terraform and on OpenTofu.

mod aws;
mod blocks;
mod checkov;
mod expressions;
mod formats;
mod functions;
mod hcl;
mod hcl_like_plain;
mod hcl_syntax;
mod locations;
mod moves;
mod plans;
mod strings;

use serde_json::Value;
use terrane::prelude::*;
use terrane_rig::ENGINES;

use crate::project::{Project, STACK};

/// Applies `blueprint` on each engine, and gives each one's outputs. A further plan must be empty, and so must a plan of
/// the same blueprint as HCL.
#[track_caller]
fn outputs(blueprint: impl Fn(&Stack) -> Result<()> + Clone + Send + Sync + 'static) -> [Value; 2] {
    ENGINES.map(|program| {
        let project = Project::new();
        let engine = project.with(blueprint.clone()).engine(program, STACK);
        engine.apply();
        engine.assert_no_changes();
        project.try_synth(App::new().stack(STACK, blueprint.clone()), &["--format", "hcl"]).unwrap();
        engine.assert_formatted();
        engine.assert_no_changes();
        engine.outputs()
    })
}
