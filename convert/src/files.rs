//! The Rust files of a blueprint.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::{
    job::{Conversion, Job},
    rust::{names, scan, text},
    settings::{Settings, declaration},
    source::Source,
    translate::Statement,
};

/// Clippy's limit.
const MAX_PARAMETERS: usize = 7;

/// What the items of one part have become.
#[derive(Default)]
pub struct Function {
    pub file: usize,
    pub module: String,
    /// Which of its module's functions it is, from 1.
    pub number: usize,
    /// The variable that holds what it returns.
    pub holder: String,
    /// Each with its comments.
    pub statements: Vec<(Vec<String>, Statement)>,
    pub uses_deprecated: bool,
}

pub struct Blueprint<'a> {
    pub source: &'a Source,
    pub job: &'a Job,
    pub settings: &'a Settings,
    pub functions: &'a [Function],
    /// The statements that place the stack and its assets.
    pub assets: &'a [String],
    /// The Rust module and the items of each component.
    pub components: &'a [(String, Vec<String>)],
    /// Whether it is a folder, and not one file.
    pub is_split: bool,
}

const ALLOW_DEPRECATED: &str = "#[allow(deprecated)]\n";

pub fn write(blueprint: &Blueprint<'_>, result: &mut Conversion) {
    let Blueprint { job, settings, functions, .. } = blueprint;
    let used = Vec::from_iter(functions.iter().map(Function::names));
    let is_used = |name: &str| used.iter().any(|names| names.contains(name));
    let (name, module) = (result.type_name.clone(), names::variable(&job.name));
    let is_read = |field: &crate::rust::plain::Field| {
        ["self", "settings"].iter().any(|owner| is_used(&format!("{owner}.{}", field.name)))
            || blueprint.assets.iter().any(|code| code.ends_with(&format!("self.{})", field.name)))
    };
    let (own, others) = declaration::declare(settings, &name, &is_read);

    let mut steps = Vec::from_iter((!blueprint.assets.is_empty()).then(|| {
        "// These keep the relative paths that the HCL had.\n".to_owned() + &blueprint.assets.join(";\n") + ";"
    }));
    let mut files = BTreeMap::<String, (Vec<usize>, Vec<String>)>::new();
    if !blueprint.is_split {
        steps.extend(functions.iter().map(|only| only.body(&used[0], &[])));
        let allow = if functions.iter().any(|only| only.uses_deprecated) { ALLOW_DEPRECATED } else { "" };
        let mut items = match job.is_sample && settings.fields.is_empty() {
            true => vec![format!("{allow}fn add(stack: &Stack) {{\n{}\n}}\n", text::indented(&steps.join("\n\n")))],
            false => vec![own, format!("{allow}{}", implementation(&name, &steps))],
        };
        items.extend(functions.iter().flat_map(Function::declarations).chain(others));
        files.insert(format!("{module}.rs"), (Vec::new(), items));
    } else {
        let exported = Vec::from_iter(functions.iter().map(|function| function.exported(&is_used)));
        let mut calls = Vec::new();
        for (index, function) in functions.iter().enumerate() {
            let needed =
                Vec::from_iter(functions[..index].iter().filter(|earlier| used[index].contains(&earlier.holder)));
            let (call, items) = function.declare(&name, &used[index], &exported[index], &needed);
            let file = files.entry(format!("{module}/{}.rs", function.module)).or_default();
            file.0.push(function.file);
            file.1.extend(items);
            calls.push(call);
        }
        steps.push(calls.join("\n"));
        files.extend(
            blueprint.components.iter().map(|(own, items)| (format!("{module}/{own}.rs"), (Vec::new(), items.clone()))),
        );
        let modules = BTreeSet::from_iter(
            functions
                .iter()
                .map(|function| function.module.as_str())
                .chain(blueprint.components.iter().map(|(own, _)| own.as_str()))
                .chain(["settings"]),
        );
        let modules = String::from_iter(modules.iter().map(|module| format!("mod {module};\n")));
        files.insert(
            format!("{module}/mod.rs"),
            (Vec::new(), vec![modules, format!("pub use settings::{name};\n"), implementation(&name, &steps)]),
        );
        files.insert(format!("{module}/settings.rs"), (Vec::new(), [vec![own], others].concat()));
    }

    // Comments that belong to no statement, such as those at the end of a file, go to the top of theirs.
    let all = Vec::from_iter(files.values().flat_map(|(_, items)| items).map(String::as_str)).join("\n");
    let mut loose =
        Vec::from_iter(blueprint.source.comments.iter().map(|comments| comments.missing_from(&all, 0..usize::MAX)));
    let mut comments_of =
        |files: &[usize]| Vec::from_iter(files.iter().flat_map(|file| std::mem::take(&mut loose[*file])));
    let mut files =
        Vec::from_iter(files.into_iter().map(|(path, (sources, items))| (path, comments_of(&sources), items)));
    let top = files.iter().position(|(path, ..)| path.ends_with("/mod.rs")).unwrap_or(0);
    files[top].1.extend(loose.concat());
    for (path, comments, mut items) in files {
        let imports = imports(&items.concat(), blueprint, &path, result);
        items.insert(usize::from(path.ends_with("/mod.rs")), imports);
        items.insert(0, text::comments(&comments));
        items.retain(|item| !item.is_empty());
        result.files.insert(path, text::finish(&items.join("\n")));
    }
    result.dependencies.remove("");
}

fn implementation(name: &str, steps: &[String]) -> String {
    let body = Vec::from_iter(steps.iter().map(String::as_str).chain(["Ok(())"])).join("\n\n");
    let stack = if scan::names_in(&body).contains("stack") { "stack" } else { "_" };
    let build = format!("fn build(&self, {stack}: &Stack) -> Result<()> {{\n{}\n}}", text::indented(&body));
    format!("impl Blueprint for {name} {{\n{}\n}}\n", text::indented(&build))
}

/// The `use` lines that `code` needs. It notes the crates that they name.
fn imports(code: &str, blueprint: &Blueprint<'_>, path: &str, result: &mut Conversion) -> String {
    let used = scan::names_in(code);
    let has = |name: &str| used.contains(name) || used.contains(&format!("{name}::"));
    let standard = Vec::from_iter(["BTreeMap", "BTreeSet"].into_iter().filter(|name| has(name)));
    let mut groups = vec![match standard[..] {
        [] => String::new(),
        [only] => format!("use std::collections::{only};\n"),
        _ => format!("use std::collections::{{{}}};\n", standard.join(", ")),
    }];
    let mut lines = BTreeSet::new();
    for (name, package) in [("JsonSchema", "schemars"), ("Deserialize", "serde"), ("Value", "terrane")]
        .into_iter()
        .filter(|(name, _)| used.contains(*name))
    {
        lines.insert(format!("use {package}::{name};\n"));
        result
            .dependencies
            .entry(package.to_owned())
            .or_default()
            .extend((package == "serde").then(|| "derive".to_owned()));
    }
    if used.contains("TypedBuilder") {
        lines.insert("use typed_builder::TypedBuilder;\n".to_owned());
        result.dependencies.entry("typed-builder".to_owned()).or_default();
    }
    if ["Expr", "Scope", "Secret", "Stack"].into_iter().any(has) {
        lines.insert("use terrane::prelude::*;\n".to_owned());
    }
    if used.contains("serde_json::") {
        result.dependencies.entry("serde_json".to_owned()).or_default();
    }
    for library in blueprint.job.providers.values().chain(blueprint.job.modules.values()) {
        let (alias, name) = (library.alias(), library.package.replace('-', "_"));
        if used.contains(&format!("{alias}::")) && !path.ends_with("/mod.rs") {
            lines.extend((alias != name).then(|| format!("use {name} as {alias};\n")));
            result.dependencies.entry(library.package.clone()).or_default();
        }
    }
    groups.push(lines.into_iter().collect());
    if path.contains('/') && !path.ends_with("/mod.rs") && !path.ends_with("/settings.rs") {
        let is_settings = |name: &&String| {
            *name == &result.type_name
                || name.strip_suffix("Object").is_some_and(|own| blueprint.settings.type_names.has(own))
        };
        let own = Vec::from_iter(BTreeSet::from_iter(used.iter().filter(is_settings)).into_iter().map(String::as_str));
        groups.extend((!own.is_empty()).then(|| format!("use super::settings::{{{}}};\n", own.join(", "))));
    }
    groups.retain(|group| !group.is_empty());
    groups.join("\n")
}

impl Function {
    pub fn names(&self) -> HashSet<String> {
        self.statements.iter().flat_map(|(_, statement)| scan::names_in(&statement.code)).collect()
    }

    fn declarations(&self) -> impl Iterator<Item = String> {
        self.statements.iter().flat_map(|(_, statement)| statement.declarations.clone())
    }

    /// The variables that other functions use, with their types.
    fn exported(&self, is_used: &dyn Fn(&str) -> bool) -> Vec<&(String, String)> {
        let bindings = self.statements.iter().filter_map(|(_, statement)| statement.binding.as_ref());
        bindings.filter(|(name, _)| is_used(&format!("{}.{name}", self.holder))).collect()
    }

    fn suffixed(&self, name: &str, separator: &str) -> String {
        if self.number == 1 { name.to_owned() } else { format!("{name}{separator}{}", self.number) }
    }

    /// The statement that calls it, and its declarations.
    fn declare(
        &self,
        blueprint: &str,
        used: &HashSet<String>,
        exported: &[&(String, String)],
        needed: &[&Self],
    ) -> (String, Vec<String>) {
        let (name, handles) = (self.suffixed("add", "_"), self.suffixed("Handles", ""));
        let own = [("settings", "self", blueprint), ("stack", "stack", "Stack")]
            .into_iter()
            .filter(|(name, ..)| used.contains(*name));
        let (mut parameters, mut arguments): (Vec<_>, Vec<_>) =
            own.map(|(name, argument, r#type)| (format!("{name}: &{type}"), argument.to_owned())).unzip();
        for other in needed {
            let module = if other.module == self.module { String::new() } else { format!("super::{}::", other.module) };
            parameters.push(format!("{}: &{module}{}", other.holder, other.suffixed("Handles", "")));
            arguments.push(format!("&{}", other.holder));
        }
        let can_fail = self.statements.iter().any(|(_, statement)| statement.can_fail);
        let (mut items, mut body) = (Vec::from_iter(self.declarations()), self.body(used, exported));
        let (mut result, mut value, mut call) =
            ("()".to_owned(), "()".to_owned(), text::call(&format!("{}::{name}", self.module), &arguments));
        if !exported.is_empty() {
            let fields = String::from_iter(exported.iter().map(|(name, r#type)| format!("    pub {name}: {type},\n")));
            items.push(format!("/// What other files use of `{name}`.\npub struct {handles} {{\n{fields}}}\n"));
            value = text::sequence(
                &format!("{handles} {{"),
                &Vec::from_iter(exported.iter().map(|(name, _)| name.clone())),
                "}",
            );
            (result, call) = (handles, format!("let {} = {call}", self.holder));
        }
        if can_fail {
            (result, value, call) = (format!("Result<{result}>"), format!("Ok({value})"), call + "?");
        }
        let result = if result == "()" { String::new() } else { format!(" -> {result}") };
        body.extend((!result.is_empty()).then(|| format!("\n\n{value}")));
        let allow = [
            (self.uses_deprecated, ALLOW_DEPRECATED),
            (parameters.len() > MAX_PARAMETERS, "#[allow(clippy::too_many_arguments)]\n"),
        ];
        let allow = String::from_iter(allow.into_iter().filter_map(|(is_needed, line)| is_needed.then_some(line)));
        items.push(format!(
            "{allow}{}{result} {{\n{}\n}}\n",
            text::sequence(&format!("pub fn {name}("), &parameters, ")"),
            text::indented(&body)
        ));
        (call + ";", items)
    }

    pub fn body(&self, used: &HashSet<String>, exported: &[&(String, String)]) -> String {
        let exported = HashSet::<_>::from_iter(exported.iter().map(|(name, _)| name));
        let (mut body, mut was_long) = (String::new(), false);
        for (comments, Statement { code, binding, .. }) in &self.statements {
            let start = match binding {
                Some((name, _)) if used.contains(name) || exported.contains(name) => format!("let {name} = "),
                Some((name, _)) if !code.starts_with("stack.add(") => format!("let _{name} = "),
                _ => String::new(),
            };
            let is_long = code.contains('\n') || code.len() > 100;
            if !body.is_empty() {
                body += if was_long || is_long || !comments.is_empty() { "\n\n" } else { "\n" };
            }
            body += &format!("{}{start}{code};", text::comments(comments));
            was_long = is_long;
        }
        body
    }
}
