//! The AWS resources that are protected in production.

use terrane::Block;
use terrane_aws as aws;

/// Turns off the protection of `block`, if it is one of them.
pub(crate) fn lift(block: &mut Block) {
    block.edit::<aws::DbInstance>(|db| db.deletion_protection(false).build().prevent_destroy(false));
    block.edit::<aws::DocdbCluster>(|db| db.deletion_protection(false).build().prevent_destroy(false));
    block.edit::<aws::ElasticacheReplicationGroup>(|cache| cache.build().prevent_destroy(false));
    block.edit::<aws::KmsKey>(|key| key.build().prevent_destroy(false));
    block.edit::<aws::Lb>(|lb| lb.enable_deletion_protection(false).build().prevent_destroy(false));
    block.edit::<aws::S3Bucket>(|bucket| bucket.build().prevent_destroy(false));
    block.edit::<aws::SecretsmanagerSecret>(|secret| secret.build().prevent_destroy(false));
    block.edit::<aws::SqsQueue>(|queue| queue.build().prevent_destroy(false));
}
