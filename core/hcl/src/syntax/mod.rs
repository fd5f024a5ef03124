//! The parser of HCL's native syntax. It follows the engines' own, which is the Go package `hclsyntax`.
//!
//! No library reads all that the engines do. `hcl-edit` refuses repeated keys and some heredocs. `tree-sitter-hcl` ignores
//! line ends, so it refuses some valid objects and accepts many errors.

mod body;
mod cursor;
mod expression;
mod template;
mod tree;

use std::ops::Range;

use cursor::Cursor;
pub use cursor::SyntaxError;
pub use tree::{Attribute, Block, Call, Directive, Expression, Kind, LoopNames, Part, Step};

type Result<T> = std::result::Result<T, SyntaxError>;

/// A whole file, as a block with no type, and the bytes of each comment.
pub(crate) fn parse_body(text: &str) -> Result<(Block, Vec<Range<usize>>)> {
    let mut block = Block::default();
    let mut cursor = Cursor::new(text);
    cursor.body(&mut block)?;
    cursor.finish("an argument or a block").map(|()| (block, cursor.comments))
}

/// One expression.
pub fn parse_expression(text: &str) -> Result<Expression> {
    let mut cursor = Cursor::new(text);
    cursor.nested(false, |cursor| {
        let expression = cursor.expression()?;
        cursor.finish("the end of the expression").map(|()| expression)
    })
}

impl Expression {
    /// Reads each string of a value from JSON as a template. One that is no template stays text.
    pub(crate) fn parse_strings(&mut self) {
        match self.as_str().map(parse_template) {
            Some(template) => template.into_iter().for_each(|template| *self = template),
            None => self.for_each_child_mut(&mut Self::parse_strings),
        }
    }
}

/// A template with no quotes around it, as a string in JSON is.
pub fn parse_template(text: &str) -> Result<Expression> {
    Ok(Expression { kind: Cursor::new(text).bare_template()?, bytes: 0..text.len() })
}
