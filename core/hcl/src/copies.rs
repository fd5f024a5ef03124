//! Follows outputs and instance keys back to the arguments that providers have copied.
//!
//! The engine follows a secret through every expression, but not through such a copy.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::{
    Place, Result, Tree,
    syntax::{Block, Expression, Kind, Part, Step},
    value,
};

/// The longest path into a value that is followed. A longer one stands for all that is beneath its start.
const MAX_STEPS: usize = 12;
/// The most references that are followed from one output or `for_each`.
const MAX_REFERENCES: usize = 100_000;
/// The functions whose result has the members of their arguments, by the same keys.
const KEEPING: [&str; 5] = ["coalesce", "merge", "sensitive", "tomap", "try"];

/// The argument that a resource type copies, and the attributes that hold it.
type Copying = fn(&str) -> Option<(&'static str, &'static [&'static str])>;

/// An output or a `for_each` that is made from a copied argument.
pub struct CopyUse {
    /// What uses it.
    pub user: User,
    /// Its line.
    pub place: Place,
    /// The address of the resource that copies, without instance keys.
    pub resource: String,
    /// The argument's name, and the way to the part of it that is used.
    path: Vec<Selector>,
}

/// What uses a copy.
#[derive(Clone)]
pub enum User {
    /// The root module's output of this name.
    Output(String),
    /// The instance keys of the block with this address.
    Keys(String),
}

/// One step into a value.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Selector {
    /// An attribute, a key or an index.
    Named(String),
    /// Any one.
    Any,
    /// Only the keys.
    Keys,
}

impl CopyUse {
    /// Whether it uses the part of the resource at `marked`, something in that, or something around it.
    pub fn overlaps(&self, marked: &[String]) -> bool {
        self.path.iter().zip(marked).all(|(step, name)| step.selects(name))
    }
}

impl Selector {
    fn selects(&self, name: &str) -> bool {
        matches!(self, Self::Named(own) if own == name) || *self == Self::Any
    }
}

impl Tree {
    /// Each use of a copy by one of the root module's outputs, or by a `for_each` in any module.
    pub fn copy_uses(&self, copying: Copying) -> Result<Vec<CopyUse>> {
        crate::with_room(&self.root().folder, || {
            let code = (0..self.modules.len()).map(|index| self.blocks_of(index)).collect::<Result<Vec<_>>>()?;
            let modules = HashMap::from_iter(self.called().into_iter().map(|(calls, index)| (calls, &code[index])));
            let mut uses = Vec::new();
            for (calls, index) in self.called() {
                for (address, (block, place)) in &code[index] {
                    let (user, root, path) = match (address.strip_prefix("output."), block.attribute("for_each")) {
                        (Some(name), _) if calls.is_empty() => {
                            (User::Output(name.to_owned()), block.attribute("value"), &[][..])
                        }
                        (_, keys) => (User::Keys(format!("{calls}{address}")), keys, &[Selector::Keys][..]),
                    };
                    let Some(root) = root else { continue };
                    let found = Follower::copies_in(&modules, copying, &calls, &root.value, path);
                    let own = |(resource, path)| CopyUse { user: user.clone(), place: place.clone(), resource, path };
                    uses.extend(found.into_iter().map(own));
                }
            }
            uses.sort_by(|a, b| (&a.place.file, a.place.line).cmp(&(&b.place.file, b.place.line)));
            Ok(uses)
        })
    }

    /// A local is given as a block with a `value`.
    fn blocks_of(&self, module: usize) -> Result<Code> {
        let mut code = Code::new();
        for file in &self.modules[module].files {
            for mut block in file.syntax()?.0.blocks {
                if file.is_json() {
                    block.attributes.iter_mut().for_each(|attribute| attribute.value.parse_strings());
                }
                let place = file.place(block.bytes.start);
                let address = match block.kind.as_str() {
                    "locals" => {
                        for mut local in block.attributes {
                            let address = format!("local.{}", std::mem::replace(&mut local.name, "value".into()));
                            code.insert(
                                address,
                                (Block { attributes: vec![local], ..Block::default() }, place.clone()),
                            );
                        }
                        continue;
                    }
                    "resource" => block.labels.join("."),
                    kind => format!("{kind}.{}", block.labels.join(".")),
                };
                // An override file's arguments come first, and so are the ones that are found.
                block.attributes.extend(code.remove(&address).into_iter().flat_map(|(earlier, _)| earlier.attributes));
                code.insert(address, (block, place));
            }
        }
        Ok(code)
    }
}

/// A module's blocks, by address.
type Code = HashMap<String, (Block, Place)>;
/// What the addresses in a module start with, an address in it, and the way to a part of that value.
type Reference = (String, String, Vec<Selector>);

/// Where an expression is.
#[derive(Clone)]
struct Scope<'a> {
    calls: &'a str,
    /// Each loop variable, with its collection and which part of that it is. The innermost is last.
    loops: Vec<(&'a str, &'a Expression, Selector)>,
    /// The `for_each` of its block.
    each: Option<&'a Expression>,
}

struct Follower<'a> {
    modules: &'a HashMap<String, &'a Code>,
    copying: Copying,
    open: Vec<Reference>,
    found: BTreeSet<(String, Vec<Selector>)>,
}

impl<'a> Follower<'a> {
    fn copies_in(
        modules: &'a HashMap<String, &'a Code>,
        copying: Copying,
        calls: &str,
        value: &Expression,
        path: &[Selector],
    ) -> BTreeSet<(String, Vec<Selector>)> {
        let (mut this, mut seen) =
            (Self { modules, copying, open: Vec::new(), found: BTreeSet::new() }, HashSet::new());
        this.expression(value, path, &Scope { calls, loops: Vec::new(), each: None });
        while let Some(reference) = this.open.pop().filter(|_| seen.len() < MAX_REFERENCES) {
            if seen.insert(reference.clone()) {
                this.resolve(&reference);
            }
        }
        this.found
    }

    fn resolve(&mut self, (calls, address, path): &Reference) {
        if let Some(name) = address.strip_prefix("var.") {
            let Some((outer, call)) = calls.trim_end_matches('.').rsplit_once('.') else { return };
            let outer = outer.strip_suffix("module").unwrap_or(outer);
            return self.arguments(outer, &format!("module.{call}"), &Selector::Named(name.to_owned()), path);
        }
        if address.starts_with("local.") {
            return self.arguments(calls, address, &Selector::Named("value".to_owned()), path);
        }
        let Some(block) = self.block(calls, address) else { return };
        let is_repeated = block.attribute("count").or(block.attribute("for_each")).is_some();
        if is_repeated && path.first() == Some(&Selector::Keys) {
            return self.arguments(calls, address, &Selector::Named("for_each".to_owned()), path);
        }
        let (member, rest) = first_step(path.get(usize::from(is_repeated)..).unwrap_or_default());
        if block.kind == "module" {
            let inner = format!("{calls}{address}.");
            let outputs = self.modules.get(&inner).into_iter().flat_map(|code| code.keys());
            for output in outputs.filter(|own| own.strip_prefix("output.").is_some_and(|name| member.selects(name))) {
                self.arguments(&inner, output, &Selector::Named("value".to_owned()), rest);
            }
            return;
        }
        self.arguments(calls, address, member, rest);
        if let Some((argument, attributes)) = (self.copying)(&block.labels[0]).filter(|_| block.kind == "resource")
            && attributes.iter().any(|name| member.selects(name))
        {
            // Only `terraform_data` keeps each member in its place.
            let rest = if block.labels[0] == "terraform_data" { rest } else { &[] };
            let argument = Selector::Named(argument.to_owned());
            self.arguments(calls, address, &argument, rest);
            self.found.insert((format!("{calls}{address}"), [&[argument], rest].concat()));
        }
    }

    fn block(&self, calls: &str, address: &str) -> Option<&'a Block> {
        Some(&self.modules.get(calls)?.get(address)?.0)
    }

    /// Follows those arguments of a block that `member` selects.
    fn arguments(&mut self, calls: &str, address: &str, member: &Selector, path: &[Selector]) {
        let Some(block) = self.block(calls, address) else { return };
        let scope = Scope { calls, loops: Vec::new(), each: block.attribute("for_each").map(|own| &own.value) };
        let names = BTreeSet::from_iter(block.attributes.iter().map(|own| own.name.as_str()));
        let is_selected = |name: &&str| match member {
            Selector::Any => !["count", "depends_on", "for_each"].contains(name),
            _ => member.selects(name),
        };
        for argument in names.into_iter().filter(is_selected).filter_map(|name| block.attribute(name)) {
            self.expression(&argument.value, path, &scope);
        }
    }

    /// Follows the part of `value` at `path`.
    fn expression<'e>(&mut self, value: &'e Expression, path: &[Selector], scope: &Scope<'e>) {
        let (member, rest) = first_step(path);
        let has_keys = path.is_empty() || *member == Selector::Keys;
        match &value.kind {
            Kind::Name(name) => self.reference(name, path, scope),
            Kind::Traversal(start, steps) => {
                let splats = steps.iter().filter(|step| matches!(step, Step::Splat(_))).count();
                let outer = path.get(splats..).unwrap_or_default().iter().cloned();
                self.expression(start, &Vec::from_iter(steps.iter().map(member_of).chain(outer)), scope);
            }
            Kind::Parenthesis(inner) => self.expression(inner, path, scope),
            Kind::Template(parts) if let [Part::Interpolation(only)] = &parts[..] => self.expression(only, path, scope),
            Kind::Conditional(parts) => parts[1..].iter().for_each(|part| self.expression(part, path, scope)),
            Kind::Array(members) => {
                let selected = members.iter().enumerate().filter(|(index, _)| member.selects(&index.to_string()));
                selected.for_each(|(_, own)| self.expression(own, rest, scope));
            }
            Kind::Object(members) => {
                for (key, own) in members {
                    let name = value::key(key);
                    if name.is_none() && has_keys {
                        self.expression(key, &[], scope);
                    }
                    if name.map_or(*member != Selector::Keys, |name| member.selects(&name)) {
                        self.expression(own, rest, scope);
                    }
                }
            }
            Kind::For { is_object, is_grouped, names, parts } => {
                let mut inner = scope.clone();
                inner.loops.extend(names.key.iter().map(|key| (key.as_str(), &parts[0], Selector::Keys)));
                inner.loops.push((&names.value, &parts[0], Selector::Any));
                if *is_object && has_keys {
                    self.expression(&parts[1], &[], &inner);
                }
                if *member != Selector::Keys {
                    let rest = rest.get(usize::from(*is_grouped)..).unwrap_or_default();
                    self.expression(&parts[1 + usize::from(*is_object)], rest, &inner);
                }
            }
            Kind::Call(call) => {
                let path = match (call.name.as_str(), &call.arguments[..]) {
                    ("nonsensitive" | "length" | "can", _) => return,
                    ("keys", _) => vec![Selector::Keys],
                    ("lookup" | "element", [collection, key, default @ ..]) => {
                        default.iter().for_each(|default| self.expression(default, path, scope));
                        let key = if call.name == "lookup" { index(key) } else { Selector::Any };
                        return self.expression(collection, &[&[key], path].concat(), scope);
                    }
                    ("one", _) => [&[Selector::Any], path].concat(),
                    ("concat" | "tolist" | "values", _) if !has_keys && !call.expands => {
                        [&[Selector::Any], rest].concat()
                    }
                    (name, _) if KEEPING.contains(&name) && call.expands => [&[Selector::Any], path].concat(),
                    (name, _) if KEEPING.contains(&name) => path.to_vec(),
                    _ => Vec::new(),
                };
                call.arguments.iter().for_each(|argument| self.expression(argument, &path, scope));
            }
            _ => value.for_each_child(&mut |child| self.expression(child, &[], scope)),
        }
    }

    fn reference(&mut self, root: &str, path: &[Selector], scope: &Scope<'_>) {
        let path = &path[..path.len().min(MAX_STEPS)];
        if let Some(index) = scope.loops.iter().rposition(|(name, ..)| *name == root) {
            let (_, collection, member) = &scope.loops[index];
            let outer = Scope { loops: scope.loops[..index].to_vec(), ..*scope };
            return self.expression(collection, &[std::slice::from_ref(member), path].concat(), &outer);
        }
        match (root, path, scope.each) {
            ("each", _, Some(collection)) => {
                let (member, rest) = first_step(path);
                let outer = Scope { calls: scope.calls, loops: Vec::new(), each: None };
                // A value of a set is its key.
                self.expression(collection, &[Selector::Keys], &outer);
                if member.selects("value") {
                    self.expression(collection, &[&[Selector::Any], rest].concat(), &outer);
                }
            }
            ("data" | "ephemeral", [Selector::Named(kind), Selector::Named(name), rest @ ..], _) => {
                self.open.push((scope.calls.to_owned(), format!("{root}.{kind}.{name}"), rest.to_vec()));
            }
            (_, [Selector::Named(name), rest @ ..], _) => {
                self.open.push((scope.calls.to_owned(), format!("{root}.{name}"), rest.to_vec()));
            }
            _ => {}
        }
    }
}

/// An empty path stands for every member.
fn first_step(path: &[Selector]) -> (&Selector, &[Selector]) {
    path.split_first().unwrap_or((&Selector::Any, &[]))
}

fn member_of(step: &Step) -> Selector {
    match step {
        Step::Attribute(name, _) => Selector::Named(name.clone()),
        Step::Index(key) => index(key),
        Step::Splat(_) => Selector::Any,
    }
}

fn index(key: &Expression) -> Selector {
    value::key(key).filter(|_| key.as_name().is_none()).map_or(Selector::Any, Selector::Named)
}
