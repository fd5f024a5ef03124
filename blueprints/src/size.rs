//! Machine sizes, on any cloud.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How large a database's or cache's machine is. Each building block's documentation lists its machine types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Size {
    /// For light load.
    #[default]
    Small,
    /// Two dedicated cores.
    Medium,
    /// Four dedicated cores.
    Large,
    /// Sixteen dedicated cores.
    ExtraLarge,
}

impl Size {
    /// Picks this size from `machines`, which are ordered from smallest to largest.
    pub(crate) fn choose(self, machines: [&'static str; 4]) -> &'static str {
        machines[self as usize]
    }
}
