//! Who can reach a service, on any cloud.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Cidr;

/// Who can reach a service. On AWS, a change to or from `network` replaces the load balancer. In production that plan
/// fails until you turn off the protection with `lift_protection`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Exposure {
    /// Only clients in the service's own network.
    #[default]
    Network,
    /// Only these CIDR blocks, over the internet. Cloud Run does not support this.
    AllowList(Vec<Cidr>),
    /// Anyone on the internet.
    Internet,
}
