//! How many containers a service runs, on any cloud.

use terrane::Scope;

use crate::TierDefaults;

/// The minimum and maximum number of containers. A service that starts on demand has a default minimum that is one
/// lower, but its maximum must be at least 1.
pub fn bounds(scope: &Scope, min: Option<u32>, max: Option<u32>, starts_on_demand: bool) -> (u32, u32) {
    let min = min.unwrap_or(u32::from(!starts_on_demand) + u32::from(TierDefaults::of(scope.tier()).high_availability));
    let needed = min.max(u32::from(starts_on_demand));
    let max = max.unwrap_or(needed.saturating_mul(4));
    if max < needed {
        scope.fail(format!("`max_replicas` is {max}, but must be at least {needed}; raise it, or lower `replicas`"));
    }
    (min, max)
}
