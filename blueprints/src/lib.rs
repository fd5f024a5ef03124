//! Building blocks, whole stacks and baseline policies for Terrane, with safe defaults in their types.
//!
//! | Feature | Module | Holds |
//! |---|---|---|
//! | none | the root | The [`baseline`] policies, which are on in every program that uses this crate, and [`Playbook`] |
//! | `aws` | `aws` | Network, storage, databases, queues, CDN, roles, secrets and Fargate services |
//! | `google` | `google` | Network, storage, Cloud SQL, Pub/Sub, service accounts, GKE and Cloud Run |
//! | `kubernetes` | `kubernetes` | EKS, its add-ons and workloads. It turns `aws` on |
//!
//! A building block, such as `Bucket`, is a group of related resources. Create it with its builder and pass it to
//! `add`, which returns a handle, such as `BucketRef`. A handle that can be exported to other stacks (a contract) has
//! public fields. The contracts that whole stacks export have no `Ref` in their names, such as `Network`.
//!
//! A building block's name in the cloud is `<env>-<service>-<name>`, and does not depend on its id. The builder has no
//! setter for anything that its documentation lists under "Enforced".
//!
//! `grant_…` gives access through IAM, and `allow_from` opens a port.

#[cfg(feature = "aws")]
pub mod aws;
mod baseline;
mod cidr;
#[cfg(any(feature = "aws", feature = "google"))]
mod database;
#[cfg(any(feature = "aws", feature = "google"))]
mod debug;
#[cfg(any(feature = "aws", feature = "google"))]
mod exposure;
#[cfg(feature = "google")]
pub mod google;
#[cfg(feature = "kubernetes")]
pub mod kubernetes;
#[cfg(any(feature = "aws", feature = "google"))]
mod names;
mod playbook;
mod policies;
#[cfg(any(feature = "aws", feature = "google"))]
mod protection;
#[cfg(any(feature = "aws", feature = "google"))]
mod replicas;
#[cfg(any(feature = "aws", feature = "google"))]
mod retention;
mod sharing;
#[cfg(any(feature = "aws", feature = "google"))]
mod size;
mod tier;
#[cfg(any(feature = "aws", feature = "google"))]
mod variables;

// The baseline checks every cloud's resources, so these are compiled even when that cloud's feature is off.
#[path = "aws/rules/mod.rs"]
mod aws_rules;
#[path = "google/rules/mod.rs"]
mod google_rules;
#[path = "kubernetes/rules/mod.rs"]
mod kubernetes_rules;

pub use cidr::Cidr;
#[cfg(any(feature = "aws", feature = "google"))]
pub use database::{PostgresSettings, PostgresVersion};
#[cfg(any(feature = "aws", feature = "google"))]
pub use exposure::Exposure;
#[cfg(any(feature = "aws", feature = "google"))]
pub use names::unique_name;
pub use playbook::Playbook;
pub use policies::baseline;
#[cfg(any(feature = "aws", feature = "google"))]
pub use protection::lift_protection;
pub use sharing::Sharing;
#[cfg(any(feature = "aws", feature = "google"))]
pub use size::Size;
pub use tier::TierDefaults;
