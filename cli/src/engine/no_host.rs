//! Where there is no `/proc` to tell the engine's environment, the engine starts its own providers.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use terrane_gen::{Schema, rules::Rules};

use crate::support::{console, process::Printed};

pub fn rules(_: &Path, _: &Schema) -> Result<Rules> {
    console::note("warning: a provider's rules are learnt only on Linux. Run this there for enums and checked values");
    Ok(Rules::default())
}

pub struct Host;

impl Host {
    pub fn new(_: PathBuf, _: bool) -> Self {
        Self
    }

    pub fn is_on(&self) -> bool {
        false
    }

    pub fn run(
        &self,
        _: (&Path, &Path),
        command: &mut Command,
        _: &dyn Fn(&str),
        run: &mut dyn FnMut(&mut Command) -> Result<Printed>,
    ) -> Result<Printed> {
        run(command)
    }
}
