//! `synth --check-plan`: holds what modules and HCL plan to the policies that Rust is held to at synth.

mod joined;
mod read;
mod references;
mod values;

use std::{
    collections::{HashMap, HashSet},
    fs, io,
    path::Path,
    sync::Arc,
};

use read::Plan;
use serde_json::Value;
use terrane_common::SourceLocation;
use values::Values;

use crate::{
    App, Block, BlockKind, Error, Errors,
    bindings::Body,
    policy,
    stack::Contents,
    synth::{self, Slot, command::Options},
};

/// What a block that was read from a plan has besides its arguments.
#[derive(Clone)]
pub(crate) struct Planned {
    /// The instance's whole address.
    pub address: String,
    /// Its line in HCL, if synth has read that.
    pub place: Option<SourceLocation>,
    /// Whether synth has seen it, and so has judged it already.
    pub is_judged: bool,
}

/// What the configuration in a plan leaves out.
#[derive(Default)]
pub(crate) struct Unplanned {
    /// See [`ModuleInfo::dynamic_blocks`](super::ModuleInfo::dynamic_blocks).
    pub dynamic: HashSet<String>,
    /// Each local's expression, as a plan would give it, by `NAME SOURCE`.
    locals: HashMap<String, Value>,
    /// What is wrong with the modules that only the engine had fetched.
    pub errors: Vec<Error>,
}

impl Unplanned {
    /// Notes one thing that the local `NAME SOURCE` refers to.
    pub fn add_reference(&mut self, local: String, reference: &str) {
        let expression = self.locals.entry(local).or_insert_with(|| serde_json::json!({ "references": [] }));
        expression["references"].as_array_mut().into_iter().for_each(|all| all.push(reference.into()));
    }
}

impl App {
    /// Holds a plan of the stack at `path` to the policies, as `--check-plan` does, but prints nothing. `file` has the
    /// output of `show -json`.
    pub fn check_plan(self, path: &str, file: impl AsRef<Path>) -> Result<(), Errors> {
        check(self, &Options::default(), path, file.as_ref())
    }
}

/// `file` holds the output of `show -json`, or is `-`.
pub(crate) fn check(app: App, options: &Options, path: &str, file: &Path) -> Result<(), Errors> {
    let fleet = Arc::new(synth::load(app, options)?);
    let index = fleet.index_of(path)?;
    let slot = &fleet.slots[index];
    let stack = synth::build::build(&fleet, index).map_err(|found| Errors::of(Some(&slot.site.path), found))?;
    let mut json = read_json(file)?;
    if json["errored"] == true {
        let error =
            Error::without_location(format!("{} is a plan that failed, so it leaves resources out", file.display()));
        return Err(error.help("correct what the engine reported, and plan again").into());
    }

    let written: HashMap<_, _> =
        stack.blocks.iter().filter(|block| !block.meta.dropped).map(|block| (block.address(), block)).collect();
    let out = fleet.paths.out.join(path);
    let data = options.data_dir.clone().unwrap_or_else(|| out.join(".terraform"));
    let mut unplanned = slot.folder().map(|folder| folder.unplanned(&out, &data)).unwrap_or_default();
    unplanned.dynamic.extend(super::local::dynamic_blocks_now(&stack.files));
    let calls = stack
        .blocks
        .iter()
        .filter_map(|block| Some((block.meta.field("source")?.as_text()?, block.meta.call.as_ref()?.info)));
    for (source, info) in HashMap::<_, _>::from_iter(calls) {
        unplanned.dynamic.extend(info.dynamic_blocks.iter().map(|block| (*block).to_owned()));
        for (local, reference) in info.locals {
            unplanned.add_reference(format!("{local}{}", if local.ends_with(' ') { source } else { "" }), reference);
        }
    }
    joined::mark(&mut json, &mut unplanned, &out, &data)?;
    let plan = Plan::new(&json).ok_or_else(|| {
        Error::without_location(format!("{} is not a plan", file.display()))
            .help("give the output of `terraform show -json PLAN`")
    })?;
    let values = Values { plan: &plan, slot, unplanned: &unplanned };

    let mut blocks = Vec::new();
    for instance in &plan.instances {
        let kind = if instance.is_data { BlockKind::Data } else { BlockKind::Resource };
        let mut block = Block::new(kind, instance.type_name.to_owned(), Body::new(), slot.call);
        block.arguments = values.arguments(instance);
        let calls: Vec<_> = read::calls(instance.module).map(|call| call.name).collect();
        blocks.push(placed(block, instance.address.to_owned(), &calls, &instance.resource, &written, slot));
    }
    for provider in json["configuration"]["provider_config"].as_object().into_iter().flat_map(|all| all.values()) {
        let [name, alias, module] =
            ["name", "alias", "module_address"].map(|key| provider[key].as_str().unwrap_or_default());
        let mut block = Block {
            name: alias.to_owned(),
            ..Block::new(BlockKind::Provider, name.to_owned(), Body::new(), slot.call)
        };
        block.arguments = values::constants(&provider["expressions"]);
        // A module that only requires a provider is listed too.
        if !block.arguments.is_empty() {
            let (own, calls) = (block.address(), read::calls(module).map(|call| call.name).collect::<Vec<_>>());
            blocks.push(placed(block, read::within(module, &own), &calls, &own, &written, slot));
        }
    }

    let mut contents = Contents::default();
    (contents.blocks, contents.rules, contents.errors) = (blocks, stack.rules, unplanned.errors);
    policy::enforce(&mut contents, &fleet.app.policies, slot);
    Errors::of(Some(&slot.site.path), contents.errors).into_result()
}

/// Ties `block`, which is called `own` in the module that `calls` lead to, to the line that it comes from.
fn placed(
    mut block: Block,
    address: String,
    calls: &[&str],
    own: &str,
    written: &HashMap<String, &Block>,
    slot: &Slot,
) -> Block {
    let origin = written.get(&calls.first().map_or_else(|| own.to_owned(), |name| format!("module.{name}")));
    if let Some(origin) = origin {
        // The id is what a waiver in Rust goes by.
        (block.id, block.source) = (origin.id.clone(), origin.source);
    }
    let place = slot.folder().and_then(|folder| folder.place_of(calls, own));
    let is_judged = origin.is_some() && calls.is_empty();
    block.meta.planned = Some(Box::new(Planned { address, place, is_judged }));
    block
}

fn read_json(file: &Path) -> Result<Value, Error> {
    let text = if file == Path::new("-") { io::read_to_string(io::stdin()) } else { fs::read_to_string(file) };
    let text = text.map_err(|error| Error::io("read", file, &error))?;
    text.trim_start_matches('\u{feff}')
        .parse()
        .map_err(|error: serde_json::Error| Error::io("read", file, &error.into()))
}
