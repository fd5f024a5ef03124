//! Has the engine describe an existing object, as the configuration of a resource.

use std::{ops::Range, path::Path};

use anyhow::{Result, bail};
use serde_json::{Value, json};
use terrane_hcl::{File, syntax::Block, value};

use crate::{
    engine::{Workdir, copy, diagnostic::Diagnostic, init, stored_secrets, workdir::CommandOutput},
    support::{console, files},
};

const GENERATED_FILE: &str = "terrane_generated.tf";
/// The most plans that look for arguments which the provider refuses.
const MAX_PLANS: usize = 8;

/// What to describe.
pub struct Object<'a> {
    /// The address that it is to have.
    pub address: &'a str,
    pub id: &'a str,
    /// The configuration that can read it, such as `aws.us`.
    pub provider: Option<&'a str>,
}

/// One argument of the generated resource.
struct Argument {
    /// After the names of the blocks around it.
    path: String,
    /// Its whole lines.
    bytes: Range<usize>,
    value: Option<Value>,
}

/// Returns HCL with the resource and its `import` block. It plans in a copy of the stack's folder, and changes no state.
pub fn describe(workdir: &mut Workdir, object: &Object<'_>) -> Result<String> {
    let scratch = copy::of_stack(workdir)?;
    let id = object.id.replace("${", "$${").replace("%{", "%%{");
    let mut import = json!({ "to": object.address, "id": id });
    object.provider.into_iter().for_each(|provider| import["provider"] = provider.into());
    let import_file = scratch.path().join("terrane_import.tf.json");
    files::write(&import_file, json!({ "import": [&import] }).to_string())?;
    workdir.relocate(scratch.path());
    workdir.load_variables()?;
    init::with_backend(workdir)?;

    // The engine writes the file even if the provider then refuses what is in it.
    let (planned, _) = plan(workdir, object, &[&format!("-generate-config-out={GENERATED_FILE}")])?;
    let path = scratch.path().join(GENERATED_FILE);
    if files::read_optional_text(&path)?.is_none_or(|text| !text.contains("resource ")) {
        planned.success()?;
        bail!("the stack already has `{}`. Choose another --name", object.address);
    }
    // The resource names its provider now, and Terraform allows only one of the two to.
    import.as_object_mut().into_iter().for_each(|import| _ = import.remove("provider"));
    files::write(&import_file, json!({ "import": [&import] }).to_string())?;
    if arguments(&path)?.1.iter().any(|own| own.path == ".resource.tags" || own.path == ".resource.labels") {
        console::note(
            "warning: the first apply also gives the object Terrane's tags, unless `terrane.tagging` is false",
        );
    }
    make_valid(workdir, object, &path)?;

    let lines = files::read_text(&path)?;
    let lines = lines.lines().filter(|line| !line.starts_with('#'));
    let resource = String::from_iter(lines.map(|line| format!("{line}\n")));
    Ok(format!("{}\nimport {{\n  to = {}\n  id = {}\n}}\n", resource.trim_start(), object.address, Value::from(id)))
}

/// Takes out the arguments that say nothing, and then those that the provider refuses, such as one of two that conflict.
fn make_valid(workdir: &Workdir, object: &Object<'_>, path: &Path) -> Result<()> {
    let (text, mut unwanted) = arguments(path)?;
    // The engine leaves out a sensitive value, and says so in a comment.
    let is_null =
        |argument: &Argument| argument.value == Some(Value::Null) && !text[argument.bytes.clone()].contains('#');
    // The aws provider computes `tags_all`.
    unwanted.retain(|argument| is_null(argument) || argument.path == ".resource.tags_all");
    remove(path, text, &unwanted)?;
    for round in 1..=MAX_PLANS {
        let (planned, messages) = plan(workdir, object, &[])?;
        let errors = messages.iter().map(|message| &message["diagnostic"]).filter(|own| own["severity"] == "error");
        let errors = errors.filter(|error| error["range"]["filename"] == GENERATED_FILE);
        let places = Vec::from_iter(errors.filter_map(|error| error["range"]["start"]["byte"].as_u64()));
        let (text, mut refused) = arguments(path)?;
        refused.retain(|argument| places.iter().any(|at| argument.bytes.contains(&(*at as usize))));
        if refused.is_empty() || round == MAX_PLANS {
            let changes = messages.iter().any(|message| {
                message["type"] == "planned_change"
                    && message["change"]["action"] != "import"
                    && message["change"]["resource"]["addr"] == object.address
            });
            match planned.success() {
                Err(error) => {
                    console::note(format!("warning: the code needs corrections, since its plan fails:\n{error:#}"))
                }
                Ok(_) if changes => {
                    console::note("warning: applying this would also change the object. Check its plan")
                }
                Ok(_) => {}
            }
            break;
        }
        let is_empty = |argument: &Argument| {
            [json!(""), json!(0), json!(false), json!([]), json!({})].map(Some).contains(&argument.value)
        };
        match refused.iter().any(is_empty) {
            true => refused.retain(is_empty),
            false => drop(refused.drain(..refused.len() - 1)),
        }
        remove(path, text, &refused)?;
    }
    Ok(())
}

fn plan(workdir: &Workdir, object: &Object<'_>, options: &[&str]) -> Result<(CommandOutput, Vec<Value>)> {
    let mut command = workdir.command(&["plan", "-json", "-input=false", "-lock=false"]);
    command.arg(format!("-target={}", object.address)).args(options);
    let mut messages = Vec::new();
    let mut planned = workdir.stream(command, |message| messages.push(message.clone()), stored_secrets::try_hide)?;
    // The warnings are about `-target` and about generating code.
    planned.diagnostics.retain(Diagnostic::is_error);
    Ok((planned, messages))
}

/// The file's text, and its arguments at any depth, in order.
fn arguments(path: &Path) -> Result<(String, Vec<Argument>)> {
    fn add(block: &Block, path: &str, text: &str, all: &mut Vec<Argument>) {
        for attribute in &block.attributes {
            let start = text[..attribute.start].rfind('\n').map_or(0, |end| end + 1);
            let after = attribute.value.bytes.end;
            let end = text[after..].find('\n').map_or(text.len(), |length| after + length + 1);
            all.push(Argument {
                path: format!("{path}.{}", attribute.name),
                bytes: start..end,
                value: value::literal(&attribute.value),
            });
        }
        block.blocks.iter().for_each(|nested| add(nested, &format!("{path}.{}", nested.kind), text, all));
    }
    Ok(terrane_hcl::with_room(path, || {
        let ((file, body), mut all) = (File::read(path)?, Vec::new());
        add(&body, "", &file.text, &mut all);
        all.sort_by_key(|argument| argument.bytes.start);
        Ok((file.text, all))
    })?)
}

fn remove(path: &Path, mut text: String, arguments: &[Argument]) -> Result<()> {
    arguments.iter().rev().for_each(|argument| text.replace_range(argument.bytes.clone(), ""));
    files::write(path, text)
}
