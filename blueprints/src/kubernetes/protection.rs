//! The EKS and Kubernetes resources that are protected in production.

use terrane::Block;
use terrane_aws as aws;
use terrane_kubernetes as k8s;

/// Turns off the protection of `block`, if it is one of them.
pub(crate) fn lift(block: &mut Block) {
    block.edit::<aws::EksCluster>(|eks| eks.deletion_protection(false).build().prevent_destroy(false));
    block.edit::<k8s::NamespaceV1>(|namespace| namespace.build().prevent_destroy(false));
}
