//! A cluster's network and nodes, the first of its two stacks.

use schemars::JsonSchema;
use serde::Deserialize;
use terrane::prelude::*;

use super::{ClusterSettings, Eks};
use crate::{Cidr, aws::Vpc};

/// A network and an EKS cluster in it. What runs on the cluster is in other stacks, so that the Kubernetes providers
/// are never configured from something that the same plan creates.
///
/// # Outputs
///
/// The contracts `Cluster` and `Network`.
///
/// # Enforced
///
/// Everything that `Vpc` and `Eks` enforce.
///
/// # Testing
///
/// Applied on an emulator, except for the four EKS add-ons and the access entries.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ClusterBase {
    /// The CIDR block of a new network for the cluster.
    pub cidr: Option<Cidr>,
    /// The stack whose network to use instead of creating one, such as `network`.
    pub network_from: Option<String>,
    /// Its version, access and nodes.
    pub cluster: ClusterSettings,
}

impl Blueprint for ClusterBase {
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    fn build(&self, stack: &Stack) -> Result<()> {
        let network = match (&self.network_from, self.cidr) {
            (Some(from), _) => stack.import(from)?,
            (None, Some(cidr)) => stack.add("network", Vpc::builder().cidr(cidr).build()),
            (None, None) => return Err(stack.setting_error("cidr", "a cluster needs a `cidr`, or `network_from`")),
        };
        stack.export(&stack.add("eks", Eks::builder().network(&network).settings(&self.cluster).build()));
        stack.export(&network);
        Ok(())
    }
}
