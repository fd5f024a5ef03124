//! The jobs that a fleet needs, on any CI system.
//!
//! Each system's templates give a job `$TERRANE_ENVIRONMENT`, `$TERRANE_SHARD` and the folder `$TERRANE_REVIEWED`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use terrane_common::StackPath;

use super::settings::check_characters;
use crate::{
    project::{Fleet, Stacks, promotion},
    support::exit::refuse,
};

const SHARD: &str = "--shard \"$TERRANE_SHARD\"";

pub struct Jobs {
    pub plan: Job,
    pub drift: Job,
    pub promotion: Vec<Step>,
    /// The environments that have stacks with local state, which a runner cannot see.
    pub left_out: BTreeSet<String>,
    pub stacks_per_runner: usize,
}

/// One step of the promotion, which starts once those before it have passed.
pub enum Step {
    Run(Job),
    /// Waits for a person to approve the plans of the previous step. All gates of a stage share one `environment`.
    Gate {
        name: String,
        environment: String,
    },
}

/// Runs `terrane` once for each environment of its stacks, or for each shard of one.
#[derive(Clone)]
pub struct Job {
    pub name: String,
    pub stacks: Stacks,
    pub work: JobKind,
    pub is_sharded: bool,
    pub arguments: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum JobKind {
    /// Plans that nothing depends on.
    Check,
    /// Plans for a person to confirm, which are recorded in `$TERRANE_REVIEWED`.
    Preview,
    /// Takes approvals in `"$@"`.
    Apply,
    /// Like `Apply`, but the plans must match the records in `$TERRANE_REVIEWED`.
    ApplyReviewed,
    Accept,
}

impl Jobs {
    pub fn of(fleet: &Fleet, stacks_per_runner: usize) -> Result<Self> {
        let is_local = |stack: &StackPath| fleet.entry(stack).has_local_state();
        let (local, all): (Stacks, Stacks) = fleet.paths().cloned().partition(is_local);
        if let Some(stack) = local.iter().find(|stack| all.is_empty() || fleet.entry(stack).promote.is_some()) {
            refuse!(
                "{stack} has local state, which a CI runner would neither have nor keep. \
                 Give it a remote `[terrane.backend]`"
            );
        }
        all.iter().try_for_each(|stack| check_characters("the environment", stack.environment()))?;
        let stages = promotion::stages(fleet).into_iter();
        let plan = Job::plan("plan".to_owned(), all, JobKind::Check, "");
        Ok(Self {
            drift: Job { name: "drift".to_owned(), arguments: format!("drift {SHARD}"), ..plan.clone() },
            plan,
            promotion: stages.flat_map(|(number, stacks)| stage(fleet, number, &stacks, stacks_per_runner)).collect(),
            left_out: local.iter().map(|stack| stack.environment().to_owned()).collect(),
            stacks_per_runner,
        })
    }
}

impl Job {
    fn plan(name: String, stacks: Stacks, work: JobKind, flags: &str) -> Self {
        let record = if work == JobKind::Preview { " --record \"$TERRANE_REVIEWED\"" } else { "" };
        let arguments = format!("plan --details --no-state-lock{flags} {SHARD}{record}");
        Self { name, stacks, work, is_sharded: true, arguments }
    }

    /// The credentials that it needs: `read` or `write`.
    pub fn access(&self) -> &'static str {
        if matches!(self.work, JobKind::Check | JobKind::Preview) { "read" } else { "write" }
    }

    pub fn applies(&self) -> bool {
        matches!(self.work, JobKind::Apply | JobKind::ApplyReviewed)
    }
}

/// How many of `stacks` each environment has.
pub fn by_environment(stacks: &Stacks) -> BTreeMap<&str, usize> {
    let mut sizes = BTreeMap::new();
    stacks.iter().for_each(|stack| *sizes.entry(stack.environment()).or_default() += 1);
    sizes
}

fn stage(fleet: &Fleet, number: u32, stacks: &Stacks, stacks_per_runner: usize) -> Vec<Step> {
    let mut steps = Vec::new();
    let (mut work, mut confirm) = (JobKind::Apply, "");
    if !promotion::confirming(fleet, stacks).is_empty() {
        work = JobKind::ApplyReviewed;
        confirm = " --confirm \"$TERRANE_ENVIRONMENT\" --reviewed \"$TERRANE_REVIEWED\"";
    }

    // One runner orders its own stacks. Waves are for ordering stacks between runners.
    let reads_across = |stack: &StackPath| {
        let is_elsewhere = |dependency: &StackPath| dependency.environment() != stack.environment();
        fleet.dependencies(stack).iter().any(|dependency| stacks.contains(dependency) && is_elsewhere(dependency))
    };
    let needs_waves =
        by_environment(stacks).values().any(|size| *size > stacks_per_runner) || stacks.iter().any(reads_across);
    // A dependent may have no plan to review until its dependency is applied.
    let reads_within = stacks.iter().any(|stack| !fleet.dependencies(stack).is_disjoint(stacks));
    let has_waves = needs_waves || (work == JobKind::ApplyReviewed && reads_within);
    let mut waves = BTreeMap::<_, Stacks>::new();
    for (stack, wave) in fleet.waves(stacks) {
        waves.entry(has_waves.then_some(wave)).or_default().insert(stack);
    }
    // Signing in may leave files in the checkout.
    let promote = format!("promote --allow-dirty --stage {number}");
    for (wave, stacks) in waves {
        let (name, flags) = wave.map(|wave| (format!("-wave-{wave}"), format!(" --wave {wave}"))).unwrap_or_default();
        if work == JobKind::ApplyReviewed {
            let selection = if wave.is_some() { format!(" --stage {number}{flags}") } else { String::new() };
            steps.push(Step::Run(Job::plan(
                format!("plan-{number}{name}"),
                stacks.clone(),
                JobKind::Preview,
                &selection,
            )));
            steps.push(Step::Gate {
                name: format!("confirm-{number}{name}"),
                environment: format!("terrane-confirm-{number}"),
            });
        }
        let arguments = format!("{promote} --step apply{flags} {SHARD}{confirm} \"$@\"");
        let name = format!("apply-{number}{name}");
        steps.push(Step::Run(Job { name, stacks, work, is_sharded: needs_waves, arguments }));
    }

    let has_acceptance =
        |stack: &&StackPath| fleet.entry(stack).promote.iter().any(|promote| !promote.accept.is_empty());
    let stacks: Stacks = stacks.iter().filter(has_acceptance).cloned().collect();
    if !stacks.is_empty() {
        let (name, arguments) = (format!("accept-{number}"), format!("{promote} --step accept"));
        steps.push(Step::Run(Job { name, stacks, work: JobKind::Accept, is_sharded: false, arguments }));
    }
    steps
}
