//! Adds a blueprint's files to the package of the synth program, and registers it.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use terrane_convert::{Conversion, Source, module_name};
use walkdir::WalkDir;

use super::libraries::Libraries;
use crate::{
    operations::get::{edits::Edits, install::Installer, manifest::Manifest, workspace::Workspace},
    support::{console, files},
};

const APP: &str = "App::new()";

/// The crate root that makes the `App`.
pub struct Package {
    pub folder: PathBuf,
    file: PathBuf,
    edition: String,
}

impl Package {
    pub fn find(workspace: &Workspace) -> Result<Self> {
        for folder in workspace.users.iter().chain(&workspace.members) {
            let manifest = Manifest::read(folder)?;
            let binaries = manifest.table(&["bin"]).and_then(|all| all.as_array_of_tables()).into_iter().flatten();
            let declared = binaries.filter(|own| own.get("name").and_then(|name| name.as_str()) == Some("synth"));
            let declared = declared.filter_map(|own| own.get("path")?.as_str());
            for file in declared.chain(["src/bin/synth.rs", "src/lib.rs", "src/main.rs"]).map(|file| folder.join(file))
            {
                if files::read_optional_text(&file)?.is_some_and(|text| app_in(&text).is_some()) {
                    let edition = manifest.table(&["package", "edition"]).and_then(|edition| edition.as_str());
                    return Ok(Self { folder: folder.clone(), file, edition: edition.unwrap_or("2024").to_owned() });
                }
            }
        }
        bail!(
            "cannot register a blueprint: `{APP}` is in neither the synth program's main file nor its `lib.rs`. Move it there"
        )
    }

    /// One in `folder` that can only format code.
    pub fn plain(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), file: PathBuf::new(), edition: "2024".to_owned() }
    }

    /// Whether the app has a blueprint called `name`.
    pub fn registers(&self, name: &str) -> Result<bool> {
        Ok(files::read_text(&self.file)?.contains(&format!(">(\"{name}\")")))
    }

    /// Whether the blueprint `name` was made from the same HCL as `source`.
    pub fn is_made_from(&self, name: &str, source: &Source) -> Result<bool> {
        let line = origin_line(name, source)?;
        let mut entries = WalkDir::new(self.folder.join("src")).into_iter().flatten();
        Ok(entries.any(|entry| files::read_text(entry.path()).is_ok_and(|text| text.contains(line.trim_end()))))
    }

    /// Writes and registers the blueprint `name`. Returns its file or folder.
    pub fn add(
        &self,
        name: &str,
        (source, conversion): (&Source, &Conversion),
        libraries: &Libraries<'_>,
        workspace: &Workspace,
        edits: &mut Edits,
    ) -> Result<PathBuf> {
        let (module, own) = (module_name(name), self.file.parent().unwrap_or(&self.folder));
        // Cargo would take a file beside `src/bin/synth.rs` for another program.
        let folder = if own.ends_with("src/bin") { self.folder.join("src") } else { own.to_owned() };
        let before = files::read_text(&self.file)?;
        let is_taken = [module.clone(), format!("{module}.rs")].iter().any(|entry| folder.join(entry).exists());
        ensure!(
            !is_taken && !self.registers(name)? && !declares(&before, &module),
            "the project already has a blueprint or a Rust module called `{name}`. Choose another --name"
        );

        let is_folder = conversion.files.len() > 1;
        let top = folder.join(if is_folder { format!("{module}/mod.rs") } else { format!("{module}.rs") });
        for (path, text) in conversion.files.iter().map(|(path, text)| (folder.join(path), text)) {
            let text = if path == top { format!("{text}\n{}", origin_line(name, source)?) } else { text.clone() };
            edits.write(&path, text.as_bytes())?;
        }
        let path = if folder == own {
            String::new()
        } else {
            format!("#[path = {:?}]\n", files::portable_relative(&top, own))
        };
        let after = registered(
            &before,
            &format!("{path}mod {module};\n"),
            &format!(".blueprint::<{module}::{}>({name:?})", conversion.type_name),
        );
        libraries.install(&mut Installer { workspace, edits }, &self.folder, conversion)?;

        let (resolved, formatted) = std::thread::scope(|scope| {
            // This brings Cargo.lock up to date.
            let resolved = scope.spawn(|| workspace.resolve());
            let formatted = self.format_files(&top).and_then(|()| {
                // A file that is not formatted is left that way.
                if self.format(&before)? == before { self.format(&after) } else { Ok(after.clone()) }
            });
            (resolved.join(), formatted)
        });
        resolved.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let warn = |error: &anyhow::Error| console::note(format!("warning: the code is not formatted: {error:#}"));
        edits.rewrite(&self.file, &formatted.inspect_err(warn).unwrap_or(after))?;
        Ok(if is_folder { folder.join(module) } else { top })
    }

    pub fn format(&self, code: &str) -> Result<String> {
        let mut rustfmt = self
            .rustfmt()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot start rustfmt")?;
        // rustfmt reads all of its input before it writes.
        rustfmt.stdin.take().map_or(Ok(()), |mut input| input.write_all(code.as_bytes()))?;
        succeeded(rustfmt.wait_with_output()?)
    }

    /// Formats the module whose first file is `top`. Around macros, one run of rustfmt can leave work for the next.
    fn format_files(&self, top: &Path) -> Result<()> {
        for _ in 0..5 {
            let changed = self.rustfmt().arg("--files-with-diff").arg(top).stdin(Stdio::null()).output();
            if succeeded(changed.context("cannot start rustfmt")?)?.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn rustfmt(&self) -> Command {
        let mut command = Command::new("rustfmt");
        command.current_dir(&self.folder).args(["--edition", &self.edition]);
        command
    }
}

fn succeeded(output: std::process::Output) -> Result<String> {
    ensure!(output.status.success(), "rustfmt failed:\n{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8(output.stdout)?)
}

/// A plan does not show all of the HCL, such as `lifecycle`. So a blueprint says which HCL it stands for.
fn origin_line(name: &str, source: &Source) -> Result<String> {
    let digest = files::digest(source.essence()?);
    Ok(format!("// Keep this line until each `{name}` stack is converted. The HCL's digest is {}.\n", &digest[..12]))
}

/// Each line that is not a comment, after the byte where it starts.
fn code_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.split_inclusive('\n').scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)));
    lines.filter(|(_, line)| !line.trim_start().starts_with("//"))
}

/// The byte after the first `App::new()`.
fn app_in(text: &str) -> Option<usize> {
    code_lines(text).find_map(|(at, line)| Some(at + line.find(APP)? + APP.len()))
}

fn declares(text: &str, module: &str) -> bool {
    code_lines(text)
        .any(|(_, line)| line.split([' ', ';']).collect::<Vec<_>>().windows(2).any(|pair| pair == ["mod", module]))
}

/// `text` with the `declaration` of a module, and with `call` on its app.
fn registered(text: &str, declaration: &str, call: &str) -> String {
    let mut text = text.to_owned();
    text.insert_str(app_in(&text).unwrap_or(0), call);
    let is_module = |line: &str| line.trim_start_matches("pub ").starts_with("mod ") && line.trim_end().ends_with(';');
    let after_module = code_lines(&text).find(|(_, line)| is_module(line)).map(|(at, line)| (at + line.len(), ""));
    // Attributes and doc comments before the first item belong to that.
    let is_header = |line: &&str| line.starts_with("//!") || line.starts_with("#![") || line.trim().is_empty();
    let header = text.split_inclusive('\n').take_while(is_header).map(str::len).sum();
    let (at, gap) = after_module.unwrap_or((header, "\n"));
    text.insert_str(at, &format!("{declaration}{gap}"));
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blueprint_is_registered_in_code_and_not_in_a_comment() {
        let text = "//! Uses App::new().\n\n/// Docs.\nfn main() { App::new().run() }\n";
        let expected = "//! Uses App::new().\n\nmod a;\n\n/// Docs.\nfn main() { App::new().a().run() }\n";
        assert_eq!(registered(text, "mod a;\n", ".a()"), expected);
        assert_eq!(
            registered("pub mod b;\nfn f() { App::new() }\n", "mod a;\n", ".a()"),
            "pub mod b;\nmod a;\nfn f() { App::new().a() }\n"
        );
        assert!(declares(expected, "a") && !declares("mod ab;", "a"));
    }
}
