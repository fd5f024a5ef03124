//! Merges the live tree's tables into the nested blocks and maps of a folder's `provider` block.
//!
//! An override file replaces a whole nested block, so it must repeat the folder's own keys.

use crate::{
    authoring::merged_values,
    expr::node::{Field, Kind, Node},
    files::{Content, Files},
    schema::flag::UNTYPED,
};

/// An argument as the folder has it.
#[cfg_attr(not(feature = "hcl"), expect(dead_code, reason = "only a folder of HCL has any"))]
pub(crate) enum HclArgument {
    Value {
        /// A reference to a local that has the same expression.
        reference: Node,
        /// The file that declares that local.
        file: (String, Content),
        /// Its value, if that is made of literals.
        literal: Option<Node>,
    },
    Block(Vec<(String, HclArgument)>),
    Blocks(Vec<HclArgument>),
    /// Blocks that only the engine can list.
    Computed,
}

/// The folder has no single block to merge a table into.
pub(super) struct NotOneBlock;

/// Puts `own` beneath `given` if that is a table, and adds the `files` that the result needs.
pub(super) fn merge_field(own: &HclArgument, given: &mut Field, files: &mut Files) -> Result<(), NotOneBlock> {
    if matches!(given.value.kind(), Some(Kind::Object(_))) {
        (given.value, given.flags) = (merged(own, Some(&given.value), files)?, UNTYPED);
    }
    Ok(())
}

fn merged(own: &HclArgument, given: Option<&Node>, files: &mut Files) -> Result<Node, NotOneBlock> {
    let table = match given.map(|given| (given, given.kind())) {
        Some((_, Some(Kind::Object(table)))) => table.as_slice(),
        Some((other, _)) => return Ok(other.clone()),
        None => &[],
    };
    Ok(match own {
        HclArgument::Value { literal: Some(literal), .. } if !table.is_empty() => merged_values(literal, table),
        HclArgument::Value { reference, file, .. } => {
            files.extend(files.iter().all(|(name, _)| *name != file.0).then(|| file.clone()));
            merged_values(reference, table)
        }
        HclArgument::Block(arguments) => {
            let mut fields =
                Vec::from_iter(table.iter().map(|field| Field::new(field.name.clone(), 0, field.value.clone())));
            for (name, own) in arguments {
                let given = Field::find(table, name).map(|field| &field.value);
                fields.push(Field::new(name.clone(), 0, merged(own, given, files)?));
            }
            Field::normalize(&mut fields);
            Node::object(fields)
        }
        HclArgument::Blocks(blocks) if blocks.len() == 1 || table.is_empty() => {
            Node::list(blocks.iter().map(|block| merged(block, given, files)).collect::<Result<_, _>>()?)
        }
        HclArgument::Blocks(_) | HclArgument::Computed => return Err(NotOneBlock),
    })
}
