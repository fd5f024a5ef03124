//! The files that give variables their values.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use crate::{
    File, Place, Result,
    folder::{list, name_of},
    syntax::{self, Expression, Kind},
    value,
};

/// A variable's value in a `.tfvars` file.
pub struct Given {
    /// Where it is.
    pub place: Place,
    /// Its source text. Only the engine can tell exactly what that stands for.
    pub text: String,
    /// Whether the text is JSON, and not HCL.
    pub is_json: bool,
    /// Its value to show, if it is made of literals.
    pub value: Option<serde_json::Value>,
}

/// Whether the file called `name` holds values of variables.
pub fn is_variables_file(name: &str) -> bool {
    name.strip_suffix(".json").unwrap_or(name).ends_with(".tfvars")
}

/// Whether an engine reads the file called `name` without being told to.
pub fn is_read_unasked(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

/// The files of [`given_variables`], of which a later one overrides an earlier.
pub fn variables_files(folder: &Path, extra: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut own = Vec::from_iter(list(folder)?);
    own.retain(|(name, _)| is_read_unasked(name) && extra.iter().all(|path| name_of(path) != *name));
    own.sort_by_key(|(name, _)| !name.starts_with("terraform.tfvars"));
    let extra = extra.iter().filter(|path| is_variables_file(&name_of(path))).cloned();
    Ok(own.into_iter().map(|(_, path)| path).chain(extra).collect())
}

/// The values in `terraform.tfvars` and the other files of `folder` that an engine reads unasked, and over them those
/// in the variables files among `extra`.
pub fn given_variables(folder: &Path, extra: &[PathBuf]) -> Result<BTreeMap<String, Given>> {
    let files = variables_files(folder, extra)?;
    crate::with_room(folder, || {
        let mut values = BTreeMap::new();
        for path in files {
            let (file, body) = File::read(&path)?;
            for attribute in body.attributes {
                let given = Given {
                    place: file.place(attribute.value.bytes.start),
                    text: file.text[attribute.value.bytes.clone()].to_owned(),
                    is_json: file.is_json(),
                    value: value::literal(&attribute.value),
                };
                values.insert(attribute.name, given);
            }
        }
        Ok(values)
    })
}

/// A list or an object that is written as JSON, or as the value of a `TF_VAR_` variable. If a part of it is computed, the
/// result lists its strings.
pub fn collection_in(text: &str) -> Option<serde_json::Value> {
    fn collect(value: &Expression, found: &mut Vec<String>) {
        match &value.kind {
            Kind::Text(text) => found.push(text.clone()),
            Kind::Object(members) => members.iter().for_each(|(_, member)| collect(member, found)),
            _ => value.for_each_child(&mut |child| collect(child, found)),
        }
    }
    let text = Some(text.trim()).filter(|text| text.starts_with(['[', '{']))?;
    let read = || {
        // Text that does not parse is one string, or else the engine refuses it.
        Ok(syntax::parse_expression(text).ok().map(|whole| {
            value::literal(&whole).unwrap_or_else(|| {
                let mut found = Vec::new();
                collect(&whole, &mut found);
                found.into()
            })
        }))
    };
    serde_json::from_str(text).ok().or_else(|| crate::with_room(Path::new(""), read).unwrap_or_default())
}
