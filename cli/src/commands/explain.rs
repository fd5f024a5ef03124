//! `terrane explain`.

use std::process::Stdio;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use terrane_common::manifest::{Explained, Given};

use crate::{
    project::Project,
    support::{
        console,
        exit::Exit,
        text::{is_within, suggestion},
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// The stack's path
    stack: String,
    /// Only this setting, or the members of this table
    key: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    let output = project.query(&["--explain", &args.stack], Stdio::null())?;
    if !output.status.success() {
        console::note(String::from_utf8_lossy(&output.stderr));
        return Ok(Exit::Failure);
    }
    let mut settings: Vec<Explained> =
        serde_json::from_slice(&output.stdout).context("cannot parse what `synth --explain` printed")?;
    if let Some(key) = &args.key {
        if !settings.iter().any(|setting| is_within(&setting.key, key)) {
            let hint = suggestion(key, settings.iter().map(|setting| &*setting.key));
            bail!("nothing sets `{key}` for {}.{hint}", args.stack);
        }
        settings.retain(|setting| is_within(&setting.key, key));
    }
    if args.json {
        console::print_json(&settings)?;
        return Ok(Exit::Success);
    }
    let show = |value: &Value| if value.is_null() { "(unset)".to_owned() } else { value.to_string() };
    let mut text = String::new();
    for Explained { key, values } in &settings {
        for (index, Given { value, origin }) in values.iter().enumerate() {
            text += &match index {
                0 => format!("{key} = {}  # {origin}\n", show(value)),
                _ => format!("  overrides {}  # {origin}\n", show(value)),
            };
        }
    }
    console::print(text);
    Ok(Exit::Success)
}
