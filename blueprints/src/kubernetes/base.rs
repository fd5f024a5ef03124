//! The first of a cluster's two stacks.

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
/// All that `Vpc` and `Eks` enforce.
///
/// # Proof
///
/// Applied on an emulator, but for the four EKS add-ons and the access entries.
#[derive(Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ClusterBase {
    /// The addresses of the cluster's own network.
    pub cidr: Option<Cidr>,
    /// The stack whose network it uses in place of one of its own, such as `network`.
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
