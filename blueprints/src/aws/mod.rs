//! Blocks and stacks for AWS.

mod bucket;
mod inbox;
mod key;
mod log_bucket;
mod log_group;
mod lookup;
mod queue;
mod role;

pub use bucket::{Bucket, BucketRef};
pub use inbox::Inbox;
pub use key::{EncryptionKey, KeyRef};
pub use log_bucket::{LogBucket, LogBucketRef};
pub use log_group::{LogGroup, LogGroupRef};
pub use queue::{Queue, QueueRef};
pub use role::{Grantee, Role, RoleRef, Trust};

pub use crate::Sharing;
