//! A service's namespace and role on a cluster.

use std::collections::BTreeMap;

use terrane::prelude::*;
use terrane_kubernetes as k8s;
use typed_builder::TypedBuilder;

use super::ConnectedCluster;
use crate::{
    aws::{Grantee, Peer, RoleRef, SecurityGroupRef},
    variables::check_variables,
};

/// What a deploy tool refers to in the namespace.
const SERVICE_ACCOUNT: &str = "app";

/// A namespace with the service account `app`, whose pods have an IAM role, and the config map `app`, which holds
/// settings such as the names of their cloud resources. Your deploy tool adds the pods.
///
/// # Enforced
///
/// - Pods must meet the `restricted` security standard.
/// - Only that service account, in that namespace of that cluster, can assume the role. There is no access key.
///
/// Pods share their nodes' security group, so `db.allow_from(&workload)` opens the port to the whole cluster. AWS
/// refuses the same rule twice, so if several stacks on one cluster share a database, call it in only one of them.
///
/// # Testing
///
/// Applied to a real Kubernetes API, with the role on an emulator. The Pod Identity association is only checked with
/// `terraform validate`.
#[derive(Clone, Debug, TypedBuilder)]
#[builder(mutators(
    /// Adds an entry to the config map.
    pub fn env(&mut self, name: &str, value: impl IntoExpr<String>) {
        self.env.insert(name.to_owned(), value.into_expr());
    }
))]
#[non_exhaustive]
pub struct Workload {
    /// The cluster that it runs on.
    #[builder(setter(transform = |cluster: &ConnectedCluster| cluster.clone()))]
    pub cluster: ConnectedCluster,
    /// Its namespace. Default: the stack's name.
    #[builder(default, setter(strip_option, into))]
    pub namespace: Option<String>,
    /// The config map's entries. Set them with `env(name, value)`.
    #[builder(via_mutators)]
    pub env: BTreeMap<String, Expr<String>>,
    /// The last part of its role's name. Default: `pods`.
    #[builder(default = "pods".to_owned(), setter(into))]
    pub name: String,
}

/// A workload in a stack. You can pass it to `grant_…` and `allow_from` methods.
#[derive(Clone, Debug)]
pub struct WorkloadRef {
    namespace: Expr<String>,
    role: RoleRef,
    nodes: SecurityGroupRef,
}

impl Component for Workload {
    type Handle = WorkloadRef;

    fn add_to(self, scope: &Scope) -> WorkloadRef {
        check_variables(scope, &self.env, "pass the ARN of a `ManagedSecret`, and grant the workload read access");
        let ConnectedCluster { cluster, nodes } = self.cluster;
        let name = self.namespace.as_deref().unwrap_or(scope.service());
        let namespace = k8s::NamespaceV1::builder()
            .metadata(|metadata| metadata.name(name).labels([("pod-security.kubernetes.io/enforce", "restricted")]))
            .build()
            // Deleting a namespace deletes everything that the deploy tool has put in it.
            .prevent_destroy(crate::TierDefaults::of(scope.tier()).protected);
        let namespace = scope.add("namespace", namespace).metadata().get(0).name();
        let account = k8s::ServiceAccountV1::builder().metadata(|m| m.name(SERVICE_ACCOUNT).namespace(&namespace));
        scope.add("service_account", account.automount_service_account_token(false).build());
        let config = k8s::ConfigMapV1::builder().metadata(|m| m.name(SERVICE_ACCOUNT).namespace(&namespace));
        scope.add("config", config.data(self.env).build());

        let role = cluster.pod_role(scope, &self.name, name, SERVICE_ACCOUNT);
        WorkloadRef { namespace, role, nodes }
    }
}

impl WorkloadRef {
    /// Its namespace.
    pub fn namespace(&self) -> Expr<String> {
        self.namespace.clone()
    }
}

impl Grantee for WorkloadRef {
    fn role(&self) -> &RoleRef {
        &self.role
    }
}

impl Peer for WorkloadRef {
    fn security_group(&self) -> &SecurityGroupRef {
        &self.nodes
    }
}
