//! One stack's root module, while it is made from a folder.

use terrane_hcl::Edit;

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

    pub fn add_file(&self, name: impl Into<String>, text: String) {
        self.stack.add_file(name.into(), Content::file(text));
    }
}
