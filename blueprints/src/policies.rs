//! The baseline policies.
//!
//! Each policy combines the rules of every cloud. The rules identify resources by their Terraform type names, so they
//! need no provider bindings.

use terrane::{Block, Policy, Review, Tier};

use crate::{
    aws_rules as aws,
    baseline::{
        names::{self, NameRule},
        pinning,
    },
    google_rules as google, kubernetes_rules as kubernetes,
};

terrane::default_policies!(baseline);

/// The policies that are on in every program that uses this crate, whichever Cargo features it enables.
///
/// They check every resource, whether a building block or your own code added it. To make an exception, add a waiver
/// that names the policy and gives a reason.
///
/// | Policy | Refuses |
/// |---|---|
/// | `pinned-account` | An `aws` provider without `region` and `allowed_account_ids`, or a `google` provider without `project` and `region` |
/// | `name-limits` | A name that is too long or short for its cloud, or has a character that the cloud refuses |
/// | `unique-names` | Two resources of the same type and name, where the cloud needs the name to be unique |
/// | `private-buckets` | A bucket that does not block public access, a public ACL, and a Google bucket granted to everyone |
/// | `https-only` | An S3 bucket whose policy does not deny plain HTTP to everyone, and a listener, listener rule or CloudFront distribution that serves plain HTTP |
/// | `encrypted-storage` | Unencrypted RDS, DocumentDB, Redshift, Redis, SQS, EBS or EFS, and an unencrypted disk of an EC2 instance or launch template |
/// | `database-tls` | A PostgreSQL, Aurora PostgreSQL, DocumentDB, Redis or Cloud SQL server that accepts connections without TLS |
/// | `private-network` | A public RDS or Redshift database, and a security group, Google firewall or Cloud SQL server that opens a database or login port to the internet |
/// | `no-stored-secrets` | A database or cache password, or the value of a secret or `SecureString`, in an argument that Terraform stores in state |
/// | `no-admin-policies` | An IAM policy that allows `*` or a `NotAction`; `AdministratorAccess` or `PowerUserAccess` for a role, user or group; a Google member or binding that may write to a whole project, folder or organisation through a basic role |
/// | `production-data` | In production: a database with no deletion protection, backups, final snapshot or standby, and a bucket with `force_destroy` |
pub fn baseline() -> Vec<Policy> {
    vec![
        Policy::new("pinned-account", |review| pinning::check(review, &[aws::PINNING, google::PINNING])),
        Policy::new("name-limits", |review| names::check_limits(review, name_rule)),
        Policy::new("unique-names", |review| names::check_unique(review, name_rule)),
        Policy::new("private-buckets", |review| {
            check_resources(review, &[aws::buckets::private, google::buckets::private]);
            aws::buckets::require_public_access_blocks(review);
        }),
        Policy::new("https-only", |review| {
            check_resources(review, &[aws::https::https_only]);
            aws::https::require_bucket_policies(review);
        }),
        resource_policy("encrypted-storage", &[aws::data::encrypted]),
        resource_policy("database-tls", &[aws::data::tls, google::data::tls]),
        resource_policy("private-network", &[aws::network::private, google::network::private]),
        resource_policy("no-stored-secrets", &[aws::data::no_stored_secrets, google::data::no_stored_secrets]),
        resource_policy("no-admin-policies", &[aws::iam::no_admin_policies, google::iam::no_admin_roles]),
        Policy::new("production-data", |review| {
            if review.site().tier() == Tier::Production {
                check_resources(review, &[aws::data::production, google::data::production]);
            }
        }),
    ]
}

/// One cloud's check of one resource. It ignores the resource types that it does not know.
type Check = for<'a> fn(&mut Review<'a>, &'a Block);

fn resource_policy(name: &str, checks: &'static [Check]) -> Policy {
    Policy::new(name, move |review| check_resources(review, checks))
}

fn check_resources(review: &mut Review<'_>, checks: &[Check]) {
    for &block in review.resources() {
        for check in checks {
            check(review, block);
        }
    }
}

fn name_rule(type_name: &str) -> Option<NameRule> {
    aws::names::rule(type_name)
        .or_else(|| google::names::rule(type_name))
        .or_else(|| kubernetes::names::rule(type_name))
}
