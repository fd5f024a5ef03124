//! `terrane promote`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use terrane_common::paths;

use super::args::{ChangeArgs, StackArgs};
use crate::{
    engine::{Engine, Outcome, Outcomes, Status, outcome},
    operations::plan::{apply::Applier, planner::Reuse},
    project::{Fleet, Project, Stacks, promotion, provider_locks, selection::Shard},
    report::Report,
    support::{
        console,
        exit::{Exit, refuse},
        files,
        git::Repository,
        interrupt,
        process::{self, OnInterrupt},
        text::{shell_word, shell_words},
    },
};

/// In the private folder: the last commit that was accepted in each environment.
const HISTORY_FILE: &str = "promoted.json";

#[derive(clap::Args)]
pub struct Args {
    /// Confirm this environment without a prompt. Give `org/env` or a unique name
    #[arg(long, value_name = "ENVIRONMENT")]
    confirm: Vec<String>,
    /// Refuse a plan whose code, values or actions differ from what `plan --record` wrote to this folder
    #[arg(long, value_name = "DIR")]
    reviewed: Option<PathBuf>,
    /// Continue even if there are uncommitted changes
    #[arg(long)]
    allow_dirty: bool,
    /// Run only this stage
    #[arg(long)]
    stage: Option<u32>,
    /// Run only one step of the stage
    #[arg(long, value_enum, requires = "stage")]
    step: Option<Step>,
    /// Apply only the stacks at this depth of the stage's dependency graph, counting from 0
    #[arg(long, requires = "step")]
    wave: Option<usize>,
    /// Split the stacks into equal parts and apply only one, as in `2/5`
    #[arg(long, value_name = "PART", requires = "step")]
    shard: Option<Shard>,
    #[command(flatten)]
    target: StackArgs,
    #[command(flatten)]
    change: ChangeArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Step {
    Apply,
    Accept,
}

struct Promotion<'a> {
    engine: &'a Engine<'a>,
    args: &'a Args,
    commit: String,
    /// The environments that were confirmed beforehand.
    confirmed: BTreeSet<&'a str>,
    outcomes: Outcomes,
    /// The names of the stacks that were applied, by environment.
    touched: BTreeMap<String, Vec<String>>,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    args.target.with_engine(project, "promote", |engine, selected| {
        let fleet = engine.fleet;
        args.change.approval.check(fleet)?;
        let stages = choose_stages(fleet, &args, &selected)?;
        let confirmed = args.confirm.iter().map(|name| fleet.find_environment(name).context("--confirm"));
        let (confirmed, commit) = (confirmed.collect::<Result<_>>()?, commit(fleet, &args)?);
        let (outcomes, touched) = Default::default();
        let mut promotion = Promotion { engine, args: &args, commit, confirmed, outcomes, touched };

        let mut stop = None;
        for (stage, stacks) in &stages {
            if let Some((stopped, _)) = &stop {
                let skipped = Outcome::because(Status::Skipped, format!("stage {stopped} did not pass"));
                promotion.outcomes.extend(stacks.iter().map(|stack| (stack.clone(), skipped.clone())));
            } else if let Err(error) = promotion.pass(*stage, stacks) {
                stop = Some((*stage, error));
            }
        }
        let exit = Report::of(engine, &promotion.outcomes).print(&args.change.report)?;
        let Some((stage, error)) = stop else { return Ok(exit) };
        console::note(format!("\nerror: promotion stopped at stage {stage}: {error:#}"));
        console::note(promotion.recovery_advice()?);
        promotion.outcomes.retain(|stack, _| stages[&stage].contains(stack));
        let exit = outcome::exit(&promotion.outcomes);
        Ok(if exit == Exit::Success { Exit::of_error(&error) } else { exit })
    })
}

impl Promotion<'_> {
    /// Applies and accepts one stage.
    fn pass(&mut self, stage: u32, stacks: &Stacks) -> Result<()> {
        let environments: BTreeSet<_> = stacks.iter().map(|stack| stack.environment()).collect();
        console::note(format!("Stage {stage}: {}", Vec::from_iter(environments.iter().copied()).join(", ")));
        if self.args.step != Some(Step::Accept) {
            self.apply(stacks)?;
        }
        if self.args.step != Some(Step::Apply) {
            // The check runs even if nothing changed. Otherwise a second try would get past a failed one.
            self.accept(stacks)?;
            let mut history = self.history()?;
            history.extend(environments.iter().map(|environment| (environment.to_string(), self.commit.clone())));
            files::write_private(&self.engine.fleet.private_path(HISTORY_FILE), serde_json::to_vec(&history)?)?;
        }
        Ok(())
    }

    fn apply(&mut self, stacks: &Stacks) -> Result<()> {
        let (engine, args) = (self.engine, self.args);
        let unconfirmed = &promotion::confirming(engine.fleet, stacks) - &self.confirmed;
        let flags: Vec<_> = unconfirmed.iter().map(|name| format!("--confirm {}", shell_word(name))).collect();
        let missing_flag = (!flags.is_empty()).then(|| flags.join(" "));
        let applier =
            Applier { reviewed: args.reviewed.as_deref(), ..args.change.applier(engine, false, missing_flag)? };
        let outcomes = applier.apply(stacks, Reuse::Replan)?;
        for (stack, outcome) in &outcomes {
            let note = match outcome.status {
                Status::Applied | Status::Destroyed => "",
                Status::Failed | Status::Interrupted if outcome.changes.is_some() => " (perhaps in part)",
                _ => continue,
            };
            self.touched.entry(stack.environment().to_owned()).or_default().push(format!("{}{note}", stack.name()));
        }
        self.outcomes.extend(outcomes);
        match outcome::worst_failure(stacks.clone(), |stack| self.outcomes.get(stack)) {
            Some((status, stack)) => bail!("{stack}: {}", status.name()),
            None => Ok(()),
        }
    }

    /// Runs the acceptance commands until one fails, which fails the stacks of its environment.
    fn accept(&mut self, stacks: &Stacks) -> Result<()> {
        let mut result = Ok(());
        for (environment, command) in promotion::acceptance(self.engine.fleet, stacks) {
            let verdict = match result {
                Ok(()) => {
                    result = self.run_acceptance(environment, command);
                    result.as_ref().map_or_else(Outcome::from, |()| Status::Ok.into())
                }
                Err(_) => Outcome::because(Status::Skipped, "its acceptance command was not run"),
            };
            for stack in stacks.iter().filter(|stack| stack.environment() == environment) {
                let outcome = self.outcomes.entry(stack.clone()).or_insert(Status::Ok.into());
                if outcome.status.is_success() && !verdict.status.is_success() {
                    (outcome.status, outcome.reason) = (verdict.status, verdict.reason.clone());
                }
            }
        }
        result
    }

    fn run_acceptance(&self, environment: &str, words: &[String]) -> Result<()> {
        let fleet = self.engine.fleet;
        let shown = shell_words(words);
        console::note(format!("{environment}: running {shown}"));
        let program = which::which_in(&words[0], std::env::var_os("PATH"), &fleet.project.root);
        let program =
            program.ok().with_context(|| format!("cannot find {environment}'s acceptance command `{shown}`"))?;
        let mut command = Command::new(program);
        command.args(&words[1..]).current_dir(&fleet.project.root).stdin(Stdio::null()).stdout(std::io::stderr());
        command.env("TERRANE_ENVIRONMENT", environment).env("TERRANE_COMMIT", &self.commit);
        // The command may well need `terrane output`.
        let status = fleet.unlocked(|| process::supervise(&mut command, OnInterrupt::StopAll, |_| {}))?;
        interrupt::check()?;
        ensure!(status.success(), "{environment}'s acceptance command `{shown}` failed ({status})");
        Ok(())
    }

    /// What was applied where, and how to undo it.
    fn recovery_advice(&self) -> Result<String> {
        let (commit, history) = (&self.commit[..12], self.history()?);
        let mut text = match self.touched.len() {
            0 => "This run applied nothing.\n".to_owned(),
            _ => format!("This run applied commit {commit} to:\n"),
        };
        for (environment, stacks) in &self.touched {
            let before = history.get(environment).filter(|before| **before != self.commit);
            let before = before.map(|before| format!("; last accepted here: {}", &before[..12])).unwrap_or_default();
            text += &format!("  {environment}: {}{before}\n", stacks.join(", "));
        }
        Ok(text
            + &format!(
                "To continue, fix the cause and run `terrane promote` again.\n\
                 To roll back, revert the change (`git revert {commit}`, if it is that one commit) and promote the \
                 result. That restores settings, but not data that was deleted."
            ))
    }

    fn history(&self) -> Result<BTreeMap<String, String>> {
        Ok(files::read_optional_json(&self.engine.fleet.private_path(HISTORY_FILE))?.unwrap_or_default())
    }
}

fn choose_stages(fleet: &Fleet, args: &Args, selected: &Stacks) -> Result<BTreeMap<u32, Stacks>> {
    let mut stages = promotion::stages(fleet);
    ensure!(!stages.is_empty(), "no environment has a stage. Add `[terrane.promote]` with `stage = 1` to an _env.toml");
    if let Some(only) = args.stage {
        ensure!(stages.contains_key(&only), "no environment has stage {only}");
        stages.retain(|stage, _| *stage == only);
    }
    let unstaged = selected.iter().filter(|stack| fleet.entry(stack).promote.is_none());
    let unstaged: BTreeSet<_> = unstaged.map(|stack| stack.environment()).collect();
    if !unstaged.is_empty() {
        console::note(format!("Skipped because they have no promotion stage: {}", Vec::from_iter(unstaged).join(", ")));
    }
    for stacks in stages.values_mut() {
        *stacks = Shard::part(args.shard, &(&promotion::wave(fleet, stacks, args.wave) & selected));
    }
    let last = stages.iter().rfind(|(_, stacks)| !stacks.is_empty()).map_or(0, |(stage, _)| *stage);
    for (stage, _) in stages.range(..last).filter(|(_, stacks)| stacks.is_empty()) {
        console::note(format!("Stage {stage} is skipped, since none of its stacks is selected"));
    }
    stages.retain(|_, stacks| !stacks.is_empty());
    Ok(stages)
}

/// The commit that is checked out. Fails if there are uncommitted changes, unless --allow-dirty is given.
fn commit(fleet: &Fleet, args: &Args) -> Result<String> {
    let repository = Repository::around(&fleet.project.working_dir)?;
    let commit = repository.commit("HEAD")?;
    if args.allow_dirty {
        return Ok(commit);
    }
    if fleet.project.skip_synth || !fleet.live.starts_with(&repository.top) {
        refuse!(
            "promotion applies a commit, and with --no-synth or a live tree outside the repository the stacks may \
             differ from it. Leave that out, or pass --allow-dirty"
        );
    }
    let mut changed = repository.changed_since(&commit)?;
    // A run creates provider locks and plan records. They must not make the next try fail.
    let (untracked, locks) = (BTreeSet::from_iter(repository.untracked()?), provider_locks::root(fleet));
    let records = args.reviewed.as_deref().map(std::path::absolute).transpose()?.map(|dir| paths::resolve(&dir));
    let is_record = |file: &PathBuf| {
        records.as_ref().is_some_and(|dir| file.starts_with(dir)) && file.extension().is_some_and(|end| end == "json")
    };
    changed.retain(|file| {
        !(file.starts_with(&fleet.out) || untracked.contains(file) && (file.starts_with(&locks) || is_record(file)))
    });
    if let Some(file) = changed.first() {
        refuse!(
            "promotion applies a commit, and {} has uncommitted changes. Commit it, or pass --allow-dirty",
            files::display(file)
        );
    }
    Ok(commit)
}
