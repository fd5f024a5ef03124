//! The Google Cloud resources that are protected in production.

use terrane::Block;
use terrane_google as google;

/// Turns off the protection of `block`, if it is one of them.
pub(crate) fn lift(block: &mut Block) {
    block.edit::<google::CloudRunV2Service>(|run| run.deletion_protection(false).build().prevent_destroy(false));
    block.edit::<google::ContainerCluster>(|gke| gke.deletion_protection(false).build().prevent_destroy(false));
    block.edit::<google::PubsubSubscription>(|subscription| subscription.build().prevent_destroy(false));
    block.edit::<google::SqlDatabaseInstance>(|db| db.deletion_protection(false).build().prevent_destroy(false));
    block.edit::<google::StorageBucket>(|bucket| bucket.build().prevent_destroy(false));
    // An edit would replace all of `settings`.
    if block.arguments::<google::SqlDatabaseInstance>().is_some() {
        block.raw_argument("settings.deletion_protection_enabled", false);
    }
}
