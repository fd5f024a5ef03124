//! One stack that is built in memory, for tests.

use serde_json::Value;
use terrane_common::stack_json;

use super::{build, load, options::Options, program::Program};
use crate::{
    Errors,
    blocks::Block,
    manifest::{Format, Waived},
    passes::FinishedStack,
    schema::BlockKind,
    write,
};

/// One stack, as synth would write it. Its text is the JSON, for snapshots.
pub struct Preview {
    stack: FinishedStack,
    text: String,
    json: Value,
}

impl Preview {
    pub(crate) fn new(program: Program, path: &str) -> Result<Self, Errors> {
        let fleet = match program.paths.live.is_some() {
            true => load::load(program, &Options::default())?,
            false => load::without_live_tree(program)?,
        };
        let stack = build::alone(&fleet, path, true)?.1.stack;
        let text = write::files(&stack, Format::Json, "").swap_remove(0).text;
        // serde_json refuses JSON that is nested very deeply, which leaves the text still to be had.
        let json = stack_json::sections(&text).map(Value::Object).unwrap_or_default();
        Ok(Self { stack, text, json })
    }

    /// The whole of `main.tf.json`, with one `terraform` object and flat lists of `moved`, `import` and `removed` blocks.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The stack in HCL, as `--format hcl` writes it in `main.tf`.
    pub fn hcl(&self) -> String {
        write::files(&self.stack, Format::Hcl, "").swap_remove(0).text
    }

    /// The blocks, in the order they are written.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.stack.blocks()
    }

    /// The address of each managed resource.
    pub fn addresses(&self) -> Vec<String> {
        self.blocks().filter(|block| block.kind() == BlockKind::Resource).map(Block::address).collect()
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
        self.stack.waived()
    }
}

impl std::fmt::Display for Preview {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::fmt::Debug for Preview {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
