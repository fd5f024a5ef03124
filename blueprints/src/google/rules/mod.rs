//! The baseline policies' rules for Google Cloud. They are compiled even without the `google` feature, so they use no
//! bindings.

pub mod buckets;
pub mod data;
pub mod iam;
pub mod names;
pub mod network;

use crate::baseline::pinning::Pinning;

pub const PINNING: Pinning = Pinning {
    providers: &["google", "google-beta"],
    what: "Google Cloud project or region",
    arguments: &[("project", r#""example-project""#), ("region", r#""europe-west1""#)],
};
