//! Connecting the Kubernetes providers to a cluster.

use terrane::prelude::*;
use terrane_helm as helm;
use terrane_kubernetes as k8s;

use super::Cluster;
use crate::aws::SecurityGroupRef;

const CREDENTIAL_API: &str = "client.authentication.k8s.io/v1beta1";

/// A cluster that this stack's `kubernetes` provider is configured for. `Cluster::connect` returns one.
///
/// Building blocks require this type, so that they are never applied to whichever cluster a local kubeconfig file
/// selects.
#[derive(Clone, Debug)]
pub struct ConnectedCluster {
    pub(super) cluster: Cluster,
    pub(super) nodes: SecurityGroupRef,
}

impl Cluster {
    /// Configures the stack's `kubernetes` provider. It runs `aws eks get-token` as needed, so no token is stored.
    #[track_caller]
    pub fn connect(&self, stack: &Stack) -> ConnectedCluster {
        let provider = k8s::Provider::builder()
            .host(&self.endpoint)
            .cluster_ca_certificate(func::base64decode(&self.certificate_authority))
            .exec(|exec| exec.api_version(CREDENTIAL_API).command("aws").args(self.token_arguments(stack)));
        stack.configure(provider.build());
        ConnectedCluster {
            cluster: self.clone(),
            nodes: SecurityGroupRef::existing("cluster", &self.security_group_id),
        }
    }

    /// Configures the stack's `helm` provider in the same way, for a stack that installs charts.
    #[track_caller]
    pub fn connect_helm(&self, stack: &Stack) {
        let provider = helm::Provider::builder().kubernetes(|cluster| {
            cluster
                .host(&self.endpoint)
                .cluster_ca_certificate(func::base64decode(&self.certificate_authority))
                .exec(|exec| exec.api_version(CREDENTIAL_API).command("aws").args(self.token_arguments(stack)))
        });
        stack.configure(provider.build());
    }

    /// The token is for the identity that the `aws` provider has.
    fn token_arguments(&self, stack: &Stack) -> Vec<Expr<String>> {
        let mut arguments = Vec::from(["eks", "get-token", "--output", "json", "--cluster-name"].map(Expr::new));
        arguments.extend([self.name.clone(), Expr::new("--region"), self.region.clone()]);
        let roles = stack.provider_setting("aws", "assume_role");
        let role = roles.and_then(|roles| roles.as_array().map_or(Some(roles), |chain| chain.last())?.get("role_arn"));
        for (flag, value) in [("--profile", stack.provider_setting("aws", "profile")), ("--role-arn", role)] {
            arguments.extend(
                value.and_then(|value| value.as_str()).into_iter().flat_map(|value| [flag, value].map(Expr::new)),
            );
        }
        arguments
    }
}
