//! The settings that the pipelines of every CI system take.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    project::Project,
    support::{files, text::shell_word},
};

/// How each file that may be overwritten begins.
pub const HEADER: &str = "# Written by Terrane. Do not edit; run this again instead:";

#[derive(Serialize)]
pub struct Settings {
    pub branch: String,
    pub engine: String,
    pub schedule: String,
    /// The project's folder, relative to the top of the repository.
    pub folder: String,
    /// The live tree, the folder of `stacks.lock` and that of `Cargo.lock`, each as the start of a path from there.
    pub live: String,
    pub home: String,
    pub root: String,
    pub install: String,
    /// The command that writes these files.
    pub regenerate: String,
}

pub struct File {
    /// Relative to the top of the repository.
    pub path: &'static str,
    pub text: String,
    /// Whether it is written once, for the user to edit.
    pub is_user_owned: bool,
}

#[derive(Deserialize)]
struct CargoLock {
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    source: Option<String>,
}

impl Settings {
    /// Refuses text that a CI system would interpret as its own syntax.
    pub fn check(&self) -> Result<()> {
        check_characters("the branch", &self.branch)?;
        check_characters("the project's folder", &self.folder)?;
        for folder in [&self.live, &self.home, &self.root].into_iter().filter(|folder| !folder.is_empty()) {
            check_characters("the folder", folder)?;
        }
        let is_cron = |field: &str| field.chars().all(|c| c.is_ascii_alphanumeric() || "*/,-".contains(c));
        let fields: Vec<_> = self.schedule.split(' ').collect();
        ensure!(fields.len() == 5 && fields.into_iter().all(is_cron), "--drift-schedule takes five cron fields");
        let is_one_line = !self.install.contains(char::is_control) && !self.install.contains("${{");
        ensure!(is_one_line, "--install takes one line without `${{{{`. Put anything more in a script");
        Ok(())
    }
}

/// Installs the `terrane` command from wherever the project gets the `terrane` crate.
pub fn install_command(project: &Project) -> Result<String> {
    const REMEDY: &str = "cannot tell from Cargo.lock how CI should install terrane. Pass --install COMMAND";
    let text = files::read_text(&project.root.join("Cargo.lock")).context(REMEDY)?;
    let lock: CargoLock = toml::from_str(&text).context(REMEDY)?;
    let package = lock.package.iter().find(|package| package.name == "terrane").context(REMEDY)?;
    let source = package.source.as_deref().context(REMEDY)?;
    let origin = match source.strip_prefix("git+").and_then(|git| git.rsplit_once('#')) {
        Some((url, commit)) => format!("--git {} --rev {commit}", shell_word(url.split('?').next().unwrap_or(url))),
        None => format!("--version {}", package.version),
    };
    Ok(format!("cargo install --locked {origin} terrane-cli"))
}

pub fn check_characters(what: &str, text: &str) -> Result<()> {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    ensure!(
        is_plain && !text.is_empty() && !text.starts_with('-'),
        "{what} `{text}` cannot be named in a pipeline. Use letters, digits, `-`, `_`, `.` and `/`"
    );
    Ok(())
}
