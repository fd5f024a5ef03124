//! Finding the user's project, and running its synth program.

use std::{
    env, fs, io,
    path::{self, Path, PathBuf},
    process::{Command, Output, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Message;
use terrane_common::manifest;

use crate::support::{
    console,
    exit::{Usage, refuse},
    files,
};

/// The file in the output folder that read-only commands lock.
const QUEUE_FILE: &str = ".turn";

#[derive(clap::Args)]
#[command(next_help_heading = "Project")]
pub struct ProjectArgs {
    /// The folder that synth writes to [default: terrane.out in the project's root]
    #[arg(long, global = true, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Read the environments' and stacks' TOML files (the live tree) from this folder
    #[arg(long, global = true, value_name = "DIR")]
    live: Option<PathBuf>,
    /// A built synth program, to run instead of `cargo run --bin synth`
    #[arg(long, global = true, env = "TERRANE_SYNTH", hide_env_values = true, value_name = "PROGRAM")]
    synth: Option<PathBuf>,
    /// Do not run synth, and use the output folder as it is
    #[arg(long, global = true)]
    no_synth: bool,
    /// Fail if stacks.lock or a locked provider version would change
    #[arg(long, global = true)]
    locked: bool,
    /// The branch that has the newest code [default: the remote's default branch]
    #[arg(long, global = true, env = "TERRANE_MAIN_BRANCH", hide_env_values = true, value_name = "BRANCH")]
    main_branch: Option<String>,
}

/// A Cargo project with a `synth` binary. All paths are absolute.
#[derive(Clone)]
pub struct Project {
    /// The nearest folder with a `Cargo.lock`, as synth finds it.
    pub root: PathBuf,
    /// Where synth runs.
    pub working_dir: PathBuf,
    pub out: PathBuf,
    pub live: Option<PathBuf>,
    pub synth: Synth,
    pub skip_synth: bool,
    pub locked: bool,
    pub main_branch: Option<String>,
}

/// How to start synth.
#[derive(Clone)]
pub enum Synth {
    Program(PathBuf),
    /// `cargo run`, on the package in `package_dir`.
    Cargo {
        package_dir: PathBuf,
        target_dir: Option<PathBuf>,
    },
}

impl Project {
    pub fn find(args: ProjectArgs) -> Result<Self> {
        let working_dir = env::current_dir().context("cannot find the working folder")?;
        let root = folder_with("Cargo.lock", &working_dir).unwrap_or(&working_dir).to_owned();
        let synth = match args.synth.filter(|program| !program.as_os_str().is_empty()) {
            Some(program) => {
                let found = which::which(&program).ok().with_context(|| {
                    format!("the synth program {} does not exist or is not executable", program.display())
                })?;
                Synth::Program(path::absolute(found)?)
            }
            None => Synth::Cargo { package_dir: working_dir.clone(), target_dir: None },
        };
        Ok(Self {
            out: args.out.map_or_else(|| Ok(root.join(manifest::DEFAULT_OUT)), path::absolute)?,
            live: args.live.map(path::absolute).transpose()?,
            root,
            working_dir,
            synth,
            skip_synth: args.no_synth,
            locked: args.locked,
            main_branch: args.main_branch.filter(|branch| !branch.is_empty()),
        })
    }

    /// Brings the output folder up to date. `args` are synth's.
    pub fn synthesize(&self, args: &[String]) -> Result<()> {
        if self.skip_synth {
            return Ok(());
        }
        let status = self.synth_command()?.arg("--quiet").args(args).stdout(io::stderr()).status();
        ensure!(status.context("cannot start synth")?.success(), "synth failed");
        Ok(())
    }

    /// The command that updates the output folder. Fails if another run is using that folder.
    pub fn synth_command(&self) -> Result<Command> {
        // Synth would refuse too, but only after compiling.
        drop(self.lock_output()?);
        let mut command = self.command()?;
        command.args(self.locked.then_some("--locked"));
        Ok(command)
    }

    /// Fails unless synth may run and write `stacks.lock`.
    pub fn check_lock_may_change(&self) -> Result<()> {
        ensure!(!self.skip_synth && !self.locked, Usage("this changes stacks.lock. Leave out --locked and --no-synth"));
        Ok(())
    }

    /// Keeps synth and other runs out of the output folder, if there is one, until the file is dropped.
    pub fn lock_output(&self) -> Result<Option<fs::File>> {
        let out = files::display(&self.out);
        match self.out.is_dir().then(|| manifest::lock_output(&self.out)).transpose() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                refuse!("another run of terrane, synth or an engine is using {out}. Wait until it ends")
            }
            result => result.with_context(|| format!("cannot lock {out}")),
        }
    }

    /// Queues the read-only commands. They are short and scripts start several at once, so they wait for each other.
    /// Any other run is refused instead.
    pub fn queue_for_output(&self) -> Result<Option<fs::File>> {
        if !self.out.join(manifest::MANIFEST_FILE).exists() {
            return Ok(None);
        }
        let waiting = || console::note("waiting for another terrane command");
        files::wait_for_lock(&self.out.join(QUEUE_FILE), fs::File::try_lock, waiting).map(Some)
    }

    /// Runs synth, and returns what it printed.
    pub fn query(&self, args: &[&str], input: Stdio) -> Result<Output> {
        self.command()?.args(args).stdin(input).output().context("cannot start synth")
    }

    /// Builds synth, and returns this project with that program. Calls `source` with each local package's folder.
    pub fn built(&self, source: &mut dyn FnMut(&Path) -> Result<()>) -> Result<Self> {
        let Synth::Cargo { package_dir, target_dir } = &self.synth else { return Ok(self.clone()) };
        let mut build = cargo("build", package_dir, target_dir.as_deref())?;
        build.arg("--message-format=json-render-diagnostics").current_dir(&self.working_dir).stderr(Stdio::inherit());
        let (output, mut program) = (build.output().context("cannot start cargo")?, None);
        for message in Message::parse_stream(&*output.stdout) {
            if let Message::CompilerArtifact(artifact) = message?
                && artifact.package_id.repr.starts_with("path+")
            {
                artifact.manifest_path.parent().into_iter().try_for_each(|folder| source(folder.as_ref()))?;
                program = artifact.executable.or(program);
            }
        }
        let program = program.filter(|_| output.status.success()).context("synth does not compile")?;
        Ok(Self { synth: Synth::Program(program.into()), ..self.clone() })
    }

    fn command(&self) -> Result<Command> {
        let mut command = match &self.synth {
            Synth::Program(program) => Command::new(program),
            Synth::Cargo { package_dir, target_dir } => {
                let mut cargo = cargo("run", package_dir, target_dir.as_deref())?;
                cargo.arg("--");
                cargo
            }
        };
        command.current_dir(&self.working_dir).stdin(Stdio::null()).arg("--out").arg(&self.out);
        if let Some(live) = &self.live {
            command.arg("--live").arg(live);
        }
        Ok(command)
    }
}

/// Cargo's `subcommand` for the synth program of the package in or above `dir`.
fn cargo(subcommand: &str, dir: &Path, target_dir: Option<&Path>) -> Result<Command> {
    let Some(package) = folder_with("Cargo.toml", dir) else {
        bail!(
            "there is no Cargo.toml in {} or above it. Run terrane in a project that has a `synth` binary",
            files::display(dir)
        );
    };
    let mut cargo = Command::new("cargo");
    cargo.args([subcommand, "--quiet", "--bin", "synth", "--manifest-path"]).arg(package.join("Cargo.toml"));
    cargo.envs(target_dir.map(|dir| ("CARGO_TARGET_DIR", dir)));
    Ok(cargo)
}

fn folder_with<'a>(file: &str, start: &'a Path) -> Option<&'a Path> {
    start.ancestors().find(|dir| dir.join(file).is_file())
}
