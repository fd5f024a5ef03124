//! Running git.

use std::{
    io::{Seek, Write},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

pub fn git(dir: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(dir).stdin(Stdio::null());
    command
}

pub fn run(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&run_for_bytes(command)?).into_owned())
}

/// Runs `command` on `input`, and returns the one line that it prints.
pub fn feed(command: &mut Command, input: &[u8]) -> Result<String> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input).and_then(|()| file.rewind())?;
    Ok(run(command.stdin(file))?.trim().to_owned())
}

pub fn run_for_bytes(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot start git")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}
