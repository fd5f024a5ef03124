//! GKE clusters.

use terrane::prelude::*;
use terrane_google as google;
use typed_builder::TypedBuilder;

use super::{Grantee, Network, ServiceAccount, ServiceAccountRef, network::PODS_RANGE};
use crate::{TierDefaults, debug::debug_with_getters, names::id_of};

/// A regional GKE Autopilot cluster, whose nodes Google runs and upgrades.
///
/// # Enforced
///
/// - Nodes are private, and run as a service account that has only the default node role, and permission to pull the
///   project's images.
/// - The API has no IP endpoint. Clients use its DNS endpoint, which requires IAM permission.
/// - Autopilot keeps Workload Identity, shielded nodes and network policies on.
/// - Production follows the stable channel. Other tiers upgrade sooner, on the regular one.
/// - In production it has deletion protection and `prevent_destroy`.
///
/// # Testing
///
/// Applied with a mock provider.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct Gke {
    /// The network to create it in.
    #[builder(setter(transform = |network: &Network| network.clone()))]
    pub network: Network,
    /// The last part of its name. Default: `gke`.
    #[builder(default = "gke".to_owned(), setter(into))]
    pub name: String,
}

/// A GKE cluster in a stack.
#[derive(Clone)]
pub struct GkeRef {
    scope: Scope,
    cluster: google::ContainerCluster,
    nodes: ServiceAccountRef,
}

debug_with_getters!(GkeRef: name, endpoint);

impl Component for Gke {
    type Handle = GkeRef;

    fn add_to(self, scope: &Scope) -> GkeRef {
        let is_protected = TierDefaults::of(scope.tier()).protected;
        let nodes = scope.add("nodes", ServiceAccount::builder().name(&self.name).build());
        let permissions = nodes.grant_project_role("node_role", "roles/container.defaultNodeServiceAccount");
        nodes.grant_project_role("images", "roles/artifactregistry.reader");
        let cluster = google::ContainerCluster::builder()
            .name(scope.name(&self.name))
            .location(&self.network.region)
            .enable_autopilot(true)
            .deletion_protection(is_protected)
            .network(&self.network.id)
            .subnetwork(&self.network.subnet_id)
            .ip_allocation_policy(|ranges| ranges.cluster_secondary_range_name(PODS_RANGE))
            .private_cluster_config(|private| private.enable_private_nodes(true))
            .control_plane_endpoints_config(|api| {
                api.dns_endpoint_config(|dns| dns.allow_external_traffic(true))
                    .ip_endpoints_config(|ip| ip.enabled(false))
            })
            .master_auth(|auth| {
                auth.client_certificate_config(|certificate| certificate.issue_client_certificate(false))
            })
            .release_channel(|release| release.channel(if is_protected { "STABLE" } else { "REGULAR" }))
            .maintenance_policy(|policy| policy.daily_maintenance_window(|window| window.start_time("02:00")))
            .cluster_autoscaling(|scaling| {
                scaling.auto_provisioning_defaults(|node| {
                    node.service_account(nodes.email()).oauth_scopes(["https://www.googleapis.com/auth/cloud-platform"])
                })
            });
        let cluster = cluster.build().prevent_destroy(is_protected).depends_on(&permissions);
        GkeRef { scope: scope.clone(), cluster: scope.add("cluster", cluster), nodes }
    }
}

impl GkeRef {
    /// Its name.
    pub fn name(&self) -> Expr<String> {
        self.cluster.name()
    }

    /// The DNS name of its API.
    pub fn endpoint(&self) -> Expr<String> {
        self.cluster.control_plane_endpoints_config().get(0).dns_endpoint_config().get(0).endpoint()
    }

    /// The service account of its nodes. To pull images from another project, give this account access there.
    pub fn nodes(&self) -> &ServiceAccountRef {
        &self.nodes
    }

    /// Lets the pods of one Kubernetes service account act as `grantee`, through Workload Identity.
    #[track_caller]
    pub fn grant_impersonation(&self, namespace: &str, service_account: &str, grantee: &impl Grantee) {
        let account = grantee.service_account();
        let grant = google::ServiceAccountIamMember::builder()
            .service_account_id(account.resource_name())
            .role("roles/iam.workloadIdentityUser")
            .member(format_expr!(
                "serviceAccount:{}.svc.id.goog[{namespace}/{service_account}]",
                self.cluster.project()
            ));
        // The id says which pods, unless they are the usual ones: named as the account is, in the stack's namespace.
        let is_usual = namespace == self.scope.service() && service_account == account.name;
        let pods = if is_usual { "pods".to_owned() } else { id_of(&["pods", namespace, service_account]) };
        self.scope.add(&account.grant_id(&pods), grant.build().same_provider_as(&account.email()));
    }
}
