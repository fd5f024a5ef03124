//! Data on Google Cloud is reached over TLS and hard to lose, and its passwords stay out of state.

use terrane::{Block, Review};

use crate::baseline::{
    arguments::{
        USE_WRITE_ONLY, deny_stored_secret, either, has, require_no_force_destroy, require_not_off_unless,
        require_on_unless,
    },
    values::{is_any, is_set},
};

pub fn tls<'a>(review: &mut Review<'a>, block: &'a Block) {
    if block.type_name() == "google_sql_database_instance" && is_set(&block.get("settings")) {
        let modes = ["ENCRYPTED_ONLY", "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"];
        let is_safe = is_any(&block.get("settings.ip_configuration.ssl_mode"), &modes);
        review.require(block, is_safe, "set `settings.ip_configuration.ssl_mode` to \"ENCRYPTED_ONLY\"");
    }
}

pub fn no_stored_secrets<'a>(review: &mut Review<'a>, block: &'a Block) {
    let argument = match block.type_name() {
        "google_secret_manager_secret_version" => "secret_data",
        "google_sql_database_instance" => "root_password",
        "google_sql_user" => "password",
        _ => return,
    };
    deny_stored_secret(review, block, argument, USE_WRITE_ONLY);
}

pub fn production<'a>(review: &mut Review<'a>, block: &'a Block) {
    match block.type_name() {
        "google_storage_bucket" => require_no_force_destroy(review, block),
        "google_sql_database_instance" if is_set(&block.get("settings")) => {
            let is_replica = has(review, block, "master_instance_name");
            require_not_off_unless(review, block, "deletion_protection", &is_replica);
            require_on_unless(review, block, "settings.backup_configuration.enabled", &is_replica);
            let has_standby = either(&is_replica, is_any(&block.get("settings.availability_type"), &["REGIONAL"]));
            review.require(block, has_standby, "set `settings.availability_type` to \"REGIONAL\"");
        }
        _ => {}
    }
}
