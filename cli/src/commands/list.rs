//! `terrane list`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde_json::Value;
use terrane_common::{StackPath, manifest::StackEntry};

use crate::{
    project::{Fleet, Project, selection::Selection},
    support::{
        console,
        exit::Exit,
        text::{self, is_within, suggestion},
    },
};

/// A longer summary of a stack's settings is cut, so that rows stay on one line.
const SUMMARY_WIDTH: usize = 80;

#[derive(clap::Args)]
pub struct Args {
    /// Show this setting as a column, as in `replicas` or `features.autoscaler`. A table gets a column for each key
    #[arg(long, short, value_name = "KEY", value_delimiter = ',')]
    setting: Vec<String>,
    /// Print only the paths
    #[arg(long, conflicts_with_all = ["setting", "json"])]
    paths: bool,
    /// Print the stacks' manifest entries as JSON
    #[arg(long, conflicts_with = "setting")]
    json: bool,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    let fleet = Fleet::read(project, args.selection.synth_selectors())?;
    let stacks = args.selection.choose(&fleet)?;
    let entries: BTreeMap<_, _> = stacks.iter().map(|stack| (stack, fleet.entry(stack))).collect();
    if args.json {
        console::print_json(&entries)?;
    } else if args.paths {
        console::print(Vec::from_iter(stacks.iter().map(StackPath::as_str)).join("\n"));
    } else {
        console::print(table(&entries, &args.setting)?);
    }
    Ok(Exit::Success)
}

fn table(entries: &BTreeMap<&StackPath, &StackEntry>, chosen: &[String]) -> Result<String> {
    let settings: Vec<_> = entries.values().map(|entry| flatten(&entry.settings)).collect();
    let known: BTreeSet<&str> = settings.iter().flat_map(BTreeMap::keys).map(String::as_str).collect();
    let mut columns = Vec::new();
    for key in chosen {
        let before = columns.len();
        columns.extend(known.iter().copied().filter(|known| is_within(known, key)));
        if columns.len() == before {
            bail!("no selected stack sets `{key}`.{}", suggestion(key, known.iter().copied()));
        }
    }

    let last = if columns.is_empty() { &["SETTINGS"][..] } else { &columns };
    let mut rows = vec![["STACK", "BLUEPRINT", "VERSION", "TIER"].iter().chain(last).map(|h| h.to_string()).collect()];
    let mut waivers = String::new();
    for ((stack, entry), settings) in entries.iter().zip(&settings) {
        let blueprint = if entry.retired { "(retired)" } else { &entry.blueprint };
        let (version, tier) = (entry.version.as_deref().unwrap_or("-"), format!("{:?}", entry.tier).to_lowercase());
        let mut row = Vec::from([stack.as_str(), blueprint, version, &tier].map(str::to_owned));
        row.extend(columns.iter().map(|key| settings.get(*key).map_or("-", String::as_str).to_owned()));
        row.extend(columns.is_empty().then(|| summary(settings)));
        rows.push(row);
        waivers
            .extend(entry.waived.iter().map(|w| format!("  {stack}: {} on {}: {}\n", w.policy, w.address, w.reason)));
    }
    Ok(text::table(&rows) + if waivers.is_empty() { "" } else { "\nWaivers\n" } + &waivers)
}

/// Each setting by its dotted key.
fn flatten(settings: &serde_json::Map<String, Value>) -> BTreeMap<String, String> {
    let mut flat = BTreeMap::new();
    for (key, value) in settings {
        match value {
            Value::Object(table) if !table.is_empty() => {
                flat.extend(flatten(table).into_iter().map(|(member, text)| (format!("{key}.{member}"), text)));
            }
            Value::String(text) if !text.is_empty() && !text.contains(char::is_whitespace) => {
                flat.insert(key.clone(), text.escape_debug().to_string());
            }
            other => drop(flat.insert(key.clone(), other.to_string())),
        }
    }
    flat
}

fn summary(settings: &BTreeMap<String, String>) -> String {
    let text = Vec::from_iter(settings.iter().map(|(key, value)| format!("{key}={value}"))).join(" ");
    match text.char_indices().nth(SUMMARY_WIDTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
