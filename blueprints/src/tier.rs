//! The defaults of each tier.

use terrane::Tier;

/// The defaults that depend on an environment's tier: development, staging or production. Every building block in this
/// crate uses them, and your own code can too.
///
/// | | Development | Staging | Production (the default) |
/// |---|---|---|---|
/// | `high_availability` | no | yes | yes |
/// | `protected` | no | no | yes |
/// | `disposable` | yes | no | no |
/// | `backup_days` | 1 | 7 | 30 |
/// | `log_days` | 14 | 30 | 365 |
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TierDefaults {
    /// Whether resources run in more than one zone.
    pub high_availability: bool,
    /// Whether data, load balancers and clusters have `prevent_destroy`, and databases take a final snapshot.
    pub protected: bool,
    /// Whether a bucket may be destroyed with objects in it, and a secret deleted with no recovery window.
    pub disposable: bool,
    /// How long backups, earlier versions and deleted secrets are kept. Cloud SQL keeps this many daily backups and one
    /// more, but restores to a point in time only within 7 days.
    pub backup_days: u32,
    /// How long logs are kept.
    pub log_days: u32,
}

impl TierDefaults {
    /// The defaults of `tier`.
    pub fn of(tier: Tier) -> Self {
        let (backup_days, log_days) = match tier {
            Tier::Development => (1, 14),
            Tier::Staging => (7, 30),
            Tier::Production => (30, 365),
        };
        let disposable = tier == Tier::Development;
        Self { high_availability: !disposable, protected: tier == Tier::Production, disposable, backup_days, log_days }
    }
}
