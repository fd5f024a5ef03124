//! The values of defaults and of `.tfvars` files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde_json::{Map, Value as Json};
use terrane_hcl::{
    File, Result,
    syntax::{Expression, Kind},
    value,
};

use crate::source::Comments;

/// A comment with `=` may be a value that was turned off.
const SECRET_SIGNS: [&str; 5] = ["=", "login", "passw", "secret", "token"];

/// The value of literals, and of sums and products of whole numbers such as `24 * 60`.
pub fn constant(expression: &Expression) -> Option<Json> {
    Some(match &expression.kind {
        Kind::Parenthesis(inner) => constant(inner)?,
        Kind::Array(members) => members.iter().map(constant).collect::<Option<_>>()?,
        Kind::Object(members) => {
            members.iter().map(|(key, member)| Some((value::key(key)?, constant(member)?))).collect::<Option<_>>()?
        }
        Kind::Operation { operators, operands, .. } => {
            let (mut sum, mut product) = (0_i64, constant(&operands[0])?.as_i64()?);
            for (operator, operand) in operators.iter().zip(&operands[1..]) {
                let operand = constant(operand)?.as_i64()?;
                (sum, product) = match *operator {
                    "*" => (sum, product.checked_mul(operand)?),
                    "+" => (sum.checked_add(product)?, operand),
                    "-" => (sum.checked_add(product)?, operand.checked_neg()?),
                    _ => return None,
                };
            }
            sum.checked_add(product)?.into()
        }
        _ => value::literal(expression)?,
    })
}

/// The values that the engine reads by itself in `folder`, and over them those in the `.tfvars` files among `extra`.
pub fn variables_of(folder: &Path, extra: &[PathBuf]) -> Result<Map<String, Json>> {
    let files = terrane_hcl::variables_files(folder, extra)?;
    Ok(files.iter().map(|path| variables_in(path)).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// The comments before and beside each value in these `.tfvars` files. Those that may hold a secret are left out.
pub fn comments_in(paths: &[PathBuf]) -> Result<BTreeMap<String, Vec<String>>> {
    let mut found = BTreeMap::new();
    for path in paths {
        terrane_hcl::with_room(path, || {
            let (file, _) = File::read(path)?;
            let (body, comments) = file.syntax()?;
            let (comments, mut done) = (Comments::new(&file.text, comments), 0);
            for attribute in body.attributes {
                let end = comments.line_end(attribute.value.bytes.end);
                let mut own = comments.within(done..end);
                let may_be_secret = |line: &String| SECRET_SIGNS.iter().any(|sign| line.to_lowercase().contains(sign));
                own.retain(|line| !may_be_secret(line));
                found.insert(attribute.name, own);
                done = end;
            }
            Ok(())
        })?;
    }
    Ok(found)
}

/// The values in a `.tfvars` or `.tfvars.json` file.
pub fn variables_in(path: &Path) -> Result<Map<String, Json>> {
    terrane_hcl::with_room(path, || {
        let (file, body) = File::read(path)?;
        if let Some(block) = body.blocks.first() {
            return Err(file.place(block.bytes.start).error("a file of variables has no blocks; write `NAME = VALUE`"));
        }
        let values = body.attributes.into_iter().map(|attribute| {
            let computed = || file.place(attribute.start).error("this value is computed; write it as a literal");
            Ok((attribute.name.clone(), constant(&attribute.value).ok_or_else(computed)?))
        });
        values.collect()
    })
}
