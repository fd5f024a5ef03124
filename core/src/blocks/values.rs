//! Variables, locals and outputs.

use std::{marker::PhantomData, panic::Location};

use super::{Block, BlockKind, Dependency, block::Meta, body::Body};
use crate::{
    Any, Component, Expr, IntoExpr, Scope, Type, Value,
    bindings::flag::{LITERAL, SENSITIVE, TRANSIENT},
    expr::node::{Field, Node, mark},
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
#[must_use = "an output does nothing until it is given to `add`"]
pub struct Output(Body);

impl<T: Type> Variable<T> {
    /// A variable of type `T`.
    #[allow(clippy::new_without_default, reason = "`default` sets the variable's default value")]
    pub fn new() -> Self {
        let arguments = Body::new().set::<String>("type", LITERAL, T::constraint());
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
    const NAMESPACE: BlockKind = BlockKind::Variable;

    fn add_to(self, scope: &Scope) -> Expr<T> {
        Expr::of(add_variable(self.arguments, self.meta, self.marks, scope))
    }
}

fn add_variable(arguments: Body, meta: Meta, marks: u8, scope: &Scope) -> Node {
    let mut block = Block { meta, ..Block::new(BlockKind::Variable, "", arguments, Location::caller()) };
    if marks & mark::SENSITIVE != 0 {
        block.arguments.iter_mut().filter(|field| field.name == "default").for_each(|field| field.flags |= SENSITIVE);
    }
    scope.place(block, marks)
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
    const NAMESPACE: BlockKind = BlockKind::Local;

    fn add_to(self, scope: &Scope) -> Expr<T> {
        let marks = self.0.0.marks();
        let arguments = Body::new().with("value".into(), TRANSIENT, self.0.0);
        Expr::of(scope.place(Block::new(BlockKind::Local, "", arguments, Location::caller()), marks))
    }
}

impl Output {
    /// An output of `value`. It is marked sensitive if the value is.
    pub fn new(value: impl IntoExpr<Any>) -> Self {
        Self::of(value.into_expr())
    }

    /// What the output is for.
    pub fn description(self, text: &str) -> Self {
        Self(self.0.set::<String>("description", LITERAL, text))
    }

    /// Hides a value that Terrane does not know to be sensitive.
    pub fn sensitive(self) -> Self {
        Self(self.0.set::<bool>("sensitive", LITERAL, true))
    }

    /// Waits for `other`, although the value does not refer to it.
    pub fn depends_on(mut self, other: &(impl Dependency + Value + Clone)) -> Self {
        self.0.push("depends_on", crate::bindings::flag::BARE, other.into_value().0);
        self
    }

    /// Stops with `message`, and keeps the old value, unless `condition` holds.
    pub fn precondition(mut self, condition: impl IntoExpr<bool>, message: impl IntoExpr<String>) -> Self {
        self.0.assert("precondition", condition.into_expr(), message.into_expr());
        self
    }

    pub(crate) fn of(value: Expr<Any>) -> Self {
        let sensitive = value.is_sensitive();
        let output = Self(Body::new().with("value".into(), 0, value.0));
        if sensitive { output.sensitive() } else { output }
    }
}

#[diagnostic::do_not_recommend]
impl Component for Output {
    type Handle = ();
    const NAMESPACE: BlockKind = BlockKind::Output;

    fn add_to(self, scope: &Scope) {
        scope.place(Block::new(BlockKind::Output, "", self.0, Location::caller()), 0);
    }
}

impl Block {
    /// Whether a variable or output has the flag `name` on.
    pub(crate) fn is_marked(&self, name: &str) -> bool {
        Field::find(&self.arguments, name).is_some_and(|field| matches!(field.value, Node::Bool(true)))
    }
}
