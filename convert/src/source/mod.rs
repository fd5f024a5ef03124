//! The configuration to convert, as a list of items in the native syntax.

mod comments;
mod components;
mod item;
pub mod json;
mod overrides;
pub mod types;
pub mod walk;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

pub use comments::Comments;
pub use components::ComponentSource;
pub(crate) use item::Item;
use terrane_hcl::{
    Module, Place, Result, Tree,
    syntax::{self, Attribute, Block},
    value,
};

/// A root module, with the local modules that it calls.
pub struct Source {
    /// What is known of them.
    pub tree: Tree,
    pub(crate) items: Vec<Item>,
    /// Those of each file.
    pub(crate) comments: Vec<Comments>,
}

/// A `module` block.
pub struct ModuleCall {
    /// Its name.
    pub name: String,
    /// Where it is.
    pub place: Place,
    /// Its source.
    pub source: String,
    /// Its version constraint.
    pub version: Option<String>,
}

impl Source {
    /// Reads the module in the absolute `folder`, as if it held the files `extra` too.
    pub fn read(folder: &Path, extra: &[PathBuf]) -> Result<Self> {
        let tree = Tree::read(folder, extra, &Default::default())?;
        terrane_hcl::with_room(folder, || {
            let mut source = Self { tree, items: Vec::new(), comments: Vec::new() };
            (0..source.root().files.len()).try_for_each(|file| source.add_file(file))?;
            Ok(source)
        })
    }

    /// The root module.
    pub fn root(&self) -> &Module {
        self.tree.root()
    }

    /// The text of its blocks and of its modules', in an order and a spacing of their own. Its backend is left out.
    pub fn essence(&self) -> Result<String> {
        terrane_hcl::with_room(&self.root().folder, || {
            let mut blocks = Vec::new();
            for file in self.tree.modules.iter().flat_map(|module| &module.files) {
                for block in file.syntax()?.0.blocks.into_iter().filter(|block| block.kind != "terraform") {
                    blocks.push(block.labels.join(" ") + &String::from_iter(file.text[block.bytes].split_whitespace()));
                }
            }
            blocks.sort();
            Ok(blocks.join("\n"))
        })
    }

    /// The root module's `module` blocks.
    pub fn calls(&self) -> Vec<ModuleCall> {
        let call = |item: &Item| ModuleCall {
            name: item.name().to_owned(),
            place: self.place(item.file, item.block.bytes.start),
            source: item.block.text("source").unwrap_or_default(),
            version: item.block.text("version"),
        };
        self.items.iter().filter(|item| item.block.kind == "module").map(call).collect()
    }

    /// The root module's names for the providers that its own blocks and functions use.
    pub fn used_providers(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for Item { block, .. } in &self.items {
            names.extend((block.kind == "provider").then(|| block.labels[0].clone()).or_else(|| provider_of(block)));
        }
        let is_called =
            |name: &&String| self.root().files.iter().any(|file| file.text.contains(&format!("provider::{name}::")));
        names.extend(self.root().providers.keys().filter(is_called).cloned());
        names.retain(|name| name != "terraform" && !self.root().built_in_providers.contains(name));
        names
    }

    /// The `required_version` constraints.
    pub fn required_versions(&self) -> Vec<String> {
        let settings = self.items.iter().filter(|item| item.block.kind == "terraform");
        settings.filter_map(|item| item.block.text("required_version")).collect()
    }

    /// The literal arguments of the `backend` or `cloud` block, with its type as `type`.
    pub fn backend(&self) -> Result<Option<serde_json::Map<String, serde_json::Value>>> {
        let is_backend = |block: &&Block| ["backend", "cloud"].contains(&&*block.kind);
        let settings = self.items.iter().filter(|item| item.block.kind == "terraform");
        let last =
            settings.filter_map(|item| Some((item.file, item.block.blocks.iter().rfind(is_backend)?))).next_back();
        let Some((file, block)) = last else { return Ok(None) };
        let mut arguments = self.literals(file, block)?;
        arguments.insert("type".to_owned(), block.labels.first().unwrap_or(&block.kind).as_str().into());
        Ok(Some(arguments))
    }

    fn literals(&self, file: usize, block: &Block) -> Result<serde_json::Map<String, serde_json::Value>> {
        let mut all = serde_json::Map::new();
        for Attribute { name, start, value } in &block.attributes {
            let not_literal = || self.place(file, *start).error(format!("`{name}` must be a literal; write its value"));
            all.insert(name.clone(), value::literal(value).ok_or_else(not_literal)?);
        }
        for nested in &block.blocks {
            all.insert(nested.kind.clone(), self.literals(file, nested)?.into());
        }
        Ok(all)
    }

    pub(crate) fn place(&self, file: usize, at: usize) -> Place {
        self.root().files[file].place(at)
    }

    fn add_file(&mut self, index: usize) -> Result<()> {
        let file = &self.tree.root().files[index];
        let (mut body, comments) = file.syntax()?;
        let comments = Comments::new(&file.text, comments);
        if file.is_json() {
            json::top_level_blocks(&mut body).map_err(|(at, problem)| file.place(at).error(problem))?;
        }
        if let Some(stray) = body.attributes.first() {
            return Err(file.place(stray.start).error(format!("`{}` is not in a block; remove it", stray.name)));
        }
        let (mut items, mut done) = (Vec::new(), 0);
        for block in body.blocks {
            let labels = match &*block.kind {
                "resource" | "data" | "ephemeral" | "action" => 2,
                "variable" | "output" | "module" | "provider" | "check" => 1,
                "terraform" | "locals" | "moved" | "import" | "removed" => 0,
                other => return Err(file.place(block.bytes.start).error(format!("Terraform has no `{other}` block"))),
            };
            if block.labels.len() != labels {
                return Err(file.place(block.bytes.start).error(format!("this block needs {labels} labels")));
            }
            for block in split(block) {
                let before = comments.around(done, &block.bytes);
                done = done.max(comments.line_end(block.bytes.end));
                items.push(Item { file: index, block, comments: before });
            }
        }
        if overrides::is_override(&file.path) {
            let is_json = |item: &Item| self.tree.root().files[item.file].is_json();
            for item in items {
                let place = file.place(item.block.bytes.start);
                overrides::apply(&mut self.items, item, &is_json).map_err(|problem| place.error(problem))?;
            }
        } else {
            self.items.extend(items);
        }
        self.comments.push(comments);
        Ok(())
    }
}

/// The module's name for the provider of a resource, data source, ephemeral resource or action.
pub(crate) fn provider_of(block: &Block) -> Option<String> {
    let [type_name, _] = &block.labels[..] else { return None };
    let named = block.attribute("provider").and_then(|provider| value::dotted(&provider.value));
    named.as_ref().map_or_else(|| type_name.split('_').next(), |name| name.split('.').next()).map(str::to_owned)
}

/// Gives each local a block of its own, and the data source of a check too.
fn split(mut block: Block) -> Vec<Block> {
    if block.kind == "locals" {
        let local = |attribute: Attribute| Block {
            kind: "local".to_owned(),
            labels: vec![attribute.name.clone()],
            bytes: attribute.start..attribute.value.bytes.end,
            attributes: vec![attribute],
            blocks: Vec::new(),
        };
        return block.attributes.into_iter().map(local).collect();
    }
    let is_owned = |nested: &Block| block.kind == "check" && nested.kind == "data" && nested.labels.len() == 2;
    let Some(data) = block.blocks.iter().position(is_owned).map(|index| block.blocks.remove(index)) else {
        return vec![block];
    };
    let reference = syntax::parse_expression(&format!("data.{}", data.labels.join("."))).into_iter();
    block.attributes.extend(reference.map(|mut value| {
        walk::relocate(&mut value, data.bytes.start);
        Attribute { name: "data".to_owned(), start: data.bytes.start, value }
    }));
    vec![block, data]
}
