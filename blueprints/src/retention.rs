//! How long a bucket keeps objects, on any cloud.

use terrane::Scope;

use crate::TierDefaults;

/// Days for which each earlier version of a state can be restored.
pub const STATE_VERSION_DAYS: u32 = 90;

/// Returns how many days earlier versions are kept. Reports an error if either period is 0.
pub fn version_days(scope: &Scope, tier: TierDefaults, keep_versions: Option<u32>, expire_after: Option<u32>) -> u32 {
    if [keep_versions, expire_after].contains(&Some(0)) {
        scope.fail("`expire_after_days` and `keep_versions_days` must be at least 1");
    }
    keep_versions.unwrap_or(tier.backup_days)
}
