//! The model as lines of tab-separated text: small, quick for a build script to read, and easy to read in a diff.
//!
//! After the two header lines, each line is `KIND NAME TYPE FLAGS DESCRIPTION DEPRECATION`, without its empty columns
//! at the end. A line with no kind is a field of the last line that had one. `docs/providers.md` lists the flags.

use std::collections::HashMap;

use crate::{
    Error,
    model::{Block, Collection, Docs, Field, Function, Kind, Leaf, Module, NamedShape, Schema, Shape, Type},
};

const HEADER: &str = "terrane-schema\t1";
const ESCAPES: [(char, char); 4] = [('\\', '\\'), ('\t', 't'), ('\n', 'n'), ('\r', 'r')];

impl Schema {
    /// The text of its snapshot.
    pub fn to_snapshot(&self) -> String {
        let mut out = format!("{HEADER}\n{}\t{}\n", escape(&self.source), escape(&self.version));
        let nested = self.shapes.iter().map(|named| ("shape", named.name.as_str(), &named.shape));
        let blocks = self.blocks.iter().map(|block| (block.kind.keyword(), block.name.as_str(), &block.shape));
        let module = self.module.iter().map(|module| ("module", module.name.as_str(), &module.outputs));
        for (kind, name, shape) in nested.chain([("provider", "", &self.configuration)]).chain(blocks).chain(module) {
            line(&mut out, [kind, name, "", if shape.padded { "p" } else { "" }], &shape.docs);
            shape.fields.iter().for_each(|field| self.field_line(&mut out, field));
        }
        for function in &self.functions {
            line(&mut out, ["function", &function.name, &self.type_text(&function.returns), ""], &function.docs);
            function.parameters.iter().for_each(|parameter| self.field_line(&mut out, parameter));
        }
        if let Some(module) = &self.module {
            let providers = module.providers.iter().map(|(name, source)| ("uses", name, source.as_str()));
            let paths = module.paths.iter().map(|path| ("path", path, ""));
            let dynamic = module.dynamic_blocks.iter().map(|block| ("dynamic", block, ""));
            let locals = module.locals.iter().map(|(name, reference)| ("local", name, reference.as_str()));
            for (kind, name, text) in providers.chain(paths).chain(dynamic).chain(locals) {
                line(&mut out, [kind, name, "", ""], &Docs { description: text.to_owned(), deprecated: None });
            }
        }
        out
    }

    /// Reads what [`to_snapshot`](Self::to_snapshot) wrote.
    pub fn from_snapshot(text: &str) -> Result<Self, Error> {
        let error =
            |index: usize, message: &str| Error { at: format!("line {}", index + 1), message: message.to_owned() };
        let mut lines = text.trim_start_matches('\u{feff}').lines().enumerate().peekable();
        if lines.next().is_none_or(|(_, line)| line != HEADER) {
            return Err(error(0, "this release cannot read the format of this snapshot"));
        }
        let address = lines.next().and_then(|(_, line)| line.split_once('\t'));
        let (source, version) = address.ok_or_else(|| error(1, "expected a source and a version"))?;
        let mut schema = Self { source: unescape(source), version: unescape(version), ..Self::default() };
        let mut shapes = HashMap::new();
        while let Some((index, line)) = lines.next() {
            let read = |(index, line)| {
                read_line(line, &shapes).ok_or_else(|| error(index, "the line has an unknown type or flag"))
            };
            let (kind, head, padded) = read((index, line))?;
            let mut fields = Vec::new();
            while let Some(line) = lines.next_if(|(_, line)| line.starts_with('\t')) {
                fields.push(read(line)?.1);
            }
            let Field { name, r#type, docs, .. } = head;
            let shape = Shape { fields, padded, docs };
            match (kind, Kind::ALL.into_iter().find(|known| known.keyword() == kind), &mut schema.module) {
                (_, Some(kind), _) => schema.blocks.push(Block { kind, name, shape }),
                ("provider", ..) => schema.configuration = shape,
                ("function", ..) => schema.functions.push(Function {
                    name,
                    parameters: shape.fields,
                    returns: r#type,
                    docs: shape.docs,
                }),
                ("shape", ..) if name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') => {
                    shapes.insert(name.clone(), schema.shapes.len());
                    schema.shapes.push(NamedShape { name, shape });
                }
                ("module", _, module) => *module = Some(Module { name, outputs: shape, ..Module::default() }),
                ("uses", _, Some(module)) => module.providers.push((name, shape.docs.description)),
                ("local", _, Some(module)) => module.locals.push((name, shape.docs.description)),
                ("path", _, Some(module)) => module.paths.push(name),
                ("dynamic", _, Some(module)) => module.dynamic_blocks.push(name),
                _ => return Err(error(index, "the line has an unknown kind")),
            }
        }
        Ok(schema)
    }

    fn field_line(&self, out: &mut String, field: &Field) {
        let at_least = char::from_digit(field.at_least.into(), 10).filter(|_| field.at_least > 1);
        let mut field = field.clone();
        let flags: String = flags(&mut field)
            .into_iter()
            .filter(|(_, is_set)| **is_set)
            .map(|(letter, _)| char::from(letter))
            .chain(at_least)
            .collect();
        line(out, ["", &field.name, &self.type_text(&field.r#type), &flags], &field.docs);
    }

    fn type_text(&self, r#type: &Type) -> String {
        let leaf = r#type.object().map_or(r#type.leaf.keyword(), |index| &self.shapes[index].name);
        r#type.collections.iter().map(|collection| collection.keyword()).chain([leaf]).collect::<Vec<_>>().join(" ")
    }
}

fn flags(field: &mut Field) -> [(u8, &mut bool); 7] {
    [
        (b'r', &mut field.required),
        (b'o', &mut field.optional),
        (b'c', &mut field.computed),
        (b's', &mut field.sensitive),
        (b'w', &mut field.write_only),
        (b'b', &mut field.block),
        (b'1', &mut field.at_most_one),
    ]
}

fn line(out: &mut String, [kind, name, r#type, flags]: [&str; 4], docs: &Docs) {
    let flags = format!("{flags}{}", if docs.deprecated.is_some() { "d" } else { "" });
    let columns = [kind, name, r#type, &flags, &docs.description, docs.deprecated.as_deref().unwrap_or_default()];
    out.push_str(columns.map(escape).join("\t").trim_end_matches('\t'));
    out.push('\n');
}

/// A line's kind, what it says as a field, and whether it is padded.
fn read_line<'a>(line: &'a str, shapes: &HashMap<String, usize>) -> Option<(&'a str, Field, bool)> {
    let mut columns = line.split('\t');
    let mut next = || columns.next().unwrap_or_default();
    let (kind, name, words, letters) = (next(), unescape(next()), next(), next());
    let mut field = Field { name, docs: Docs { description: unescape(next()), deprecated: None }, ..Field::default() };
    let mut words = words.split(' ');
    if let Some(leaf) = words.next_back().filter(|leaf| !leaf.is_empty()) {
        field.r#type.leaf = Leaf::named(leaf).or_else(|| shapes.get(leaf).copied().map(Leaf::Object))?;
        field.r#type.collections = words.map(Collection::named).collect::<Option<_>>()?;
    }
    for letter in letters.bytes() {
        match letter {
            b'p' => {}
            b'2'..=b'9' => field.at_least = letter - b'0',
            b'd' => field.docs.deprecated = Some(unescape(next())),
            _ => *flags(&mut field).into_iter().find(|(known, _)| *known == letter)?.1 = true,
        }
    }
    Some((kind, field, letters.contains('p')))
}

fn escape(text: &str) -> String {
    ESCAPES.iter().fold(text.to_owned(), |text, (raw, letter)| text.replace(*raw, &format!("\\{letter}")))
}

fn unescape(text: &str) -> String {
    if !text.contains('\\') {
        return text.to_owned();
    }
    let mut characters = text.chars();
    let raw = |letter| ESCAPES.iter().find(|(_, known)| *known == letter).map_or(letter, |(raw, _)| *raw);
    std::iter::from_fn(|| characters.next().and_then(|c| if c == '\\' { characters.next().map(raw) } else { Some(c) }))
        .collect()
}
