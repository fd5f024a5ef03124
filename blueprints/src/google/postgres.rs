//! PostgreSQL on Cloud SQL.

use terrane::prelude::*;
use terrane_google as google;
use typed_builder::TypedBuilder;

use super::{Grantee, Network};
use crate::{PostgresSettings, PostgresVersion, Sharing, TierDefaults, debug::debug_with_getters};

const DATABASE: &str = "app";
const MACHINES: [&str; 4] = ["db-custom-1-3840", "db-custom-2-8192", "db-custom-4-16384", "db-custom-16-65536"];

/// PostgreSQL on Cloud SQL, with the database `app`. It takes the same settings as `aws::Postgres`.
///
/// The sizes have 1, 2, 4 and 16 cores, with about 4 GB for each.
///
/// # Enforced
///
/// - It has only a private address, and accepts only TLS connections.
/// - There is no password: service accounts log in with IAM.
/// - The tier sets the standby, backups, deletion protection and final backup. In production it has `prevent_destroy`.
///
/// # Testing
///
/// Applied with a mock provider.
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
    /// A setting that can make it use another stack's server, in the same network.
    #[builder(default, setter(transform = |sharing: &Sharing| Some(sharing.clone())))]
    pub sharing: Option<Sharing>,
}

/// A PostgreSQL server, either this stack's own or shared from another stack.
#[derive(Clone)]
pub struct PostgresRef {
    scope: Scope,
    shared: SharedPostgres,
}

debug_with_getters!(PostgresRef: host, connection_name);

#[derive(Clone, Contract)]
struct SharedPostgres {
    project: Expr<String>,
    name: Expr<String>,
    connection_name: Expr<String>,
    host: Expr<String>,
}

impl Component for Postgres {
    type Handle = PostgresRef;

    fn add_to(mut self, scope: &Scope) -> PostgresRef {
        self.settings.version = self.version.take().unwrap_or(self.settings.version);
        let create = || self.create(scope);
        PostgresRef { scope: scope.clone(), shared: Sharing::resolve(self.sharing.as_ref(), scope, &self.name, create) }
    }
}

impl Postgres {
    fn create(&self, scope: &Scope) -> SharedPostgres {
        let (settings, tier) = (&self.settings, TierDefaults::of(scope.tier()));
        let mut flags = settings.checked_parameters(scope);
        flags.insert("cloudsql.iam_authentication", "on");
        for (name, value) in
            [("cloudsql.enable_pgaudit", "on"), ("log_checkpoints", "on"), ("log_min_error_statement", "error")]
        {
            flags.entry(name).or_insert(value);
        }
        let instance = google::SqlDatabaseInstance::builder()
            .name(scope.name(&self.name))
            .region(&self.network.region)
            .database_version(format!("POSTGRES_{}", settings.version))
            .deletion_protection(tier.protected)
            .settings(|server| {
                server
                    // From version 16 the default is Enterprise Plus, which has none of these machines.
                    .edition("ENTERPRISE")
                    .tier(settings.size.choose(MACHINES))
                    .availability_type(if tier.high_availability { "REGIONAL" } else { "ZONAL" })
                    .deletion_protection_enabled(tier.protected)
                    .retain_backups_on_delete(tier.protected)
                    .final_backup_config(|backup| {
                        backup.enabled(tier.protected).retention_days(tier.protected.then_some(30))
                    })
                    .disk_size(settings.storage_gb)
                    // With this on, the provider ignores a size that the disk has outgrown.
                    .disk_autoresize(true)
                    .disk_autoresize_limit(settings.storage_limit_gb())
                    .ip_configuration(|ip| {
                        ip.ipv4_enabled(false).private_network(&self.network.id).ssl_mode("ENCRYPTED_ONLY")
                    })
                    .backup_configuration(|backups| {
                        // There must be more backups than days of logs to replay onto them.
                        backups
                            .enabled(true)
                            .start_time("02:00")
                            .point_in_time_recovery_enabled(true)
                            .transaction_log_retention_days(tier.backup_days.min(7))
                            .backup_retention_settings(|kept| kept.retained_backups(tier.backup_days + 1))
                    })
                    .maintenance_window(|window| window.day(7).hour(4))
                    .insights_config(|insights| insights.query_insights_enabled(true))
                    .database_flags_each(flags, |flag, (name, value)| flag.name(name).value(value))
            })
            .build()
            .prevent_destroy(tier.protected);
        let instance = scope.add("instance", instance);
        // Dropping the database would bypass the server's deletion protection.
        let database =
            google::SqlDatabase::builder().name(DATABASE).instance(instance.name()).deletion_policy("ABANDON");
        scope.add("database", database.build());
        SharedPostgres {
            project: instance.project(),
            name: instance.name(),
            connection_name: instance.connection_name(),
            host: instance.private_ip_address(),
        }
    }
}

impl PostgresRef {
    /// Its private address.
    pub fn host(&self) -> Expr<String> {
        self.shared.host.clone()
    }

    /// `project:region:name`, for the Cloud SQL connectors.
    pub fn connection_name(&self) -> Expr<String> {
        self.shared.connection_name.clone()
    }

    /// Lets `grantee` connect and log in, to this server only. You must `GRANT` its database privileges yourself, as
    /// `docs/blueprints.md` shows.
    #[track_caller]
    pub fn grant_login(&self, grantee: &impl Grantee) {
        let (account, SharedPostgres { project, name, .. }) = (grantee.service_account(), &self.shared);
        let scope = self.scope.scope(&account.grant_id("login"));
        // PostgreSQL cannot drop a user who owns something.
        let user = google::SqlUser::builder()
            .project(project)
            .instance(name)
            .name(func::trimsuffix(account.email(), ".gserviceaccount.com"))
            .r#type("CLOUD_IAM_SERVICE_ACCOUNT")
            .deletion_policy("ABANDON");
        scope.add("user", user.build());
        let only_here = format_expr!(
            "resource.name == 'projects/{project}/instances/{name}' && resource.service == 'sqladmin.googleapis.com'"
        );
        for (id, role) in [("connect", "roles/cloudsql.client"), ("log_in", "roles/cloudsql.instanceUser")] {
            let grant = google::ProjectIamMember::builder().project(project).role(role).member(account.member());
            scope.add(id, grant.condition(|condition| condition.title(name).expression(&only_here)).build());
        }
    }
}
