//! The company's own defaults. Services use these in place of the library's blocks, so one edit here reaches them all.

use terrane_blueprints::aws::*;

/// How long a replaced or deleted object can be restored.
const KEEP_VERSIONS_DAYS: u32 = 45;

/// A bucket that is encrypted with the network's key, and whose every request is logged.
pub fn bucket(network: &Network, mut bucket: Bucket) -> Bucket {
    bucket.key = Some(network.key.clone());
    bucket.access_logs = Some(network.logs.clone());
    bucket.keep_versions_days.get_or_insert(KEEP_VERSIONS_DAYS);
    bucket
}
