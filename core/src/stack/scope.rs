//! Stacks and the scopes within them.

use std::{
    cell::{RefCell, RefMut},
    collections::HashMap,
    ops::Deref,
    panic::Location,
    path::Path,
    rc::Rc,
    sync::Arc,
};

use super::{Component, Export, Import, Rule, Site};
use crate::{
    Any, Block, BlockKind, Error, Expr, IntoExpr, Output, ProviderConfig, ProviderType, Resource, ResourceType, Value,
    bindings::flag::{BARE, LITERAL},
    blocks::{address, block::Source, body::Body},
    content::Content,
    error::Caller,
    expr::node::{Kind, Node, Target, mark},
    synth::{Fleet, Slot},
};

/// One Terraform state in one environment: what a [`Blueprint`](crate::Blueprint) adds its blocks to.
pub struct Stack(Scope);

/// A place in a stack. The ids of the scopes around a block make its address: `db`, then `main`, is `db__main`.
///
/// It is cheap to clone, so a handle can keep its scope and add blocks later.
#[derive(Clone)]
pub struct Scope {
    shared: Rc<Shared>,
    id: Arc<str>,
    /// The calls that made this scope. The stack's own has none.
    source: Option<Source>,
}

struct Shared {
    fleet: Arc<Fleet>,
    slot: usize,
    contents: RefCell<Contents>,
    last_steps: RefCell<Vec<Box<dyn FnOnce()>>>,
}

/// Everything that has been added to a stack.
#[derive(Default)]
pub(crate) struct Contents {
    pub blocks: Vec<Block>,
    pub errors: Vec<Error>,
    pub rules: Rules,
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
    /// The `terraform_remote_state` block of each state that is read, by the state's location.
    pub states: HashMap<String, Node>,
    pub files: Vec<(String, Content)>,
    /// The kinds that names were asked for, if `[terrane.names]` has any.
    pub named: Vec<String>,
    ids: HashMap<(BlockKind, Arc<str>), Id>,
}

/// What holds for every block of a scope, by the scope's id path, each with the call that says so.
pub(crate) type Rules = HashMap<Arc<str>, Vec<(Rule, Caller)>>;

struct Id {
    call: Caller,
    /// The reference to the block that has this id itself.
    block: Option<Node>,
}

impl Stack {
    pub(crate) fn new(fleet: &Arc<Fleet>, slot: usize) -> Self {
        let shared = Rc::new(Shared {
            fleet: fleet.clone(),
            slot,
            contents: RefCell::default(),
            last_steps: RefCell::default(),
        });
        Self(Scope { shared, id: Arc::default(), source: None })
    }

    /// An error at the line of the live tree that gave the setting `key`, for a value that its type cannot rule out.
    pub fn setting_error(&self, key: &str, message: impl Into<String>) -> Error {
        Error::at(self.slot().place_of(key), message)
    }

    /// Runs what was given to [`Scope::finally`], and takes everything that was added.
    pub(crate) fn into_contents(self) -> Contents {
        while !self.shared.last_steps.borrow().is_empty() {
            self.shared.last_steps.take().into_iter().for_each(|step| step());
        }
        self.shared.contents.take()
    }
}

impl Scope {
    /// Adds a block or component under `id`, and returns its handle.
    ///
    /// An id is ASCII letters, digits, `-` and single `_`, and is distinct within its scope. It becomes part of
    /// addresses in state, so change one only with [`moved_from`](Component::moved_from).
    #[track_caller]
    pub fn add<C: Component>(&self, id: &str, component: C) -> C::Handle {
        component.add_to(&self.child(id, C::NAMESPACE, Location::caller()))
    }

    /// A scope inside this one, to group blocks without writing a component.
    #[track_caller]
    pub fn scope(&self, id: &str) -> Scope {
        self.child(id, BlockKind::Resource, Location::caller())
    }

    /// Adds an output. It is marked sensitive if its value is.
    #[track_caller]
    pub fn output(&self, id: &str, value: impl IntoExpr<Any>) {
        self.add(id, Output::of(value.into_expr()));
    }

    /// Sets the stack's default configuration of a provider, over what the live tree gives.
    #[track_caller]
    pub fn configure<P: ProviderType>(&self, provider: ProviderConfig<P>) {
        self.at(Arc::default(), Location::caller()).place(provider.0, 0);
    }

    /// The conventional cloud name of this stack's `kind` of thing: `<env>-<service>-<kind>`.
    ///
    /// It does not depend on the scope, so moving a resource does not rename it. `[terrane.names]` overrides one name
    /// and [`App::naming`](crate::App::naming) replaces the convention.
    pub fn name(&self, kind: &str) -> String {
        self.name_override(kind).map_or_else(|| (self.fleet().app.naming)(self, kind), str::to_owned)
    }

    /// The name that `[terrane.names]` puts in place of the conventional one for `kind`.
    pub fn name_override(&self, kind: &str) -> Option<&str> {
        if !self.config.names.is_empty() {
            self.contents().named.push(kind.to_owned());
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
        self.contents().errors.push(error);
    }

    /// The handle of a resource that a blueprint or component added, by its path of ids: `receipts/bucket`.
    #[track_caller]
    pub fn find<T: ResourceType>(&self, path: &str) -> T {
        T::handle(Expr::of(self.reference(path, Block::is::<T>, T::INFO.type_name, Location::caller())))
    }

    /// Escape hatch: changes a resource that a blueprint or component added. Policies still see the result.
    ///
    /// Each argument or nested block type that `change` sets replaces the old one.
    #[track_caller]
    pub fn edit<T: ResourceType>(&self, path: &str, change: impl FnOnce(T::Builder) -> Resource<T>) {
        let reference = self.reference(path, Block::is::<T>, T::INFO.type_name, Location::caller());
        self.merge(&reference, change(T::editor()).block, Location::caller());
    }

    /// Runs `step` once the blueprint and its extensions have added everything, before tags and policies.
    #[track_caller]
    pub fn finally(&self, step: impl FnOnce(&Scope) + 'static) {
        let scope = self.at(self.id.clone(), Location::caller());
        self.shared.last_steps.borrow_mut().push(Box::new(move || step(&scope)));
    }

    /// Moves what is in state at the Terraform address `from` to a resource or one of its instances.
    ///
    /// This is for changes of instance key. For a change of id, use [`moved_from`](Component::moved_from).
    #[track_caller]
    pub fn moved(&self, from: &str, to: impl Value) {
        let scope = self.at(self.id.clone(), Location::caller());
        if !address::is_address(from) {
            return scope.fail(format!("`{from}` is not a Terraform address, such as `aws_subnet.private[0]`"));
        }
        let body = Body::new().set::<String>("from", LITERAL, from).set::<Any>("to", BARE, to);
        scope.place(Block { name: from.to_owned(), ..Block::new(BlockKind::Moved, "", body, Location::caller()) }, 0);
    }

    /// Adds `block` under this scope's own id, and returns a reference to it that has `marks`.
    pub(crate) fn place(&self, mut block: Block, marks: u8) -> Node {
        block.id = self.id.clone();
        block.source = self.source.unwrap_or(block.source);
        if block.name.is_empty() {
            block.name = address::name_of(&self.id);
        }
        let mut contents = self.contents();
        let reference = block.reference(self, contents.blocks.len(), marks);
        if let Some(id) = contents.ids.get_mut(&(BlockKind::Resource, self.id.clone())).filter(|id| id.block.is_none())
        {
            id.block = (block.kind.has_type() || block.kind == BlockKind::Module).then(|| reference.clone());
        }
        contents.blocks.push(block);
        reference
    }

    pub(crate) fn contents(&self) -> RefMut<'_, Contents> {
        self.shared.contents.borrow_mut()
    }

    pub(crate) fn fleet(&self) -> &Fleet {
        &self.shared.fleet
    }

    pub(crate) fn slot(&self) -> &Slot {
        &self.fleet().slots[self.shared.slot]
    }

    pub(crate) fn root(&self) -> &Path {
        &self.fleet().paths.root
    }

    /// The scope at the id path `id`, entered by `call`.
    pub(crate) fn at(&self, id: Arc<str>, call: Caller) -> Scope {
        // Cargo gives relative paths to the files of the workspace being built, and absolute ones to its dependencies.
        let source = match self.source {
            Some(outer) if Path::new(call.file()).is_absolute() => outer,
            Some(outer) => Source { call, ..outer },
            None => Source { call, outermost: call },
        };
        Scope { shared: self.shared.clone(), id, source: Some(source) }
    }

    fn child(&self, id: &str, namespace: BlockKind, call: Caller) -> Scope {
        let path = if self.id.is_empty() { id.into() } else { [&self.id, id].join("/").into() };
        let child = self.at(path, call);
        if let Some(problem) = address::id_problem(id) {
            child.fail(format!("`{id}` cannot be an id: {problem}"));
        }
        let earlier = self.contents().ids.insert((namespace, child.id.clone()), Id { call, block: None });
        if let Some(earlier) = earlier {
            let error = Error::at(call, format!("the id `{}` is used twice", child.id));
            self.report(error.see(earlier.call, "first used here").help("give one of them another id"));
        }
        child
    }

    fn reference(&self, path: &str, is_wanted: fn(&Block) -> bool, wanted: &str, call: Caller) -> Node {
        let contents = self.contents();
        let id: Arc<str> = address::resolve(&self.id, path).unwrap_or_default().into();
        let found = contents.ids.get(&(BlockKind::Resource, id.clone())).and_then(|id| id.block.as_ref());
        let is_match =
            |found: &&Node| found.instance_of().is_some_and(|target| is_wanted(&contents.blocks[target.index]));
        if let Some(reference) = found.filter(is_match) {
            return reference.clone();
        }
        let candidates = contents.blocks.iter().filter(|block| is_wanted(block)).map(Block::id);
        let wanted = if wanted.is_empty() { "Untyped" } else { wanted };
        let error = Error::at(call, format!("there is no `{wanted}` at `{path}`")).suggest(&id, candidates);
        drop(contents);
        self.report(error);
        Node::raw(Vec::new())
    }

    fn merge(&self, reference: &Node, change: Block, call: Caller) {
        if let Some(target) = reference.instance_of() {
            let Contents { blocks, errors, .. } = &mut *self.contents();
            let block = &mut blocks[target.index];
            if !block.takes(&change) {
                let error = Error::at(call, format!("`{}` is not a `{}`", block.address(), change.type_name));
                return errors.push(error.help("finish the closure's own parameter with `.build()`"));
            }
            block.merge(change);
            // What is wrong with the block now is most likely this change.
            block.source = Source { call, outermost: block.source.outermost };
        }
    }
}

impl Block {
    /// A reference to this block, which is at `index` among those of its stack.
    pub(crate) fn reference(&self, site: &Site, index: usize, marks: u8) -> Node {
        let secrets = self.arguments.iter().filter(|field| field.value.has(mark::SECRET));
        let target = Target {
            stack: site.path.clone(),
            index,
            id: self.id.clone(),
            location: self.source.call,
            sensitive: secrets.map(|field| field.name.clone()).collect(),
            value: self
                .arguments
                .first()
                .filter(|_| self.kind == BlockKind::Local)
                .and_then(|field| field.value.evaluate_if_small()),
        };
        Node::marked(Kind::Reference(Arc::new(target)), |_| marks)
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
        &self.slot().site
    }
}
