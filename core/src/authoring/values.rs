//! Variables, locals and outputs.

use std::{fmt, marker::PhantomData, panic::Location};

use super::{
    rules::Namespace,
    scope::{Component, Scope},
};
use crate::{
    Any, Error, Expr, IntoExpr, Type, Value,
    blocks::{Block, Body, Dependency, Meta},
    error::Caller,
    expr::node::{Node, mark},
    files::{Content, content_hash},
    schema::{
        BlockKind,
        flag::{BARE, LITERAL, SENSITIVE, TRANSIENT, UNQUOTED},
    },
};

/// An input variable, given when Terraform runs. What is known at synth is better a setting or plain Rust.
#[must_use = "a variable does nothing until it is given to `add`"]
pub struct Variable<T> {
    arguments: Body,
    meta: Meta,
    marks: u8,
    value: PhantomData<fn() -> T>,
}

/// A named value, computed once however many blocks use it.
#[must_use = "a local does nothing until it is given to `add`"]
pub struct Local<T>(Expr<T>);

/// An output with more than a value. [`Scope::output`] is short for a plain one.
#[derive(Clone)]
#[must_use = "an output does nothing until it is given to `add`"]
pub struct Output(Body, String);

impl<T: Type> Variable<T> {
    /// A variable of type `T`.
    #[allow(clippy::new_without_default, reason = "`default` sets the variable's default value")]
    pub fn new() -> Self {
        let arguments = Body::new().set::<String>("type", LITERAL | UNQUOTED, T::constraint());
        Self { arguments, meta: Meta::default(), marks: mark::OUTSIDE, value: PhantomData }
    }

    /// The value when none is given. It must be a literal.
    pub fn default(self, value: impl IntoExpr<T>) -> Self {
        self.with("default", value.into_expr().0.for_literal())
    }

    /// What the variable is for.
    pub fn description(self, text: &str) -> Self {
        self.with("description", Node::text(text))
    }

    /// Whether null is a value. If not, null means the default.
    pub fn nullable(self, nullable: bool) -> Self {
        self.with("nullable", Node::Bool(nullable))
    }

    /// Hides the value, and everything computed from it, in the engine's output.
    pub fn sensitive(self) -> Self {
        Self { marks: self.marks | mark::SENSITIVE, ..self }.with("sensitive", Node::Bool(true))
    }

    /// Keeps the value out of plans and state, so that only providers and write-only arguments can take it.
    pub fn ephemeral(self) -> Self {
        Self { marks: self.marks | mark::EPHEMERAL, ..self }.with("ephemeral", Node::Bool(true))
    }

    /// Refuses a value, with `message`, unless `condition` holds for it.
    pub fn validation(mut self, condition: impl FnOnce(Expr<T>) -> Expr<bool>, message: impl IntoExpr<String>) -> Self {
        self.arguments.assert("validation", condition(self.meta.bind_own().cast()), message.into_expr());
        self
    }

    fn with(mut self, name: &'static str, value: Node) -> Self {
        self.arguments.put(name, LITERAL, value);
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T> Component for Variable<T> {
    type Handle = Expr<T>;

    fn namespace(&self) -> Namespace {
        Namespace::of(BlockKind::Variable)
    }

    fn add_to(self, scope: &Scope) -> Expr<T> {
        Expr::of(scope.add_block(variable_block(self.arguments, self.meta, self.marks), self.marks))
    }
}

impl Scope {
    /// `value` as a Terraform variable with the type `constraint` would have it, such as `map(list(any))`. It must be made
    /// of literals, as a setting is.
    ///
    /// Terraform takes a literal for a tuple or an object. That matters to `==`, and where any type is stored, as in an
    /// output or in `triggers_replace`. This declares a variable with `value` as its default.
    #[track_caller]
    pub fn with_type<V: Value>(&self, constraint: &str, value: V) -> Expr<V::Type> {
        let Some(json) = value.into_value().0.evaluate() else {
            return Expr::of(Node::invalid("`with_type` takes only a value that is made of literals"));
        };
        let hash = content_hash(&[(constraint.to_owned(), Content::file(json.to_string()))]);
        let name = format!("terrane_typed_{}", &hash[..12]);
        let is_own = |block: &&Block| block.kind == BlockKind::Variable && block.name == name;
        let known = self.shared.blocks.borrow().iter().find(is_own).map(|own| own.reference(&self.path, mark::OUTSIDE));
        Expr::of(known.unwrap_or_else(|| {
            let mut body = Body::new().set::<String>("type", LITERAL | UNQUOTED, constraint);
            body.put("default", LITERAL, Node::from_json(&json));
            let block = variable_block(body, Meta::default(), mark::OUTSIDE);
            self.at_root(name.into(), Location::caller()).add_block(block, mark::OUTSIDE)
        }))
    }
}

fn variable_block(arguments: Body, meta: Meta, marks: u8) -> Block {
    let mut block = Block { meta, ..Block::new(BlockKind::Variable, "", arguments, Location::caller()) };
    if marks & mark::SENSITIVE != 0 {
        block.arguments.iter_mut().filter(|field| field.name == "default").for_each(|field| field.flags |= SENSITIVE);
    }
    block
}

impl<T> Clone for Variable<T> {
    fn clone(&self) -> Self {
        Self { arguments: self.arguments.clone(), meta: self.meta.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Variable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        variable_block(self.arguments.clone(), Meta::default(), self.marks).fmt(f)
    }
}

impl<T> Clone for Local<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for Local<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Local").field(&self.0).finish()
    }
}

impl<T> Local<T> {
    /// A local that holds `value`.
    pub fn new(value: impl Value<Type = T>) -> Self {
        Self(value.into_value())
    }
}

#[diagnostic::do_not_recommend]
impl<T> Component for Local<T> {
    type Handle = Expr<T>;

    fn namespace(&self) -> Namespace {
        Namespace::of(BlockKind::Local)
    }

    fn add_to(self, scope: &Scope) -> Expr<T> {
        let marks = self.0.0.marks();
        let arguments = Body::new().with("value".into(), TRANSIENT, self.0.0);
        Expr::of(scope.add_block(Block::new(BlockKind::Local, "", arguments, Location::caller()), marks))
    }
}

impl Output {
    /// An output of `value`. It is marked sensitive if the value is.
    pub fn new(value: impl IntoExpr<Any>) -> Self {
        Self::of(value.into_expr())
    }

    /// What the output is for.
    pub fn description(self, text: &str) -> Self {
        Self(self.0.set::<String>("description", LITERAL, text), self.1)
    }

    /// Uses `name` in place of the one made from ids. This keeps the name of an existing output that no id can have.
    pub fn pin_name(mut self, name: &str) -> Self {
        self.1 = name.to_owned();
        self
    }

    /// Hides a value that Terrane does not know to be sensitive.
    pub fn sensitive(self) -> Self {
        Self(self.0.set::<bool>("sensitive", LITERAL, true), self.1)
    }

    /// Waits for `other`, although the value does not refer to it.
    pub fn depends_on(mut self, other: &(impl Dependency + Value + Clone)) -> Self {
        self.0.push("depends_on", BARE, other.into_value().0);
        self
    }

    /// Stops with `message`, and keeps the old value, unless `condition` holds.
    pub fn precondition(mut self, condition: impl IntoExpr<bool>, message: impl IntoExpr<String>) -> Self {
        self.0.assert("precondition", condition.into_expr(), message.into_expr());
        self
    }

    pub(crate) fn of(value: Expr<Any>) -> Self {
        let sensitive = value.is_sensitive();
        let output = Self(Body::new().with("value".into(), 0, value.0), String::new());
        if sensitive { output.sensitive() } else { output }
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = self.0.clone().into_fields();
        if self.0.has("sensitive") {
            fields.iter_mut().filter(|field| field.name == "value").for_each(|field| field.flags |= SENSITIVE);
        }
        f.debug_tuple("Output").field(&Expr::<Any>::of(Node::object(fields))).finish()
    }
}

#[diagnostic::do_not_recommend]
impl Component for Output {
    type Handle = ();

    fn namespace(&self) -> Namespace {
        Namespace::of(BlockKind::Output)
    }

    fn add_to(self, scope: &Scope) {
        scope.add_block(Block { name: self.1, ..Block::new(BlockKind::Output, "", self.0, Location::caller()) }, 0);
    }
}

impl Scope {
    /// Refuses the setting `key`, or a component's input of that name, with `message`, unless `condition` holds.
    ///
    /// If synth can compute the condition, the error points to the setting's line, or to where the component is added.
    /// Otherwise the plan checks it.
    #[track_caller]
    pub fn validate(&self, key: &str, condition: impl IntoExpr<bool>, message: impl IntoExpr<String>) {
        self.validate_setting(key, condition.into_expr(), message.into_expr(), Location::caller());
    }

    fn validate_setting(&self, key: &str, condition: Expr<bool>, message: Expr<String>, call: Caller) {
        match (condition.known(), message.known()) {
            (Some(serde_json::Value::Bool(true)), _) => {}
            (Some(serde_json::Value::Bool(false)), Some(serde_json::Value::String(message))) => match self.id() {
                "" => self.report(Error::at(self.settings().location_of(key), message)),
                _ => self.fail(message),
            },
            // No state keeps an output that is null.
            _ => {
                let name = format!("terrane_check/{}/{key}", self.id()).replace("//", "/");
                let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                let mut blocks = self.shared.blocks.borrow_mut();
                let earlier = blocks.iter().find(|block| block.kind == BlockKind::Output && block.name == name);
                let id = earlier.map(|output| output.block_id).unwrap_or_else(|| {
                    let body = Body::new().with("value".into(), 0, Node::raw(vec![Node::text("null")]));
                    blocks.push(Block { name, ..Block::new(BlockKind::Output, "", body, call) }).block_id
                });
                blocks[id].meta.body.assert("precondition", condition, message);
            }
        }
    }

    /// Adds an output. It is marked sensitive if its value is.
    #[track_caller]
    pub fn output(&self, id: &str, value: impl IntoExpr<Any>) {
        self.add(id, Output::of(value.into_expr()));
    }
}
