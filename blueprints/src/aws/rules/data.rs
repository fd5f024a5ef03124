//! Data on AWS is encrypted, reached over TLS and hard to lose, and its passwords stay out of state.

use terrane::{Block, Review, prelude::*};

use crate::baseline::{
    arguments::{
        USE_WRITE_ONLY, deny_stored_secret, either, has, has_blocks, require_no_force_destroy, require_not_off_unless,
        require_on, require_on_unless,
    },
    values::{each, is_any, is_given, is_on, is_set, literal, some, undecided, variants},
};

const STANDALONE_REDIS: &str =
    "a Redis cluster of its own has no encryption; use an `aws_elasticache_replication_group`";

pub fn encrypted<'a>(review: &mut Review<'a>, block: &'a Block) {
    match block.type_name() {
        // A copy is encrypted if its source is.
        "aws_db_instance" | "aws_docdb_cluster" | "aws_rds_cluster" => {
            require_on_unless(review, block, "storage_encrypted", &is_copy(review, block));
        }
        "aws_ebs_volume" => require_on_unless(review, block, "encrypted", &has(review, block, "snapshot_id")),
        "aws_efs_file_system" => require_on(review, block, "encrypted"),
        "aws_elasticache_cluster" => review.require(block, !is_standalone_redis(review, block), STANDALONE_REDIS),
        "aws_elasticache_replication_group" => {
            require_on_unless(review, block, "at_rest_encryption_enabled", &is_copy(review, block));
        }
        "aws_instance" => {
            let is_templated =
                has_blocks(review, block, "launch_template").and(!has_blocks(review, block, "root_block_device"));
            require_on_unless(review, block, "root_block_device.encrypted", &is_templated);
            let are_encrypted = each(&block.get("ebs_block_device"), |disk| is_encrypted(review, block, disk));
            review.require(block, are_encrypted, "set `encrypted` to true in each `ebs_block_device`");
        }
        "aws_launch_template" => {
            let disks = |mapping: &Expr<Any>| each(&mapping.attribute("ebs"), |disk| is_encrypted(review, block, disk));
            let are_encrypted = each(&block.get("block_device_mappings"), disks);
            review.require(block, are_encrypted, "set `encrypted` to true in each `block_device_mappings.ebs`");
        }
        "aws_redshift_cluster" => require_not_off_unless(review, block, "encrypted", &Expr::new(false)),
        // If a queue has a KMS key, its state has `sqs_managed_sse_enabled = false`.
        "aws_sqs_queue" => {
            require_not_off_unless(review, block, "sqs_managed_sse_enabled", &has(review, block, "kms_master_key_id"));
        }
        _ => {}
    }
}

pub fn tls<'a>(review: &mut Review<'a>, block: &'a Block) {
    match block.type_name() {
        "aws_db_parameter_group" | "aws_rds_cluster_parameter_group" => {
            let is_safe = !sets(&block.get("parameter"), "rds.force_ssl", &["0", "false", "off"]);
            review.require(block, is_safe, "set the parameter `rds.force_ssl` to 1");
        }
        "aws_db_instance" => require_forced_tls(review, block, "parameter_group_name"),
        "aws_rds_cluster" => require_forced_tls(review, block, "db_cluster_parameter_group_name"),
        "aws_elasticache_cluster" => {
            require_on_unless(review, block, "transit_encryption_enabled", &!is_standalone_redis(review, block));
        }
        "aws_docdb_cluster_parameter_group" => {
            review.require(
                block,
                !sets(&block.get("parameter"), "tls", &["disabled"]),
                "set the parameter `tls` to \"tls1.2+\"",
            );
        }
        "aws_elasticache_replication_group" => {
            require_on_unless(review, block, "transit_encryption_enabled", &is_copy(review, block));
        }
        _ => {}
    }
}

pub fn no_stored_secrets<'a>(review: &mut Review<'a>, block: &'a Block) {
    let mut refuse = |argument, remedy| deny_stored_secret(review, block, argument, remedy);
    match block.type_name() {
        "aws_db_instance" => refuse("password", USE_WRITE_ONLY),
        "aws_docdb_cluster" | "aws_rds_cluster" | "aws_redshift_cluster" => refuse("master_password", USE_WRITE_ONLY),
        "aws_elasticache_replication_group" => refuse("auth_token", "use `user_group_ids`"),
        "aws_elasticache_user" => {
            refuse("passwords", USE_WRITE_ONLY);
            refuse("authentication_mode.passwords", "use `passwords_wo`, or IAM");
        }
        "aws_secretsmanager_secret_version" => {
            refuse("secret_string", USE_WRITE_ONLY);
            refuse("secret_binary", "give it in base64 to `secret_string_wo`");
        }
        // `value` is computed, so a module's plan may leave it open even where `value_wo` is used.
        "aws_ssm_parameter" if is_set(&block.get("value")) => {
            let is_safe =
                either(&has(review, block, "value_wo_version"), !is_any(&block.get("type"), &["SecureString"]));
            review.require(block, is_safe, "the `value` of a `SecureString` is kept in state; use `value_wo`");
        }
        _ => {}
    }
}

pub fn production<'a>(review: &mut Review<'a>, block: &'a Block) {
    match block.type_name() {
        "aws_db_instance" => {
            let is_replica = has(review, block, "replicate_source_db");
            require_protection(review, block, &is_replica);
            require_on_unless(review, block, "multi_az", &is_replica);
            // Unlike a cluster, an instance has no backups by default.
            let days = block.get("backup_retention_period");
            let has_backups = !either(&days.is_null(), is_any(&days, &["0"]));
            review.require(block, either(&is_replica, has_backups), "set `backup_retention_period` to at least 1");
        }
        "aws_docdb_cluster" | "aws_rds_cluster" => require_protection(review, block, &Expr::new(false)),
        "aws_s3_bucket" => require_no_force_destroy(review, block),
        _ => {}
    }
}

fn require_protection<'a>(review: &mut Review<'a>, block: &'a Block, is_exempt: &Expr<bool>) {
    require_on_unless(review, block, "deletion_protection", is_exempt);
    review.require(block, either(is_exempt, !is_on(&block.get("skip_final_snapshot"))), "remove `skip_final_snapshot`");
}

/// Whether the resource is a replica, or is restored from a snapshot or backup.
fn is_copy(review: &Review<'_>, block: &Block) -> Expr<bool> {
    let is_restored = has_blocks(review, block, "restore_to_point_in_time");
    let sources = ["global_replication_group_id", "replicate_source_db", "snapshot_identifier"];
    sources.iter().fold(is_restored, |so_far, source| either(&has(review, block, source), so_far))
}

fn is_encrypted(review: &Review<'_>, block: &Block, disk: &Expr<Any>) -> Expr<bool> {
    either(&is_given(review, block, &disk.attribute("snapshot_id")), is_on(&disk.attribute("encrypted")))
}

fn is_standalone_redis(review: &Review<'_>, cluster: &Block) -> Expr<bool> {
    let engine = cluster.get("engine");
    let is_redis = match literal(&engine) {
        Some(engine) => Expr::new(engine != "memcached"),
        None if review.is_plan() || !cluster.is_single() => is_any(&engine, &["redis", "valkey"]),
        None => Expr::new(false),
    };
    is_redis.and(!has(review, cluster, "replication_group_id"))
}

/// Whether a group's `parameters` give `name` one of `values`.
fn sets(parameters: &Expr<Any>, name: &str, values: &[&str]) -> Expr<bool> {
    some(parameters, |parameter| {
        is_any(&parameter.attribute("name"), &[name]).and(is_any(&parameter.attribute("value"), values))
    })
}

/// Older versions of PostgreSQL accept connections without TLS, unless the parameter group in `argument` forbids it.
fn require_forced_tls<'a>(review: &mut Review<'a>, server: &'a Block, argument: &str) {
    let [engine, version, group] = ["engine", "engine_version", argument].map(|name| server.get(name));
    for instance in variants(review, server, Expr::new([("engine", engine), ("version", version), ("group", group)])) {
        let strict_from = match literal(&instance.attribute("engine")).as_deref() {
            Some("postgres") => 15,
            Some("aurora-postgresql") => 17,
            _ => continue,
        };
        let [version, group] = ["version", "group"].map(|name| instance.attribute(name));
        let is_pending = |value: &Expr<Any>| review.is_plan() && value.known().is_none();
        let major = literal(&version).and_then(|text| text.split('.').next()?.parse::<u32>().ok());
        if is_pending(&version) || major.is_some_and(|major| major < strict_from) {
            let is_forced = match review.reference(&group) {
                Some(group) => sets(&group.get("parameter"), "rds.force_ssl", &["1"]),
                None if is_pending(&group) => undecided(&group),
                None => Expr::new(false),
            };
            let is_forced = if is_pending(&version) { is_forced.or(undecided(&version)) } else { is_forced };
            let message = format!("before version {strict_from} it needs a parameter group with `rds.force_ssl` at 1");
            review.require(server, is_forced, message);
        }
    }
}
