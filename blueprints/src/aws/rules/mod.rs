//! The baseline policies' rules for AWS. They are compiled even without the `aws` feature, so they use no bindings.

pub mod buckets;
mod coverage;
pub mod data;
mod documents;
pub mod https;
pub mod iam;
pub mod names;
pub mod network;
pub mod statements;

use crate::baseline::pinning::Pinning;

pub const PINNING: Pinning = Pinning {
    providers: &["aws"],
    what: "AWS account or region",
    arguments: &[("region", r#""eu-west-1""#), ("allowed_account_ids", r#"["123456789012"]"#)],
};
