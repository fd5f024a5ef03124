//! Data is encrypted, reached over TLS and hard to lose, and its passwords stay out of state.

use terrane::{Block, Review, prelude::*};

use super::values::{each, is_any, is_off, is_on, is_set, resources};

pub fn encrypted(review: &mut Review<'_>) {
    for block in resources(review) {
        let argument = match block.type_name() {
            // A copy is encrypted if its source is.
            "aws_db_instance" | "aws_docdb_cluster" | "aws_rds_cluster" if !is_copy(block) => "storage_encrypted",
            "aws_ebs_volume" if !is_set(&block.get("snapshot_id")) => "encrypted",
            "aws_efs_file_system" => "encrypted",
            "aws_elasticache_replication_group" if !is_copy(block) => "at_rest_encryption_enabled",
            "aws_sqs_queue" => {
                let is_safe = !is_off(&block.get("sqs_managed_sse_enabled"));
                review.require(block, is_safe, "remove `sqs_managed_sse_enabled`, or set it to true");
                continue;
            }
            _ => continue,
        };
        require_on(review, block, argument);
    }
}

pub fn tls(review: &mut Review<'_>) {
    for block in resources(review) {
        match block.type_name() {
            "aws_db_parameter_group" | "aws_rds_cluster_parameter_group" => {
                let is_safe = !sets(block, "rds.force_ssl", &["0", "false", "off"]);
                review.require(block, is_safe, "set the parameter `rds.force_ssl` to 1");
            }
            "aws_db_instance" if is_lax_by_default(block) => {
                let group = review.referent(&block.get("parameter_group_name"));
                let group = group.filter(|group| group.type_name() == "aws_db_parameter_group");
                let is_forced = group.map_or(Expr::new(false), |group| sets(group, "rds.force_ssl", &["1"]));
                review.require(
                    block,
                    is_forced,
                    "before version 15 it needs a parameter group with `rds.force_ssl` at 1",
                );
            }
            "aws_docdb_cluster_parameter_group" => {
                review.require(block, !sets(block, "tls", &["disabled"]), "set the parameter `tls` to \"tls1.2+\"");
            }
            "aws_elasticache_replication_group" if !is_copy(block) => {
                require_on(review, block, "transit_encryption_enabled")
            }
            "google_sql_database_instance" if is_set(&block.get("settings")) => {
                let modes = ["ENCRYPTED_ONLY", "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"];
                let is_safe = is_any(&block.get("settings.ip_configuration.ssl_mode"), &modes);
                review.require(block, is_safe, "set `settings.ip_configuration.ssl_mode` to \"ENCRYPTED_ONLY\"");
            }
            _ => {}
        }
    }
}

pub fn no_stored_secrets(review: &mut Review<'_>) {
    for block in resources(review) {
        let argument = match block.type_name() {
            "aws_db_instance" | "google_sql_user" => "password",
            "aws_docdb_cluster" | "aws_rds_cluster" | "aws_redshift_cluster" => "master_password",
            "aws_secretsmanager_secret_version" => "secret_string",
            "google_secret_manager_secret_version" => "secret_data",
            "google_sql_database_instance" => "root_password",
            _ => continue,
        };
        if is_set(&block.get(argument)) {
            review
                .deny(block, format!("`{argument}` is kept in state; use `{argument}_wo`, or let the cloud manage it"));
        }
    }
}

pub fn production(review: &mut Review<'_>) {
    if review.site().tier() != Tier::Production {
        return;
    }
    for block in resources(review) {
        let is_replica = |source: &str| is_set(&block.get(source));
        match block.type_name() {
            "aws_db_instance" if !is_replica("replicate_source_db") => {
                require_protection(review, block);
                require_on(review, block, "multi_az");
                // Unlike a cluster, an instance has no backups unless it asks.
                let has_backups = !is_any(&block.get("backup_retention_period"), &["0", "null"]);
                review.require(block, has_backups, "set `backup_retention_period` to at least 1");
            }
            "aws_docdb_cluster" | "aws_rds_cluster" => require_protection(review, block),
            "aws_s3_bucket" | "google_storage_bucket" => {
                review.require(block, !is_on(&block.get("force_destroy")), "remove `force_destroy`");
            }
            "google_sql_database_instance" if is_set(&block.get("settings")) && !is_replica("master_instance_name") => {
                review.require(block, !is_off(&block.get("deletion_protection")), "set `deletion_protection` to true");
                require_on(review, block, "settings.backup_configuration.enabled");
                let has_standby = is_any(&block.get("settings.availability_type"), &["REGIONAL"]);
                review.require(block, has_standby, "set `settings.availability_type` to \"REGIONAL\"");
            }
            _ => {}
        }
    }
}

fn require_protection<'a>(review: &mut Review<'a>, block: &'a Block) {
    require_on(review, block, "deletion_protection");
    review.require(block, !is_on(&block.get("skip_final_snapshot")), "remove `skip_final_snapshot`");
}

fn require_on<'a>(review: &mut Review<'a>, block: &'a Block, argument: &str) {
    review.require(block, is_on(&block.get(argument)), format!("set `{argument}` to true"));
}

fn is_copy(block: &Block) -> bool {
    let sources =
        ["global_replication_group_id", "replicate_source_db", "restore_to_point_in_time", "snapshot_identifier"];
    sources.iter().any(|source| is_set(&block.get(source)))
}

/// Whether a parameter group gives `name` one of `values`.
fn sets(group: &Block, name: &str, values: &[&str]) -> Expr<bool> {
    !each(&group.get("parameter"), |parameter| {
        !is_any(&parameter.attribute("name"), &[name]).and(is_any(&parameter.attribute("value"), values))
    })
}

fn is_lax_by_default(instance: &Block) -> bool {
    let version = instance.get("engine_version").known();
    let major = version.as_ref().and_then(|version| version.as_str()?.split('.').next()?.parse::<u32>().ok());
    major.is_some_and(|major| major < 15) && instance.get("engine").known().is_some_and(|engine| engine == "postgres")
}
