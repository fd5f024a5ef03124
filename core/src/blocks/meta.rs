//! Terraform's own arguments of a resource: dependencies, lifecycle, import and provisioners.

use super::{Connection, Managed, ProviderType, Provisioner, Resource, ResourceType, Untyped, body::Body};
use crate::{
    Any, Expr, IntoExpr, List, Map, Value,
    expr::node::{Field, Node},
    schema::flag::{BARE, BLOCK, LITERAL, SINGLE, TRANSIENT, UNQUOTED},
};

/// What `depends_on` takes: the handle of a resource, data source or module, or of all its instances.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a handle on a resource", label = "pass what `add` returned")]
pub trait Dependency {}

impl<T: ResourceType> Dependency for T {}
impl<T: ResourceType> Dependency for Expr<T> {}
impl<T: ResourceType> Dependency for Expr<List<T>> {}
impl<T: ResourceType> Dependency for Expr<Map<T>> {}

/// An alias of the provider `P` can stand for this provider.
#[diagnostic::on_unimplemented(
    message = "an alias of `{P}` cannot serve a block of `{Self}`",
    label = "another provider's"
)]
pub trait Serves<P> {}

#[diagnostic::do_not_recommend]
impl<P: ProviderType> Serves<P> for P {}
#[diagnostic::do_not_recommend]
impl<P> Serves<P> for Untyped {}

/// When an action runs.
#[derive(Clone, Copy, Debug)]
pub enum ActionEvent {
    /// Before the resource is created.
    BeforeCreate,
    /// After the resource is created.
    AfterCreate,
    /// Before the resource is updated.
    BeforeUpdate,
    /// After the resource is updated.
    AfterUpdate,
}

impl<T: ResourceType> Resource<T> {
    /// Waits for `other`, although no argument refers to it.
    pub fn depends_on(mut self, other: &(impl Dependency + Value + Clone)) -> Self {
        self.block.meta.depend_on(other.into_value().0);
        self
    }

    /// Uses a provider alias in place of the default configuration.
    pub fn provider<P: ProviderType>(mut self, alias: &P) -> Self
    where
        T::Provider: Serves<P>,
    {
        if let Some(call) = &mut self.block.meta.module {
            call.use_alias(P::INFO, alias.into_value().0);
            return self;
        }
        self.block.provider = Some(P::INFO);
        self.block.meta.fields.push(Field::new("provider", BARE, alias.into_value().0));
        self
    }

    /// Uses the provider configuration of the block that `attribute` belongs to, in place of its own scope's. This is
    /// for what is part of that block but is added elsewhere, such as a role's policy.
    ///
    /// If `attribute` is from no block of the same provider, as an imported value is, the scope's still holds.
    pub fn same_provider_as<A>(mut self, attribute: &Expr<A>) -> Self {
        self.block.meta.same_provider_as = Some(attribute.0.clone());
        self
    }

    /// Stops the plan with `message` unless `condition` holds before the block is read or changed.
    pub fn precondition(mut self, condition: impl IntoExpr<bool>, message: impl IntoExpr<String>) -> Self {
        self.block.meta.lifecycle.assert("precondition", condition.into_expr(), message.into_expr());
        self
    }

    /// Stops with `message` unless `condition` holds for the result.
    pub fn postcondition(mut self, condition: impl FnOnce(&T) -> Expr<bool>, message: impl IntoExpr<String>) -> Self {
        let condition = condition(&self.own());
        self.block.meta.lifecycle.assert("postcondition", condition, message.into_expr());
        self
    }

    /// Declares the block only while `condition` holds. OpenTofu only.
    pub fn enabled(mut self, condition: impl IntoExpr<bool>) -> Self {
        self.block.meta.lifecycle.put("enabled", 0, condition.into_expr().0);
        self
    }

    fn own(&mut self) -> T {
        T::handle(self.block.meta.bind_own())
    }
}

impl<T: Managed> Resource<T> {
    /// Makes any plan that would destroy the resource fail, for as long as the resource is declared.
    pub fn prevent_destroy(mut self, prevent: bool) -> Self {
        self.block.meta.lifecycle.put("prevent_destroy", LITERAL, Node::Bool(prevent));
        self
    }

    /// Creates a replacement before the old object is destroyed.
    pub fn create_before_destroy(mut self, create_first: bool) -> Self {
        self.block.meta.lifecycle.put("create_before_destroy", LITERAL, Node::Bool(create_first));
        self
    }

    /// Leaves an attribute alone once the resource exists: `.ignore_changes(|service| service.desired_count())`.
    pub fn ignore_changes<A>(mut self, attribute: impl FnOnce(&T) -> Expr<A>) -> Self {
        let attribute = attribute(&self.own());
        self.block.meta.lifecycle.push("ignore_changes", BARE, attribute.0);
        self
    }

    /// Leaves every attribute alone once the resource exists.
    pub fn ignore_all_changes(mut self) -> Self {
        self.block.meta.lifecycle.push("ignore_changes", BARE, Node::text("all"));
        self
    }

    /// Replaces the resource whenever `trigger`, a managed resource or one of its attributes, changes.
    pub fn replace_triggered_by(mut self, trigger: impl Value) -> Self {
        self.block.meta.lifecycle.push("replace_triggered_by", BARE, trigger.into_value().0);
        self
    }

    /// Runs `action` on each of `events`, if `condition` holds. Terraform only.
    pub fn action_trigger(
        mut self,
        events: impl IntoIterator<Item = ActionEvent>,
        action: &(impl Dependency + Value + Clone),
        condition: impl IntoExpr<bool>,
    ) -> Self {
        let mut trigger = Body::new();
        for event in events {
            let name = ["before_create", "after_create", "before_update", "after_update"][event as usize];
            trigger.push("events", LITERAL | UNQUOTED, Node::text(name));
        }
        trigger.push("actions", BARE, action.into_value().0);
        trigger.put("condition", 0, condition.into_expr().0);
        self.block.meta.lifecycle.push("action_trigger", BLOCK, trigger.seal());
        self
    }

    /// Adopts the existing object that the provider knows by `id`, in place of creating one.
    pub fn import_id(mut self, id: impl IntoExpr<String>) -> Self {
        self.block.meta.import = Some(Field::new("id", 0, id.into_expr().0));
        self
    }

    /// Like [`import_id`](Self::import_id), by the attributes of the resource's identity. Terraform only.
    pub fn import_identity(mut self, identity: impl IntoExpr<Map<Any>>) -> Self {
        self.block.meta.import = Some(Field::new("identity", 0, identity.into_expr().0));
        self
    }

    /// Adds a provisioner, which runs after those added before it. The closure gets the resource itself.
    pub fn provisioner(mut self, provisioner: impl FnOnce(&T) -> Provisioner) -> Self {
        let provisioner = provisioner(&self.own()).seal();
        self.block.meta.body.push("provisioner", BLOCK | TRANSIENT, provisioner);
        self
    }

    /// Tells the provisioners how to reach the machine. The closure gets the resource itself.
    pub fn connection(mut self, connection: impl FnOnce(&T) -> Connection) -> Self {
        let connection = connection(&self.own()).seal();
        self.block.meta.fields.push(Field::new("connection", BLOCK | SINGLE | TRANSIENT, connection));
        self
    }
}
