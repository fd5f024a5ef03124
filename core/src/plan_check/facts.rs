//! What the configuration in a plan leaves out, and synth must get from the modules' own source.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{outline, read::Plan};
use crate::{
    Error,
    files::{Content, Files},
    modules::COPIES,
    passes::FinishedStack,
};

#[derive(Default)]
pub(crate) struct SourceFacts {
    /// See [`ModuleInfo::dynamic_blocks`](crate::schema::ModuleInfo::dynamic_blocks).
    pub dynamic: HashSet<String>,
    /// Each local's expression, as a plan would give it, by `NAME SOURCE`.
    pub(super) locals: HashMap<String, Value>,
    /// What is wrong with the modules that only the engine had fetched.
    pub errors: Vec<Error>,
    pub needed: Vec<Needed>,
}

/// A value of a data source that the plan must have.
pub(crate) struct Needed {
    /// The data source's address in any module.
    pub address: String,
    /// `None` stands for all of them.
    pub attribute: Option<String>,
    pub error: Error,
}

impl Needed {
    pub(super) fn is_unknown(&self, plan: &Plan<'_>) -> bool {
        fn has_unknown(mask: &Value) -> bool {
            match mask {
                Value::Array(members) => members.iter().any(has_unknown),
                Value::Object(members) => members.values().any(has_unknown),
                mask => *mask == true,
            }
        }
        let mut instances = plan.instances.iter().filter(|instance| instance.resource == self.address);
        instances.any(|it| has_unknown(self.attribute.as_ref().map_or(it.unknown, |name| &it.unknown[name])))
    }
}

impl SourceFacts {
    /// Notes one thing that the local `NAME SOURCE` refers to.
    pub fn add_reference(&mut self, local: String, reference: &str) {
        let expression = self.locals.entry(local).or_insert_with(|| serde_json::json!({ "references": [] }));
        expression["references"].as_array_mut().into_iter().for_each(|all| all.push(reference.into()));
    }

    /// Adds what the bindings know of the modules that `stack` calls. `files` has the copies of the local ones.
    pub(super) fn add_modules(&mut self, stack: &FinishedStack, files: &Files) {
        // A local module may have been edited since its bindings were written.
        let is_copied_hcl = |name: &str| name.starts_with(COPIES) && (name.ends_with(".tf") || name.ends_with(".tofu"));
        for (_, content) in files.iter().filter(|(name, _)| is_copied_hcl(name)) {
            if let Content::File { bytes, .. } = content {
                self.dynamic.extend(outline::dynamic_blocks(&String::from_utf8_lossy(bytes)));
            }
        }
        let calls = stack
            .blocks()
            .filter_map(|block| Some((block.meta.field("source")?.as_text()?, block.meta.module.as_ref()?.info)));
        for (source, info) in HashMap::<_, _>::from_iter(calls) {
            self.dynamic.extend(info.dynamic_blocks.iter().map(|block| (*block).to_owned()));
            for (local, reference) in info.locals {
                self.add_reference(format!("{local}{}", if local.ends_with(' ') { source } else { "" }), reference);
            }
        }
    }
}
