//! SQS queues.

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

use super::{
    EncryptionKeyRef, Grantee,
    cross_account::{self, Access, ResourcePolicy, Statements},
    key,
    policy::allow,
};
use crate::{Sharing, TierDefaults, debug::debug_with_getters};

const DAY: u32 = 24 * 60 * 60;

/// An SQS queue, with a dead-letter queue for messages that keep failing.
///
/// # Enforced
///
/// - Both are encrypted, so SQS accepts only signed requests over HTTPS.
/// - Messages are kept for 4 days. The dead-letter queue keeps them for 14, because a message keeps its age when it is
///   moved.
/// - An alarm fires while the dead-letter queue has messages. It notifies only the `alarm_topics`.
/// - In production both queues have `prevent_destroy`.
///
/// # Testing
///
/// Applied on an emulator.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct Queue {
    /// The last part of its name. Default: `queue`.
    #[builder(default = "queue".to_owned(), setter(into))]
    pub name: String,
    /// How many times a message is received before it moves to the dead-letter queue. Default: 5.
    #[builder(default = 5)]
    pub attempts: u32,
    /// How many seconds a consumer has to process a message before it is delivered again. Default: 60.
    #[builder(default = 60)]
    pub visibility_seconds: u32,
    /// The KMS key for its messages. Default: SQS managed encryption (SSE-SQS).
    #[builder(default, setter(transform = |key: &EncryptionKeyRef| Some(key.clone())))]
    pub key: Option<EncryptionKeyRef>,
    /// The ARNs of SNS topics that the alarm notifies.
    #[builder(default, setter(transform = |topics: impl IntoExpr<Set<String>>| topics.into_expr()))]
    pub alarm_topics: Expr<Set<String>>,
    /// A setting that can make it use another stack's queue.
    #[builder(default, setter(transform = |sharing: &Sharing| Some(sharing.clone())))]
    pub sharing: Option<Sharing>,
}

/// A queue, either this stack's own or shared from another stack.
#[derive(Clone)]
pub struct QueueRef {
    scope: Scope,
    shared: SharedQueue,
    policy_statements: Statements,
}

debug_with_getters!(QueueRef: name, arn, url);

#[derive(Clone, Contract)]
struct SharedQueue {
    name: Expr<String>,
    arn: Expr<String>,
    url: Expr<String>,
    dead_letter_url: Expr<String>,
    key_arns: Expr<List<String>>,
}

impl Component for Queue {
    type Handle = QueueRef;

    fn add_to(self, scope: &Scope) -> QueueRef {
        let shared = Sharing::resolve(self.sharing.as_ref(), scope, &self.name, || self.create(scope));
        QueueRef { scope: scope.clone(), shared, policy_statements: Statements::default() }
    }
}

impl Queue {
    fn create(&self, scope: &Scope) -> SharedQueue {
        if !(1..=1000).contains(&self.attempts) {
            scope.fail(format!("`attempts` is {}, but SQS allows 1 to 1000", self.attempts));
        }
        if self.visibility_seconds > DAY / 2 {
            scope.fail(format!("`visibility_seconds` is {}, but SQS allows 43200 at most", self.visibility_seconds));
        }
        let encrypted = |name: &str| match &self.key {
            Some(key) => aws::SqsQueue::builder().name(name).kms_master_key_id(&key.arn),
            None => aws::SqsQueue::builder().name(name).sqs_managed_sse_enabled(true),
        };
        let dead_name = scope.name(&format!("{}-dead", self.name));
        let is_protected = TierDefaults::of(scope.tier()).protected;
        let dead = encrypted(&dead_name).message_retention_seconds(14 * DAY);
        let dead = scope.add("dead", dead.build().prevent_destroy(is_protected));
        let queue = encrypted(&scope.name(&self.name))
            .message_retention_seconds(4 * DAY)
            .visibility_timeout_seconds(self.visibility_seconds)
            .receive_wait_time_seconds(20)
            .redrive_policy(json_expr!({ "deadLetterTargetArn": dead.arn(), "maxReceiveCount": self.attempts }));
        let queue = scope.add("queue", queue.build().prevent_destroy(is_protected));

        let alarm = aws::CloudwatchMetricAlarm::builder()
            .alarm_name(dead_name)
            .alarm_description("Messages have failed every attempt")
            .namespace("AWS/SQS")
            .metric_name("ApproximateNumberOfMessagesVisible")
            .dimensions([("QueueName", dead.name())])
            .statistic("Maximum")
            .period(300)
            .evaluation_periods(1)
            .comparison_operator("GreaterThanThreshold")
            .threshold(0)
            .treat_missing_data("notBreaching")
            .alarm_actions(&self.alarm_topics);
        scope.add("alarm", alarm.build());
        let key_arns = key::arns(self.key.as_ref());
        SharedQueue { name: queue.name(), arn: queue.arn(), url: queue.url(), dead_letter_url: dead.url(), key_arns }
    }
}

impl QueueRef {
    /// Its name.
    pub fn name(&self) -> Expr<String> {
        self.shared.name.clone()
    }

    /// Its ARN.
    pub fn arn(&self) -> Expr<String> {
        self.shared.arn.clone()
    }

    /// Its URL.
    pub fn url(&self) -> Expr<String> {
        self.shared.url.clone()
    }

    /// The URL of its dead-letter queue.
    pub fn dead_letter_url(&self) -> Expr<String> {
        self.shared.dead_letter_url.clone()
    }

    /// Lets `grantee` send messages.
    #[track_caller]
    pub fn grant_send(&self, grantee: &impl Grantee) {
        self.grant(grantee, "send", &["sqs:SendMessage"], &["kms:Decrypt", "kms:GenerateDataKey"]);
    }

    /// Lets `grantee` receive and delete messages.
    #[track_caller]
    pub fn grant_consume(&self, grantee: &impl Grantee) {
        let actions = ["sqs:ChangeMessageVisibility", "sqs:DeleteMessage", "sqs:ReceiveMessage"];
        self.grant(grantee, "consume", &actions, &["kms:Decrypt"]);
    }

    #[track_caller]
    fn grant(&self, grantee: &impl Grantee, intent: &str, actions: &[&str], key_actions: &'static [&'static str]) {
        let actions = ["sqs:GetQueueAttributes", "sqs:GetQueueUrl"].iter().chain(actions);
        let (statements, keys) = (vec![allow(actions, [self.arn()])], self.shared.key_arns.clone());
        grantee.role().grant(&self.scope, intent, key::with_key_use(statements.clone(), &keys, "sqs", key_actions));
        let policy = ResourcePolicy::Queue { url: self.url(), so_far: self.policy_statements.clone() };
        let access = Access { resource: self.arn(), policy, statements, keys, key_actions };
        cross_account::allow_in_resource_policy(&self.scope, grantee.role(), access);
    }
}
