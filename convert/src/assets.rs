//! The files that a configuration reads, in its folder and around it. They keep their paths, since a state may hold those.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use terrane_common::{paths, text::strings_in};
use terrane_hcl::{
    File, Place, Reach, Result,
    syntax::{Block, Expression, Kind, Part},
    value,
};
use walkdir::WalkDir;

use crate::{
    job::Job,
    source::{Source, walk},
};

/// What a path may start with.
#[derive(Default)]
struct Starts {
    names: Vec<String>,
    /// The starts of names whose rest is computed.
    prefixes: Vec<String>,
    /// The most `..` that any starts with.
    ups: usize,
}

/// What a blueprint needs in order to keep its paths.
#[derive(Default)]
pub struct Layout {
    /// The files and folders that a path may name, by their paths from the configuration.
    pub assets: BTreeMap<String, PathBuf>,
    /// The argument of `run_in`, if a path depends on the folder's place.
    pub folder: Option<String>,
    /// The entries of the folder that the configuration writes into, and that a new checkout may lack.
    pub optional: Vec<String>,
    /// The settings that hold paths.
    pub settings: Vec<String>,
    /// The paths that may name anything around the folder.
    pub unknown: Vec<Place>,
}

/// The variables that `is_setting` can get other values later, so what they name is copied at synth.
pub fn find(source: &Source, job: &Job, is_setting: &dyn Fn(&str) -> bool) -> Result<Layout> {
    let (mut starts, mut outputs, mut written) = (Starts::default(), Starts::default(), Vec::new());
    let (mut of_settings, mut may_be_written) = (Vec::new(), Starts::default());
    for item in source.items.iter().filter(|item| !reads_state(&item.block)) {
        walk::each_argument(&item.block, &mut |name, expression| {
            let is_source = item.block.kind == "module" && name == "source";
            if is_written(&item.block, name) {
                outputs.add_expression(expression);
                may_be_written.add_locals(expression, source, 0);
                written.push(source.place(item.file, expression.bytes.start));
            } else if item.block.kind == "variable" && is_setting(item.name()) {
                of_settings.push(source.place(item.file, expression.bytes.start));
            } else if !is_source && name != "description" {
                starts.add_expression(expression);
            }
        });
    }
    let defaults = source.tree.modules[1..].iter().flat_map(|module| module.variables.values());
    defaults
        .filter_map(|own| own.default_value.as_ref())
        .flat_map(strings_in)
        .for_each(|text| starts.add_text(text, false));

    let folder = &source.root().folder;
    let place = Place { file: folder.as_path().into(), line: 0 };
    let mut reaches = source.tree.reaches();
    reaches.retain(|reach| !of_settings.contains(&reach.place));
    let (settings, setting_ups) = path_settings(source, job, is_setting);
    let is_own = |reach: &Reach| source.root().files.iter().any(|file| file.path == reach.place.file);
    let is_module = |reach: &Reach| source.tree.modules.iter().any(|module| module.folder == reach.target);
    // A module's copy has what it reaches from its own folder.
    reaches.retain(|reach| {
        (is_own(reach) || !reach.is_from_module)
            && !is_module(reach)
            && !written.contains(&reach.place)
            && !reach.target.to_string_lossy().contains(".tfstate")
    });
    let (around, mut named): (Vec<_>, Vec<_>) = reaches.iter().partition(|reach| folder.starts_with(&reach.target));
    named.sort_by_key(|reach| &reach.target);
    let mut outside = BTreeMap::<String, PathBuf>::new();
    for Reach { target, .. } in named.into_iter().filter(|reach| reach.target.exists()) {
        let path = paths::portable(&paths::relative(target, folder));
        if !path.starts_with("../") {
            starts.add_text(&path, false);
        } else if !outside.values().any(|outer| target.starts_with(outer))
            && !job.root.starts_with(target)
            && has_file(target)
        {
            outside.insert(path, target.clone());
        }
    }

    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries = entries.map_err(|error| place.error(format!("cannot read the folder: {error}")))?;
    let paths = entries.iter().map(|entry| entry.path()).chain(job.extra_files.iter().cloned());
    let mut found = BTreeMap::from_iter(paths.filter_map(|path| Some((path.file_name()?.to_str()?.to_owned(), path))));
    found.retain(|name, path| {
        let is_guessed = || {
            let is_module = source.tree.modules.iter().any(|module| module.folder.starts_with(&path));
            !name.starts_with('.') && !is_module && starts.prefixes.iter().any(|prefix| name.starts_with(prefix))
        };
        (starts.names.contains(name) || is_guessed())
            && !is_terraforms(name)
            && !job.root.starts_with(&path)
            && has_file(path)
    });
    let optional =
        Vec::from_iter(found.extract_if(.., |name, _| may_be_written.names.contains(name)).map(|(name, _)| name));
    let is_placed = |file: &File| file.text.contains("path.module");
    let has_placed_module = source.tree.modules[1..].iter().any(|module| module.files.iter().any(is_placed));
    let reached = outside.keys().map(|path| ups(path));
    let ups = reached
        .chain([starts.ups, outputs.ups, setting_ups, usize::from(has_placed_module || !optional.is_empty())])
        .max()
        .unwrap_or_default();
    let unknown = around.into_iter().filter(|reach| reach.target != *folder && reach.is_continued);
    Ok(Layout {
        assets: found.into_iter().chain(outside).collect(),
        folder: (ups > 0).then(|| place_of(folder, &job.root, ups)).flatten(),
        settings,
        optional,
        unknown: unknown.map(|reach| reach.place.clone()).collect(),
    })
}

/// The settings that name a file, or a folder whose files are listed. If there is one, also how far up they need to go.
fn path_settings(source: &Source, job: &Job, is_setting: &dyn Fn(&str) -> bool) -> (Vec<String>, usize) {
    const MARKER: &str = "any-folder-of-a-setting";
    let (folder, mut names, mut most) = (&source.root().folder, Vec::new(), 0);
    for (name, variable) in source.root().variables.iter().filter(|(name, _)| is_setting(name)) {
        let values = job.values.iter().filter_map(|values| values.get(name)).chain(&variable.default_value);
        let mut own = Starts::default();
        values
            .flat_map(strings_in)
            .filter(|text| !text.contains(".tfstate"))
            .for_each(|text| own.add_text(text, false));
        let is_file =
            |name: &String| !name.is_empty() && name != ".." && !is_terraforms(name) && folder.join(name).exists();
        let listed = source.tree.possible_listings(&mut [(name.as_str(), MARKER)].into_iter());
        if own.ups > 0 || own.names.iter().any(is_file) || listed.iter().any(|reach| reach.target.ends_with(MARKER)) {
            names.push(name.clone());
            most = most.max(own.ups).max(1);
        }
    }
    (names, most)
}

/// The path of `folder` from `root`. It goes through a folder that is at least `ups` above `folder`.
fn place_of(folder: &Path, root: &Path, ups: usize) -> Option<String> {
    let top = folder.ancestors().skip(ups).find(|outer| root.starts_with(outer))?;
    let to_top = "../".repeat(root.components().count() - top.components().count());
    Some(to_top + &paths::portable(&paths::relative(folder, top)))
}

/// How many `..` a path starts with.
fn ups(path: &str) -> usize {
    path.split('/').filter(|step| !matches!(*step, "" | ".")).take_while(|step| *step == "..").count()
}

/// Whether `block` reads another configuration's local state.
pub fn reads_state(block: &Block) -> bool {
    block.labels.first().is_some_and(|name| name == "terraform_remote_state")
        && block.text("backend").as_deref() == Some("local")
}

/// Whether the `argument` of `block` is the path of a file that it writes.
pub fn is_written(block: &Block, argument: &str) -> bool {
    match (&*block.kind, block.labels.first().map_or("", String::as_str)) {
        ("resource", "local_file" | "local_sensitive_file") => argument == "filename",
        ("resource" | "data", "archive_file") => argument == "output_path",
        _ => false,
    }
}

/// The file that `path` names in the folder, if it is not there. It is then no asset, although a build may make it.
pub fn missing(path: &Expression, source: &Source, job: &Job) -> Option<String> {
    let of_variable = || {
        let name = value::dotted(path)?.strip_prefix("var.")?.to_owned();
        let given = job.values.iter().rev().find_map(|values| values.get(&name));
        Some(given.or(source.root().variables.get(&name)?.default_value.as_ref())?.as_str()?.to_owned())
    };
    let text = literal_path(path).or_else(of_variable)?;
    let is_there =
        source.root().folder.join(&text).exists() || job.extra_files.iter().any(|file| file.ends_with(&text));
    (!is_there && !job.is_sample && !text.starts_with(['/', '~'])).then_some(text)
}

/// The path from the folder, if it has no computed part.
pub fn literal_path(path: &Expression) -> Option<String> {
    match &path.kind {
        Kind::Template(parts) if let [Part::Interpolation(start), Part::Literal(rest)] = &parts[..] => {
            rest.strip_prefix('/').filter(|_| is_folder(start)).map(str::to_owned)
        }
        _ => value::text(path),
    }
}

/// Whether it is `path.module`, `path.root` or `path.cwd`.
pub fn is_folder(expression: &Expression) -> bool {
    matches!(expression.kind, Kind::Traversal(..))
        && value::dotted(expression).is_some_and(|name| name.starts_with("path."))
}

impl Starts {
    /// Adds the values of the locals that `expression` uses. Locals in a circle end at some `depth`.
    fn add_locals(&mut self, expression: &Expression, source: &Source, depth: usize) {
        expression.for_each_reference(&mut |start, steps, _| {
            let address =
                walk::split_address(start, steps).map(|(address, _)| address).filter(|_| start == "local" && depth < 4);
            for item in source.items.iter().filter(|item| address.is_some() && item.address() == address) {
                self.add_expression(&item.block.attributes[0].value);
                self.add_locals(&item.block.attributes[0].value, source, depth + 1);
            }
        });
    }

    fn add_expression(&mut self, expression: &Expression) {
        match &expression.kind {
            Kind::Text(text) => self.add_text(text, false),
            Kind::Template(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    match (part, parts.get(index + 1)) {
                        (Part::Literal(text), _) if index > 0 || !text.is_empty() => {
                            let is_path =
                                index == 0 || matches!(&parts[index - 1], Part::Interpolation(own) if is_folder(own));
                            self.add_text(
                                text,
                                index + 1 < parts.len() && is_path && (index > 0 || text.starts_with("./")),
                            );
                        }
                        (Part::Interpolation(own), Some(Part::Literal(_))) if is_folder(own) => {}
                        (Part::Interpolation(own) | Part::Directive(Some(own), _), _) => self.add_expression(own),
                        _ => {}
                    }
                }
            }
            Kind::Call(call) if call.name == "basename" => {}
            // Anything may be joined to it, or it is read whole.
            _ if is_folder(expression) => self.prefixes.push(String::new()),
            _ => expression.for_each_child(&mut |child| self.add_expression(child)),
        }
    }

    /// A command may have a path in any of its words.
    fn add_text(&mut self, text: &str, is_continued: bool) {
        let first = |path: &str| path.split('/').find(|step| !matches!(*step, "" | ".")).unwrap_or_default().to_owned();
        if is_continued && !text.trim_start_matches(['.', '/']).contains('/') && !text.contains("..") {
            self.prefixes.push(first(text));
        }
        for path in text.split([' ', '\n', '"', '\'', '=', '@']).chain([text]) {
            self.names.push(first(path));
            self.ups = self.ups.max(if path.contains('/') { ups(path) } else { 0 });
        }
    }
}

fn is_terraforms(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    let is_own = [".tf", ".tofu", ".tfvars", ".tfbackend", "tfplan"].iter().any(|ending| stem.ends_with(ending));
    is_own
        || name.contains(".tfstate")
        || name.starts_with(".terra")
        || terrane_common::credentials::is_secrets_file(name)
}

fn has_file(path: &Path) -> bool {
    // What cannot be read is left for synth to report.
    WalkDir::new(path).into_iter().any(|entry| !entry.is_ok_and(|entry| entry.file_type().is_dir()))
}
