//! Follows the path of each lookup back to the data sources that it may come from.
//!
//! A lookup is a `fileset`, a `fileexists` or a `try(file(…))`: it does not fail if a file is missing. Locals, variables,
//! outputs and the members of objects go by their names alone, whichever module has them.

use std::collections::{BTreeSet, HashMap};

use crate::{
    File, Place, Result, Tree,
    paths::{hides_errors, is_lookup, takes_path},
    syntax::{Block, Call, Expression, Kind, Part, Step},
    value,
};

/// The most names of a reference that are followed.
const MAX_NAMES: usize = 12;
/// The most references that are followed for one lookup.
const MAX_REFERENCES: usize = 10_000;

/// A lookup whose path may start with what a data source gives.
pub struct Lookup {
    /// Its line.
    pub place: Place,
    /// Whether it is a `fileset`.
    pub is_listing: bool,
    /// The address of each such data source in its module, and the attribute if that is known.
    pub sources: BTreeSet<(String, Option<String>)>,
}

/// The names of a reference. The first is a whole address, such as `local.sites` or `data.external.paths`.
type Reference = Vec<String>;
/// What a value may come from, each with whether that gives only a member of it.
type Origins = BTreeSet<(Reference, bool)>;

impl Tree {
    /// The lookups of all its modules that a data source may give a path to.
    pub fn lookups(&self) -> Result<Vec<Lookup>> {
        if self.lenient_lookup().is_none() {
            return Ok(Vec::new());
        }
        crate::with_room(&self.root().folder, || {
            let mut flows = Flows::default();
            for file in self.modules.iter().flat_map(|module| &module.files) {
                let mut walker =
                    Walker { flows: &mut flows, file, at: 0, loops: Vec::new(), is_named: false, is_tried: false };
                walker.block(&file.syntax()?.0);
            }
            let lookups = flows.lookups.iter().map(|(place, is_listing, origins)| Lookup {
                place: place.clone(),
                is_listing: *is_listing,
                sources: flows.sources(origins),
            });
            Ok(lookups.filter(|lookup| !lookup.sources.is_empty()).collect())
        })
    }
}

#[derive(Default)]
struct Flows {
    /// By address, or by the key of an object's member.
    named: HashMap<String, Origins>,
    lookups: Vec<(Place, bool, Origins)>,
}

impl Flows {
    fn sources(&self, origins: &Origins) -> BTreeSet<(String, Option<String>)> {
        let mut open = Vec::from_iter(origins.iter().map(|(reference, _)| reference.clone()));
        let (mut seen, mut sources) = (BTreeSet::new(), BTreeSet::new());
        while let Some(names) = open.pop().filter(|_| seen.len() < MAX_REFERENCES) {
            if names[0].starts_with("data.") {
                sources.insert((names[0].clone(), names.get(1).cloned()));
            } else if seen.insert(names.clone()) {
                for (index, name) in names.iter().enumerate() {
                    let origins = selected(self.named.get(name).into_iter().flatten(), &names[index + 1..]);
                    open.extend(origins.into_iter().map(|(reference, _)| reference));
                }
            }
        }
        sources
    }
}

/// What the member at `names` of a value with these `origins` may come from. A member of an object that is written out is
/// found by its own name.
fn selected<'a>(origins: impl Iterator<Item = &'a (Reference, bool)>, names: &[String]) -> Origins {
    let whole = origins.filter(|(_, is_member)| names.is_empty() || !is_member);
    whole.map(|(start, is_member)| (start.iter().chain(names).take(MAX_NAMES).cloned().collect(), *is_member)).collect()
}

struct Walker<'a> {
    flows: &'a mut Flows,
    file: &'a File,
    /// The first byte of the attribute's value.
    at: usize,
    /// The variables of the loops around the expression, each with its collection.
    loops: Vec<(String, Origins)>,
    /// Whether other expressions can refer to this one's members.
    is_named: bool,
    is_tried: bool,
}

impl Walker<'_> {
    fn block(&mut self, block: &Block) {
        let outer = self.loops.len();
        if let Some((name, collection)) = block.repetition() {
            let origins = self.attribute(collection, true);
            self.loops.push((format!("{name}.value"), origins));
        }
        for attribute in block.attributes.iter().filter(|attribute| attribute.name != "for_each") {
            let name = match (block.kind.as_str(), &block.labels[..], attribute.name.as_str()) {
                ("locals", _, name) => Some(format!("local.{name}")),
                ("module", _, name) => Some(format!("var.{name}")),
                ("output", [name], "value") => Some(name.clone()),
                ("resource", [kind, name], "input") if kind == "terraform_data" => Some(format!("{kind}.{name}")),
                _ => None,
            };
            let origins = self.attribute(&attribute.value, name.is_some());
            if let Some(name) = name {
                self.flows.named.entry(name).or_default().extend(origins);
            }
        }
        block.blocks.iter().for_each(|nested| self.block(nested));
        self.loops.truncate(outer);
    }

    fn attribute(&mut self, value: &Expression, is_named: bool) -> Origins {
        (self.at, self.is_named) = (value.bytes.start, is_named);
        if self.file.is_json() { self.json(value) } else { self.expression(value) }
    }

    /// A string in JSON is a template.
    fn json(&mut self, value: &Expression) -> Origins {
        let mut value = value.clone();
        value.parse_strings();
        self.expression(&value)
    }

    fn expression(&mut self, expression: &Expression) -> Origins {
        let mut origins = Origins::new();
        match &expression.kind {
            Kind::Name(_) => return self.reference(expression, &[]),
            Kind::Traversal(start, steps) => return self.reference(start, steps),
            Kind::Call(call) => return self.call(call, expression.bytes.start),
            Kind::Template(parts) => {
                // What follows the name of a folder is inside that folder, which is copied whole.
                let mut is_start = true;
                for part in parts {
                    match part {
                        Part::Literal(text) => is_start &= text.chars().all(|c| c == '/' || c == '.'),
                        Part::Interpolation(inner) | Part::Directive(Some(inner), _) => {
                            origins.extend(self.expression(inner).into_iter().filter(|_| is_start));
                        }
                        Part::Directive(None, _) => {}
                    }
                }
            }
            Kind::Conditional(parts) => {
                self.expression(&parts[0]);
                parts[1..].iter().for_each(|result| origins.extend(self.expression(result)));
            }
            Kind::Object(members) => {
                // No block has this address, so only the names after it are followed.
                origins.insert((vec![".".to_owned()], false));
                for (key, member) in members {
                    let own = self.expression(member);
                    origins.extend(own.iter().map(|(reference, _)| (reference.clone(), true)));
                    if let Some(key) = value::key(key).filter(|_| self.is_named) {
                        self.flows.named.entry(key).or_default().extend(own);
                    }
                }
            }
            Kind::For { names, parts, is_object, .. } => {
                let was_named = std::mem::replace(&mut self.is_named, true);
                let collection = self.expression(&parts[0]);
                self.is_named = was_named;
                self.loops.push((names.value.clone(), collection));
                for (index, part) in parts.iter().enumerate().skip(1) {
                    origins.extend(self.expression(part).into_iter().filter(|_| index == 1 + usize::from(*is_object)));
                }
                self.loops.pop();
            }
            _ => expression.for_each_child(&mut |child| origins.extend(self.expression(child))),
        }
        origins
    }

    fn reference(&mut self, start: &Expression, steps: &[Step]) -> Origins {
        let mut names = Vec::new();
        for step in steps {
            match step {
                Step::Index(key) if key.as_str().is_none() => drop(self.expression(key)),
                Step::Index(key) => names.extend(value::text(key)),
                _ => names.extend(step.name().map(str::to_owned)),
            }
        }
        let Some(root) = start.as_name() else { return selected(self.expression(start).iter(), &names) };
        names.insert(0, root.to_owned());
        let after = |count: usize| names.get(count..).unwrap_or_default();
        let address = |count: usize| names[..count.min(names.len())].join(".");
        for (variable, origins) in self.loops.iter().rev() {
            if let Some(count) = (1..=2).find(|count| address(*count) == *variable) {
                return selected(origins.iter(), after(count));
            }
        }
        let count = if root == "data" { 3 } else { 2 };
        Origins::from([([&[address(count)], after(count)].concat(), false)])
    }

    fn call(&mut self, Call { name, arguments, .. }: &Call, at: usize) -> Origins {
        let was_tried = self.is_tried;
        self.is_tried |= hides_errors(name);
        let all = Vec::from_iter(arguments.iter().map(|argument| self.expression(argument)));
        self.is_tried = was_tried;
        if is_lookup(name) || (takes_path(name) && was_tried) {
            let is_listing = name == "fileset";
            let path = all.iter().take(1 + usize::from(is_listing)).flatten().cloned().collect();
            let place = self.file.place(if self.file.is_json() { self.at } else { at });
            self.flows.lookups.push((place, is_listing, path));
        }
        all.into_iter().flatten().collect()
    }
}
