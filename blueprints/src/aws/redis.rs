//! Redis on ElastiCache.

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

use super::{
    Grantee, Network, Peer, Subnets, cross_account,
    data_store::{BACKUP_WINDOW, MAINTENANCE_WINDOW, Placement, final_snapshot, place},
    policy::allow,
    security_group::Port,
};
use crate::{Sharing, Size, debug::debug_with_getters};

const PORT: u16 = 6379;

/// A Redis 7.1 cache on ElastiCache. A new `size` takes effect in the maintenance window, on Sunday.
///
/// # Enforced
///
/// - It is private, encrypted with the network's key, and accepts only TLS connections.
/// - There is no password: the default user is off, and clients log in with an IAM token.
/// - The tier sets the replica with failover, the snapshots and the final snapshot. In production it has
///   `prevent_destroy`.
///
/// # Testing
///
/// Only checked with `terraform validate` and `terraform plan`: the emulator cannot create a replication group.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct Redis {
    /// The network to create it in.
    #[builder(setter(transform = |network: &Network| network.clone()))]
    pub network: Network,
    /// The node type. From the default size upwards: `cache.t4g.small`, `cache.m7g.large`, `cache.m7g.xlarge` and
    /// `cache.m7g.4xlarge`.
    #[builder(default)]
    pub size: Size,
    /// The last part of its name. Default: `redis`.
    #[builder(default = "redis".to_owned(), setter(into))]
    pub name: String,
    /// Its subnets. Default: the network's database subnets.
    #[builder(default, setter(transform = |subnets: &Subnets| Some(subnets.clone())))]
    pub subnets: Option<Subnets>,
    /// A setting that can make it use another stack's cache, in the same network or one peered with it.
    #[builder(default, setter(transform = |sharing: &Sharing| Some(sharing.clone())))]
    pub sharing: Option<Sharing>,
}

/// A cache, either this stack's own or shared from another stack.
#[derive(Clone)]
pub struct RedisRef {
    scope: Scope,
    shared: SharedRedis,
}

debug_with_getters!(RedisRef: url);

#[derive(Clone, Contract)]
struct SharedRedis {
    host: Expr<String>,
    port: Port,
    name: Expr<String>,
    login_arns: Expr<List<String>>,
}

impl Component for Redis {
    type Handle = RedisRef;

    fn add_to(self, scope: &Scope) -> RedisRef {
        let shared = Sharing::resolve(self.sharing.as_ref(), scope, &self.name, || self.create(scope));
        RedisRef { scope: scope.clone(), shared }
    }
}

impl Redis {
    fn create(&self, scope: &Scope) -> SharedRedis {
        let network = &self.network;
        let Placement { name, tier, security_group, subnet_ids } =
            place(scope, network, &self.name, self.subnets.as_ref());
        let subnets =
            scope.add("subnets", aws::ElasticacheSubnetGroup::builder().name(&name).subnet_ids(subnet_ids).build());

        // Every group must have a user called `default`, and an IAM user's name must be its id.
        let user = |id: &str, name: &str| aws::ElasticacheUser::builder().engine("redis").user_id(id).user_name(name);
        let off = user(&scope.name(&format!("{}-off", self.name)), "default").access_string("off -@all");
        let off = scope.add("default_user", off.no_password_required(true).build());
        let client = user(&name, &name).access_string("on ~* &* +@all").authentication_mode(|mode| mode.r#type("iam"));
        let client = scope.add("user", client.build());
        let users = aws::ElasticacheUserGroup::builder().engine("redis").user_group_id(&name);
        let users = scope.add("users", users.user_ids([off.user_id(), client.user_id()]).build());

        let machines = ["cache.t4g.small", "cache.m7g.large", "cache.m7g.xlarge", "cache.m7g.4xlarge"];
        let cache = aws::ElasticacheReplicationGroup::builder()
            .replication_group_id(&name)
            .description(&name)
            .engine("redis")
            .engine_version("7.1")
            .auto_minor_version_upgrade("true")
            .node_type(self.size.choose(machines))
            .num_cache_clusters(1 + u8::from(tier.high_availability))
            .automatic_failover_enabled(tier.high_availability)
            .multi_az_enabled(tier.high_availability)
            .port(PORT)
            .subnet_group_name(subnets.name())
            .security_group_ids([security_group.id()])
            .user_group_ids([users.user_group_id()])
            .transit_encryption_enabled(true)
            .transit_encryption_mode("required")
            .at_rest_encryption_enabled("true")
            .kms_key_id(&network.key.arn)
            .snapshot_retention_limit(tier.backup_days)
            .snapshot_window(BACKUP_WINDOW)
            .maintenance_window(MAINTENANCE_WINDOW)
            .final_snapshot_identifier(final_snapshot(scope, &name));
        let cache = scope.add("cache", cache.build().prevent_destroy(tier.protected));
        SharedRedis {
            host: cache.primary_endpoint_address(),
            port: security_group.port(PORT),
            name: client.user_name(),
            login_arns: Expr::new([cache.arn(), client.arn()]),
        }
    }
}

impl RedisRef {
    /// `rediss://user@host:6379`. The user's name is also the cache's, which an IAM token is signed for.
    pub fn url(&self) -> Expr<String> {
        format_expr!("rediss://{}@{}:{PORT}", self.shared.name, self.shared.host)
    }

    /// Lets `peer` connect, by opening both security groups.
    #[track_caller]
    pub fn allow_from(&self, peer: &impl Peer) {
        self.shared.port.allow_from(&self.scope, peer.security_group());
    }

    /// Lets `grantee` log in with an IAM token.
    #[track_caller]
    pub fn grant_login(&self, grantee: &impl Grantee) {
        grantee.role().grant(&self.scope, "login", [allow(["elasticache:Connect"], &self.shared.login_arns)]);
        cross_account::refuse(&self.scope, grantee.role(), self.shared.host.clone(), "logging in to a cache");
    }
}
