//! `terrane ci`.

use std::num::NonZeroUsize;

use anyhow::{Result, bail, ensure};

use crate::{
    operations::{
        ci::{
            github, gitlab,
            jobs::Jobs,
            settings::{self, File, Settings},
        },
        guards::lost_state,
    },
    project::{
        Fleet, Project, Stacks,
        provider_locks::{self, ENGINES},
        selection::Selection,
    },
    support::{
        console,
        exit::{Exit, Usage},
        files,
        git::Repository,
        text::shell_word,
    },
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write GitHub Actions workflows that plan, promote and check for drift
    Github(Args),
    /// Write GitLab pipelines that plan, promote and check for drift
    Gitlab(Args),
    /// Print the matrix of each job of the GitHub workflows, which call this
    Matrix {
        /// How many stacks each runner takes
        #[arg(long, value_name = "COUNT", default_value = "25")]
        stacks_per_runner: NonZeroUsize,
        #[command(flatten)]
        selection: Selection,
    },
}

#[derive(clap::Args)]
#[command(next_help_heading = "Pipeline")]
pub struct Args {
    /// The branch that is promoted
    #[arg(long, default_value = "main")]
    branch: String,
    /// The engine to run [default: the one with provider locks here, else terraform]
    #[arg(long, value_parser = ENGINES)]
    engine: Option<String>,
    /// How many stacks each runner takes
    #[arg(long, value_name = "COUNT", default_value = "25")]
    stacks_per_runner: NonZeroUsize,
    /// When GitHub checks for drift. GitLab keeps schedules in the project's settings
    #[arg(long, value_name = "CRON", default_value = "17 5 * * *")]
    drift_schedule: String,
    /// A shell command that puts `terrane` on PATH [default: `cargo install` of the release in Cargo.lock]
    #[arg(long, value_name = "COMMAND")]
    install: Option<String>,
    /// Write nothing, and fail if the files are out of date
    #[arg(long)]
    check: bool,
}

pub fn run(project: &Project, command: Command) -> Result<Exit> {
    if project.live.is_some() {
        bail!(Usage("pipelines read the project's own live tree. Leave out --live"));
    }
    let fleet = Fleet::read(project, &[])?;
    lost_state::check(&fleet, &Stacks::new())?;
    match command {
        Command::Github(args) => write(&fleet, "github", &args, github::files),
        Command::Gitlab(args) => write(&fleet, "gitlab", &args, gitlab::files),
        Command::Matrix { stacks_per_runner, selection } => {
            let jobs = Jobs::of(&fleet, stacks_per_runner.get())?;
            console::print(github::matrices(&jobs, &selection.choose(&fleet)?));
            Ok(Exit::Success)
        }
    }
}

fn write(
    fleet: &Fleet,
    system: &str,
    args: &Args,
    generate: fn(&Jobs, &Settings) -> Result<Vec<File>>,
) -> Result<Exit> {
    let top = Repository::around(&fleet.project.working_dir)?.top;
    let jobs = Jobs::of(fleet, args.stacks_per_runner.get())?;
    if jobs.promotion.is_empty() {
        console::note("warning: no environment has a `[terrane.promote]` stage, so the pipelines apply nothing");
    }
    if !jobs.left_out.is_empty() {
        console::note(format!("Left out, having local state: {}", Vec::from_iter(jobs.left_out.clone()).join(", ")));
    }
    let engine = match (&args.engine, &provider_locks::locked_engines(&provider_locks::root(fleet))[..]) {
        (Some(named), _) => named.as_str(),
        (None, []) => ENGINES[0],
        (None, [locked]) => locked,
        _ => bail!("providers are locked for both engines. Pass --engine"),
    };
    let settings = Settings {
        branch: args.branch.clone(),
        engine: engine.to_owned(),
        schedule: args.drift_schedule.clone(),
        folder: files::portable_relative(&fleet.project.working_dir, &top),
        install: args.install.clone().map_or_else(|| settings::install_command(&fleet.project), Ok)?,
        regenerate: args.command_line(system, engine),
    };
    settings.check()?;

    let mut outdated = Vec::new();
    for File { path, text, is_users } in generate(&jobs, &settings)? {
        match files::read_optional_text(&top.join(path))? {
            Some(present) if is_users || present == text => {}
            Some(present) if !present.starts_with(settings::HEADER) => {
                bail!("{path} is not Terrane's. Move it away first")
            }
            _ => outdated.push((path, text)),
        }
    }
    for (path, text) in outdated {
        ensure!(!args.check, "{path} is out of date. Run `{}`", settings.regenerate);
        files::write(&top.join(path), text)?;
        console::print(format!("Wrote {path}"));
    }
    Ok(Exit::Success)
}

impl Args {
    fn command_line(&self, system: &str, engine: &str) -> String {
        let (engine, per_runner) = (engine.to_owned(), self.stacks_per_runner.to_string());
        let flags = [("branch", &self.branch), ("engine", &engine), ("stacks-per-runner", &per_runner)];
        let schedule = (system == "github").then_some(("drift-schedule", &self.drift_schedule));
        let flags = flags.into_iter().chain(schedule).chain(self.install.as_ref().map(|install| ("install", install)));
        flags.fold(format!("terrane ci {system}"), |line, (flag, value)| {
            format!("{line} --{flag} {}", shell_word(value))
        })
    }
}
