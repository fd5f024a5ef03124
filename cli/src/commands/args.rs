//! The groups of options that several commands share.

use anyhow::Result;

use crate::{
    engine::{Engine, EngineArgs},
    operations::{
        guards::{behind::CheckoutArgs, lost_state, missing_state, unsaved_state::StatePusher},
        plan::{
            apply::Applier,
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

/// The options of every command that runs the engine on selected stacks.
#[derive(clap::Args)]
pub struct StackArgs {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub engine: EngineArgs,
}

/// The options of `plan` and `drift`.
#[derive(clap::Args)]
pub struct PlanningArgs {
    /// Split the selected stacks into equal parts and run only one, as in `2/5`
    #[arg(long, value_name = "PART")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub target: StackArgs,
    #[command(flatten)]
    pub report: ReportArgs,
}

/// The options of every command that applies.
#[derive(clap::Args)]
pub struct ChangeArgs {
    /// If a state cannot be saved to its backend, push it to the git remote, encrypted with TERRANE_KEY. Meant for CI runners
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
    /// `missing_flag` is as in [`Approval`]. With `ask_nothing`, there are no prompts, and only flags can approve.
    pub fn applier<'a>(
        &'a self,
        engine: &'a Engine,
        ask_nothing: bool,
        missing_flag: Option<String>,
    ) -> Result<Applier<'a>> {
        self.approval.check(engine.fleet)?;
        let (may_ask, allow_behind) = (!ask_nothing && console::is_interactive(), self.checkout.allow_behind);
        Ok(Applier {
            engine,
            approval: Approval { args: &self.approval, may_ask, missing_flag, allow_behind },
            report: &self.report,
            reviewed: None,
            left_blocks: Default::default(),
            checkout: &self.checkout,
            state_pusher: self.push_unsaved_state.then(|| StatePusher::prepare(engine.fleet)).transpose()?,
        })
    }
}

impl StackArgs {
    /// Runs synth, locks the project, selects the stacks and passes them to `work`.
    pub fn with_engine(
        &self,
        project: &Project,
        command: &'static str,
        work: impl FnOnce(&Engine, Stacks) -> Result<Exit>,
    ) -> Result<Exit> {
        let fleet = Fleet::lock(project)?;
        let stacks = self.selection.choose(&fleet)?;
        fleet.check_synth_errors(&stacks)?;
        lost_state::check(&fleet, &stacks)?;
        missing_state::remember(&fleet, &stacks)?;
        work(&Engine::new(&fleet, &self.engine, command)?, stacks)
    }
}
