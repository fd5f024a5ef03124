//! Values for a stack's variables, from the environment and from secrets files.
//!
//! Nothing here implements `Debug`, and no error quotes a secrets file.

use std::{collections::BTreeMap, env, path::Path};

use anyhow::{Result, anyhow, ensure};
use terrane_common::{SourceLocation, StackPath, manifest::Variable};
use toml::de::{DeTable, DeValue};

use super::declared::DeclaredVariables;
use crate::{
    project::secret_files::{files_of, folders_of},
    support::files,
};

#[derive(Default)]
pub struct Secrets {
    /// A variable with no value is left to its default.
    values: BTreeMap<String, Option<String>>,
    /// The values that must not be printed.
    sensitive: Vec<String>,
}

impl Secrets {
    /// Finds the value of each of `variables`. A file need not be decrypted if no value could come from it.
    ///
    /// What was found is kept even on an error, so that it can be redacted.
    pub fn load(
        &mut self,
        live: &Path,
        stack: &StackPath,
        variables: &[Variable],
        declared: &DeclaredVariables,
    ) -> Result<()> {
        let unused = declared.check_files(stack).err().filter(|_| !variables.is_empty());
        let mut problems = Vec::from_iter(unused.map(|error| error.to_string()));
        let (mut open, mut in_files) = (Vec::new(), BTreeMap::new());
        for variable in variables {
            match env::var(format!("TF_VAR_{}", variable.name)) {
                Err(env::VarError::NotUnicode(_)) => {
                    problems.push(format!("TF_VAR_{} is not UTF-8 text", variable.name))
                }
                // CI systems expand an undefined secret to an empty string.
                Ok(value) if !value.is_empty() || !is_secret(variable) => self.set(variable, Some(value), false),
                _ => open.push(variable),
            }
        }
        let files = files_of(live, stack);
        for (file, folder) in files.iter().zip(folders_of(stack)).rev() {
            let mut wanted = open.iter().filter(|variable| !variable.optional || is_secret(variable));
            let is_needed = wanted.any(|variable| !in_files.contains_key(&variable.name));
            let lines = read(file, is_needed).inspect_err(|error| problems.push(format!("{error:#}")));
            for (name, value, place) in lines.into_iter().flatten() {
                problems.extend(
                    declared.check_key(&name, folder, variables).err().map(|problem| format!("{place}: {problem}")),
                );
                in_files.entry(name).or_insert(value);
            }
        }
        let mut missing = Vec::new();
        for variable in open {
            let (name, value, file) = (&variable.name, in_files.remove(&variable.name), files::display(&files[3]));
            missing.extend((value.is_none() && !variable.optional).then(|| {
                format!("the variable `{name}` has no value. Set TF_VAR_{name}, or add `{name} = \"…\"` to {file}")
            }));
            self.set(variable, value, true);
        }
        // A missing value is most likely caused by one of the other problems, so those come first.
        let problems = if problems.is_empty() { missing } else { problems };
        ensure!(problems.is_empty(), "{}", problems.join("\n"));
        Ok(())
    }

    /// The environment variables that give the values to an engine. One with no value must not be set.
    pub fn environment(&self) -> impl Iterator<Item = (String, Option<&str>)> {
        self.values.iter().map(|(name, value)| (format!("TF_VAR_{name}"), value.as_deref()))
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.as_deref()
    }

    /// The values that must not be printed.
    pub fn sensitive(&self) -> &[String] {
        &self.sensitive
    }

    /// Every value from a secrets file is treated as a secret.
    fn set(&mut self, variable: &Variable, value: Option<String>, is_from_file: bool) {
        if let Some(value) = value.as_ref().filter(|_| is_from_file || is_secret(variable)) {
            self.sensitive.push(value.clone());
        }
        self.values.insert(variable.name.clone(), value);
    }
}

fn is_secret(variable: &Variable) -> bool {
    variable.sensitive || variable.ephemeral
}

/// The name, value and location of each line. A file that is still encrypted has none, unless it `is_needed`.
fn read(path: &Path, is_needed: bool) -> Result<Vec<(String, String, SourceLocation)>> {
    let Some(bytes) = files::read_optional(path)? else { return Ok(Vec::new()) };
    if bytes.starts_with(b"\0GITCRYPT\0") {
        let file = files::display(path);
        ensure!(!is_needed, "{file} is still encrypted. Run `git-crypt unlock`, or set TF_VAR_ variables instead");
        return Ok(Vec::new());
    }
    let text = files::text(path, bytes)?;
    let complain = |offset: usize, fault: &str| {
        anyhow!("{}: {fault}. Each line of a secrets file is `name = \"value\"`", files::location(path, &text, offset))
    };
    let table = DeTable::parse(&text)
        .map_err(|error| complain(error.span().map_or(0, |span| span.start), "this is not valid TOML"))?;
    let entries = table.into_inner().into_iter().map(|(name, value)| match value.get_ref() {
        DeValue::String(secret) if secret.contains('\0') => Err(complain(value.span().start, "this value holds a NUL")),
        DeValue::String(secret) => {
            Ok((name.get_ref().to_string(), secret.to_string(), files::location(path, &text, name.span().start)))
        }
        _ => Err(complain(value.span().start, "this value is not a string")),
    });
    entries.collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn load(contents: &[(&str, &[u8])], names: &[&str]) -> Result<Secrets> {
        let live = tempfile::tempdir()?;
        fs::create_dir_all(live.path().join("org/env"))?;
        for (file, bytes) in contents {
            fs::write(live.path().join(file), bytes)?;
        }
        let variable =
            |name: &&str| Variable { name: (*name).into(), sensitive: true, ephemeral: false, optional: false };
        let variables: Vec<_> = names.iter().map(variable).collect();
        let [app, other] = ["org/env/app", "org/env/else"].map(|path| path.parse::<StackPath>().unwrap());
        let stacks = [(&app, &variables[..]), (&other, &[variable(&"other")])];
        let mut secrets = Secrets::default();
        secrets.load(live.path(), &app, &variables, &DeclaredVariables::new(live.path(), stacks, [])).map(|()| secrets)
    }

    fn error(contents: &[u8]) -> String {
        load(&[("_secrets.toml", contents)], &["token"]).err().expect("an error").to_string()
    }

    #[test]
    fn the_nearest_file_wins_and_only_declared_variables_are_passed_on() {
        let secrets = load(
            &[
                ("_secrets.toml", b"a = 'global'\nb = 'global'\nc = 'global'\nd = 'global'\nother = 'x'"),
                ("org/_secrets.toml", b"b = 'org'\nc = 'org'\nd = 'org'"),
                ("org/env/_secrets.toml", b"\xef\xbb\xbfc = '''e\r\nnv'''\r\nd = 'env'\r\n"),
                ("org/env/app.secrets.toml", b"d = 'stack'"),
            ],
            &["a", "b", "c", "d"],
        );
        let values: Vec<_> =
            secrets.unwrap().environment().map(|(name, value)| format!("{name}={}", value.unwrap())).collect();
        assert_eq!(values, ["TF_VAR_a=global", "TF_VAR_b=org", "TF_VAR_c=e\nnv", "TF_VAR_d=stack"]);
    }

    #[test]
    fn errors_give_the_place_and_never_the_text() {
        for broken in [&b"\ntoken = \"hunter2"[..], b"\ntoken = hunter2", b"\ntoken = ['hunter2']", b"\nhunter2"] {
            let error = error(broken);
            assert!(error.contains("_secrets.toml:2: ") && !error.contains("hunter2"), "{error}");
        }
        assert!(error(b"\0GITCRYPT\0\xff\xfe").contains("still encrypted. Run `git-crypt unlock`"));
        assert!(error(b"").contains("Set TF_VAR_token"));
    }
}
