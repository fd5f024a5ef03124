//! `terrane output`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::args::StackArgs;
use crate::{
    engine::{
        backend, copies, init, metadata, outcome, runner,
        stored_secrets::{self, CopiedSecrets},
        workdir::parse_output,
    },
    operations::guards::missing_state,
    project::Project,
    report::terminal,
    support::{
        console,
        exit::{Exit, refuse},
        text::{is_within, suggestion},
    },
};

/// Outputs by name, as JSON text in which large numbers keep every digit. A hidden one has none.
type Values = BTreeMap<String, Option<Box<RawValue>>>;

#[derive(clap::Args)]
pub struct Args {
    /// Print only this output of one stack, or this field of it (`network.vpc_id`). A string is printed exactly as it is
    #[arg(long, value_name = "NAME", conflicts_with = "json")]
    raw: Option<String>,
    /// Print sensitive values too
    #[arg(long)]
    show_sensitive: bool,
    /// Print JSON, by stack and then by name. A hidden value is null
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: StackArgs,
}

#[derive(Deserialize)]
struct Output {
    sensitive: bool,
    value: Box<RawValue>,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    let _queue = project.queue_for_output()?;
    args.target.with_engine(project, "output", |engine, stacks| {
        ensure!(args.raw.is_none() || stacks.len() == 1, "--raw takes one stack, and {} are selected", stacks.len());
        missing_state::warn(engine.fleet, &stacks)?;
        let (values, outcomes) = runner::collect(engine, "output", &stacks, |workdir| {
            init::with_backend(workdir)?;
            let outputs: BTreeMap<String, Output> = parse_output(&workdir.output(&["output", "-json"])?, "output")?;
            let may_leak = !args.show_sensitive && outputs.values().any(|output| !output.sensitive);
            let state = may_leak.then(|| backend::read_own_state(workdir)).transpose()?;
            let copied = state.as_ref().map(CopiedSecrets::of);
            let marks = state.as_ref().map(stored_secrets::marks).unwrap_or_default();
            let derived = Vec::from_iter(copies::secret_outputs(workdir, &marks, outputs.keys())?.into_iter().cloned());
            let mut values = Values::new();
            for (name, Output { sensitive, value }) in
                outputs.into_iter().filter(|(name, _)| !metadata::ALL.contains(&name.as_str()))
            {
                let has_copy = match &copied {
                    Some(copied) => derived.contains(&name) || copied.are_in(&parse_output(value.get(), "output")?),
                    None => false,
                };
                let is_hidden = (sensitive || has_copy) && !args.show_sensitive;
                if is_hidden && args.raw.as_ref().is_some_and(|path| is_within(path, &name)) {
                    refuse!("`{name}` is sensitive. Pass --show-sensitive to print it");
                }
                values.insert(name, (!is_hidden).then_some(value));
            }
            Ok(values)
        });
        console::note(terminal::problems(&outcomes));

        if args.json {
            console::print_json(&values)?;
        }
        for (stack, values) in values.into_iter().filter(|_| !args.json) {
            if let Some(path) = &args.raw {
                console::print_raw(&raw(values, path).with_context(|| stack)?);
            } else {
                let lines = values.iter().map(|(name, value)| {
                    format!("  {name} = {}\n", value.as_ref().map_or("(sensitive)".into(), |value| nested(value.get())))
                });
                console::print(format!("{stack}\n{}", String::from_iter(lines)));
            }
        }
        Ok(outcome::exit(&outcomes))
    })
}

fn raw(mut members: Values, path: &str) -> Result<String> {
    let mut text = String::new();
    for name in path.split('.') {
        let Some(value) = members.get(name) else {
            bail!("there is no output `{path}`.{}", suggestion(name, members.keys().map(String::as_str)));
        };
        text = value.as_deref().map_or("null", RawValue::get).to_owned();
        members = serde_json::from_str(&text).unwrap_or_default();
    }
    Ok(serde_json::from_str(&text).unwrap_or_else(|_| text.replace("\n    ", "\n")))
}

/// The engine indents values for their depth in its own JSON, which is one level more than here.
fn nested(json: &str) -> String {
    json.replace("\n  ", "\n")
}
