//! Pub/Sub as a queue.

use terrane::prelude::*;
use terrane_google as google;
use typed_builder::TypedBuilder;

use super::Grantee;
use crate::{Sharing, TierDefaults, debug::debug_with_getters};

/// A Pub/Sub topic with one subscription, and a dead-letter topic and subscription for messages that keep failing.
///
/// # Enforced
///
/// - Both subscriptions keep messages for 7 days, and neither subscription expires when it is idle.
/// - The Pub/Sub service agent gets the two roles that it needs to forward messages to the dead-letter topic.
/// - In production both subscriptions have `prevent_destroy`.
///
/// # Testing
///
/// Applied with a mock provider.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct Queue {
    /// The last part of its name. Default: `queue`.
    #[builder(default = "queue".to_owned(), setter(into))]
    pub name: String,
    /// How many times a message is delivered before it moves to the dead-letter topic, from 5 to 100. Default: 5.
    #[builder(default = 5)]
    pub attempts: u32,
    /// How many seconds a consumer has to process a message before it is delivered again, from 10 to 600. Default: 60.
    #[builder(default = 60)]
    pub visibility_seconds: u32,
    /// The name of a Cloud KMS key that the project's Pub/Sub service agent may use. Default: Google-managed
    /// encryption.
    #[builder(default, setter(strip_option, into))]
    pub key: Option<Expr<String>>,
    /// A setting that can make it use another stack's queue.
    #[builder(default, setter(transform = |sharing: &Sharing| Some(sharing.clone())))]
    pub sharing: Option<Sharing>,
}

/// A queue, either this stack's own or shared from another stack.
#[derive(Clone)]
pub struct QueueRef {
    scope: Scope,
    shared: SharedQueue,
}

debug_with_getters!(QueueRef: topic, subscription);

#[derive(Clone, Contract)]
struct SharedQueue {
    topic: Expr<String>,
    subscription: Expr<String>,
    dead_letter_subscription: Expr<String>,
}

impl Component for Queue {
    type Handle = QueueRef;

    fn add_to(self, scope: &Scope) -> QueueRef {
        let create = || self.create(scope);
        QueueRef { scope: scope.clone(), shared: Sharing::resolve(self.sharing.as_ref(), scope, &self.name, create) }
    }
}

impl Queue {
    fn create(&self, scope: &Scope) -> SharedQueue {
        if !(5..=100).contains(&self.attempts) || !(10..=600).contains(&self.visibility_seconds) {
            scope.fail("Pub/Sub allows from 5 to 100 `attempts`, and from 10 to 600 `visibility_seconds`");
        }
        let pair = |id: &str, name: String| {
            let topic = scope.add(id, google::PubsubTopic::builder().name(&name).kms_key_name(&self.key).build());
            let subscription = google::PubsubSubscription::builder()
                .name(name)
                .topic(topic.id())
                .message_retention_duration("604800s")
                .expiration_policy(|never| never.ttl(""));
            (topic, subscription)
        };
        let (dead, dead_letters) = pair("dead_topic", scope.name(&format!("{}-dead", self.name)));
        // A subscription holds the messages, and is replaced with its topic.
        let is_protected = TierDefaults::of(scope.tier()).protected;
        let dead_letters = scope.add("dead_subscription", dead_letters.build().prevent_destroy(is_protected));
        let (topic, subscription) = pair("topic", scope.name(&self.name));
        let subscription = subscription
            .ack_deadline_seconds(self.visibility_seconds)
            .retry_policy(|retry| retry.minimum_backoff("10s").maximum_backoff("600s"))
            .dead_letter_policy(|policy| policy.dead_letter_topic(dead.id()).max_delivery_attempts(self.attempts));
        let subscription = scope.add("subscription", subscription.build().prevent_destroy(is_protected));

        let project = scope.add("project", google::data::Project::builder().build()).number();
        let agent = format_expr!("serviceAccount:service-{project}@gcp-sa-pubsub.iam.gserviceaccount.com");
        scope.add("forward_to_dead", publisher(dead.id(), &agent));
        scope.add("take_failed", subscriber(subscription.id(), &agent));
        SharedQueue { topic: topic.id(), subscription: subscription.id(), dead_letter_subscription: dead_letters.id() }
    }
}

impl QueueRef {
    /// Its topic, as `projects/…/topics/…`.
    pub fn topic(&self) -> Expr<String> {
        self.shared.topic.clone()
    }

    /// Its subscription, as `projects/…/subscriptions/…`.
    pub fn subscription(&self) -> Expr<String> {
        self.shared.subscription.clone()
    }

    /// Its dead-letter subscription. No alarm watches it.
    pub fn dead_letter_subscription(&self) -> Expr<String> {
        self.shared.dead_letter_subscription.clone()
    }

    /// Lets `grantee` publish messages.
    #[track_caller]
    pub fn grant_send(&self, grantee: &impl Grantee) {
        let account = grantee.service_account();
        self.scope.add(&account.grant_id("send"), publisher(self.topic(), &account.member()));
    }

    /// Lets `grantee` receive and acknowledge messages.
    #[track_caller]
    pub fn grant_consume(&self, grantee: &impl Grantee) {
        let account = grantee.service_account();
        self.scope.add(&account.grant_id("consume"), subscriber(self.subscription(), &account.member()));
    }
}

fn publisher(topic: Expr<String>, member: &Expr<String>) -> impl Component {
    google::PubsubTopicIamMember::builder().topic(topic).role("roles/pubsub.publisher").member(member).build()
}

fn subscriber(subscription: Expr<String>, member: &Expr<String>) -> impl Component {
    let grant = google::PubsubSubscriptionIamMember::builder().subscription(subscription);
    grant.role("roles/pubsub.subscriber").member(member).build()
}
