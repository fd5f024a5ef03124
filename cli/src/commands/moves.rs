//! `terrane move`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::{
    engine::{Engine, EngineArgs, outcome},
    operations::{
        guards::{
            behind::{self, CheckoutArgs},
            lost_state,
            missing_state::{self, Missing},
        },
        moves::{journal::Journal, prepare::prepare, rehearsal::rehearse, request::Request},
    },
    project::{Fleet, Project, Stacks},
    report::terminal,
    support::{
        console,
        exit::{Exit, refuse},
        files,
        text::{self, counted, shell_words},
    },
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").args(["from", "file", "resume", "abandon"]).required(true))]
pub struct Args {
    /// The source, as STACK:ADDRESS or STACK:SCOPE: where the state has it now
    #[arg(requires = "to")]
    from: Option<String>,
    /// The destination, as STACK:ADDRESS or STACK:SCOPE: where the code has it now. STACK alone keeps the name
    to: Option<String>,
    /// Take the moves from a TOML file of `"FROM" = "TO"` lines
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Dry run: show the plans as they would be after the move, and change no state
    #[arg(long, conflicts_with_all = ["resume", "abandon"])]
    rehearse: bool,
    /// Do not prompt before writing the states
    #[arg(long, short)]
    yes: bool,
    /// Finish a move that was interrupted
    #[arg(long)]
    resume: bool,
    /// Give up an interrupted move, leaving the states as they are
    #[arg(long)]
    abandon: bool,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    checkout: CheckoutArgs,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    if !args.rehearse && !args.abandon {
        project.check_lock_may_change()?;
    }
    let fleet = Fleet::lock(project)?;
    let requests = match (&args.from, &args.to, &args.file) {
        (Some(from), Some(to), _) => vec![Request::new(&fleet, from, to, "the command line".to_owned())?],
        (.., Some(file)) => Request::read_all(&fleet, file)?,
        _ => return finish_earlier(&fleet, &args),
    };
    if Journal::unfinished(&fleet)?.is_some() {
        refuse!("an earlier move is unfinished. Run `terrane move --resume`");
    }
    let stacks: Stacks =
        requests.iter().flat_map(|request| [&request.from, &request.to]).map(|place| place.stack.clone()).collect();
    fleet.check_synth_errors(&stacks)?;
    lost_state::check(&fleet, &stacks)?;
    let deleted = missing_state::find(&fleet, &stacks)?.into_iter().find(|(_, missing)| *missing == Missing::Deleted);
    if let Some((stack, missing)) = deleted {
        refuse!("{stack}: {}. {}", missing.problem(), missing.remedy());
    }
    let refused = behind::refusals(&fleet, &stacks, &args.checkout)?;
    if !refused.is_empty() {
        refuse!("no state was changed\n{}", terminal::problems(&refused).trim_end());
    }
    let engine = Engine::new(&fleet, &args.engine, "move")?;
    let (journal, moves) = prepare(&engine, &requests)?;
    let rows: Vec<_> = moves.iter().map(|one| vec![format!("  {}", one.from), format!("-> {}", one.to)]).collect();
    let outcomes = rehearse(&engine, &journal);
    let plans = terminal::plans(&outcomes, true);
    console::print(format!("Moves\n{}\nThe plans as they would be after the move:\n\n{plans}", text::table(&rows)));

    let exit = outcome::exit(&outcomes);
    if exit != Exit::Success || args.rehearse {
        console::print("No state was changed.");
        return Ok(exit);
    }
    let question = format!("Write {}?", counted(journal.order().len(), "state"));
    if !(args.yes || (console::is_interactive() && console::ask(&question, "yes")?)) {
        refuse!("the move was not confirmed, and no state was changed. Without a terminal, pass --yes");
    }
    finish(&engine, journal)
}

fn finish_earlier(fleet: &Fleet, args: &Args) -> Result<Exit> {
    let journal = Journal::unfinished(fleet)?.context("no move is unfinished")?;
    let engine = Engine::new(fleet, &args.engine, "move")?;
    if args.resume {
        return finish(&engine, journal);
    }
    journal.abandon(&engine)?;
    console::print(format!(
        "Abandoned. A resource may now be in two of these states: {}. Plan them all before any is applied.\n\
         The original states are backed up in {}.",
        journal.order().join(", "),
        files::display(&journal.backups())
    ));
    Ok(Exit::Success)
}

fn finish(engine: &Engine, mut journal: Journal) -> Result<Exit> {
    journal.finish(engine)?;
    let stacks = shell_words(journal.order());
    let backups = files::display(&journal.backups());
    console::print(format!(
        "Moved. The original states are backed up in {backups}.\nNext: merge the code with stacks.lock, then run terrane apply {stacks}"
    ));
    Ok(Exit::Success)
}
