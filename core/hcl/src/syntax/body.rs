//! Blocks and attributes.

use std::collections::HashSet;

use super::{Attribute, Block, Cursor, Kind, Result, SyntaxError};

impl Cursor<'_> {
    /// Reads attributes and blocks into `block`, up to a closing brace or the end of the text.
    pub(super) fn body(&mut self, block: &mut Block) -> Result<()> {
        let mut names = HashSet::new();
        loop {
            self.skip_lines();
            if self.rest().is_empty() || self.rest().starts_with('}') {
                return Ok(());
            }
            let (start, name) = (self.at, self.name("an argument or a block")?);
            if !self.eat("=") {
                block.blocks.push(self.block(name, start)?);
            } else if names.insert(name) {
                block.attributes.push(Attribute { name: name.to_owned(), start, value: self.expression()? });
            } else {
                return Err(self.error("this argument is set twice"));
            }
            if !self.is_at_line_end() {
                return Err(self.expected("the end of the line"));
            }
        }
    }

    /// Reads the rest of a block whose type starts at the byte `start`.
    fn block(&mut self, kind: &str, start: usize) -> Result<Block> {
        let mut block = Block { kind: kind.to_owned(), ..Block::default() };
        while !self.eat("{") {
            if !self.eat("\"") {
                block.labels.push(self.name("`=`, a label or `{`")?.to_owned());
            } else if let Kind::Text(label) = self.quoted()? {
                block.labels.push(label);
            } else {
                return Err(self.error("a label cannot be a template"));
            }
        }
        self.deeper(|cursor| {
            if cursor.is_at_line_end() || cursor.peek().starts_with('}') {
                return cursor.body(&mut block);
            }
            // A block on one line has one attribute.
            let (start, name) = (cursor.next_start(), cursor.name("an argument")?.to_owned());
            cursor.expect("=")?;
            block.attributes.push(Attribute { name, start, value: cursor.expression()? });
            Ok(())
        })?;
        if self.peek().is_empty() {
            return Err(SyntaxError { at: start, message: "this block has no `}`".to_owned() });
        }
        self.expect("}")?;
        Ok(Block { bytes: start..self.at, ..block })
    }
}
