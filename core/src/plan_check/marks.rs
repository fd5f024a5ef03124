//! Marks the expressions in a plan's configuration with what their source text shows.
//!
//! A plan lists only what an expression mentions, so an unknown `"${bucket.id}-logs"` would pass for the bucket. It
//! leaves `dynamic` blocks out.

use std::{collections::HashMap, fs, io, path::Path};

use serde_json::{Value, json};

use super::{
    facts::SourceFacts,
    outline::{self, Argument},
    read::members,
};
use crate::Error;

/// The key that marks an expression which puts text together.
pub(super) const JOINED: &str = "is_joined";
/// The key for the text of an expression that is one reference and nothing more. For any other, it has `false`.
pub(super) const LONE: &str = "lone_reference";
/// The key, in a resource, for the `for_each` expressions of its `dynamic` blocks, by the blocks' name.
pub(super) const DYNAMIC: &str = "dynamic_blocks";

/// Marks the configuration of `plan`, and the locals of `facts`. An engine that ran in the folder `stack` has listed
/// its modules in `data`.
pub(super) fn add(plan: &mut Value, facts: &mut SourceFacts, stack: &Path, data: &Path) -> Result<(), Error> {
    let list = data.join("modules/modules.json");
    let installed: Value = match fs::read(&list) {
        // There is none where no module is called.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Value::Null),
        read => read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
    }
    .map_err(|error| Error::io("read", &list, &error).help("run `init` and `plan` again"))?;
    let folders = members(&installed["Modules"]).filter_map(|own| Some((own["Key"].as_str()?, own["Dir"].as_str()?)));
    let mut marker = Marker { stack, folders: folders.chain([("", ".")]).collect(), facts };
    plan.pointer_mut("/configuration/root_module").map_or(Ok(()), |root| marker.module(root, "", ""))
}

struct Marker<'a> {
    stack: &'a Path,
    /// By the names of the calls that lead to each, joined with dots.
    folders: HashMap<&'a str, &'a str>,
    facts: &'a mut SourceFacts,
}

impl Marker<'_> {
    fn module(&mut self, module: &mut Value, key: &str, source: &str) -> Result<(), Error> {
        let Some(folder) = self.folders.get(key).map(|folder| self.stack.join(folder)) else { return Ok(()) };
        let resources = members(&module["resources"]).map(|own| own["address"].as_str().unwrap_or_default().to_owned());
        let indices: HashMap<_, usize> = resources.zip(0..).collect();
        let (arguments, is_whole) = arguments_in(&folder).map_err(|error| Error::io("read", &folder, &error))?;
        for Argument { block, name, start, is_dynamic } in arguments {
            let lone = outline::lone_reference(&start).filter(|_| is_whole).map_or(Value::Bool(false), Value::from);
            let expression = match (block.split_once('.'), indices.get(&block)) {
                (_, Some(&index)) if is_dynamic => {
                    if let Some(resource @ Value::Object(_)) = module["resources"].get_mut(index) {
                        let all = &mut resource[DYNAMIC][&name];
                        *all = members(all).cloned().chain([json!({ "references": [lone], LONE: lone })]).collect();
                    }
                    continue;
                }
                (_, Some(index)) => module.pointer_mut(&format!("/resources/{index}/expressions/{name}")),
                (Some(("module", call)), _) => module.pointer_mut(&format!("/module_calls/{call}/expressions/{name}")),
                (Some(("output", own)), _) if name == "value" => {
                    module.pointer_mut(&format!("/outputs/{own}/expression"))
                }
                (None, _) if block == "locals" => self.facts.locals.get_mut(&format!("{name} {source}")),
                _ => None,
            };
            if let Some(Value::Object(expression)) = expression {
                if outline::is_joined(&start) {
                    expression.insert(JOINED.to_owned(), true.into());
                }
                // An override file may give the argument again.
                let agrees = expression.get(LONE).is_none_or(|earlier| *earlier == lone);
                expression.insert(LONE.to_owned(), if agrees { lone } else { false.into() });
            }
        }
        for (name, call) in module.get_mut("module_calls").and_then(Value::as_object_mut).into_iter().flatten() {
            let key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
            let source = call["source"].as_str().unwrap_or_default().to_owned();
            call.get_mut("module").map_or(Ok(()), |inner| self.module(inner, &key, &source))?;
        }
        Ok(())
    }
}

/// The arguments in a module's HCL, and whether no file of JSON can replace them.
fn arguments_in(folder: &Path) -> io::Result<(Vec<Argument>, bool)> {
    let (mut found, mut is_whole) = (Vec::new(), true);
    // A plan can be checked where its stack has not been written.
    if !folder.try_exists()? {
        return Ok((found, is_whole));
    }
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        is_whole &= !["override.tf.json", ".tofu.json"].iter().any(|end| path.to_string_lossy().ends_with(end));
        if path.extension().is_some_and(|extension| extension == "tf" || extension == "tofu") && path.is_file() {
            found.extend(outline::arguments(&String::from_utf8_lossy(&fs::read(path)?)));
        }
    }
    Ok((found, is_whole))
}
