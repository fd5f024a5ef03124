//! `terrane watch`.

use std::{collections::BTreeSet, path::PathBuf, thread, time::Duration};

use anyhow::{Result, ensure};
use terrane_common::{Selector, stacks_lock};

use crate::{
    operations::{
        diff::render::render,
        watch::{saves::Saves, snapshot::Snapshot},
    },
    project::{Fleet, Project, provider_locks, selection},
    support::{
        console,
        exit::{Exit, Refusal, Usage},
        text::counted,
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// The stacks to write, by path or glob, such as `staging/dev` or `**/orders` [default: every stack]
    #[arg(value_name = "SELECTOR")]
    selectors: Vec<Selector>,
}

struct Watch<'a> {
    project: &'a Project,
    selectors: &'a [Selector],
    saves: Saves,
    /// The project with its synth program, unless that must be built.
    built: Option<Project>,
    /// The files and folders that synth reads when it runs, and Cargo does not.
    data: Vec<PathBuf>,
    snapshot: Option<Snapshot>,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    ensure!(!project.skip_synth, Usage("this command only runs synth. Leave out --no-synth"));
    let mut saves = Saves::new(project.out.clone())?;
    [&project.root].into_iter().chain(&project.live).try_for_each(|folder| saves.watch(folder))?;
    let mut watch = Watch { project, selectors: &args.selectors, saves, built: None, data: Vec::new(), snapshot: None };
    loop {
        if let Err(error) = watch.synthesize() {
            console::note(format!("error: {error:#}"));
        }
        let changed = watch.saves.next()?;
        if watch.may_be_code(&changed) {
            watch.built = None;
        }
    }
}

impl Watch<'_> {
    fn may_be_code(&self, changed: &BTreeSet<PathBuf>) -> bool {
        changed.iter().any(|path| {
            let is_rust = path.extension().is_some_and(|end| end == "rs") || path.ends_with("Cargo.toml");
            is_rust || !self.data.iter().any(|data| path.starts_with(data))
        })
    }

    fn synthesize(&mut self) -> Result<()> {
        let project = match self.built.take() {
            Some(built) => built,
            None => self.project.built(&mut |package| self.saves.watch(package))?,
        };
        let project = self.built.insert(project);
        wait_for_output(project);
        let fleet = Fleet::read(project, self.selectors)?;
        self.saves.watch(&fleet.live)?;
        self.data = vec![fleet.live.clone(), fleet.home.join(stacks_lock::FILE), provider_locks::root(&fleet)];

        let mut stacks = selection::matching(self.selectors, || fleet.paths())?;
        stacks.retain(|stack| !fleet.entry(stack).hash.is_empty());
        match &mut self.snapshot {
            Some(snapshot) => console::print(render(&snapshot.update(&fleet, &stacks)?)),
            None => {
                let mut first = Snapshot::default();
                first.update(&fleet, &stacks)?;
                self.snapshot = Some(first);
                console::note(format!("Watching {}. Press Ctrl-C to stop.", counted(stacks.len(), "stack")));
            }
        }
        Ok(())
    }
}

/// Waits until no plan or apply is using the output folder.
fn wait_for_output(project: &Project) {
    let is_busy = || project.lock_output().is_err_and(|error| error.is::<Refusal>());
    if is_busy() {
        console::note("waiting for another terrane command");
    }
    while is_busy() {
        thread::sleep(Duration::from_millis(200));
    }
}
