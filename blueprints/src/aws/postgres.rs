//! PostgreSQL on RDS.

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

use super::{
    Grantee, LogGroup, ManagedSecretRef, Network, Peer, Role, Subnets, Trust, cross_account,
    data_store::{ADMINISTRATOR, BACKUP_WINDOW, MAINTENANCE_WINDOW, Placement, final_snapshot, place},
    key, lookup,
    policy::allow,
    secret::SharedSecret,
    security_group::Port,
};
use crate::{PostgresSettings, PostgresVersion, Sharing, debug::debug_with_getters, names::id_of};

const PORT: u16 = 5432;
const DATABASE: &str = "app";

/// PostgreSQL on RDS, with its parameter group, subnet group, security group and logs.
///
/// The sizes are `db.t4g.small`, `db.m7g.large`, `db.m7g.xlarge` and `db.m7g.4xlarge`. A new version or size restarts
/// the server during the apply. A changed parameter takes effect at the next reboot.
///
/// # Enforced
///
/// - It is private, encrypted with the network's key, and accepts only TLS connections.
/// - RDS generates the administrator's password, keeps it in Secrets Manager and rotates it every 7 days.
/// - The tier sets the standby, backups, deletion protection and final snapshot. In production it has
///   `prevent_destroy`.
///
/// # Testing
///
/// Applied on an emulator, which runs no database.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct Postgres {
    /// The network to create it in.
    #[builder(setter(transform = |network: &Network| network.clone()))]
    pub network: Network,
    /// Its version, size, storage and parameters. Default: a small server of version 17.
    #[builder(default, setter(transform = |settings: &PostgresSettings| settings.clone()))]
    pub settings: PostgresSettings,
    /// The major version, instead of the one in `settings`.
    #[builder(default, setter(strip_option, into))]
    pub version: Option<PostgresVersion>,
    /// The last part of its name. Default: `postgres`.
    #[builder(default = "postgres".to_owned(), setter(into))]
    pub name: String,
    /// Its subnets. Default: the network's database subnets.
    #[builder(default, setter(transform = |subnets: &Subnets| Some(subnets.clone())))]
    pub subnets: Option<Subnets>,
    /// A setting that can make it use another stack's server, in the same network or one peered with it.
    #[builder(default, setter(transform = |sharing: &Sharing| Some(sharing.clone())))]
    pub sharing: Option<Sharing>,
}

/// A PostgreSQL server, either this stack's own or shared from another stack.
#[derive(Clone)]
pub struct PostgresRef {
    scope: Scope,
    shared: SharedPostgres,
}

debug_with_getters!(PostgresRef: host, credentials);

#[derive(Clone, Contract)]
struct SharedPostgres {
    host: Expr<String>,
    port: Port,
    credentials: SharedSecret,
    /// The ARN of a database user in IAM, without the user's name at the end.
    users_arn: Expr<String>,
}

impl Component for Postgres {
    type Handle = PostgresRef;

    fn add_to(mut self, scope: &Scope) -> PostgresRef {
        self.settings.version = self.version.take().unwrap_or(self.settings.version);
        let shared = Sharing::resolve(self.sharing.as_ref(), scope, &self.name, || self.create(scope));
        PostgresRef { scope: scope.clone(), shared }
    }
}

impl Postgres {
    fn create(&self, scope: &Scope) -> SharedPostgres {
        let Self { network, settings, .. } = self;
        let Placement { name, tier, security_group, subnet_ids } =
            place(scope, network, &self.name, self.subnets.as_ref());
        let subnets = scope.add("subnets", aws::DbSubnetGroup::builder().name(&name).subnet_ids(subnet_ids).build());
        let [logs, upgrade_logs] = ["postgresql", "upgrade"].map(|log| {
            let group = format!("/aws/rds/instance/{name}/{log}");
            LogGroup::for_service(scope, &format!("{log}_logs"), &group, &network.key)
        });
        let monitor = Role::builder().name(format!("{}-monitor", self.name));
        let monitor = scope.add("monitor", monitor.trust(Trust::service("monitoring.rds.amazonaws.com")).build());
        let monitoring = monitor.attach_aws_policy("metrics", "service-role/AmazonRDSEnhancedMonitoringRole");

        let instance = aws::DbInstance::builder()
            .identifier(&name)
            .engine("postgres")
            .engine_version(settings.version.to_string())
            .auto_minor_version_upgrade(true)
            .allow_major_version_upgrade(true)
            // Left for the maintenance window, an upgrade would still hold the parameter group that this apply deletes.
            .apply_immediately(true)
            .instance_class(settings.size.choose(["db.t4g.small", "db.m7g.large", "db.m7g.xlarge", "db.m7g.4xlarge"]))
            .parameter_group_name(self.add_parameters(scope, &name).name())
            .db_name(DATABASE)
            .username(ADMINISTRATOR)
            .manage_master_user_password(true)
            .master_user_secret_kms_key_id(&network.key.arn)
            .iam_database_authentication_enabled(true)
            .port(PORT)
            .publicly_accessible(false)
            .db_subnet_group_name(subnets.name())
            .vpc_security_group_ids([security_group.id()])
            .storage_type("gp3")
            .allocated_storage(settings.storage_gb)
            .max_allocated_storage(settings.storage_limit_gb())
            .storage_encrypted(true)
            .kms_key_id(&network.key.arn)
            .multi_az(tier.high_availability)
            .backup_retention_period(tier.backup_days)
            .backup_window(BACKUP_WINDOW)
            .maintenance_window(MAINTENANCE_WINDOW)
            .copy_tags_to_snapshot(true)
            .deletion_protection(tier.protected)
            .delete_automated_backups(!tier.protected)
            .skip_final_snapshot(!tier.protected)
            .final_snapshot_identifier(final_snapshot(scope, &name))
            .enabled_cloudwatch_logs_exports(["postgresql", "upgrade"])
            .monitoring_interval(60)
            .monitoring_role_arn(monitor.arn())
            .performance_insights_enabled(true)
            .performance_insights_kms_key_id(&network.key.arn);
        let instance = instance.build().depends_on(&logs).depends_on(&upgrade_logs).depends_on(&monitoring);
        let instance = scope.add("instance", instance.prevent_destroy(tier.protected));

        let (partition, region, account) = (lookup::partition(scope), lookup::region(scope), lookup::account(scope));
        let secret = instance.master_user_secret().get(0).secret_arn();
        SharedPostgres {
            host: instance.address(),
            port: security_group.port(PORT),
            credentials: SharedSecret { arn: secret, key_arns: key::arns(Some(&network.key)) },
            users_arn: format_expr!("arn:{partition}:rds-db:{region}:{account}:dbuser:{}", instance.resource_id()),
        }
    }

    fn add_parameters(&self, scope: &Scope, name: &str) -> aws::DbParameterGroup {
        let mut parameters = self.settings.checked_parameters(scope);
        parameters.insert("rds.force_ssl", "1");
        // A group belongs to one major version, so an upgrade needs the new one beside the old.
        let group = aws::DbParameterGroup::builder()
            .name(format!("{name}-{}", self.settings.version))
            .family(format!("postgres{}", self.settings.version))
            .parameter_each(parameters, |parameter, (name, value)| {
                // RDS spells booleans as digits. Only this method suits static parameters and dynamic ones alike.
                let value = match (name.starts_with("log_"), value) {
                    (true, "on") => "1",
                    (true, "off") => "0",
                    _ => value,
                };
                parameter.name(name).value(value).apply_method("pending-reboot")
            });
        scope.add("parameters", group.build().create_before_destroy(true))
    }
}

impl PostgresRef {
    /// Its host name.
    pub fn host(&self) -> Expr<String> {
        self.shared.host.clone()
    }

    /// `postgres://host:5432/app?sslmode=verify-full`, with no credentials. Clients need the RDS certificate bundle.
    pub fn url(&self) -> Expr<String> {
        format_expr!("postgres://{}:{PORT}/{DATABASE}?sslmode=verify-full", self.shared.host)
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

    /// Lets `grantee` log in with an IAM token as `user`. Create that user yourself, and give it `GRANT rds_iam`.
    #[track_caller]
    pub fn grant_login(&self, grantee: &impl Grantee, user: &str) {
        let login = allow(["rds-db:connect"], [format_expr!("{}/{user}", self.shared.users_arn)]);
        grantee.role().grant(&self.scope, &id_of(&["login", user]), [login]);
        cross_account::refuse(&self.scope, grantee.role(), self.host(), "logging in to a database");
    }
}
