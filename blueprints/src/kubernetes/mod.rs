//! A fleet of EKS clusters: the base, its add-ons, and the services that run on it.

mod addons;
mod base;
mod cluster;
mod connection;
mod load_balancer_policy;
mod pod_role;
pub(crate) mod protection;
mod workload;

pub use addons::{Chart, Charts, ClusterAddons};
pub use base::ClusterBase;
pub use cluster::{Cluster, ClusterSettings, Eks, NodeGroup};
pub use connection::ConnectedCluster;
pub use workload::{Workload, WorkloadRef};
