//! Turns a plan into blocks, and runs the policies on them.

use std::{collections::HashMap, fs, io, path::Path};

use serde_json::Value;
use terrane_common::SourceLocation;

use super::{
    facts::SourceFacts,
    marks,
    read::{self, Plan},
    values::{self, Values},
};
use crate::{
    Error,
    blocks::{Block, Blocks, Body, Origin},
    expr::node::BlockId,
    files::Files,
    live::StackSettings,
    passes::{self, FinishedStack, Policy},
    schema::BlockKind,
};

/// The stack that a plan is for.
pub(crate) struct PlanCheck<'a> {
    pub settings: &'a StackSettings,
    pub stack: &'a FinishedStack,
    /// The files beside its configuration.
    pub files: &'a Files,
    /// The folder that the engine ran in.
    pub folder: &'a Path,
    /// The engine's data folder, where it has installed modules.
    pub data: &'a Path,
    /// The line of HCL for an address in the module that some calls lead to.
    pub locate: &'a dyn Fn(&[&str], &str) -> Option<SourceLocation>,
    /// Checks the plan's inputs.
    pub check_inputs: &'a dyn Fn(&[Input<'_>]) -> Result<(), Error>,
}

/// A value that only a plan has: that of a root module's variable, or of a data source.
#[cfg_attr(not(feature = "hcl"), expect(dead_code, reason = "only an HCL stack looks at its inputs"))]
pub(crate) struct Input<'a> {
    pub name: &'a str,
    pub value: &'a Value,
    pub location: SourceLocation,
}

/// The blocks of a plan.
#[derive(Default)]
struct Planned {
    blocks: Blocks,
    /// For each, whether synth has seen it, and so has run the policies on it already.
    is_checked: Vec<bool>,
}

impl PlanCheck<'_> {
    /// The findings of `policies`. `file` holds the output of `show -json`, or is `-`.
    pub fn run(&self, file: &Path, mut facts: SourceFacts, policies: &[Policy]) -> Result<Vec<Error>, Error> {
        let mut json = read_json(file)?;
        if json["errored"] == true {
            let message = format!("{} is a plan that failed, so it leaves resources out", file.display());
            return Err(Error::without_location(message).help("correct what the engine reported, and plan again"));
        }
        facts.add_modules(self.stack, self.files);
        marks::add(&mut json, &mut facts, self.folder, self.data)?;
        let plan = Plan::new(&json).ok_or_else(|| {
            Error::without_location(format!("{} is not a plan", file.display()))
                .help("give the output of `terraform show -json PLAN`")
        })?;
        (self.check_inputs)(&self.inputs(&plan))?;
        if let Some(needed) = std::mem::take(&mut facts.needed).into_iter().find(|needed| needed.is_unknown(&plan)) {
            return Err(needed.error);
        }
        let Planned { blocks, is_checked } = self.blocks(&plan, &json["configuration"]["provider_config"], &facts);
        let is_new = |id: BlockId| !is_checked[id.0];
        let verdict = passes::enforce(&blocks, self.stack.scopes(), policies, &self.settings.site, &is_new);
        Ok([facts.errors, verdict.errors].concat())
    }

    fn inputs<'a>(&self, plan: &'a Plan<'_>) -> Vec<Input<'a>> {
        let input = |name, value, module: &str, address: &str| {
            let calls: Vec<_> = read::calls(module).map(|call| call.name).collect();
            let location = (self.locate)(&calls, address).unwrap_or_else(|| self.settings.location.clone());
            Input { name, value, location }
        };
        let variables = plan.variables.as_object().into_iter().flatten();
        let variables = variables.map(|(name, own)| input(name.as_str(), &own["value"], "", &format!("var.{name}")));
        let data = plan.instances.iter().filter(|instance| instance.is_data);
        variables.chain(data.map(|own| input(&own.resource, own.known, own.module, &own.resource))).collect()
    }

    /// A block for each instance, with the instance's index as its id, and then one for each provider configuration.
    fn blocks(&self, plan: &Plan<'_>, providers: &Value, facts: &SourceFacts) -> Planned {
        let generated = self.stack.blocks().chain(self.stack.overrides());
        let generated: HashMap<_, _> = generated.map(|block| (block.address(), block)).collect();
        let mut planned = Planned::default();
        // `block` is called `own` in `module`.
        let mut add = |mut block: Block, address: String, module: &str, own: &str| {
            let calls: Vec<_> = read::calls(module).map(|call| call.name).collect();
            let from = generated.get(&calls.first().map_or_else(|| own.to_owned(), |name| format!("module.{name}")));
            if let Some(from) = from {
                // A waiver in Rust goes by the scope.
                (block.id, block.scope, block.source) = (from.id.clone(), from.scope, from.source);
            }
            block.origin = Origin::Plan(Box::new((address, (self.locate)(&calls, own))));
            planned.blocks.push(block);
            planned.is_checked.push(from.is_some() && calls.is_empty());
        };
        let new = |kind, type_name: &str| Block::new(kind, type_name.to_owned(), Body::new(), self.settings.call);
        let values = Values { plan, settings: self.settings, facts };
        for instance in &plan.instances {
            let block = Block { arguments: values.arguments(instance), ..new(instance.kind(), instance.type_name) };
            add(block, instance.address.to_owned(), instance.module, &instance.resource);
        }
        for provider in providers.as_object().into_iter().flat_map(|all| all.values()) {
            let [name, alias, module] =
                ["name", "alias", "module_address"].map(|key| provider[key].as_str().unwrap_or_default());
            let arguments = values::constants(&provider["expressions"]);
            // A module that only requires a provider is listed too.
            if !arguments.is_empty() {
                let block = Block { name: alias.to_owned(), arguments, ..new(BlockKind::Provider, name) };
                let own = block.address();
                add(block, read::within(module, &own), module, &own);
            }
        }
        planned
    }
}

fn read_json(file: &Path) -> Result<Value, Error> {
    let text = if file == Path::new("-") { io::read_to_string(io::stdin()) } else { fs::read_to_string(file) };
    let text = text.map_err(|error| Error::io("read", file, &error))?;
    text.trim_start_matches('\u{feff}')
        .parse()
        .map_err(|error: serde_json::Error| Error::io("read", file, &error.into()))
}
