//! The network that an environment's stacks share.

use schemars::JsonSchema;
use serde::Deserialize;
use terrane::prelude::*;
use terrane_google as google;
use typed_builder::TypedBuilder;

use crate::Cidr;

/// The name of the subnet's second range, which GKE gives to pods.
pub(super) const PODS_RANGE: &str = "pods";

/// A VPC with one subnet in the environment's region, Cloud NAT, and private access to Cloud SQL.
///
/// Half of the addresses are for pods, a quarter for the subnet, and an eighth for Google's managed services.
///
/// # Enforced
///
/// - There is no default subnet, and no firewall rule that allows inbound traffic. Refused connections are logged.
/// - The subnet has flow logs, and reaches Google's APIs privately.
///
/// # Testing
///
/// Applied with a mock provider.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct Vpc {
    /// Its CIDR block, from a `/12` to a `/20`.
    pub cidr: Cidr,
    /// The last part of its name. Default: `vpc`.
    #[builder(default = "vpc".to_owned(), setter(into))]
    pub name: String,
}

/// A network, in this stack or another.
#[derive(Clone, Debug, Contract)]
#[contract(name = "google_network")]
pub struct Network {
    /// The VPC, as `projects/…/global/networks/…`.
    pub id: Expr<String>,
    /// Its subnet, as `projects/…/subnetworks/…`.
    pub subnet_id: Expr<String>,
    /// The subnet's region.
    pub region: Expr<String>,
}

/// An environment's network, as a stack of its own.
///
/// # Outputs
///
/// The contract `Network`.
///
/// # Enforced
///
/// Everything that `Vpc` enforces.
///
/// # Testing
///
/// Applied with a mock provider.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NetworkStack {
    /// Its CIDR block, from a `/12` to a `/20`.
    pub cidr: Cidr,
}

impl Blueprint for NetworkStack {
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    fn build(&self, stack: &Stack) -> Result<()> {
        stack.export(&stack.add("network", Vpc::builder().cidr(self.cidr).build()));
        Ok(())
    }
}

impl Component for Vpc {
    type Handle = Network;

    fn add_to(self, scope: &Scope) -> Network {
        if !(12..=20).contains(&self.cidr.prefix_length()) {
            scope.fail(format!("`cidr` is {}, but a network must be from a /12 to a /20", self.cidr));
        }
        let part = |bits, index| self.cidr.subnet(bits, index).unwrap_or(self.cidr);
        let name = scope.name(&self.name);
        let vpc =
            scope.add("vpc", google::ComputeNetwork::builder().name(&name).auto_create_subnetworks(false).build());
        let subnet = google::ComputeSubnetwork::builder()
            .name(&name)
            .network(vpc.id())
            .ip_cidr_range(part(2, 0))
            .secondary_ip_range(|range| range.range_name(PODS_RANGE).ip_cidr_range(part(1, 1)))
            .private_ip_google_access(true)
            .log_config(|logs| {
                logs.aggregation_interval("INTERVAL_5_MIN").flow_sampling(0.5).metadata("INCLUDE_ALL_METADATA")
            });
        let subnet = scope.add("subnet", subnet.build());
        // The implied rule refuses the same connections, but logs none.
        let refuse = google::ComputeFirewall::builder()
            .name(format!("{name}-refuse"))
            .network(vpc.id())
            .priority(65534)
            .source_ranges(["0.0.0.0/0"])
            .deny(|all| all.protocol("all"))
            .log_config(|logs| logs.metadata("EXCLUDE_ALL_METADATA"));
        scope.add("refuse", refuse.build());

        let router = scope.add("router", google::ComputeRouter::builder().name(&name).network(vpc.id()).build());
        let nat = google::ComputeRouterNat::builder()
            .name(&name)
            .router(router.name())
            .nat_ip_allocate_option("AUTO_ONLY")
            .source_subnetwork_ip_ranges_to_nat("ALL_SUBNETWORKS_ALL_IP_RANGES")
            .log_config(|logs| logs.enable(true).filter("ERRORS_ONLY"));
        scope.add("nat", nat.build());

        let managed = part(3, 2);
        let range = google::ComputeGlobalAddress::builder()
            .name(format!("{name}-managed"))
            .network(vpc.id())
            .purpose("VPC_PEERING")
            .address_type("INTERNAL")
            .address(managed.address())
            .prefix_length(managed.prefix_length());
        let range = scope.add("managed_range", range.build());
        // Google keeps a deleted database's resources for days, and refuses to end the peering until they are gone.
        let peering = google::ServiceNetworkingConnection::builder()
            .network(vpc.id())
            .service("servicenetworking.googleapis.com")
            .reserved_peering_ranges([range.name()])
            .deletion_policy("ABANDON");
        // Cloud SQL needs the peering, so whatever uses the network waits for it.
        Network { id: scope.add("peering", peering.build()).network(), subnet_id: subnet.id(), region: subnet.region() }
    }
}
