//! Synthesise one stack in memory, then query or snapshot it. Nothing here touches the output folder or the lock file.

use std::sync::Arc;

use serde_json::Value;

use crate::{
    App, Block, Blueprint, Errors, Result,
    content::Content,
    live::{reference, schema::Schema},
    manifest::Waived,
    stack::finish::Finished,
    synth::{self, Fleet, command::Options, paths::Paths},
};

/// The path of the stack that [`preview`] builds.
pub const STACK: &str = "test/dev/service";

/// One stack, as synth would write it. Its text is the JSON, for snapshots.
pub struct Preview {
    stack: Finished,
    json: Value,
}

/// Builds `blueprint` as the stack [`STACK`], with the default policies and no live tree, so in the production tier.
///
/// What it imports is taken on trust. For another tier, a provider's settings or your own policies, use [`App::preview`].
#[track_caller]
pub fn preview(blueprint: impl Blueprint + Send + Sync + 'static) -> Result<Preview, Errors> {
    App::new().stack(STACK, blueprint).preview(STACK)
}

/// The Markdown reference page of a blueprint, or of any other type of settings.
pub fn reference_page<T: schemars::JsonSchema>(name: &str) -> String {
    reference::page(name, &Schema::of::<T>())
}

impl App {
    /// Builds the one stack at `path` in memory. What it imports is taken on trust.
    ///
    /// Files are read only if [`live`](Self::live) names their folder.
    pub fn preview(self, path: &str) -> Result<Preview, Errors> {
        let options = Options::default();
        let mut fleet = if self.live.is_some() {
            synth::load(self, &options)?
        } else {
            let (paths, mut errors) = (Paths::new(&self, &options)?, Vec::new());
            let fleet = Fleet::new(self, paths, &mut errors);
            Errors::of(None, errors).into_result().map(|()| fleet)?
        };
        fleet.assume_producers = true;
        let index = fleet.index_of(path)?;
        fleet.slots[index].site.has_live_tree = fleet.app.live.is_some();
        let path = fleet.slots[index].site.path.clone();
        let stack = synth::build::build(&Arc::new(fleet), index).map_err(|errors| Errors::of(Some(&path), errors))?;
        let mut preview = Preview { stack, json: Value::Null };
        // serde_json refuses JSON that is nested very deeply, which leaves the text still to be had.
        preview.json =
            terrane_common::stack_json::sections(&preview.to_string()).map(Value::Object).unwrap_or_default();
        Ok(preview)
    }
}

impl Preview {
    /// The whole of `main.tf.json`, with one `terraform` object and flat lists of `moved`, `import` and `removed` blocks.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The blocks, in the order they are written.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.stack.written()
    }

    /// The address of each managed resource.
    pub fn addresses(&self) -> Vec<String> {
        self.blocks().filter(|block| block.kind() == crate::BlockKind::Resource).map(Block::address).collect()
    }

    /// The JSON of the managed resource at `address`. Panics, listing the addresses there are, if there is none.
    #[track_caller]
    pub fn resource(&self, address: &str) -> &Value {
        let found = address.split_once('.').and_then(|(type_name, name)| self.json["resource"][type_name].get(name));
        found.unwrap_or_else(|| panic!("there is no `{address}` among {:#?}", self.addresses()))
    }

    /// The JSON of every managed resource of one type.
    pub fn resources(&self, type_name: &str) -> Vec<&Value> {
        self.json["resource"][type_name].as_object().into_iter().flat_map(|named| named.values()).collect()
    }

    /// The policy findings that were waived.
    pub fn waived(&self) -> &[Waived] {
        &self.stack.waived
    }
}

impl std::fmt::Display for Preview {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.stack.files[0].1 {
            Content::File { bytes, .. } => f.write_str(&String::from_utf8_lossy(bytes)),
            Content::Link(_) => Err(std::fmt::Error),
        }
    }
}

impl std::fmt::Debug for Preview {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
