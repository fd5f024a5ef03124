//! Builds one stack, and says what the manifest and source map need to know of it.

use std::{
    fmt::Write,
    panic::{self, AssertUnwindSafe},
    path::Path,
    sync::Arc,
};

use serde_json::Value;

use super::{Fleet, Slot};
use crate::{
    Block, BlockKind, Error, Stack,
    app::Maker,
    content::content_hash,
    expr::node::{Field, Kind, Node},
    live::{schema::Schema, settings},
    manifest::{StackEntry, Variable},
    stack::{
        Contents,
        finish::{Finished, finish},
    },
    write::json_string,
};

/// Runs the blueprint and extensions of the stack at `index`, and every check that needs no other stack.
pub(crate) fn build(fleet: &Arc<Fleet>, index: usize) -> Result<Finished, Vec<Error>> {
    let slot = &fleet.slots[index];
    let build = || match fill(fleet, index) {
        Err(errors) if slot.site.config.retired => {
            let why = "keep its code and settings until the stack is destroyed, since they may configure providers";
            Err(errors.into_iter().map(|error| error.see(slot.place_of("terrane.retired"), why)).collect())
        }
        contents => finish(contents?, fleet, slot),
    };
    // The panic hook has printed the message and its line.
    panic::catch_unwind(AssertUnwindSafe(build))
        .unwrap_or_else(|_| Err(vec![Error::at(slot.call, "building the stack panicked")]))
}

fn fill(fleet: &Arc<Fleet>, index: usize) -> Result<Contents, Vec<Error>> {
    let slot = &fleet.slots[index];
    let stack = Stack::new(fleet, index);
    let built = match slot.recipe.as_ref().map(|recipe| &recipe.maker) {
        None => return Ok(Contents::default()),
        Some(Maker::Settings(schema, load)) => settings::load(slot.settings(), schema, &[], load)?(&stack),
        Some(Maker::Folder(folder)) => folder.fill(&stack),
        Some(Maker::Value(build)) => {
            for (key, given) in slot.settings().entries() {
                let error = Error::at(&given.place, format!("unknown setting `{key}`"));
                stack.report(error.see(slot.call, "the stack is a Rust value, so files can set only `[terrane]`"));
            }
            build(&stack)
        }
    };
    let mut extensions = fleet.app.extensions.iter().filter(|(selector, ..)| selector.matches(slot.site.path()));
    let built = built.and_then(|()| extensions.try_for_each(|(_, extend, _)| extend(&stack)));
    let mut contents = stack.into_contents();
    match built {
        Ok(()) => Ok(contents),
        Err(error) => {
            contents.errors.push(error);
            Err(contents.errors)
        }
    }
}

impl Finished {
    pub(super) fn entry(&self, slot: &Slot, version: Option<&str>) -> StackEntry {
        let (config, recipe) = (&slot.site.config, slot.recipe.as_ref());
        let variables = self.written().filter(|block| block.kind == BlockKind::Variable);
        let is_protected = |block: &&Block| {
            let lifecycle = Field::find(&block.arguments, "lifecycle").and_then(|lifecycle| lifecycle.value.kind());
            let Some(Kind::Object(lifecycle)) = lifecycle else { return false };
            Field::find(lifecycle, "prevent_destroy").is_some_and(|field| matches!(field.value, Node::Bool(true)))
        };
        let resources = self.blocks.iter().filter(|block| block.kind == BlockKind::Resource);
        StackEntry {
            blueprint: recipe.map(|recipe| recipe.name.clone()).unwrap_or_default(),
            version: version.map(str::to_owned),
            hash: content_hash(&self.files),
            tier: config.tier,
            retired: config.retired,
            format: Default::default(),
            state: slot.state.location.clone(),
            backend: Some(slot.state.backend.clone()),
            remote_states: self
                .spans
                .iter()
                .filter(|(.., index)| {
                    self.blocks[*index].type_name == "terraform_remote_state"
                        && self.blocks[*index].meta.within.is_none()
                })
                .filter_map(|&(start, end, index)| {
                    let crate::content::Content::File { bytes, .. } = &self.files[0].1 else { return None };
                    let body = &bytes[start..end];
                    let body = &body[body.iter().position(|byte| *byte == b'{')?..];
                    Some((self.blocks[index].name.clone(), serde_json::from_slice(body).ok()?))
                })
                .collect(),
            modules: self
                .written()
                .filter(|block| block.kind == BlockKind::Module)
                .map(|block| {
                    let text = |name| block.get(name).0.as_text().unwrap_or_default().to_owned();
                    (block.name.clone(), (text("source"), text("version")))
                })
                .collect(),
            providers: self
                .providers
                .iter()
                .map(|provider| (provider.source.clone(), provider.version.clone()))
                .collect(),
            imports: self.imports.iter().map(|import| import.entry.clone()).collect(),
            exports: self.exports.iter().map(|export| (export.name.clone(), export.fields.clone())).collect(),
            earlier_imports: slot.earlier_reads.clone(),
            protected: resources.filter(is_protected).map(Block::address).collect(),
            variables: variables
                .map(|block| Variable {
                    name: block.name.clone(),
                    sensitive: block.is_marked("sensitive"),
                    ephemeral: block.is_marked("ephemeral"),
                    optional: Field::find(&block.arguments, "default").is_some(),
                })
                .chain(slot.folder().into_iter().flat_map(|folder| folder.secrets(slot)))
                .collect(),
            settings: recipe
                .filter(|_| !config.retired)
                .and_then(|recipe| Some(chosen(slot, recipe.schema()?)))
                .unwrap_or_default(),
            waived: self.waived.clone(),
            check_plan: (slot.folder().is_some() && !config.retired)
                || self.written().any(|block| block.kind == BlockKind::Module),
            promote: config.promote.clone(),
            files: self.files[1..].iter().map(|(name, _)| name.clone()).collect(),
        }
    }

    pub(super) fn resources(&self) -> usize {
        self.written().filter(|block| block.kind == BlockKind::Resource).count()
    }

    /// The stack's line of the source map, a [`SourceMap`](crate::manifest::SourceMap).
    pub(super) fn source_map(&self, path: &str) -> String {
        let mut line = format!("{{\"stack\":\"{path}\",\"blocks\":[");
        let mut text = String::new();
        for (position, &(start, end, index)) in self.spans.iter().enumerate() {
            let block = &self.blocks[index];
            _ = write!(line, "{}[{start},{end},", if position == 0 { "" } else { "," });
            text.clear();
            block.write_address(&mut text);
            json_string(&mut line, &text);
            line.push(',');
            text.clear();
            _ = write!(text, "{}:{}", without_checkout(block.source.call.file()), block.source.call.line());
            json_string(&mut line, &text);
            line.push(']');
        }
        line + "]}\n"
    }
}

/// The stack's settings, with the defaults that the schema tells.
fn chosen(slot: &Slot, schema: &Schema) -> serde_json::Map<String, Value> {
    let Value::Object(mut chosen) = slot.settings().to_json() else { return serde_json::Map::new() };
    let view = schema.view();
    for key in view.keys() {
        if let Some(default) =
            view.entry(key).and_then(|entry| entry.keyword("default")).filter(|default| !default.is_null())
        {
            chosen.entry(key).or_insert_with(|| default.clone());
        }
    }
    chosen
}

/// A dependency's file from its crate's folder on, so that the output holds no path of one machine.
fn without_checkout(file: &str) -> &str {
    if !Path::new(file).is_absolute() {
        return file;
    }
    let source = file.rfind("/src/").or_else(|| file.rfind(['/', '\\'])).unwrap_or(0);
    &file[file[..source].rfind(['/', '\\']).map_or(0, |at| at + 1)..]
}
