//! Stacks, the scopes within them, and the components that are added to a scope.

use std::{cell::RefCell, collections::HashMap, fmt, ops::Deref, panic::Location, path::Path, rc::Rc, sync::Arc};

use terrane_common::state::StateLocation;

use super::{
    context::Context,
    draft::{Draft, Export, Import},
    rules::{Namespace, Rule, Scopes},
};
use crate::{
    Error, Value,
    blocks::{Block, Blocks, Dependency, ProviderType, ScopeId, Source, ids},
    error::Caller,
    expr::node::Node,
    files::{Content, Files},
    live::{Site, StackSettings},
    schema::BlockKind,
};

/// One Terraform state in one environment: what a [`Blueprint`](crate::Blueprint) adds its blocks to.
pub struct Stack(Scope);

/// A place in a stack. The ids of the scopes around a block make its address: `db`, then `main`, is `db__main`.
///
/// It is cheap to clone, so a handle can keep its scope and add blocks later.
#[derive(Clone)]
pub struct Scope {
    pub(super) shared: Rc<Shared>,
    scope_id: ScopeId,
    id: Arc<str>,
    /// The calls that made this scope. The stack's own has none.
    source: Option<Source>,
}

/// Anything that [`Scope::add`] takes: one block, or a type of your own that adds several and returns a handle.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be added to a stack",
    label = "not a resource or component",
    note = "a builder becomes one with `.build()`"
)]
pub trait Component: Sized {
    /// What [`Scope::add`] returns.
    type Handle;

    /// What its id is used for.
    #[doc(hidden)]
    fn namespace(&self) -> Namespace {
        Namespace::COMPONENT
    }

    /// Adds the blocks to `scope`, which is the component's own. Report a bad input with [`Scope::fail`].
    fn add_to(self, scope: &Scope) -> Self::Handle;

    /// Keeps the state of every resource in the component when its id changes or it moves to another scope.
    ///
    /// `old` is its earlier id, or a path of ids from the scope that it is added to: `db`, `storage/db`, `../db`, `/db`
    /// from the stack's root, or `.` if its resources were directly in that scope. For one resource, `old` may be a
    /// Terraform address. For a component that was a module, it may be that module's, such as `module.db`. Call it once
    /// for each earlier place that some state may still have.
    #[track_caller]
    fn moved_from(self, old: &str) -> Scoped<Self> {
        Scoped(self, Rule::MovedFrom(old.to_owned()), Location::caller())
    }

    /// Uses a provider alias for every block of that provider in the component that names none itself.
    #[track_caller]
    fn provider<P: ProviderType>(self, alias: &P) -> Scoped<Self> {
        Scoped(self, Rule::Provider(P::INFO, alias.into_value().0), Location::caller())
    }

    /// Makes every resource and module in the component wait for `other`. If it has none, its data sources wait.
    #[track_caller]
    fn depends_on(self, other: &(impl Dependency + Value + Clone)) -> Scoped<Self> {
        Scoped(self, Rule::DependsOn(other.into_value().0), Location::caller())
    }

    /// Lets the component's blocks break one policy. Synth lists the waiver with its reason.
    #[track_caller]
    fn waive(self, policy: &str, reason: &str) -> Scoped<Self> {
        Scoped(self, Rule::Waive { policy: policy.to_owned(), reason: reason.to_owned() }, Location::caller())
    }
}

/// A component with something that holds for all of its blocks.
#[derive(Clone)]
#[must_use = "a component does nothing until it is given to `add`"]
pub struct Scoped<C>(C, Rule, Caller);

/// What the scopes of one stack add to.
pub(super) struct Shared {
    pub blocks: RefCell<Blocks>,
    pub scopes: RefCell<Scopes>,
    pub contracts: RefCell<Contracts>,
    settings: Arc<StackSettings>,
    context: Arc<Context>,
    files: RefCell<Files>,
    named: RefCell<Vec<String>>,
    errors: RefCell<Vec<Error>>,
    last_steps: RefCell<Vec<Box<dyn FnOnce()>>>,
}

#[derive(Default)]
pub(super) struct Contracts {
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
    /// Each state that is read, with a reference to its `terraform_remote_state` block.
    pub states: Vec<(StateLocation, Node)>,
}

impl Stack {
    /// An error at the line of the live tree that gave the setting `key`, for a value that its type cannot rule out.
    pub fn setting_error(&self, key: &str, message: impl Into<String>) -> Error {
        Error::at(self.settings().location_of(key), message)
    }

    pub(crate) fn new(settings: Arc<StackSettings>, context: Arc<Context>) -> Self {
        let (blocks, scopes, contracts, files, named, errors, last_steps) = Default::default();
        let shared = Rc::new(Shared { blocks, scopes, contracts, settings, context, files, named, errors, last_steps });
        Self(Scope { shared, scope_id: ScopeId::default(), id: Arc::default(), source: None })
    }

    /// Runs what was given to [`Scope::finally`], and takes everything that was added.
    pub(crate) fn into_draft(self) -> Draft {
        let shared = &*self.shared;
        while !shared.last_steps.borrow().is_empty() {
            shared.last_steps.take().into_iter().for_each(|step| step());
        }
        let Contracts { imports, exports, .. } = shared.contracts.take();
        Draft {
            blocks: shared.blocks.take(),
            scopes: shared.scopes.take(),
            imports,
            exports,
            files: shared.files.take(),
            named: shared.named.take(),
            errors: shared.errors.take(),
        }
    }
}

impl Scope {
    /// Adds a block or component under `id`, and returns its handle.
    ///
    /// An id is ASCII letters, digits, `-` and single `_`, and is distinct within its scope, except that blocks of
    /// different types can share one. It becomes part of addresses in state, so
    /// change one only with [`moved_from`](Component::moved_from).
    #[track_caller]
    pub fn add<C: Component>(&self, id: &str, component: C) -> C::Handle {
        let scope = self.child(id, component.namespace(), Location::caller());
        component.add_to(&scope)
    }

    /// A scope inside this one, to group blocks without writing a component.
    #[track_caller]
    pub fn scope(&self, id: &str) -> Scope {
        self.child(id, Namespace::COMPONENT, Location::caller())
    }

    /// The conventional cloud name of this stack's `kind` of thing: `<env>-<service>-<kind>`.
    ///
    /// It does not depend on the scope, so moving a resource does not rename it. `[terrane.names]` overrides one name
    /// and [`App::naming`](crate::App::naming) replaces the convention.
    pub fn name(&self, kind: &str) -> String {
        self.name_override(kind).map_or_else(|| (self.context().naming)(self, kind), str::to_owned)
    }

    /// The name that `[terrane.names]` puts in place of the conventional one for `kind`.
    pub fn name_override(&self, kind: &str) -> Option<&str> {
        if !self.config.names.is_empty() {
            self.shared.named.borrow_mut().push(kind.to_owned());
        }
        self.config.names.get(kind).map(String::as_str)
    }

    /// The ids from the stack down to this scope, joined with `/`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Fails the synth with an error at the line that added this component. Building goes on, to find other errors.
    #[track_caller]
    pub fn fail(&self, message: impl Into<String>) {
        let call = Location::caller();
        self.report(self.source.unwrap_or(Source { call, outermost: call }).error(message));
    }

    /// Like [`fail`](Self::fail), for an error that has its place already, such as that of an import.
    pub fn report(&self, error: Error) {
        self.shared.errors.borrow_mut().push(error);
    }

    /// Runs `step` once the blueprint and its extensions have added everything, before tags and policies.
    #[track_caller]
    pub fn finally(&self, step: impl FnOnce(&Scope) + 'static) {
        let scope = self.entered_by(Location::caller());
        self.shared.last_steps.borrow_mut().push(Box::new(move || step(&scope)));
    }

    /// Adds `block` under this scope's own id, and returns a reference to it that has `marks`.
    pub(crate) fn add_block(&self, mut block: Block, marks: u8) -> Node {
        (block.id, block.scope) = (self.id.clone(), self.scope_id);
        block.source = self.source.unwrap_or(block.source);
        if block.name.is_empty() {
            block.name = ids::name_of(&self.id);
        }
        let can_be_found = block.kind.has_type() || block.kind == BlockKind::Module;
        let reference = self.shared.blocks.borrow_mut().push(block).reference(&self.path, marks);
        if can_be_found {
            self.shared.scopes.borrow_mut().set_block(self.scope_id, &reference);
        }
        reference
    }

    /// Adds a file to the stack's folder.
    pub(crate) fn add_file(&self, path: String, content: Content) {
        self.shared.files.borrow_mut().push((path, content));
    }

    /// Adds those of `files` that the stack's folder does not have yet.
    pub(super) fn add_missing_files(&self, mut files: HashMap<String, Content>) {
        self.shared.files.borrow().iter().for_each(|(name, _)| _ = files.remove(name));
        self.shared.files.borrow_mut().extend(files);
    }

    /// Whether the stack's folder has a file at `path`, below it, or in place of a folder around it.
    pub(super) fn has_file_at(&self, path: &Path) -> bool {
        let files = self.shared.files.borrow();
        files.iter().any(|(file, _)| path.starts_with(file) || Path::new(file).starts_with(path))
    }

    /// Whether nothing has been added to the stack yet.
    pub(super) fn is_empty(&self) -> bool {
        self.shared.blocks.borrow().iter().next().is_none() && self.shared.files.borrow().is_empty()
    }

    pub(crate) fn settings(&self) -> &StackSettings {
        &self.shared.settings
    }

    pub(crate) fn context(&self) -> &Context {
        &self.shared.context
    }

    /// This scope, for blocks that `call` adds.
    pub(super) fn entered_by(&self, call: Caller) -> Scope {
        self.with(self.scope_id, self.id.clone(), call)
    }

    /// The stack's own scope, for a block with `id` that `call` adds on behalf of the whole stack.
    pub(super) fn at_root(&self, id: Arc<str>, call: Caller) -> Scope {
        self.with(ScopeId::default(), id, call)
    }

    fn child(&self, id: &str, namespace: Namespace, call: Caller) -> Scope {
        let path: Arc<str> = if self.id.is_empty() { id.into() } else { [&self.id, id].join("/").into() };
        let (scope_id, earlier) = self.shared.scopes.borrow_mut().add(self.scope_id, path.clone(), namespace, call);
        let child = self.with(scope_id, path, call);
        if let Some(problem) = ids::id_problem(id) {
            child.fail(format!("`{id}` cannot be an id: {problem}"));
        }
        if let Some(earlier) = earlier {
            let error = Error::at(call, format!("the id `{}` is used twice", child.id)).see(earlier, "first used here");
            self.report(error.help("give one of them another id; only blocks of different types can share one"));
        }
        child
    }

    fn with(&self, scope_id: ScopeId, id: Arc<str>, call: Caller) -> Scope {
        // Cargo gives relative paths to the files of the workspace being built, and absolute ones to its dependencies.
        let source = match self.source {
            Some(outer) if Path::new(call.file()).is_absolute() => outer,
            Some(outer) => Source { call, ..outer },
            None => Source { call, outermost: call },
        };
        Scope { shared: self.shared.clone(), scope_id, id, source: Some(source) }
    }
}

#[diagnostic::do_not_recommend]
impl<C: Component> Component for Scoped<C> {
    type Handle = C::Handle;

    fn namespace(&self) -> Namespace {
        self.0.namespace()
    }

    fn add_to(self, scope: &Scope) -> C::Handle {
        let first = scope.shared.blocks.borrow().next_id();
        let handle = self.0.add_to(scope);
        let (mut scopes, mut blocks) = (scope.shared.scopes.borrow_mut(), scope.shared.blocks.borrow_mut());
        scopes
            .add_rule(scope.scope_id, (&mut blocks, first), self.1, self.2)
            .unwrap_or_else(|error| scope.report(error));
        handle
    }
}

impl<C: fmt::Debug> fmt::Debug for Scoped<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scoped").field(&self.0).finish_non_exhaustive()
    }
}

impl Deref for Stack {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        &self.0
    }
}

impl Deref for Scope {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.shared.settings.site
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").field("stack", &self.path).field("id", &self.id).finish()
    }
}
