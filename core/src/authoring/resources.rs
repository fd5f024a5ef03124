//! Adding, finding and editing resources and provider configurations.

use std::{panic::Location, sync::Arc};

use terrane_common::address;

use super::{
    rules::Namespace,
    scope::{Component, Scope},
};
use crate::{
    Any, Collection, Error, Expr, IntoExpr, Value,
    blocks::{Block, Body, Instances, ProviderConfig, ProviderType, Resource, ResourceType, Role, ids},
    error::Caller,
    expr::node::{Binding, Field, Node, mark},
    schema::{
        BlockKind, ResourceInfo,
        flag::{BARE, LITERAL, UNQUOTED},
    },
};

#[diagnostic::do_not_recommend]
impl<T: ResourceType> Component for Resource<T> {
    type Handle = T;

    fn namespace(&self) -> Namespace {
        namespace(&self.block)
    }

    fn add_to(self, scope: &Scope) -> T {
        T::handle(add_resource(self.block, T::INFO, scope))
    }
}

#[diagnostic::do_not_recommend]
impl<T: ResourceType, C> Component for Instances<T, C> {
    type Handle = Expr<C>;

    fn namespace(&self) -> Namespace {
        namespace(&self.0.block)
    }

    fn add_to(self, scope: &Scope) -> Expr<C> {
        add_resource(self.0.block, T::INFO, scope).cast()
    }
}

#[diagnostic::do_not_recommend]
impl<P: ProviderType> Component for ProviderConfig<P> {
    type Handle = P;

    fn namespace(&self) -> Namespace {
        namespace(&self.0)
    }

    fn add_to(self, scope: &Scope) -> P {
        P::handle(Expr::of(scope.add_block(self.0, 0)))
    }
}

impl Scope {
    /// Sets the stack's default configuration of a provider, over what the live tree gives.
    #[track_caller]
    pub fn configure<P: ProviderType>(&self, provider: ProviderConfig<P>) {
        self.at_root(Arc::default(), Location::caller()).add_block(provider.0, 0);
    }

    /// The handle of a resource that a blueprint or component added, by its path of ids: `receipts/bucket`.
    #[track_caller]
    pub fn find<T: ResourceType>(&self, path: &str) -> T {
        T::handle(Expr::of(self.reference(path, T::INFO, Location::caller())))
    }

    /// Escape hatch: changes a resource that a blueprint or component added. Policies still see the result.
    ///
    /// Each argument or nested block type that `change` sets replaces the old one.
    #[track_caller]
    pub fn edit<T: ResourceType>(&self, path: &str, change: impl FnOnce(T::Builder) -> Resource<T>) {
        let reference = self.reference(path, T::INFO, Location::caller());
        self.merge(&reference, change(T::editor()).block, Location::caller());
    }

    /// Moves what is in state at the Terraform address `from` to a resource or one of its instances.
    ///
    /// This is for changes of instance key. For a change of id, use [`moved_from`](Component::moved_from).
    #[track_caller]
    pub fn moved(&self, from: &str, to: impl Value) {
        let scope = self.entered_by(Location::caller());
        if !address::is_address(from) {
            return scope.fail(format!("`{from}` is not a Terraform address, such as `aws_subnet.private[0]`"));
        }
        let body = Body::new().set::<String>("from", LITERAL | UNQUOTED, from).set::<Any>("to", BARE, to);
        scope.add_block(
            Block { name: from.to_owned(), ..Block::new(BlockKind::Moved, "", body, Location::caller()) },
            0,
        );
    }

    /// Adopts the existing object that the provider knows by `id` as `to`, which is a resource or one of its instances.
    ///
    /// This reaches what [`import_id`](Resource::import_id) cannot: one instance, or a resource that a component added.
    #[track_caller]
    pub fn import_resource(&self, to: impl Value, id: impl IntoExpr<String>) {
        self.add_import(to.into_value().0, id.into_expr().0, None);
    }

    /// The same for each member of `collection`. The closure gives the instance and its id.
    #[track_caller]
    pub fn import_resources<V: Value<Type: Collection>, T: Value, I: IntoExpr<String>>(
        &self,
        collection: V,
        each: impl FnOnce(<V::Type as Collection>::Item) -> (T, I),
    ) {
        let collection = collection.into_value();
        let (binding, item) = collection.bind();
        let (to, id) = each(item);
        self.add_import(to.into_value().0, id.into_expr().0, Some((collection.0, binding)));
    }

    #[track_caller]
    fn add_import(&self, to: Node, id: Node, each: Option<(Node, Binding)>) {
        let name = format!(
            "{:?}",
            Expr::<Any>::of(each.as_ref().map_or(to.clone(), |(over, _)| Node::list(vec![to.clone(), over.clone()])))
        );
        let body = Body::new().with("to".into(), BARE, to).with("id".into(), 0, id);
        let mut block = Block { name, ..Block::new(BlockKind::Import, "", body, Location::caller()) };
        if let Some((over, binding)) = each {
            block.meta.fields.push(Field::new("for_each", 0, over));
            block.meta.bindings.push((binding, Role::Each));
        }
        self.entered_by(Location::caller()).add_block(block, 0);
    }

    fn reference(&self, path: &str, wanted: &ResourceInfo, call: Caller) -> Node {
        let (scopes, blocks) = (self.shared.scopes.borrow(), self.shared.blocks.borrow());
        let id = ids::resolve(self.id(), path).unwrap_or_default();
        let is_wanted = |found: &&Node| blocks.owner_of(found).is_some_and(|block| block.is(wanted));
        let type_name = if wanted.type_name.is_empty() { "Untyped" } else { wanted.type_name };
        self.report(match Vec::from_iter(scopes.blocks_at(&id).filter(is_wanted))[..] {
            [reference, ..] if !wanted.type_name.is_empty() => return reference.clone(),
            [reference] => return reference.clone(),
            [] => Error::at(call, format!("there is no `{type_name}` at `{path}`"))
                .suggest(&id, blocks.iter().filter(|block| block.is(wanted)).map(Block::id)),
            _ => Error::at(call, format!("several `Untyped` blocks are at `{path}`")).help("give each its own id"),
        });
        Node::raw(Vec::new())
    }

    fn merge(&self, reference: &Node, change: Block, call: Caller) {
        let Some(target) = reference.instance_of() else { return };
        let block = &mut self.shared.blocks.borrow_mut()[target.block];
        if !block.accepts(&change) {
            let error = Error::at(call, format!("`{}` is not a `{}`", block.address(), change.type_name));
            return self.report(error.help("finish the closure's own parameter with `.build()`"));
        }
        block.merge(change);
        // What is wrong with the block now is most likely this change.
        block.source.call = call;
    }
}

fn namespace(block: &Block) -> Namespace {
    let kind = if block.kind == BlockKind::Provider { block.kind } else { BlockKind::Resource };
    // The address of a module call does not tell which module it calls.
    let type_name = if block.kind.has_type() { block.type_name.clone() } else { "".into() };
    Namespace { kind, block_type: Some((block.kind, type_name)) }
}

fn add_resource(block: Block, info: &ResourceInfo, scope: &Scope) -> Expr<Any> {
    if block.kind.has_type() && !address::is_name(&block.type_name) {
        scope.fail(format!("`{}` cannot be the name of a type", block.type_name));
    }
    let holds_sensitive = info.holds_sensitive || block.arguments.iter().any(|field| field.value.has(mark::SECRET));
    let sensitive = if holds_sensitive { mark::HOLDS_SENSITIVE } else { 0 };
    let ephemeral = if block.kind == BlockKind::Ephemeral { mark::EPHEMERAL } else { 0 };
    Expr::of(scope.add_block(block, mark::OUTSIDE | sensitive | ephemeral))
}
