//! One stack's root module, while it is made from a folder.

use terrane_hcl::{Edit, Source};

use super::folder::{HclFolder, Read};
use crate::{Error, authoring::Stack, files::Content, live::StackSettings};

type StackTest<'a> = dyn Fn(&StackSettings) -> bool + 'a;

/// What a stack must know of the others, since they may share its folder or its files.
pub(crate) struct OtherStacks<'a> {
    /// Whether any stack passes a test.
    pub any: &'a dyn Fn(&StackTest<'_>) -> bool,
    /// Whether the folder of any stack has a variable of this name.
    pub declare: &'a dyn Fn(&str) -> bool,
}

pub(super) struct Root<'a> {
    pub folder: &'a HclFolder,
    pub read: &'a Read,
    pub stack: &'a Stack,
    pub others: &'a OtherStacks<'a>,
    /// The changes to each module.
    pub edits: Vec<Vec<Edit>>,
}

impl Root<'_> {
    /// An error at the line of the live tree that gives `key` of `[terrane.hcl]`.
    pub fn error(&self, key: &str, message: impl Into<String>) -> Error {
        self.stack.setting_error(&format!("terrane.hcl.{key}"), message)
    }

    /// Some text of the root module, with the edits that have been made so far.
    pub fn text(&self, (index, bytes): &Source) -> String {
        let edits = self.edits[0].iter().filter(|edit| edit.file == *index);
        self.read.tree.root().files[*index].edited(bytes.clone(), edits)
    }

    pub fn is_json(&self, (index, _): &Source) -> bool {
        self.read.tree.root().files[*index].is_json()
    }

    /// A file that declares `local` with an `expression` of the root module.
    pub fn local_file(&self, local: &str, expression: &Source) -> (String, Content) {
        let value = self.text(expression);
        // The name must not end as an override file's does.
        let (extension, text) = match self.is_json(expression) {
            true => ("tf.json", format!("{{\"locals\": {{\"{local}\": {value}}}}}\n")),
            false => ("tf", format!("locals {{\n  {local} = {value}\n}}\n")),
        };
        (format!("{local}.local.{extension}"), Content::file(text))
    }

    pub fn add_file(&self, name: impl Into<String>, text: String) {
        self.stack.add_file(name.into(), Content::file(text));
    }
}
