//! The policies that hold raw resources to the rules of the blocks.
//!
//! They read blocks by their Terraform names, so they need no bindings. Each makes one pass over a stack.

mod admin;
mod buckets;
mod coverage;
mod data;
mod https;
mod names;
mod network;
mod pinning;
pub(crate) mod values;

use terrane::Policy;

terrane::default_policies!(baseline);

/// The policies that are on in every program that links this crate. A waiver names one of them, with a reason.
///
/// | Policy | Refuses |
/// |---|---|
/// | `pinned-account` | An `aws` provider without `region` and `allowed_account_ids`, or a `google` one without `project` and `region` |
/// | `name-limits` | A name that is too long or short for its cloud, or has a character that the cloud refuses |
/// | `unique-names` | Two resources of one type with one name, in one place |
/// | `private-buckets` | A bucket that does not block public access, a public ACL, and a Google bucket granted to everyone |
/// | `https-only` | An S3 bucket whose policy does not deny plain HTTP to everyone, and a listener, listener rule or distribution that serves it |
/// | `encrypted-storage` | Without encryption: RDS, DocumentDB, Redshift, Redis, SQS, EBS, EFS, an instance's disk, and a disk that a launch template lists |
/// | `database-tls` | A PostgreSQL, Aurora PostgreSQL, DocumentDB, Redis or Cloud SQL server that takes connections without TLS |
/// | `private-network` | A public RDS or Redshift database, and a security group, Google firewall or Cloud SQL server that opens a database or login port to the internet |
/// | `no-stored-secrets` | In an argument that is kept in state: the password of a database or cache, and the value of a secret or `SecureString` |
/// | `no-admin-policies` | An IAM policy that allows `*` or a `NotAction`; `AdministratorAccess` or `PowerUserAccess` for a role, user or group; a Google member or binding that may write to a whole project, folder or organisation through a basic role |
/// | `production-data` | In production: a database with no deletion protection, backups, final snapshot or standby, and a bucket with `force_destroy` |
pub fn baseline() -> Vec<Policy> {
    vec![
        Policy::new("pinned-account", pinning::pinned_account),
        Policy::new("name-limits", names::limits),
        Policy::new("unique-names", names::unique),
        Policy::new("private-buckets", buckets::private),
        Policy::new("https-only", https::https_only),
        Policy::new("encrypted-storage", data::encrypted),
        Policy::new("database-tls", data::tls),
        Policy::new("private-network", network::private_network),
        Policy::new("no-stored-secrets", data::no_stored_secrets),
        Policy::new("no-admin-policies", admin::no_admin_policies),
        Policy::new("production-data", data::production),
    ]
}
