//! What is known while one blueprint is translated.

use std::{
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use terrane_hcl::Error;

use crate::{
    job::{Conversion, Job, Note},
    rust::{
        names::{self, Names},
        scan,
        types::Type,
        value::{Form, Value},
    },
    settings::Uses,
    source::{Comments, Source},
};

pub struct Translator<'a> {
    pub source: &'a Source,
    pub job: &'a Job,
    /// The file and the function of the item that is being translated.
    pub file: usize,
    pub part: usize,
    /// The address of every item.
    pub declared: BTreeSet<String>,
    /// The settings, and the items that have been translated, by address.
    pub known: HashMap<String, Known>,
    /// The module calls that are components, by name.
    pub components: HashMap<String, Rc<Interface>>,
    /// The variables of the loops around the expression, innermost last: `each.key`, `self`, `v`.
    pub scope: Vec<(String, Value)>,
    /// Whether the block reads a local state, which must be read where it is.
    pub reads_state: bool,
    /// Whether the expression is that state's `path`.
    pub is_state_path: bool,
    /// Whether the block stores the types of its values.
    pub stores_types: bool,
    /// The Rust variables that are in use.
    pub names: Names,
    /// The ids of assets and `Removed` blocks.
    pub ids: Names,
    /// The Rust types that are in use.
    pub type_names: Names,
    pub uses: Uses,
    /// The functions that use something deprecated.
    pub deprecated: BTreeSet<usize>,
    pub result: Conversion,
    pub errors: Vec<Error>,
}

/// What a reference to an item becomes.
pub struct Known {
    pub part: Option<usize>,
    pub inside: Value,
    /// The same in other functions.
    pub outside: Value,
}

/// What the caller of a component sees of it.
pub struct Interface {
    /// Its type, from a module beside its own.
    pub path: String,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

/// A variable or an output of a module, as a field.
pub struct Port {
    pub key: String,
    pub name: String,
    pub r#type: Type,
    pub is_required: bool,
    pub is_sensitive: bool,
}

/// The Rust of one item.
pub struct Statement {
    pub code: String,
    /// What the code gives, under a name that [`Known::inside`] uses, and its Rust type.
    pub binding: Option<(String, String)>,
    /// Declarations that go outside the function.
    pub declarations: Vec<String>,
    /// Whether the code has a `?`.
    pub can_fail: bool,
}

impl<'a> Translator<'a> {
    pub fn new(source: &'a Source, job: &'a Job, type_names: Names) -> Self {
        let (file, part, declared, known, components, scope, ids, uses, deprecated, result, errors) =
            Default::default();
        let names = Names::of_values();
        Self {
            source,
            job,
            components,
            file,
            part,
            declared,
            known,
            scope,
            reads_state: false,
            is_state_path: false,
            stores_types: false,
            names,
            ids,
            type_names,
            uses,
            deprecated,
            result,
            errors,
        }
    }

    pub fn comments(&self) -> &Comments {
        &self.source.comments[self.file]
    }

    /// Refuses the source. Translation goes on, to find other errors.
    pub fn fail(&mut self, at: usize, message: impl Into<String>) -> Value {
        self.errors.push(self.source.place(self.file, at).error(message));
        Value::null()
    }

    pub fn escape(&mut self, at: usize, message: impl Into<String>) {
        self.result.escapes.push(Note { place: self.source.place(self.file, at), message: message.into() });
    }

    pub fn note(&mut self, at: usize, message: impl Into<String>) {
        self.result.notes.push(Note { place: self.source.place(self.file, at), message: message.into() });
    }

    /// Counts what `translate` makes as one argument.
    pub fn counted<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let (escapes, result) = (self.result.escapes.len(), translate(self));
        self.result.arguments += 1;
        self.result.escaped_arguments += usize::from(self.result.escapes.len() > escapes);
        result
    }

    pub fn look_up(&self, address: &str) -> Option<Value> {
        let known = self.known.get(address)?;
        Some(if known.part == Some(self.part) { &known.inside } else { &known.outside }.clone())
    }

    /// [`Value::argument`], noting the type that a variable is used as.
    pub fn argument(&mut self, value: &Value, wanted: &Type) -> String {
        self.used_as(value, wanted);
        value.argument(wanted)
    }

    pub fn used_as(&mut self, value: &Value, wanted: &Type) {
        match (&value.form, wanted.member()) {
            (Form::List(members) | Form::Object(members), Some(wanted)) => {
                members.iter().for_each(|member| self.used_as(&member.value, wanted));
            }
            (Form::Choice(parts), _) => parts[1..].iter().for_each(|result| self.used_as(result, wanted)),
            _ => value
                .origin
                .setting
                .iter()
                .for_each(|name| self.uses.types.entry(name.clone()).or_default().push(wanted.clone())),
        }
    }

    /// Translates the body of a closure, whose parameters are named after `wanted`. `bind` gets their names, and gives
    /// what HCL's names stand for. Returns the parameters, with `_` for those that are not used, and the body.
    pub fn closure<const N: usize>(
        &mut self,
        wanted: [&str; N],
        bind: impl FnOnce(&[String; N]) -> Vec<(String, Value)>,
        body: impl FnOnce(&mut Self) -> String,
    ) -> ([String; N], String) {
        let names = wanted.map(|name| self.names.take(&[names::variable(name)], "_"));
        let depth = self.scope.len();
        self.scope.extend(bind(&names));
        let body = body(self);
        self.scope.truncate(depth);
        names.iter().for_each(|name| self.names.release(name));
        let used = scan::names_in(&body);
        (names.map(|name| if used.contains(&name) { name } else { "_".to_owned() }), body)
    }
}

impl From<String> for Statement {
    fn from(code: String) -> Self {
        Self { code, binding: None, declarations: Vec::new(), can_fail: false }
    }
}
