//! The network that an environment's stacks share.

use schemars::JsonSchema;
use serde::Deserialize;
use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

use super::{
    Domain, EncryptionKey, EncryptionKeyRef, LogBucket, LogBucketRef, LogGroup, Role, Trust, WildcardDomain, lookup,
};
use crate::{Cidr, TierDefaults};

/// Zones that EKS does not support. Fargate does not support some of them either.
const LIMITED_ZONES: [&str; 3] = ["cac1-az3", "use1-az3", "usw1-az2"];

/// A VPC with public, private and database subnets in each zone, plus a KMS key and a log bucket for the services in
/// it.
///
/// In a `/16` VPC, each private subnet is a `/19`, and each public or database subnet is a `/22`. Adding a zone does
/// not change the existing subnets.
///
/// # Enforced
///
/// - Nothing gets a public address by default, and database subnets have no route out.
/// - The default security group allows nothing, and flow logs record all traffic.
/// - Each zone has its own NAT gateway. In development, all zones share one. S3 traffic uses a VPC endpoint instead.
///
/// # Testing
///
/// Applied on an emulator, which carries no traffic.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct Vpc {
    /// Its CIDR block, from a `/16` to a `/21`.
    pub cidr: Cidr,
    /// How many availability zones it uses, from 2 to 4. Default: 3.
    #[builder(default = 3)]
    pub zones: usize,
    /// The domain for its services' host names. By default there is none, and each service needs its own `domain`.
    #[builder(default, setter(transform = |domain: &Domain| Some(domain.clone())))]
    pub domain: Option<Domain>,
    /// The last part of its name. Default: `vpc`.
    #[builder(default = "vpc".to_owned(), setter(into))]
    pub name: String,
}

/// A network, in this stack or another. For a VPC that Terrane did not create, fill in the fields.
#[derive(Clone, Debug, Contract)]
pub struct Network {
    /// The VPC's id.
    pub vpc_id: Expr<String>,
    /// The VPC's CIDR block.
    pub cidr: Expr<String>,
    /// For load balancers that face the internet.
    pub public_subnets: Subnets,
    /// For services, which reach the internet through NAT.
    pub private_subnets: Subnets,
    /// For data, with no route out.
    pub database_subnets: Subnets,
    /// The KMS key for its databases and logs.
    pub key: EncryptionKeyRef,
    /// The bucket for access logs.
    pub logs: LogBucketRef,
    /// Its domain. The fields are null if it has none.
    pub domain: Domain,
}

/// Subnets of one kind, each in a different zone.
#[derive(Clone, Debug, Record)]
pub struct Subnets {
    /// Their ids.
    pub ids: Expr<List<String>>,
}

/// An environment's network, as a stack of its own.
///
/// # Outputs
///
/// The contract `Network`.
///
/// # Enforced
///
/// Everything that `Vpc` and `WildcardDomain` enforce.
///
/// # Testing
///
/// Applied on an emulator.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NetworkStack {
    /// Its CIDR block, from a `/16` to a `/21`.
    pub cidr: Cidr,
    /// How many availability zones it uses, from 2 to 4. Default: 3.
    pub zones: Option<usize>,
    /// The domain for services' host names, such as `dev.example.com`. HTTP services need one.
    pub domain: Option<String>,
    /// The Route 53 zone that holds the domain. It must exist. Default: the domain itself.
    pub dns_zone: Option<String>,
}

impl Blueprint for NetworkStack {
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    fn build(&self, stack: &Stack) -> Result<()> {
        let mut vpc = Vpc::builder().cidr(self.cidr).build();
        vpc.zones = self.zones.unwrap_or(vpc.zones);
        vpc.domain = self.domain.as_ref().map(|domain| {
            stack.add("domain", WildcardDomain { domain: domain.clone(), dns_zone: self.dns_zone.clone() })
        });
        stack.export(&stack.add("network", vpc));
        Ok(())
    }
}

impl Component for Vpc {
    type Handle = Network;

    fn add_to(mut self, scope: &Scope) -> Network {
        // A load balancer needs a /27 in each zone.
        if !(16..=21).contains(&self.cidr.prefix_length()) {
            scope.fail(format!("`cidr` is {}, but a network must be from a /16 to a /21", self.cidr));
        }
        if !(2..=4).contains(&self.zones) {
            scope.fail(format!("`zones` is {}, but must be from 2 to 4", self.zones));
            self.zones = 2;
        }
        let vpc = aws::Vpc::builder().cidr_block(self.cidr).enable_dns_hostnames(true).enable_dns_support(true);
        let vpc = scope.add("vpc", vpc.tags([("Name", scope.name(&self.name))]).build());
        scope.add("default_group", aws::DefaultSecurityGroup::builder().vpc_id(vpc.id()).build());
        let zones = aws::data::AvailabilityZones::builder()
            .exclude_zone_ids(LIMITED_ZONES)
            .filter(|filter| filter.name("opt-in-status").values(["opt-in-not-required"]))
            .build()
            .postcondition(
                |zones| func::length(zones.names()).ge(self.zones),
                "This region has too few zones; lower `zones`.",
            );
        let layout = Layout { scope, vpc: &vpc, settings: &self, zones: scope.add("zones", zones).names() };

        let gateway = scope.add("internet", aws::InternetGateway::builder().vpc_id(vpc.id()).build());
        let public_routes = layout.route_table(scope, "public_routes");
        let route = default_route(&public_routes).gateway_id(gateway.id());
        let internet = scope.add("internet_route", route.build());
        let database_routes = layout.route_table(scope, "database_routes");

        let (mut public, mut private, mut database) = (Vec::new(), Vec::new(), Vec::new());
        let (mut gateways, mut private_tables) = (Vec::new(), Vec::new());
        for zone in 0..self.zones {
            let zone_scope = scope.scope(&format!("zone{}", zone + 1));
            public.push(layout.subnet(&zone_scope, Purpose::Public, zone, &public_routes));
            database.push(layout.subnet(&zone_scope, Purpose::Database, zone, &database_routes));
            if zone == 0 || TierDefaults::of(scope.tier()).high_availability {
                let address = zone_scope.add("nat_address", aws::Eip::builder().domain("vpc").build());
                let nat = aws::NatGateway::builder().allocation_id(address.id()).subnet_id(&public[zone]);
                gateways.push(zone_scope.add("nat", nat.build().depends_on(&internet)));
            }
            let routes = layout.route_table(&zone_scope, "private_routes");
            let nearest = gateways.get(zone).unwrap_or(&gateways[0]);
            zone_scope.add("nat_route", default_route(&routes).nat_gateway_id(nearest.id()).build());
            private.push(layout.subnet(&zone_scope, Purpose::Private, zone, &routes));
            private_tables.push(routes.id());
        }
        let service = format_expr!("com.amazonaws.{}.s3", lookup::region(scope));
        let endpoint = aws::VpcEndpoint::builder().vpc_id(vpc.id()).service_name(service);
        scope.add("s3_endpoint", endpoint.route_table_ids(private_tables).build());

        let key = scope.add("key", EncryptionKey::builder().name(format!("{}-key", self.name)).build());
        self.add_flow_logs(&scope.scope("flow_logs"), &vpc, &key);
        Network {
            vpc_id: vpc.id(),
            cidr: vpc.cidr_block(),
            public_subnets: Subnets { ids: Expr::new(public) },
            private_subnets: Subnets { ids: Expr::new(private) },
            database_subnets: Subnets { ids: Expr::new(database) },
            key,
            logs: scope.add("logs", LogBucket::builder().name(format!("{}-logs", self.name)).build()),
            domain: self.domain.unwrap_or_else(|| Expr::<Domain>::new(Null).fields()),
        }
    }
}

impl Vpc {
    fn add_flow_logs(&self, scope: &Scope, vpc: &aws::Vpc, key: &EncryptionKeyRef) {
        let name = format!("{}-flow-logs", self.name);
        let logs = scope.add("logs", LogGroup::builder().name(&name).key(key).build());
        let trust = Trust::service_for_this_account("vpc-flow-logs.amazonaws.com");
        let role = scope.add("delivery", Role::builder().name(name).trust(trust).build());
        let find = super::policy::allow(["logs:DescribeLogGroups"], ["*"]);
        role.add_policy("write", logs.with_writing(vec![find]));
        let flow = aws::FlowLog::builder().vpc_id(vpc.id()).traffic_type("ALL");
        scope.add("flow", flow.log_destination(logs.arn()).iam_role_arn(role.arn()).build());
    }
}

struct Layout<'a> {
    scope: &'a Scope,
    vpc: &'a aws::Vpc,
    settings: &'a Vpc,
    zones: Expr<List<String>>,
}

#[derive(Clone, Copy)]
enum Purpose {
    Public,
    Private,
    Database,
}

impl Layout<'_> {
    fn route_table(&self, scope: &Scope, id: &str) -> aws::RouteTable {
        scope.add(id, aws::RouteTable::builder().vpc_id(self.vpc.id()).build())
    }

    fn subnet(&self, scope: &Scope, purpose: Purpose, zone: usize, routes: &aws::RouteTable) -> Expr<String> {
        // The tags are how Kubernetes finds the subnets for its load balancers.
        let (id, bits, first, tag) = match purpose {
            Purpose::Private => ("private", 3, 0, Some("kubernetes.io/role/internal-elb")),
            Purpose::Public => ("public", 6, 32, Some("kubernetes.io/role/elb")),
            Purpose::Database => ("database", 6, 40, None),
        };
        let name = format!("{}-{id}-{}", self.scope.name(&self.settings.name), zone + 1);
        let subnet = aws::Subnet::builder()
            .vpc_id(self.vpc.id())
            .cidr_block(self.settings.cidr.subnet(bits, first + zone))
            .availability_zone(self.zones.get(zone))
            .map_public_ip_on_launch(false)
            .tags([("Name", name.as_str())].into_iter().chain(tag.map(|tag| (tag, "1"))))
            .build()
            // A change in the region's list of zones must not replace a subnet.
            .ignore_changes(|subnet| subnet.availability_zone());
        let subnet = scope.add(id, subnet);
        let association = aws::RouteTableAssociation::builder().subnet_id(subnet.id()).route_table_id(routes.id());
        scope.add(&format!("{id}_association"), association.build());
        subnet.id()
    }
}

fn default_route(table: &aws::RouteTable) -> <aws::Route as terrane::ResourceType>::Builder {
    aws::Route::builder().route_table_id(table.id()).destination_cidr_block("0.0.0.0/0")
}
