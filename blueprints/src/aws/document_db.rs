//! DocumentDB, which is compatible with MongoDB.

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

use super::{
    LogGroup, ManagedSecretRef, Network, Peer, Subnets,
    data_store::{ADMINISTRATOR, BACKUP_WINDOW, MAINTENANCE_WINDOW, Placement, final_snapshot, place},
    key,
    secret::SharedSecret,
    security_group::Port,
};
use crate::{Sharing, Size, debug::debug_with_getters};

const PORT: u16 = 27017;

/// A DocumentDB 5.0 cluster, for MongoDB's drivers. A new `size` takes effect in the maintenance window, on Sunday.
///
/// # Enforced
///
/// - It is private, encrypted with the network's key, and accepts only connections with TLS 1.2 or later.
/// - AWS generates the administrator's password, keeps it in Secrets Manager and rotates it.
/// - Logins and schema changes are logged.
/// - The tier sets the replica, backups, deletion protection and final snapshot. In production it has
///   `prevent_destroy`.
///
/// # Testing
///
/// Applied on an emulator, which runs no database. Its instances are only checked with `terraform validate`.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct DocumentDb {
    /// The network to create it in.
    #[builder(setter(transform = |network: &Network| network.clone()))]
    pub network: Network,
    /// The instance class. From the default size upwards: `db.t4g.medium`, `db.r6g.large`, `db.r6g.xlarge` and
    /// `db.r6g.4xlarge`.
    #[builder(default)]
    pub size: Size,
    /// The last part of its name. Default: `documents`.
    #[builder(default = "documents".to_owned(), setter(into))]
    pub name: String,
    /// Its subnets. Default: the network's database subnets.
    #[builder(default, setter(transform = |subnets: &Subnets| Some(subnets.clone())))]
    pub subnets: Option<Subnets>,
    /// A setting that can make it use another stack's cluster, in the same network or one peered with it.
    #[builder(default, setter(transform = |sharing: &Sharing| Some(sharing.clone())))]
    pub sharing: Option<Sharing>,
}

/// A DocumentDB cluster, either this stack's own or shared from another stack.
#[derive(Clone)]
pub struct DocumentDbRef {
    scope: Scope,
    shared: SharedDocumentDb,
}

debug_with_getters!(DocumentDbRef: url, credentials);

#[derive(Clone, Contract)]
struct SharedDocumentDb {
    host: Expr<String>,
    port: Port,
    credentials: SharedSecret,
}

impl Component for DocumentDb {
    type Handle = DocumentDbRef;

    fn add_to(self, scope: &Scope) -> DocumentDbRef {
        let shared = Sharing::resolve(self.sharing.as_ref(), scope, &self.name, || self.create(scope));
        DocumentDbRef { scope: scope.clone(), shared }
    }
}

impl DocumentDb {
    fn create(&self, scope: &Scope) -> SharedDocumentDb {
        let network = &self.network;
        let Placement { name, tier, security_group, subnet_ids } =
            place(scope, network, &self.name, self.subnets.as_ref());
        let subnets = scope.add("subnets", aws::DocdbSubnetGroup::builder().name(&name).subnet_ids(subnet_ids).build());
        let logs = LogGroup::for_service(scope, "audit_logs", &format!("/aws/docdb/{name}/audit"), &network.key);
        let parameters = aws::DocdbClusterParameterGroup::builder()
            .name(&name)
            .family("docdb5.0")
            .parameter_each([("audit_logs", "ddl"), ("tls", "tls1.2+")], |parameter, (name, value)| {
                parameter.name(name).value(value).apply_method("pending-reboot")
            });
        let cluster = aws::DocdbCluster::builder()
            .cluster_identifier(&name)
            .engine_version("5.0.0")
            .db_cluster_parameter_group_name(scope.add("parameters", parameters.build()).name())
            .master_username(ADMINISTRATOR)
            .manage_master_user_password(true)
            .port(PORT)
            .db_subnet_group_name(subnets.name())
            .vpc_security_group_ids([security_group.id()])
            .storage_encrypted(true)
            .kms_key_id(&network.key.arn)
            .backup_retention_period(tier.backup_days)
            .preferred_backup_window(BACKUP_WINDOW)
            .preferred_maintenance_window(MAINTENANCE_WINDOW)
            .deletion_protection(tier.protected)
            .skip_final_snapshot(!tier.protected)
            .final_snapshot_identifier(final_snapshot(scope, &name))
            .enabled_cloudwatch_logs_exports(["audit"]);
        let cluster = scope.add("cluster", cluster.build().prevent_destroy(tier.protected).depends_on(&logs));
        for number in 1..=1 + u8::from(tier.high_availability) {
            let instance = aws::DocdbClusterInstance::builder()
                .identifier(format!("{name}-{number}"))
                .cluster_identifier(cluster.id())
                .instance_class(self.size.choose(["db.t4g.medium", "db.r6g.large", "db.r6g.xlarge", "db.r6g.4xlarge"]));
            scope.add(&format!("instance{number}"), instance.build());
        }
        let secret = cluster.master_user_secret().get(0).secret_arn();
        let credentials = SharedSecret { arn: secret, key_arns: key::arns(None) };
        SharedDocumentDb { host: cluster.endpoint(), port: security_group.port(PORT), credentials }
    }
}

impl DocumentDbRef {
    /// A `mongodb://` URL with the options that DocumentDB needs, and no credentials.
    pub fn url(&self) -> Expr<String> {
        format_expr!("mongodb://{}:{PORT}/?tls=true&replicaSet=rs0&retryWrites=false", self.shared.host)
    }

    /// The administrator's `username` and `password`, as JSON. Since they rotate, read them when connecting.
    pub fn credentials(&self) -> ManagedSecretRef {
        ManagedSecretRef::of_database(&self.scope, &self.shared.credentials)
    }

    /// Lets `peer` connect, by opening both security groups.
    #[track_caller]
    pub fn allow_from(&self, peer: &impl Peer) {
        self.shared.port.allow_from(&self.scope, peer.security_group());
    }
}
