//! Resources, data sources, module calls and provider configurations.

use std::sync::Arc;

use terrane_hcl::syntax::Block;

use super::{
    add,
    body::{Builder, missing_argument},
};
use crate::{
    assets,
    rust::{
        library::{Fields, Library},
        names, text,
        types::{Getters, Type},
        value::{Form, Value},
    },
    source,
    translate::{Statement, Translator},
};

/// The arguments and nested blocks of a resource that are Terraform's own.
const META_ARGUMENTS: [&str; 7] =
    ["connection", "count", "depends_on", "for_each", "lifecycle", "provider", "provisioner"];
const MODULE_META_ARGUMENTS: [&str; 7] =
    ["count", "depends_on", "for_each", "lifecycle", "providers", "source", "version"];

impl Translator<'_> {
    /// The bindings of the provider that serves a resource.
    pub fn library_of(&self, block: &Block) -> Option<Arc<Library>> {
        let library = self.job.providers.get(&source::provider_of(block)?).cloned();
        library.or_else(|| (block.labels[0] == "terraform_data").then(Library::built_in))
    }

    pub(super) fn resource(&mut self, block: &Block, variable: &str) -> (Statement, Option<Value>) {
        let (type_name, at) = (&block.labels[0], block.bytes.start);
        let (mut arguments, meta) = split(block, &META_ARGUMENTS);
        if block.kind == "action" {
            self.allow_only(&arguments, &["config"]);
            arguments = arguments.blocks.pop().unwrap_or_default();
        }
        if block.kind == "resource"
            && !self.job.is_sample
            && let Some(path) = block.attributes.iter().find(|own| assets::is_written(block, &own.name))
        {
            self.note(
                path.start,
                "the engine now runs under the output folder, so a file at a relative path is written once more, there",
            );
        }
        let typed = self.library_of(block).and_then(|library| library.block(&block.kind, type_name));
        let typed = typed.ok_or_else(|| format!("no bindings have `{type_name}`"));
        let typed = typed.and_then(|(rust, fields)| match missing_argument(&arguments, &fields) {
            Some(name) => Err(format!("the bindings require `{name}`")),
            // The builder of `terraform_data` has no escape hatch.
            None if fields.library.package.is_empty()
                && arguments.attributes.iter().any(|own| fields.shape().field(&own.name).is_none()) =>
            {
                Err("`TerraformData` lacks one of these arguments".to_owned())
            }
            None => Ok((rust, fields)),
        });
        let own = match &typed {
            Ok((rust, fields)) => {
                if fields.shape().docs.deprecated.is_some() {
                    self.use_deprecated(type_name, at);
                }
                let features = self.result.dependencies.entry(fields.library.package.clone()).or_default();
                features.extend(terrane_gen::names::feature(type_name, fields.library.schema.prefix()));
                Type::object(rust.clone(), Getters::Generated(fields.clone()))
            }
            Err(reason) if block.kind == "action" => {
                self.fail(at, format!("{reason}; run `terrane get` for its provider")).r#type
            }
            Err(reason) => {
                self.escape(at, format!("`Untyped`: {reason}"));
                Type::object("Untyped".to_owned(), Getters::None)
            }
        };
        self.declare(block, &meta, &own, variable, |this| {
            let Ok((rust, fields)) = typed else {
                let name = this.names.take(&["block".to_owned()], "_");
                this.reads_state = assets::reads_state(block) && !this.job.is_sample;
                let closure = text::closure(&name, &text::chain(&name, &this.setters(&arguments, &Builder::default())));
                this.reads_state = false;
                this.names.release(&name);
                return (
                    text::call(&format!("Untyped::{}", block.kind), &[text::string(type_name), closure]),
                    Vec::new(),
                );
            };
            this.built(&rust, fields, &arguments, false)
        })
    }

    pub(super) fn module(&mut self, block: &Block, variable: &str) -> (Statement, Option<Value>) {
        if let Some(component) = self.components.get(&block.labels[0]).cloned() {
            let (arguments, meta) = split(block, &MODULE_META_ARGUMENTS);
            return self.component(&block.labels[0], [&arguments, &meta], &component, variable);
        }
        let Some(library) = self.job.modules.get(&block.labels[0]) else {
            return (
                self.fail(block.bytes.start, "a module needs bindings; put this in a folder, and convert that")
                    .typed()
                    .into(),
                None,
            );
        };
        let ((rust, fields), (arguments, meta)) = (library.configuration(), split(block, &MODULE_META_ARGUMENTS));
        if let Some(name) = missing_argument(&arguments, &fields) {
            return (
                self.fail(block.bytes.start, format!("the module requires `{name}`; add it")).typed().into(),
                None,
            );
        }
        let own = Type::object(rust.clone(), Getters::Generated(library.outputs()));
        self.declare(block, &meta, &own, variable, |this| this.built(&rust, fields, &arguments, false))
    }

    pub(super) fn provider(&mut self, block: &Block, variable: &str) -> (Statement, Option<Value>) {
        let (name, at, alias) = (&block.labels[0], block.bytes.start, block.text("alias"));
        let (arguments, meta) = split(block, &["alias", "version", "for_each"]);
        self.allow_only(&meta, &["alias", "version"]);
        let Some((rust, fields)) = self.job.providers.get(name).map(Library::configuration) else {
            return (self.fail(at, format!("`{name}` has no bindings; run `terrane get` for it")).typed().into(), None);
        };
        let (start, mut calls) = self.built(&rust, fields, &arguments, true);
        match &alias {
            _ if self.job.is_sample => {}
            Some(alias) if self.job.inheriting_aliases.contains(&format!("{name}.{alias}")) => {}
            Some(_) => calls.push(".ignore_live_tree()".to_owned()),
            None => calls.extend(self.job.is_stack.then(|| ".prefer_live_tree()".to_owned())),
        }
        let configuration = text::chain(&start, &calls);
        match alias {
            Some(alias) => {
                let handle = Value::reference(Form::Handle(variable.to_owned()), Type::object(rust, Getters::None));
                (add(&names::id(&alias), configuration).into(), Some(handle))
            }
            None => (text::call("stack.configure", &[configuration]).into(), None),
        }
    }

    /// The start of a builder, and its calls.
    fn built(&mut self, rust: &str, fields: Fields, arguments: &Block, is_provider: bool) -> (String, Vec<String>) {
        let calls = self.setters(arguments, &Builder { fields: Some(fields), is_provider });
        (format!("{rust}::builder()"), [calls, vec![".build()".to_owned()]].concat())
    }

    /// Adds a block of the type `own`, with its meta-arguments.
    fn declare(
        &mut self,
        block: &Block,
        meta: &Block,
        own: &Type,
        variable: &str,
        arguments: impl FnOnce(&mut Self) -> (String, Vec<String>),
    ) -> (Statement, Option<Value>) {
        let name = &block.labels[block.labels.len() - 1];
        let mut id = names::id(name);
        if id != *name {
            id = self.ids.take(&[id], "_");
        }
        let (code, repeated) = self.instances(meta, own, |this| {
            let (start, mut calls) = arguments(this);
            calls.extend((id != *name).then(|| format!(".pin_address({})", text::string(name))));
            calls.extend(this.meta_arguments(meta, own));
            text::chain(&start, &calls)
        });
        let handle = match repeated {
            Some(r#type) => Value::reference(Form::Variable(variable.to_owned()), r#type),
            None => Value::reference(Form::Handle(variable.to_owned()), own.clone()),
        };
        (add(&id, code).into(), Some(handle))
    }
}

/// A block without the members called `names`, and one with only those.
fn split(block: &Block, names: &[&str]) -> (Block, Block) {
    let (mut rest, mut named) =
        (block.clone(), Block { kind: block.kind.clone(), bytes: block.bytes.clone(), ..Block::default() });
    named.attributes.extend(rest.attributes.extract_if(.., |own| names.contains(&&*own.name)));
    named.blocks.extend(rest.blocks.extract_if(.., |own| names.contains(&&*own.kind)));
    (rest, named)
}
