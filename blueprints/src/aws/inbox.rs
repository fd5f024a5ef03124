//! A small, complete service.

use schemars::JsonSchema;
use serde::Deserialize;
use terrane::prelude::*;

use super::{Bucket, EncryptionKey, LogBucket, LogGroup, Queue, Role, Trust};
use crate::Sharing;

/// A bucket for files, a queue of jobs, and a role and log group for the ECS tasks that process them. It needs no other
/// stack.
///
/// # Outputs
///
/// `bucket`, `queue_url`, `role_arn` and `log_group`.
///
/// # Enforced
///
/// Everything that its building blocks enforce. It creates its own key and log bucket. The role may read and write the
/// bucket, send to and consume the queue, and write logs.
///
/// # Testing
///
/// Applied on an emulator, except for the access logging.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Inbox {
    /// Whether the stack creates the bucket, or uses another stack's.
    pub files: Sharing,
    /// Days after which files are deleted. By default, they are kept.
    pub expire_after_days: Option<u32>,
    /// How many times a message is received before it moves to the dead-letter queue. Default: 5.
    pub attempts: Option<u32>,
    /// The ARNs of SNS topics to notify when the dead-letter queue has messages.
    pub alarm_topics: Vec<String>,
}

impl Blueprint for Inbox {
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    fn build(&self, stack: &Stack) -> Result<()> {
        let key = stack.add("key", EncryptionKey::builder().build());
        let access_logs = stack.add("access_logs", LogBucket::builder().build());
        let files = Bucket::builder().name("files").key(&key).expire_after_days(self.expire_after_days);
        let files = stack.add("files", files.access_logs(&access_logs).sharing(&self.files).build());
        let mut jobs = Queue::builder().name("jobs").key(&key).alarm_topics(&self.alarm_topics).build();
        jobs.attempts = self.attempts.unwrap_or(jobs.attempts);
        let jobs = stack.add("jobs", jobs);
        let logs = stack.add("logs", LogGroup::builder().key(&key).build());

        let worker = stack.add("worker", Role::builder().name("worker").trust(Trust::ecs_tasks()).build());
        files.grant_read(&worker);
        files.grant_write(&worker);
        jobs.grant_send(&worker);
        jobs.grant_consume(&worker);
        logs.grant_write(&worker);

        stack.output("bucket", files.name());
        stack.output("queue_url", jobs.url());
        stack.output("role_arn", worker.arn());
        stack.output("log_group", logs.name());
        Ok(())
    }
}
