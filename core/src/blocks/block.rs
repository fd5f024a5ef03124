//! One top-level block, as edits, transforms and policies see it.

use std::{collections::HashMap, fmt, sync::Arc};

use terrane_common::{SourceLocation, StackPath};

use super::{body::Body, nested};
use crate::{
    Any, Error, Expr, IntoExpr,
    error::Caller,
    expr::node::{Binding, BlockId, Field, Kind, Name, Node, Target, mark},
    schema::{BlockKind, ModuleInfo, ProviderInfo, Tags, flag},
};

/// One top-level block of a stack.
#[derive(Clone)]
pub struct Block {
    pub(crate) block_id: BlockId,
    pub(crate) kind: BlockKind,
    pub(crate) type_name: Name,
    pub(crate) name: String,
    /// The ids from the stack down to this block, joined with `/`.
    pub(crate) id: Arc<str>,
    pub(crate) scope: ScopeId,
    pub(crate) source: Source,
    pub(crate) origin: Origin,
    pub(crate) provider: Option<&'static ProviderInfo>,
    pub(crate) tags: &'static Tags,
    /// Sorted by name.
    pub(crate) arguments: Vec<Field>,
    pub(crate) meta: Meta,
}

/// Tells the scopes of one stack apart, since two may have the same ids. The default is the stack's own.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct ScopeId(pub usize);

/// The Rust that added a block.
#[derive(Clone, Copy)]
pub(crate) struct Source {
    /// The innermost call in the user's own workspace, or the outermost if none is.
    pub call: Caller,
    /// The call in the blueprint that led to it.
    pub outermost: Caller,
}

/// How a block was made.
#[derive(Clone)]
pub(crate) enum Origin {
    /// By a typed builder, or by Terrane.
    Typed,
    /// By [`Untyped`](crate::Untyped).
    Untyped,
    /// From one instance in a plan. This is its whole address, and its line if that is in HCL that synth has read.
    Plan(Box<(String, Option<SourceLocation>)>),
}

/// What the user gave a block besides the provider's arguments.
#[derive(Clone, Default)]
pub(crate) struct Meta {
    /// Meta-arguments with one value, such as `count`, `for_each` and `provider`.
    pub fields: Vec<Field>,
    /// Meta-arguments that are only added to, such as `depends_on` and provisioners.
    pub body: Body,
    pub lifecycle: Body,
    pub bindings: Vec<(Binding, Role)>,
    /// The `id` or `identity` of an `import` block.
    pub import: Option<Field>,
    /// Earlier ids or addresses, each with the call that declared it.
    pub moved_from: Vec<(String, Caller)>,
    /// An attribute of the block whose provider configuration it shares.
    pub same_provider_as: Option<Node>,
    /// What `raw_argument` set outside the builder's own arguments, so that an edit can set just that.
    pub raw_arguments: Vec<(String, Node)>,
    /// The check that owns this data source.
    pub check: Option<BlockId>,
    pub module: Option<Box<ModuleCall>>,
    /// For a provider configuration.
    pub live_settings: LiveSettings,
}

/// What a provider configuration does with the live tree's settings.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum LiveSettings {
    /// It takes those that it leaves out.
    #[default]
    Inherited,
    Ignored,
    Preferred,
}

/// What a `module` block has besides its arguments.
#[derive(Clone)]
pub(crate) struct ModuleCall {
    pub info: &'static ModuleInfo,
    /// By the module's name for it, each alias with its provider's source, or nothing for the default configuration.
    pub passed: HashMap<String, Option<(&'static str, Node)>>,
}

/// What Terraform calls one of a block's own variables.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Each,
    Count,
    /// `self`, or the variable in its own validation.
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
        // Policies ask this of every block many times, and nearly always for one name.
        if !path.as_bytes().contains(&b'.') {
            return Expr::of(Field::find(&self.arguments, path).map_or(Node::Null, |field| field.value.clone()));
        }
        let mut steps = path.split('.');
        let first = Field::find(&self.arguments, steps.next().unwrap_or_default());
        let start = first.map_or(Node::Null, |field| field.value.clone());
        Expr::of(steps.fold(start, |value, step| nested::member(&value, step)))
    }

    /// Whether, in a plan, the string, number or boolean `name` has a value from the provider or the state, and none
    /// from the configuration.
    pub fn is_computed(&self, name: &str) -> bool {
        let field = Field::find(&self.arguments, name).filter(|_| matches!(self.origin, Origin::Plan(_)));
        field.is_some_and(|field| field.is(flag::UNWRITTEN))
    }

    /// Its `count`, `for_each` or `provider`, or null if that is not set.
    pub fn meta_argument(&self, name: &str) -> Expr<Any> {
        Expr::of(self.meta.field(name).cloned().unwrap_or(Node::Null))
    }

    /// Escape hatch: sets the argument at a dotted `path`, whether or not the bindings know it.
    pub fn raw_argument(&mut self, path: &str, value: impl IntoExpr<Any>) {
        self.set(path, &value.into_expr().0);
    }

    pub(crate) fn new(kind: BlockKind, type_name: impl Into<Name>, arguments: Body, call: Caller) -> Self {
        Self {
            block_id: BlockId::default(),
            kind,
            type_name: type_name.into(),
            name: String::new(),
            id: Arc::default(),
            scope: ScopeId::default(),
            source: Source { call, outermost: call },
            origin: Origin::Typed,
            provider: None,
            tags: &Tags::None,
            arguments: arguments.into_fields(),
            meta: Meta::default(),
        }
    }

    /// A reference with `marks` to this block, which is in `stack`.
    pub(crate) fn reference(&self, stack: &StackPath, marks: u8) -> Node {
        let secrets = self.arguments.iter().filter(|field| field.value.has(mark::SECRET));
        let mut sensitive = Vec::from_iter(secrets.map(|field| field.name.clone()));
        if let Some((argument, attributes)) = terrane_common::copies::of(&self.type_name)
            && sensitive.iter().any(|name| **name == *argument)
        {
            sensitive.extend(attributes.iter().map(|name| (*name).into()));
        }
        let local = self.arguments.first().filter(|_| self.kind == BlockKind::Local);
        let target = Target {
            stack: stack.clone(),
            block: self.block_id,
            kind: self.kind,
            type_name: self.type_name.clone(),
            id: self.id.clone(),
            location: self.source.call,
            sensitive,
            value: local.and_then(|field| field.value.evaluate_if_small()),
        };
        Node::marked(Kind::Reference(Arc::new(target)), |_| marks)
    }

    pub(crate) fn write_address(&self, out: &mut String) {
        match &self.origin {
            Origin::Plan(planned) => out.push_str(&planned.0),
            _ => self.kind.write_address(out, &self.type_name, &self.name),
        }
    }

    /// An error at the line that added the block.
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        if let Origin::Plan(planned) = &self.origin
            && let Some(location) = &planned.1
        {
            return Error::at(location, message);
        }
        self.source.error(message)
    }

    /// Whether the argument `name` is literally `true`.
    pub(crate) fn is_true(&self, name: &str) -> bool {
        Field::find(&self.arguments, name).is_some_and(|field| matches!(field.value, Node::Bool(true)))
    }

    /// The provider that Terraform takes the block to have if it names none.
    pub(crate) fn implied_provider(&self) -> &str {
        &self.type_name[..self.type_name.bytes().position(|byte| byte == b'_').unwrap_or(self.type_name.len())]
    }

    pub(crate) fn is_default_configuration(&self, provider: &ProviderInfo) -> bool {
        self.kind == BlockKind::Provider
            && self.name.is_empty()
            && self.provider.is_some_and(|own| own.source == provider.source)
    }

    /// Whether it is a resource, data source or module call that needs a configuration of `provider`.
    pub(crate) fn uses(&self, provider: &ProviderInfo) -> bool {
        match (&self.meta.module, self.provider) {
            (Some(call), _) => call.info.providers.iter().any(|(_, source)| *source == provider.source),
            (None, Some(own)) => self.kind != BlockKind::Provider && own.source == provider.source,
            (None, None) => matches!(self.origin, Origin::Untyped) && self.implied_provider() == provider.name(),
        }
    }

    /// Whether `change` is for this type of block. An untyped one that names no type is for any.
    pub(crate) fn accepts(&self, change: &Block) -> bool {
        change.type_name.is_empty() || (self.kind == change.kind && self.type_name == change.type_name)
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
        if let (Some(call), Some(new)) = (&mut meta.module, new.module) {
            call.passed.extend(new.passed);
        }
    }

    /// Sets what is at a dotted `path` to a value that no schema describes.
    pub(crate) fn set(&mut self, path: &str, value: &Node) {
        let value = nested::untyped(value);
        nested::update(&mut self.arguments, path, Some(flag::UNTYPED), &|_| value.clone());
    }

    /// Visits every part of the block's expressions, leaving out those that have none of `marks`.
    pub(crate) fn for_each_node(&self, marks: u8, visit: &mut dyn FnMut(&Kind)) {
        let meta = &self.meta;
        let bodies = [&meta.body, &meta.lifecycle].into_iter().filter(|body| !body.is_empty());
        bodies.for_each(|body| body.clone().seal().for_each_node(marks, visit));
        let fields = self.arguments.iter().chain(&meta.fields).chain(&meta.import);
        fields.for_each(|field| field.value.for_each_node(marks, visit));
    }

    /// Moves the meta-arguments in among the arguments, as the block is written.
    pub(crate) fn flatten(&mut self) {
        const ONE_BLOCK: u16 = flag::BLOCK | flag::SINGLE;
        let (fields, meta) = (&mut self.arguments, &mut self.meta);
        if self.kind == BlockKind::Action {
            *fields = vec![Field::new("config", ONE_BLOCK, Node::object(std::mem::take(fields)))];
        }
        if meta.fields.is_empty() && meta.body.is_empty() && meta.lifecycle.is_empty() {
            return;
        }
        let mut typed = meta.fields.clone();
        typed.extend(std::mem::take(&mut meta.body).into_fields());
        if !meta.lifecycle.is_empty() {
            typed.push(Field::new("lifecycle", ONE_BLOCK, std::mem::take(&mut meta.lifecycle).seal()));
        }
        Field::normalize(&mut typed);
        fields.append(&mut typed);
        Field::normalize_with(fields, nested::join_with_raw);
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut block = self.clone();
        block.flatten();
        write!(f, "{} {:?}", self.address(), Expr::<Any>::of(Node::object(block.arguments)))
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

    pub fn depend_on(&mut self, reference: Node) {
        self.body.push("depends_on", flag::BARE, reference);
    }

    /// What the block's conditions and provisioners call the block itself.
    pub fn bind_own(&mut self) -> Expr<Any> {
        let binding = Binding::new();
        self.bindings.push((binding, Role::Own));
        Expr::of(binding.value(&Node::Null))
    }
}

impl ModuleCall {
    /// Passes `alias` as the module's default configuration of `provider`, whatever the module calls that.
    pub fn use_alias(&mut self, provider: &ProviderInfo, alias: Node) {
        let name = self.default_name(provider).unwrap_or(provider.name());
        self.passed.insert(name.to_owned(), Some((provider.source, alias)));
    }

    /// The module's name for its default configuration of `provider`.
    pub fn default_name(&self, provider: &ProviderInfo) -> Option<&'static str> {
        let found = self.info.providers.iter().find(|(name, source)| *source == provider.source && !name.contains('.'));
        found.map(|(name, _)| *name)
    }
}
