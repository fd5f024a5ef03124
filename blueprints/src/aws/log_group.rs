//! CloudWatch log groups.

use terrane::prelude::*;
use terrane_aws as aws;
use typed_builder::TypedBuilder;

use super::{EncryptionKeyRef, Grantee, cross_account, key, policy::allow};
use crate::TierDefaults;
use crate::debug::debug_with_getters;

/// The only periods that CloudWatch Logs accepts.
const RETENTION_DAYS: [u32; 22] =
    [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653];

/// A CloudWatch log group.
///
/// # Enforced
///
/// Logs expire. In production the group and its logs stay when the block is destroyed.
///
/// # Testing
///
/// Applied on an emulator.
#[derive(Clone, Debug, TypedBuilder)]
#[non_exhaustive]
pub struct LogGroup {
    /// The last part of its name. Default: `logs`.
    #[builder(default = "logs".to_owned(), setter(into))]
    pub name: String,
    /// The KMS key for its logs. Default: the built-in encryption of CloudWatch Logs.
    #[builder(default, setter(transform = |key: &EncryptionKeyRef| Some(key.clone())))]
    pub key: Option<EncryptionKeyRef>,
    /// Days after which logs are deleted. Default: the tier's `log_days`.
    #[builder(default, setter(into))]
    pub expire_after_days: Option<u32>,
}

/// A log group in a stack.
#[derive(Clone)]
pub struct LogGroupRef {
    scope: Scope,
    group: aws::CloudwatchLogGroup,
    key: Option<EncryptionKeyRef>,
}

debug_with_getters!(LogGroupRef: name, arn);

impl Component for LogGroup {
    type Handle = LogGroupRef;

    fn add_to(self, scope: &Scope) -> LogGroupRef {
        let group = scope.add("group", self.resource(scope, &scope.name(&self.name)));
        LogGroupRef { scope: scope.clone(), group, key: self.key }
    }
}

impl LogGroup {
    /// The group that an AWS service logs to. If the service created the group itself, the logs would never expire.
    pub(crate) fn for_service(scope: &Scope, id: &str, name: &str, key: &EncryptionKeyRef) -> aws::CloudwatchLogGroup {
        scope.add(id, Self::builder().key(key).build().resource(scope, name))
    }

    fn resource(&self, scope: &Scope, name: &str) -> terrane::Resource<aws::CloudwatchLogGroup> {
        let tier = TierDefaults::of(scope.tier());
        let days = self.expire_after_days.unwrap_or(tier.log_days);
        if !RETENTION_DAYS.contains(&days) {
            scope.fail(format!("CloudWatch cannot keep logs for {days} days; choose one of {RETENTION_DAYS:?}"));
        }
        aws::CloudwatchLogGroup::builder()
            .name(name)
            .retention_in_days(days)
            .kms_key_id(self.key.as_ref().map(|key| &key.arn))
            .skip_destroy(tier.protected)
            .build()
    }
}

impl LogGroupRef {
    /// Its name.
    pub fn name(&self) -> Expr<String> {
        self.group.name()
    }

    /// Its ARN.
    pub fn arn(&self) -> Expr<String> {
        self.group.arn()
    }

    /// Lets `grantee` write logs.
    #[track_caller]
    pub fn grant_write(&self, grantee: &impl Grantee) {
        grantee.role().grant(&self.scope, "write", self.with_writing(Vec::new()));
        cross_account::refuse(&self.scope, grantee.role(), self.arn(), "writing to a log group");
    }

    /// `statements`, and the statements that allow writing logs.
    pub(super) fn with_writing(&self, mut statements: Vec<Json>) -> Expr<Any> {
        let actions = ["logs:CreateLogStream", "logs:DescribeLogStreams", "logs:PutLogEvents"];
        statements.push(allow(actions, [format_expr!("{}:*", self.arn())]));
        let key_actions = ["kms:Decrypt", "kms:DescribeKey", "kms:GenerateDataKey"];
        key::with_key_use(statements, &key::arns(self.key.as_ref()), "logs", &key_actions)
    }
}
