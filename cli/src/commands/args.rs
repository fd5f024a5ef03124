//! The groups of options that several commands share.

use anyhow::Result;

use crate::{
    engine::{Engine, EngineArgs},
    operations::{
        guards::{behind::CheckoutArgs, lost_state, unsaved_state::Rescue},
        plan::{
            apply::Rollout,
            approval::{Approval, ApprovalArgs},
        },
    },
    project::{
        Fleet, Project, Stacks,
        selection::{Selection, Shard},
    },
    report::ReportArgs,
    support::{console, exit::Exit},
};

/// What every command that runs an engine on chosen stacks takes.
#[derive(clap::Args)]
pub struct Target {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub engine: EngineArgs,
}

/// What `plan` and `drift` both take.
#[derive(clap::Args)]
pub struct PlanningArgs {
    /// Take only this part of the selection, as in `2/5`
    #[arg(long, value_name = "PART")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub report: ReportArgs,
}

/// What every command that applies takes.
#[derive(clap::Args)]
pub struct ChangeArgs {
    /// If a backend refuses a state, push it to the git remote, encrypted with TERRANE_KEY. For machines that do not last
    #[arg(long, env = "TERRANE_PUSH_UNSAVED_STATE", hide_env_values = true, help_heading = None)]
    pub push_unsaved_state: bool,
    #[command(flatten)]
    pub approval: ApprovalArgs,
    #[command(flatten)]
    pub checkout: CheckoutArgs,
    #[command(flatten)]
    pub report: ReportArgs,
}

impl ChangeArgs {
    /// `missing_flag` is as in [`Approval`]. With `ask_nothing`, only flags approve.
    pub fn rollout<'a>(
        &'a self,
        engine: &'a Engine,
        ask_nothing: bool,
        missing_flag: Option<String>,
    ) -> Result<Rollout<'a>> {
        self.approval.check(engine.fleet)?;
        let (may_ask, allow_behind) = (!ask_nothing && console::is_interactive(), self.checkout.allow_behind);
        Ok(Rollout {
            engine,
            approval: Approval { args: &self.approval, may_ask, missing_flag, allow_behind },
            report: &self.report,
            reviewed: None,
            checkout: &self.checkout,
            rescue: self.push_unsaved_state.then(|| Rescue::prepare(engine.fleet)).transpose()?,
        })
    }
}

impl Target {
    /// Runs synth, takes the lock, chooses the stacks and hands them to `work`.
    pub fn with_engine(
        &self,
        project: &Project,
        command: &'static str,
        work: impl FnOnce(&Engine, Stacks) -> Result<Exit>,
    ) -> Result<Exit> {
        let fleet = Fleet::lock(project)?;
        let stacks = self.selection.choose(&fleet)?;
        fleet.check_whole(&stacks)?;
        lost_state::check(&fleet, &stacks)?;
        work(&Engine::new(&fleet, &self.engine, command)?, stacks)
    }
}
