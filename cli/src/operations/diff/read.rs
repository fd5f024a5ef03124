//! Asks synth for the blocks of some stacks.

use std::{
    collections::BTreeMap,
    io::{Seek, Write},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use terrane_common::{StackPath, manifest::StackBlocks};

use crate::project::Fleet;

/// A stack's blocks, by address.
pub type Blocks = BTreeMap<String, Block>;

pub struct Block {
    /// Its body in Terraform's JSON syntax.
    pub json: Value,
    pub hcl: String,
}

pub fn blocks_of(fleet: &Fleet, stacks: &[&StackPath]) -> Result<BTreeMap<StackPath, Blocks>> {
    if stacks.is_empty() {
        return Ok(BTreeMap::new());
    }
    let mut request = tempfile::tempfile()?;
    let formats: Vec<_> = stacks.iter().map(|stack| (stack, fleet.entry(stack).format)).collect();
    request.write_all(&serde_json::to_vec(&formats)?)?;
    request.rewind()?;
    let output = fleet.project.query(&["--keep-going", "--blocks"], request.into())?;
    ensure!(output.status.success(), "synth failed\n{}", String::from_utf8_lossy(&output.stderr).trim_end());
    let listed = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    listed.map(|listed| with_variables(fleet, listed.context("cannot parse the blocks that synth printed")?)).collect()
}

/// An HCL stack's settings are compared as variables. A Rust stack's settings show in the blocks that they affect.
fn with_variables(fleet: &Fleet, StackBlocks { stack, hash, blocks }: StackBlocks) -> Result<(StackPath, Blocks)> {
    let (entry, mut all) = (fleet.entry(&stack), Blocks::new());
    ensure!(hash == entry.hash, "{stack} has changed since the output folder was written. Leave out --no-synth");
    for block in blocks {
        let json = block.json.parse().with_context(|| format!("cannot compare {} of {stack}", block.name))?;
        all.insert(block.name, Block { json, hcl: block.hcl });
    }
    for (name, value) in entry.settings.iter().filter(|_| entry.is_hcl_stack()) {
        let block = Block { json: json!({ "value": value }), hcl: format!("{name} = {value:#}") };
        all.insert(format!("variable.{name}"), block);
    }
    Ok((stack, all))
}
