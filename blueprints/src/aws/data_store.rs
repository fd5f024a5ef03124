//! What the databases and the cache have in common.

use terrane::prelude::*;
use terrane_random as random;

use crate::TierDefaults;

/// Times are UTC. AWS refuses windows that overlap.
pub const BACKUP_WINDOW: &str = "02:00-03:00";
pub const MAINTENANCE_WINDOW: &str = "sun:03:30-sun:04:30";
pub const ADMINISTRATOR: &str = "administrator";

/// The name of the snapshot to take when `name` is destroyed, in a tier that takes one.
///
/// It ends in random digits, since the snapshot of an earlier database of the same name may still be there.
pub fn final_snapshot(scope: &Scope, name: &str) -> Option<Expr<String>> {
    TierDefaults::of(scope.tier()).protected.then(|| {
        let name = random::Id::builder().prefix(format!("{name}-final-")).byte_length(3);
        scope.add("final_snapshot", name.build()).hex()
    })
}
