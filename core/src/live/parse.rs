//! TOML text to settings that know their lines.

use std::{collections::BTreeMap, fs, io::Read, path::Path, sync::Arc};

use serde_json::Value;
use terrane_common::SourceLocation;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{Setting, Shape};
use crate::Error;

/// The deepest that tables and lists may be nested in a file.
const MAX_DEPTH: usize = 32;

/// The text of a file of at most `limit` mebibytes. `shown` is what errors call it.
pub(crate) fn read_text(path: &Path, shown: &Arc<str>, limit: u64) -> Result<String, Error> {
    let location = |line| SourceLocation { file: shown.clone(), line };
    let mut bytes = Vec::with_capacity(1 << 10);
    let read = fs::File::open(path).and_then(|file| file.take((limit << 20) + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::io("read", Path::new(&**shown), &error))? as u64 > limit << 20 {
        return Err(Error::at(location(1), format!("the file is larger than the limit of {limit} MiB")));
    }
    String::from_utf8(bytes).map_err(|error| {
        let lines = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        Error::at(location(lines as u32), "the file is not UTF-8 text").help("save it as UTF-8")
    })
}

/// Errors quote nothing of the text, since a secret may have been put there by mistake.
pub(crate) fn parse_toml(text: &str, file: &Arc<str>) -> Result<Setting, Error> {
    // A multi-line string would otherwise keep the line ends of whoever saved the file.
    let text = text.replace("\r\n", "\n");
    let parser = Parser { file, line_ends: text.match_indices('\n').map(|(at, _)| at).collect() };
    let table = DeTable::parse(&text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let error = Error::at(parser.location(span.start), format!("the file is not valid TOML: {}", error.message()));
        // A character that editors do not show makes the line look right.
        let mut near = text.get(span.start..).unwrap_or_default().chars().take(span.len() + 1);
        match near.find(|c| matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}') || (c.is_whitespace() && !c.is_ascii())) {
            Some(unseen) => error
                .help(format!("the line holds the invisible character U+{:04X}; use a plain space", u32::from(unseen))),
            None => error,
        }
    })?;
    Ok(Setting { shape: parser.table(table.into_inner(), 0)?, location: parser.location(0) })
}

struct Parser<'a> {
    file: &'a Arc<str>,
    line_ends: Vec<usize>,
}

impl Parser<'_> {
    fn location(&self, offset: usize) -> SourceLocation {
        SourceLocation { file: self.file.clone(), line: self.line_ends.partition_point(|&end| end < offset) as u32 + 1 }
    }

    fn table(&self, table: DeTable<'_>, depth: usize) -> Result<Shape, Error> {
        let mut entries = BTreeMap::new();
        for (key, value) in table {
            entries.insert(key.into_inner().into_owned(), self.setting(value, depth + 1)?);
        }
        Ok(Shape::Table(entries))
    }

    fn setting(&self, value: Spanned<DeValue<'_>>, depth: usize) -> Result<Setting, Error> {
        let location = self.location(value.span().start);
        let scalar =
            |value: Option<Value>, problem: &str| value.map(Shape::Scalar).ok_or_else(|| Error::at(&location, problem));
        let shape = match value.into_inner() {
            _ if depth > MAX_DEPTH => {
                return Err(Error::at(location, format!("settings are nested more than {MAX_DEPTH} deep")));
            }
            DeValue::String(text) => Shape::Scalar(text.into()),
            DeValue::Boolean(value) => Shape::Scalar(value.into()),
            DeValue::Datetime(time) => Shape::Scalar(time.to_string().into()),
            DeValue::Integer(digits) => {
                let number =
                    i128::from_str_radix(digits.as_str(), digits.radix()).ok().and_then(serde_json::Number::from_i128);
                scalar(number.map(Value::Number), "the integer does not fit in 64 bits; write it as a string")?
            }
            DeValue::Float(digits) => {
                let number = digits.as_str().parse().ok().and_then(serde_json::Number::from_f64);
                scalar(number.map(Value::Number), "Terraform has no infinity and no NaN; write a finite number")?
            }
            DeValue::Array(members) => Shape::List(
                members.into_iter().map(|member| self.setting(member, depth + 1)).collect::<Result<_, _>>()?,
            ),
            DeValue::Table(table) => self.table(table, depth)?,
        };
        Ok(Setting { shape, location })
    }
}
