//! A block in a stack, as edits, transforms and policies see it.

use std::sync::Arc;

use super::{Resource, ResourceType, address, body::Body};
use crate::{
    Any, Error, Expr, IntoExpr,
    bindings::{ProviderInfo, Tags, flag},
    error::Caller,
    expr::node::{Binding, Field, Kind, Name, Node},
};

/// The kinds of top-level block, in the order they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum BlockKind {
    /// A provider's configuration.
    Provider,
    /// An input variable.
    Variable,
    /// One value of `locals`.
    Local,
    /// A data source.
    Data,
    /// An ephemeral resource.
    Ephemeral,
    /// A managed resource.
    Resource,
    /// A call of a module.
    Module,
    /// A provider's action.
    Action,
    /// A `check` block.
    Check,
    /// An output.
    Output,
    /// A `moved` block.
    Moved,
    /// An `import` block.
    Import,
    /// A `removed` block.
    Removed,
}

/// One top-level block of a stack.
#[derive(Clone)]
pub struct Block {
    pub(crate) kind: BlockKind,
    pub(crate) type_name: Name,
    /// The ids from the stack down to this block, joined with `/`.
    pub(crate) id: Arc<str>,
    pub(crate) name: String,
    pub(crate) source: Source,
    pub(crate) provider: Option<&'static ProviderInfo>,
    pub(crate) tags: &'static Tags,
    /// Sorted by name.
    pub(crate) arguments: Vec<Field>,
    pub(crate) meta: Meta,
}

/// Where a block was added.
#[derive(Clone, Copy)]
pub(crate) struct Source {
    /// The innermost call in the user's own workspace, or the outermost if none is.
    pub call: Caller,
    /// The call in the blueprint that led to it.
    pub outermost: Caller,
}

/// Everything of a block that is the engine's and not the provider's.
#[derive(Clone, Default)]
pub(crate) struct Meta {
    /// Single values that other steps read, such as `count`, `for_each` and `provider`.
    pub fields: Vec<Field>,
    /// What is only ever added to, such as `depends_on` and provisioners.
    pub body: Body,
    pub lifecycle: Body,
    pub bindings: Vec<(Binding, Role)>,
    /// The `id` or `identity` of an `import` block.
    pub import: Option<Field>,
    /// Earlier ids or addresses, each with the call that declared it.
    pub moved_from: Vec<(String, Caller)>,
    /// An attribute of the block whose provider configuration it shares.
    pub same_provider_as: Option<Node>,
    /// Whether it was made by [`Untyped`](crate::Untyped).
    pub is_untyped: bool,
    /// What `raw_argument` set outside the builder's own arguments, so that an edit can set just that.
    pub raw_arguments: Vec<(String, Node)>,
    /// The check that a data source is written in.
    pub within: Option<usize>,
    /// Whether the block is left out, because its stack is retired.
    pub dropped: bool,
    /// Whether it is written to an override file, over a block of an HCL stack's own.
    pub overrides: bool,
    pub call: Option<Box<crate::adopt::module::ModuleCall>>,
    pub planned: Option<Box<crate::adopt::plan::Planned>>,
}

/// What a block's own variables are called.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Each,
    Count,
    Own,
    /// A `count` index, in the `import` block that is repeated over its range.
    ImportIndex,
}

impl Block {
    /// What kind of block this is.
    pub fn kind(&self) -> BlockKind {
        self.kind
    }

    /// Its type, such as `aws_s3_bucket`. For a provider, its name; for a block without a type, empty.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// The ids that lead to it, joined with `/`, as [`Scope::edit`](crate::Scope::edit) takes them.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its Terraform address, such as `aws_s3_bucket.receipts__bucket`.
    pub fn address(&self) -> String {
        let mut address = String::with_capacity(self.type_name.len() + self.name.len() + 10);
        self.write_address(&mut address);
        address
    }

    /// The argument at a dotted `path`, or null if it is not set. A step leads into a block that is given once.
    pub fn get(&self, path: &str) -> Expr<Any> {
        let mut steps = path.split('.');
        let first = Field::find(&self.arguments, steps.next().unwrap_or_default());
        let start = first.map_or(Node::Null, |field| field.value.clone());
        Expr::of(steps.fold(start, |value, step| member(&value, step)))
    }

    /// Its `count`, `for_each` or `provider`, or null if that is not set.
    pub fn meta_argument(&self, name: &str) -> Expr<Any> {
        Expr::of(self.meta.field(name).cloned().unwrap_or(Node::Null))
    }

    /// Its arguments with the getters of `T`, if it is a `T`. What is not set reads as null.
    pub fn arguments<T: ResourceType>(&self) -> Option<Expr<T>> {
        self.is::<T>().then(|| Expr::of(Node::new(Kind::Object(self.arguments.clone()))))
    }

    /// Changes the block if it is a `T`. Each argument or nested block type that `change` sets replaces the old one.
    pub fn edit<T: ResourceType>(&mut self, change: impl FnOnce(T::Builder) -> Resource<T>) {
        if let Some(change) = self.is::<T>().then(|| change(T::editor()).block).filter(|change| self.takes(change)) {
            self.merge(change);
        }
    }

    /// Escape hatch: sets the argument at a dotted `path`, whether or not the bindings know it.
    pub fn raw_argument(&mut self, path: &str, value: impl IntoExpr<Any>) {
        self.set(path, &value.into_expr().0);
    }

    pub(crate) fn new(kind: BlockKind, type_name: impl Into<Name>, arguments: Body, call: Caller) -> Self {
        Self {
            kind,
            type_name: type_name.into(),
            id: Arc::default(),
            name: String::new(),
            source: Source { call, outermost: call },
            provider: None,
            tags: &Tags::None,
            arguments: arguments.into_fields(),
            meta: Meta::default(),
        }
    }

    pub(crate) fn is<T: ResourceType>(&self) -> bool {
        match T::INFO.type_name {
            // What a plan shows of modules and HCL was made without bindings too.
            "" => self.meta.is_untyped || (self.meta.planned.is_some() && self.kind != BlockKind::Provider),
            name => self.kind == T::INFO.kind && self.type_name == name,
        }
    }

    /// Whether `change` is for this type of block. An untyped one that names no type is for any.
    pub(crate) fn takes(&self, change: &Block) -> bool {
        change.type_name.is_empty() || (self.kind == change.kind && self.type_name == change.type_name)
    }

    pub(crate) fn write_address(&self, out: &mut String) {
        if let Some(planned) = &self.meta.planned {
            return out.push_str(&planned.address);
        }
        out.push_str(match self.kind {
            BlockKind::Variable => "var.",
            BlockKind::Local => "local.",
            BlockKind::Data => "data.",
            BlockKind::Ephemeral => "ephemeral.",
            BlockKind::Module => "module.",
            BlockKind::Action => "action.",
            BlockKind::Check => "check.",
            BlockKind::Output => "output.",
            BlockKind::Provider => "provider.",
            BlockKind::Resource | BlockKind::Moved | BlockKind::Import | BlockKind::Removed => "",
        });
        if self.kind.has_type() {
            out.push_str(&self.type_name);
            out.push_str(if self.name.is_empty() { "" } else { "." });
        }
        out.push_str(&self.name);
    }

    /// An error at the line that added the block.
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        match self.meta.planned.as_ref().and_then(|planned| planned.place.as_ref()) {
            Some(place) => Error::at(place, message),
            None => self.source.error(message),
        }
    }

    pub(crate) fn merge(&mut self, mut change: Block) {
        change.arguments.retain(|field| !change.meta.has_raw(&field.name));
        self.arguments.extend(change.arguments);
        Field::normalize(&mut self.arguments);
        change.meta.raw_arguments.iter().for_each(|(path, value)| self.set(path, value));
        self.provider = self.provider.or(change.provider);
        if !change.name.is_empty() {
            self.name = change.name;
        }
        let (meta, new) = (&mut self.meta, change.meta);
        meta.fields.extend(new.fields);
        meta.body.extend(new.body);
        meta.lifecycle.extend(new.lifecycle);
        meta.bindings.extend(new.bindings);
        meta.moved_from.extend(new.moved_from);
        meta.same_provider_as = new.same_provider_as.or(meta.same_provider_as.take());
        meta.import = new.import.or(meta.import.take());
        if let (Some(call), Some(new)) = (&mut meta.call, new.call) {
            call.passed.extend(new.passed);
        }
    }

    pub(crate) fn set(&mut self, path: &str, value: &Node) {
        update(&mut self.arguments, path, true, &|_| value.clone());
    }

    /// Visits every part of the block's expressions, leaving out those that have none of `marks`.
    pub(crate) fn for_each_node(&self, marks: u8, visit: &mut dyn FnMut(&Kind)) {
        fn walk(node: &Node, marks: u8, visit: &mut dyn FnMut(&Kind)) {
            if let Some(kind) = node.kind().filter(|_| marks == u8::MAX || node.has(marks)) {
                visit(kind);
                kind.for_each_child(&mut |child| walk(child, marks, visit));
            }
        }
        let meta = &self.meta;
        let bodies = [&meta.body, &meta.lifecycle].into_iter().filter(|body| !body.is_empty());
        bodies.for_each(|body| walk(&body.clone().seal(), marks, visit));
        self.arguments
            .iter()
            .chain(&meta.fields)
            .chain(&meta.import)
            .for_each(|field| walk(&field.value, marks, visit));
    }

    /// Every argument and meta-argument.
    pub(crate) fn take_fields(&mut self) -> Vec<Field> {
        let mut fields = std::mem::take(&mut self.arguments);
        if self.kind == BlockKind::Action {
            fields = vec![Field::new("config", flag::BLOCK | flag::SINGLE, Node::object(fields))];
        }
        let meta = &mut self.meta;
        if meta.fields.is_empty() && meta.body.is_empty() && meta.lifecycle.is_empty() {
            return fields;
        }
        fields.extend(meta.fields.iter().cloned().chain(std::mem::take(&mut meta.body).into_fields()));
        if !meta.lifecycle.is_empty() {
            fields.push(Field::new(
                "lifecycle",
                flag::BLOCK | flag::SINGLE,
                std::mem::take(&mut meta.lifecycle).seal(),
            ));
        }
        Field::normalize(&mut fields);
        fields
    }
}

impl BlockKind {
    pub(crate) fn has_type(self) -> bool {
        matches!(self, Self::Provider | Self::Data | Self::Ephemeral | Self::Resource | Self::Action)
    }

    /// Whether blocks of this kind have no name, and are written as an array.
    pub(crate) fn is_anonymous(self) -> bool {
        matches!(self, Self::Moved | Self::Import | Self::Removed)
    }
}

impl Source {
    pub fn error(self, message: impl Into<String>) -> Error {
        let error = Error::at(self.call, message);
        if self.call == self.outermost { error } else { error.see(self.outermost, "added by this call") }
    }
}

impl Meta {
    /// Whether the argument `name` comes from `raw_argument` alone.
    pub fn has_raw(&self, name: &str) -> bool {
        self.raw_arguments.iter().any(|(path, _)| path.split('.').next() == Some(name))
    }

    pub fn field(&self, name: &str) -> Option<&Node> {
        self.fields.iter().rev().find(|field| field.name == name).map(|field| &field.value)
    }
}

/// The field `name` of an object or of a list of one, or null.
fn member(value: &Node, name: &str) -> Node {
    match value.kind() {
        None | Some(Kind::Object(_)) => value.attribute(name.to_owned().into(), Some(0)),
        Some(Kind::List(members)) if members.len() < 2 => members.first().map_or(Node::Null, |only| member(only, name)),
        _ => {
            let only = Node::call("one", vec![value.clone()]);
            let [direct, nested] = [value, &only].map(|object| object.attribute(name.to_owned().into(), None));
            Node::call("try", vec![direct, nested, Node::Null])
        }
    }
}

/// Replaces the value at a dotted `path` in every nested block on the way. `create` adds the blocks that are missing.
pub(crate) fn update(fields: &mut Vec<Field>, path: &str, create: bool, change: &dyn Fn(&Node) -> Node) {
    let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
    let index = match fields.binary_search_by(|field| field.name.as_ref().cmp(name)) {
        Ok(index) => index,
        Err(_) if rest.is_some() && !create => return,
        Err(index) => {
            fields.insert(index, Field::new(name.to_owned(), flag::guess(name), Node::Null));
            index
        }
    };
    let field = &mut fields[index];
    field.value = match (address::argument_problem(name), rest) {
        (Some(problem), _) => Node::invalid(problem),
        (None, None) => change(&field.value),
        (None, Some(rest)) => update_within(&field.value, rest, create, change),
    };
}

fn update_within(value: &Node, path: &str, create: bool, change: &dyn Fn(&Node) -> Node) -> Node {
    let within = |value: &Node| update_within(value, path, create, change);
    let mut fields = match value.kind() {
        Some(Kind::Object(fields)) => fields.clone(),
        Some(Kind::List(members)) => return Node::list(members.iter().map(within).collect()),
        Some(Kind::Dynamic(items)) => {
            let mut items = items.clone();
            items.iter_mut().for_each(|item| item.body = within(&item.body));
            return Node::new(Kind::Dynamic(items));
        }
        _ if !create => return value.clone(),
        None if value.is_null() => Vec::new(),
        _ => return Node::invalid(format!("`{path}` cannot be set inside a value that is not a block")),
    };
    update(&mut fields, path, create, change);
    Node::new(Kind::Object(fields))
}
