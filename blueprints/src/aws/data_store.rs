//! What the databases and the cache have in common.

use terrane::prelude::*;
use terrane_random as random;

use super::{Network, SecurityGroupRef, Subnets};
use crate::TierDefaults;

/// Times are UTC. AWS refuses windows that overlap.
pub const BACKUP_WINDOW: &str = "02:00-03:00";
pub const MAINTENANCE_WINDOW: &str = "sun:03:30-sun:04:30";
pub const ADMINISTRATOR: &str = "administrator";

/// A data store's name, tier and place in the network.
pub struct Placement {
    pub name: String,
    pub tier: TierDefaults,
    pub security_group: SecurityGroupRef,
    pub subnet_ids: Expr<List<String>>,
}

/// Adds the security group of the store whose name ends in `name`.
pub fn place(scope: &Scope, network: &Network, name: &str, subnets: Option<&Subnets>) -> Placement {
    Placement {
        name: scope.name(name),
        tier: TierDefaults::of(scope.tier()),
        security_group: SecurityGroupRef::add(scope, network, name),
        subnet_ids: subnets.unwrap_or(&network.database_subnets).ids.clone(),
    }
}

/// The name of the snapshot to take when `name` is destroyed, if the tier takes final snapshots.
///
/// It ends in random digits, since the snapshot of an earlier database of the same name may still be there.
pub fn final_snapshot(scope: &Scope, name: &str) -> Option<Expr<String>> {
    TierDefaults::of(scope.tier()).protected.then(|| {
        let name = random::Id::builder().prefix(format!("{name}-final-")).byte_length(3);
        scope.add("final_snapshot", name.build()).hex()
    })
}
