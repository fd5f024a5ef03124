//! A built stack's files, its entry in the manifest and its line of the source map.

use std::path::Path;

use serde_json::Value;
use terrane_common::metadata;

use super::{build::BuiltStack, fleet::StackSpec, unseen_modules};
use crate::{
    blocks::Block,
    expr::{node::Field, print::text::json_string},
    files::{Content, Files, content_hash},
    live::schema::Schema,
    manifest::{Format, METADATA_FILE, StackEntry, UNTYPED_FILE, Variable},
    passes::FinishedStack,
    schema::BlockKind,
    write,
};

pub(super) struct Described {
    /// Its configuration first, then the others by name.
    pub files: Files,
    pub entry: StackEntry,
    /// A [`SourceMap`](crate::manifest::SourceMap), as one line of JSON.
    pub source_map: String,
}

/// Writes the stack in `format`. `version` is that of its blueprint's crate.
pub(super) fn describe(spec: &StackSpec, built: &mut BuiltStack, format: Format, version: Option<&str>) -> Described {
    let mut entry = StackEntry { format, version: version.map(str::to_owned), ..entry(spec, built) };
    let generated = write::files(&built.stack, format, entry.config_file());
    let source_map = source_map(spec.site.path(), &built.stack, &generated);
    let mut files: Files = generated.into_iter().map(|file| (file.name, Content::file(file.text))).collect();
    files.append(&mut built.files);
    let protected = [&entry.protected[..], &entry.unseen_modules].concat();
    let metadata = metadata::declarations(protected, &entry.moved, entry.retired);
    files.extend(metadata.map(|text| (METADATA_FILE.to_owned(), Content::file(text))));
    files[1..].sort_by(|a, b| a.0.cmp(&b.0));
    entry.hash = content_hash(&files);
    if !entry.workdir.is_empty() {
        // The folder's place can change its values. The name of the checkout, which `workdir` may hold, does not count.
        let place = format!("{} {}", entry.blueprint, entry.workdir.split('/').count());
        entry.hash = content_hash(&[(place, Content::file(entry.hash))]);
    }
    entry.files = files[1..].iter().map(|(name, _)| name.clone()).collect();
    Described { files, entry, source_map }
}

fn entry(spec: &StackSpec, BuiltStack { stack, existing, files, .. }: &BuiltStack) -> StackEntry {
    let config = &spec.site.config;
    let variable = |block: &Block| Variable {
        name: block.name.clone(),
        sensitive: block.is_true("sensitive"),
        ephemeral: block.is_true("ephemeral"),
        optional: Field::find(&block.arguments, "default").is_some(),
    };
    let mut entry = StackEntry {
        blueprint: spec.blueprint.as_ref().map(|blueprint| blueprint.name.clone()).unwrap_or_default(),
        tier: config.tier,
        retired: config.retired,
        state: spec.state.location.clone(),
        backend: Some(spec.state.seen_from(spec.workdir()).backend.clone()),
        workdir: spec.workdir().to_owned(),
        imports: stack.imports().iter().map(|import| import.entry.clone()).collect(),
        earlier_imports: spec.earlier_reads.clone(),
        protected: [stack.protected(), &existing.protected].concat(),
        moved: spec.moved.iter().map(|one| (one.address.clone(), one.note.clone())).collect(),
        variables: stack.blocks_of(BlockKind::Variable).map(variable).chain(existing.variables.clone()).collect(),
        settings: spec.schema().filter(|_| !config.retired).map(|schema| chosen(spec, schema)).unwrap_or_default(),
        waived: stack.waived().to_vec(),
        check_plan: config.hcl.is_some() && !config.retired,
        promote: config.promote.clone(),
        ..StackEntry::default()
    };
    entry.providers.extend(stack.providers().map(|(source, version, _)| (source.to_owned(), version.to_owned())));
    entry.exports.extend(stack.exports().iter().map(|export| (export.name.clone(), export.fields.clone())));
    for block in stack.blocks().filter(|block| block.meta.check.is_none()) {
        let text = |name| block.get(name).0.as_text().unwrap_or_default().to_owned();
        match block.kind {
            BlockKind::Module => {
                entry.modules.insert(block.name.clone(), (text("source"), text("version")));
                entry.check_plan = true;
            }
            BlockKind::Data if block.type_name == "terraform_remote_state" => {
                let body = write::body_as_json(stack, block).parse().unwrap_or_default();
                entry.remote_states.insert(block.name.clone(), body);
            }
            _ => {}
        }
    }
    entry.unseen_modules = unseen_modules::of(&entry, existing, files);
    entry
}

fn source_map(path: &str, stack: &FinishedStack, files: &[write::File]) -> String {
    let (mut line, mut text) = (format!("{{\"stack\":\"{path}\""), String::new());
    let mut number = itoa::Buffer::new();
    let untyped = files.iter().filter(|file| file.name == UNTYPED_FILE).map(|file| ("untyped_blocks", file));
    for (key, file) in [("blocks", &files[0])].into_iter().chain(untyped) {
        line.extend([",\"", key, "\":["]);
        for (position, span) in file.spans.iter().enumerate() {
            let block = stack.block(span.block);
            line.extend([if position == 0 { "[" } else { ",[" }, number.format(span.start), ","]);
            line.extend([number.format(span.end), ","]);
            text.clear();
            block.write_address(&mut text);
            json_string(&mut line, &text);
            line.push(',');
            text.clear();
            text.extend([without_checkout(block.source.call.file()), ":", number.format(block.source.call.line())]);
            json_string(&mut line, &text);
            line.push(']');
        }
        line.push(']');
    }
    line + "}\n"
}

/// The stack's settings, with the defaults that the schema tells.
fn chosen(spec: &StackSpec, schema: &Schema) -> serde_json::Map<String, Value> {
    let Value::Object(mut chosen) = spec.merged(Some(schema)).to_json() else { return serde_json::Map::new() };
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
