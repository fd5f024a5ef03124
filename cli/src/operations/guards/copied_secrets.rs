//! Refuses a plan in which a secret that has lost its mark would reach other stacks, or become part of an address.

use anyhow::Result;
use terrane_hcl::{CopyUse, User};

use crate::{
    engine::{
        Workdir,
        copies::{self, Marks},
    },
    support::{exit::refuse, files},
};

/// The uses of copies that must not hold a secret. A reader gets every output of a stack that exports.
pub fn risks(workdir: &Workdir) -> Result<Vec<CopyUse>> {
    let mut uses = copies::uses(workdir)?;
    uses.retain(|own| matches!(own.user, User::Keys(_)) || !workdir.entry.exports.is_empty());
    Ok(uses)
}

pub fn check(workdir: &Workdir, risks: &[CopyUse], marks: &Marks) -> Result<()> {
    let Some(CopyUse { user, place, resource, .. }) = risks.iter().find(|own| marks.is_secret(own)) else {
        return Ok(());
    };
    let problem = match user {
        User::Output(name) => {
            format!("the output `{name}` holds a secret from {resource}, and every reader would get a plain copy")
        }
        User::Keys(block) => {
            format!("the keys of {block} hold a secret from {resource}, and every plan would print it")
        }
    };
    let file = files::portable_relative(&place.file, &workdir.dir);
    refuse!(
        "{file}:{}: {problem}. Use another value. If it is no secret, wrap it in `nonsensitive(…)` in that resource's argument",
        place.line
    );
}
