//! Security groups, and the connections between them.

use std::{cell::RefCell, collections::HashSet, rc::Rc};

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

use super::{Network, accounts};
use crate::debug::debug_with_getters;

/// A security group for your own resource, such as a VM or a function. Pass it to `db.allow_from(…)`.
///
/// # Enforced
///
/// It allows no inbound traffic. It allows outbound traffic only through `outbound_https` and `allow_from`.
///
/// # Testing
///
/// Only checked with `terraform validate`. The same group and rules are applied on an emulator as part of each service.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct SecurityGroup {
    /// The network to create it in.
    #[builder(setter(transform = |network: &Network| network.clone()))]
    pub network: Network,
    /// The last part of its name.
    #[builder(setter(into))]
    pub name: String,
    /// Lets its members make HTTPS requests to anywhere, as AWS's own APIs need. Default: `false`.
    #[builder(default)]
    pub outbound_https: bool,
}

/// A security group in a stack.
#[derive(Clone)]
pub struct SecurityGroupRef {
    name: String,
    id: Expr<String>,
    /// The scopes whose port it may reach. Several peers can be in one group, and AWS refuses a rule twice.
    allowed: Rc<RefCell<HashSet<String>>>,
}

debug_with_getters!(SecurityGroupRef: id);

/// What a connection can come from: a security group, or something that is in one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the source of a connection",
    label = "not a service, a cluster or a security group"
)]
pub trait Peer {
    /// The group that its traffic comes from.
    fn security_group(&self) -> &SecurityGroupRef;
}

/// A port behind a security group.
#[derive(Clone, Record)]
pub(crate) struct Port {
    pub group_id: Expr<String>,
    pub number: Expr<Number>,
}

impl Component for SecurityGroup {
    type Handle = SecurityGroupRef;

    fn add_to(self, scope: &Scope) -> SecurityGroupRef {
        let group = SecurityGroupRef::add(scope, &self.network, &self.name);
        if self.outbound_https {
            group.allow_outbound_https(scope);
        }
        group
    }
}

impl SecurityGroupRef {
    /// Refers to a group that was created elsewhere. `name` must be unique within the stack, and is used in the ids of
    /// its rules.
    pub fn existing(name: &str, id: impl IntoExpr<String>) -> Self {
        Self { name: name.to_owned(), id: id.into_expr(), allowed: Rc::default() }
    }

    /// Its id.
    pub fn id(&self) -> Expr<String> {
        self.id.clone()
    }

    pub(super) fn add(scope: &Scope, network: &Network, name: &str) -> Self {
        // A new description would replace the group, so it says nothing that can change.
        let group = aws::SecurityGroup::builder().name(scope.name(name)).description("Managed by Terrane");
        let (id, vpc) = (scope.add("firewall", group.vpc_id(&network.vpc_id).build()).id(), network.vpc_id.clone());
        let own = id.clone();
        scope.finally(move |scope| check_region(scope, &own, &vpc));
        Self::existing(name, id)
    }

    pub(crate) fn port(&self, number: u16) -> Port {
        Port { group_id: self.id(), number: Expr::new(number) }
    }

    pub(super) fn allow_outbound_https(&self, scope: &Scope) {
        scope
            .add("outbound_https", self.port(443).egress(&self.id).description("HTTPS").cidr_ipv4("0.0.0.0/0").build());
    }
}

impl Peer for SecurityGroupRef {
    fn security_group(&self) -> &SecurityGroupRef {
        self
    }
}

impl Port {
    /// Opens both ends of the connection, with rules in `scope`.
    #[track_caller]
    pub fn allow_from(&self, scope: &Scope, peer: &SecurityGroupRef) {
        if !peer.allowed.borrow_mut().insert(scope.id().to_owned()) {
            return;
        }
        let name = scope.name(&peer.name);
        let scope = scope.scope(&format!("from_{}", peer.name));
        scope.add(
            "in",
            self.ingress().description(format!("From {name}")).referenced_security_group_id(&peer.id).build(),
        );
        let out = self.egress(&peer.id).description(format!("From {name}"));
        scope.add("out", out.referenced_security_group_id(&self.group_id).build().same_provider_as(&peer.id));
        let (own, peer) = (self.group_id.clone(), peer.id());
        scope.finally(move |scope| connect_across_providers(scope, &own, &peer));
    }

    pub fn ingress(&self) -> <aws::VpcSecurityGroupIngressRule as terrane::ResourceType>::Builder {
        let rule = aws::VpcSecurityGroupIngressRule::builder().security_group_id(&self.group_id);
        rule.ip_protocol("tcp").from_port(&self.number).to_port(&self.number)
    }

    fn egress(&self, from: &Expr<String>) -> <aws::VpcSecurityGroupEgressRule as terrane::ResourceType>::Builder {
        let rule = aws::VpcSecurityGroupEgressRule::builder().security_group_id(from);
        rule.ip_protocol("tcp").from_port(&self.number).to_port(&self.number)
    }
}

/// Fails if the group `own` is in another region than its `vpc`.
fn check_region(scope: &Scope, own: &Expr<String>, vpc: &Expr<String>) {
    let region_of = |id: &Expr<String>| {
        let given = scope.block_of(id)?.get("region");
        if given.is_null().known()? == true { scope.provider_of(id)?.get("region").known() } else { given.known() }
    };
    let Some(own) = region_of(own).filter(|region| region.is_string()) else { return };
    let other = match scope.producer_of(vpc) {
        // If this stack departs from its live tree's region, so may the other.
        Some(_) if scope.provider_setting("aws", "region") != Some(&own) => None,
        Some(producer) => producer.provider_setting("aws", "region").cloned(),
        None => region_of(vpc),
    };
    if let Some(other) = other.filter(|other| other.is_string() && *other != own) {
        scope.fail(format!(
            "this is in {own}, but its network is in {other}; use a network in the same region, or wrap its `vpc_id` in `unchecked(…)`"
        ));
    }
}

/// Completes the rules `in` and `out` of `scope`, if the groups `own` and `peer` have different provider configurations.
fn connect_across_providers(scope: &Scope, own: &Expr<String>, peer: &Expr<String>) {
    let Some(configurations) = accounts::configurations(scope, own, peer) else { return };
    if let [Some(a), Some(b)] = configurations.each_ref().map(|provider| provider.get("region").known())
        && a.is_string()
        && b.is_string()
        && a != b
    {
        scope.fail(format!("a security group in {a} cannot refer to one in {b}; allow the peer's CIDR block instead"));
    }
    if let [Some(own_account), Some(peer_account)] = configurations.each_ref().map(accounts::account)
        && own_account != peer_account
    {
        scope.edit::<aws::VpcSecurityGroupIngressRule>("in", |rule| {
            rule.referenced_security_group_id(format_expr!("{peer_account}/{peer}")).build()
        });
        scope.edit::<aws::VpcSecurityGroupEgressRule>("out", |rule| {
            rule.referenced_security_group_id(format_expr!("{own_account}/{own}")).build()
        });
    }
}
