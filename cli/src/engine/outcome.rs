//! The result of a run for each stack.

use std::collections::BTreeMap;

use serde::Serialize;
use terrane_common::StackPath;

use super::{
    changes::Changes,
    diagnostic::{Diagnostic, EngineFailure},
};
use crate::{project::Stacks, support::exit::Exit};

/// Outcomes by stack.
pub type Outcomes = BTreeMap<StackPath, Outcome>;

#[derive(Clone, Serialize)]
pub struct Outcome {
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    /// If the plan is one that an earlier command saved, how many seconds ago that was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan_age: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Unchanged,
    /// A plan with changes is ready.
    Planned,
    Drifted,
    Applied,
    Destroyed,
    /// A dependency must be applied first.
    Waiting,
    /// A stack that had to run first did not succeed.
    Skipped,
    Refused,
    Failed,
    Interrupted,
}

impl Outcome {
    pub fn because(status: Status, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..status.into() }
    }

    /// The outcome of a stack that is blocked because `other` ended with `status`.
    pub fn blocked_by(other: &StackPath, status: Status) -> Self {
        match status {
            Status::Waiting => Self::because(Status::Waiting, format!("{other} is waiting too")),
            _ => Self::because(Status::Skipped, format!("{other} must succeed first ({})", status.name())),
        }
    }

    /// Takes the result of a later step, and keeps what the plan showed.
    pub fn continue_with(&mut self, later: Self) {
        self.diagnostics.retain(|warning| !later.diagnostics.contains(warning));
        self.diagnostics.extend(later.diagnostics);
        (self.status, self.reason, self.log) = (later.status, later.reason, later.log.or(self.log.take()));
    }

    /// Sets the final status and its reason, and keeps the plan's changes and diagnostics.
    pub fn stop(&mut self, status: Status, reason: impl Into<String>) {
        (self.status, self.reason) = (status, Some(reason.into()));
    }
}

impl From<Status> for Outcome {
    fn from(status: Status) -> Self {
        Self { status, reason: None, changes: None, diagnostics: Vec::new(), log: None, plan_age: None }
    }
}

impl From<&anyhow::Error> for Outcome {
    fn from(error: &anyhow::Error) -> Self {
        let status = match Exit::of_error(error) {
            Exit::Interrupted => return Status::Interrupted.into(),
            Exit::Refused => Status::Refused,
            _ => Status::Failed,
        };
        match error.downcast_ref::<EngineFailure>() {
            Some(failure) => {
                Self { diagnostics: failure.diagnostics.clone(), ..Self::because(status, failure.headline()) }
            }
            None => Self::because(status, format!("{error:#}")),
        }
    }
}

impl Status {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether stacks that come after this one may go on.
    pub fn is_success(self) -> bool {
        self < Self::Waiting
    }
}

/// The stacks that ended as `status`.
pub fn with_status(outcomes: &Outcomes, status: Status) -> Stacks {
    outcomes.iter().filter(|(_, outcome)| outcome.status == status).map(|(stack, _)| stack.clone()).collect()
}

/// The worst status among those of `stacks` that did not succeed, and the stack that has it.
pub fn worst_failure<'a>(
    stacks: Stacks,
    outcome: impl Fn(&StackPath) -> Option<&'a Outcome>,
) -> Option<(Status, StackPath)> {
    let statuses = stacks.into_iter().filter_map(|stack| Some((outcome(&stack)?.status, stack)));
    statuses.max().filter(|(status, _)| !status.is_success())
}

/// The exit code for the worst of `outcomes`.
pub fn exit(outcomes: &Outcomes) -> Exit {
    match outcomes.values().map(|outcome| outcome.status).max() {
        Some(Status::Interrupted) => Exit::Interrupted,
        Some(Status::Failed | Status::Skipped) => Exit::Failure,
        Some(Status::Refused) => Exit::Refused,
        Some(Status::Waiting) => Exit::Waiting,
        Some(Status::Drifted) => Exit::Changes,
        _ => Exit::Success,
    }
}
