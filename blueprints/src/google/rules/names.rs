//! The names that Google Cloud allows.

use crate::baseline::names::{
    Form::{DnsLabel, LowerCase, Unrestricted},
    NameRule,
};

pub fn rule(type_name: &str) -> Option<NameRule> {
    let (argument, shortest, longest, form, punctuation) = match type_name {
        "google_cloud_run_v2_service" => ("name", 1, 49, DnsLabel, "-"),
        "google_compute_address"
        | "google_compute_firewall"
        | "google_compute_global_address"
        | "google_compute_instance"
        | "google_compute_network"
        | "google_compute_router"
        | "google_compute_subnetwork" => ("name", 1, 63, DnsLabel, "-"),
        "google_container_cluster" => ("name", 1, 40, DnsLabel, "-"),
        "google_pubsub_subscription" | "google_pubsub_topic" => ("name", 3, 255, Unrestricted, "-_.~+%"),
        "google_service_account" => ("account_id", 6, 30, DnsLabel, "-"),
        // The project's id, of 6 characters or more, and a colon count towards a limit of 98.
        "google_sql_database_instance" => ("name", 1, 91, DnsLabel, "-"),
        "google_storage_bucket" => ("name", 3, 63, LowerCase, "._-"),
        _ => return None,
    };
    let mut rule = NameRule::new(argument, shortest, longest, form, punctuation);
    rule.unique_within = match type_name {
        "google_compute_instance" => &["location", "project", "region", "zone"],
        _ => &["location", "project", "region"],
    };
    if type_name == "google_storage_bucket" {
        rule.longest_with_dots = 222;
    }
    Some(rule)
}
