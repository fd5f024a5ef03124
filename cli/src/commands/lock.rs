//! `terrane lock`.

use std::{
    collections::BTreeSet,
    path::{self, PathBuf},
};

use anyhow::Result;
use terrane_common::StackPath;

use super::args::StackArgs;
use crate::{
    engine::{Status, init, installed, runner},
    project::{Project, Stacks, provider_locks::LockStore},
    report::{Report, ReportArgs},
    support::{exit::Exit, process::OnInterrupt},
};

#[derive(clap::Args)]
pub struct Args {
    /// First upgrade to the newest versions that the constraints allow
    #[arg(long)]
    upgrade: bool,
    /// The platforms to record checksums for
    #[arg(
        long,
        value_name = "OS_ARCH",
        value_delimiter = ',',
        default_value = "linux_amd64,linux_arm64,darwin_amd64,darwin_arm64"
    )]
    platform: Vec<String>,
    /// Take the packages from this mirror, a folder or an https URL, instead of the providers' registry
    #[arg(long, value_name = "MIRROR")]
    mirror: Option<String>,
    #[command(flatten)]
    target: StackArgs,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    let mut flags: Vec<_> = args.platform.iter().map(|platform| format!("-platform={platform}")).collect();
    flags.extend(match &args.mirror {
        Some(url) if url.starts_with("https://") => Some(format!("-net-mirror={url}")),
        Some(dir) => Some(format!("-fs-mirror={}", path::absolute(dir)?.display())),
        None => None,
    });
    args.target.with_engine(project, "lock", |engine, stacks| {
        // Of the stacks that share lock files, only one needs to run.
        let mut covered = BTreeSet::<PathBuf>::new();
        let adds_a_file = |stack: &StackPath| {
            let before = covered.len();
            covered.extend(LockStore::new(engine.fleet, engine.name, stack).files());
            covered.len() > before
        };
        let stacks: Stacks = stacks.into_iter().filter(adds_a_file).collect();
        // They run one at a time, since they may still share some files.
        let previous = |stack: &StackPath| Stacks::from_iter(stacks.range(..stack.clone()).next_back().cloned());
        let outcomes = runner::each_after(engine, "lock", &stacks, previous, |workdir| {
            if args.upgrade { init::upgrade_providers(workdir) } else { init::without_backend(workdir) }?;
            let mut command = workdir.command(&["providers", "lock", "-no-color"]);
            command.args(&flags);
            workdir.capture(command, OnInterrupt::Stop)?.success()?;
            workdir.lock_store().write(&installed::locks(&workdir.dir)?)?;
            Ok(Status::Ok.into())
        });
        Report::of(engine, &outcomes).print(&ReportArgs::default())
    })
}
