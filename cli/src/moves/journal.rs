//! The copies of each state before and after a move, and the record that lets an interrupted move be finished.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use terrane_common::{StackPath, state::StateLocation};

use super::notes;
use crate::{
    console,
    engine::{self, Engine, OnInterrupt, State, Workdir},
    exit::{Refusal, refuse},
    files,
    fleet::Fleet,
    plan,
};

/// In the private folder. It exists from before the first push until after the last.
const UNFINISHED_FILE: &str = "moves/unfinished.json";

pub struct Journal {
    record: Record,
    dir: PathBuf,
    /// Until something may have been pushed, the copies are not worth keeping.
    is_started: bool,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// The name of the folder of copies.
    name: String,
    /// The stacks, in the order in which their states are pushed.
    order: Vec<StackPath>,
    /// Where each stack's state was.
    locations: BTreeMap<StackPath, StateLocation>,
}

/// While a move is half done a resource can be in two states, and a plan of the source would destroy it.
pub fn refuse_if_unfinished(fleet: &Fleet, stack: &StackPath) -> Result<()> {
    if Journal::unfinished(fleet)?.is_some_and(|journal| journal.record.locations.contains_key(stack)) {
        refuse!("a move of its resources is unfinished. Run `terrane move --resume`");
    }
    Ok(())
}

impl Journal {
    pub fn new(fleet: &Fleet, order: Vec<StackPath>, states: &BTreeMap<StackPath, State>) -> Result<Self> {
        let name = format!("{}-{}", SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs(), std::process::id());
        let locations = order.iter().map(|stack| (stack.clone(), fleet.entry(stack).state.clone())).collect();
        let dir = fleet.private("moves").join(&name);
        let journal = Self { record: Record { name, order, locations }, dir, is_started: false };
        for (stack, state) in states {
            files::write_private(&journal.before(stack), &state.text)?;
            files::write_private(&journal.after(stack), &state.text)?;
        }
        Ok(journal)
    }

    pub fn unfinished(fleet: &Fleet) -> Result<Option<Self>> {
        let record: Option<Record> = files::read_optional_json(&fleet.private(UNFINISHED_FILE))?;
        Ok(record.map(|record| Self { dir: fleet.private("moves").join(&record.name), record, is_started: true }))
    }

    pub fn order(&self) -> &[StackPath] {
        &self.record.order
    }

    pub fn backups(&self) -> PathBuf {
        self.dir.join("before")
    }

    pub fn after(&self, stack: &StackPath) -> PathBuf {
        self.dir.join(format!("after/{stack}.tfstate"))
    }

    /// The state as it was, with the note of what is leaving. Only a stack that loses something to another has one.
    pub fn announced(&self, stack: &StackPath) -> PathBuf {
        self.dir.join(format!("announced/{stack}.tfstate"))
    }

    pub fn planned_outputs(&self, stack: &StackPath) -> PathBuf {
        self.dir.join(format!("outputs/{stack}.tfstate"))
    }

    /// Pushes each state that has not been pushed yet.
    pub fn finish(&mut self, engine: &Engine) -> Result<()> {
        let fleet = engine.fleet;
        for (stack, location) in &self.record.locations {
            if fleet.entry(&fleet.find(stack)?).state != *location {
                refuse!("the state of {stack} was at {location} when the move began. Check out the code of that time");
            }
        }
        let current = super::pull(engine, &self.order().iter().cloned().collect())?;
        let (mut unannounced, mut pending) = (Vec::new(), Vec::new());
        for stack in self.order() {
            let (now, before, after) = (&current[stack], read(&self.before(stack))?, read(&self.after(stack))?);
            let is_now =
                |old: &State| (now.serial, &now.lineage, &now.resources) == (old.serial, &old.lineage, &old.resources);
            let announced = self.announced(stack).exists().then(|| read(&self.announced(stack))).transpose()?;
            if (now.is_empty() && before.is_empty()) || is_now(&before) {
                unannounced.extend(announced.map(|_| stack.clone()));
                pending.push(stack.clone());
            } else if self.is_started
                && announced.is_some_and(|announced| notes::is_announced(now) && now.resources == announced.resources)
            {
                pending.push(stack.clone());
            } else if !self.is_started {
                refuse!("the state of {stack} changed during the rehearsal. Nothing was moved: run the move again");
            } else if now.resources != after.resources {
                return Err(self.changed_meanwhile(stack));
            }
        }

        self.is_started = true;
        files::write_private(&fleet.private(UNFINISHED_FILE), serde_json::to_vec(&self.record)?)?;
        let stopped =
            |stack: &StackPath| format!("the move stopped at {stack}. Run `terrane move --resume` to finish it");
        pending.iter().try_for_each(|stack| plan::discard(fleet, stack))?;
        for stack in unannounced {
            push(engine, &stack, &self.announced(&stack)).with_context(|| stopped(&stack))?;
        }
        let sources = pending.iter().filter(|stack| self.announced(stack).exists()).cloned().collect();
        for (stack, now) in
            super::pull(engine, &sources).context("the move stopped. Run `terrane move --resume` to finish it")?
        {
            if now.resources != read(&self.before(&stack))?.resources {
                return Err(self.changed_meanwhile(&stack));
            }
            // An engine stores a higher serial than the one that was pushed.
            let after = notes::with_serial(&files::read_text(&self.after(&stack))?, now.serial + 1)?;
            files::write_private(&self.after(&stack), after)?;
        }
        for stack in pending {
            push(engine, &stack, &self.after(&stack)).with_context(|| stopped(&stack))?;
            console::note(format!("Wrote the state of {stack}."));
        }
        files::remove(&fleet.private(UNFINISHED_FILE))
    }

    /// Leaves each resource where it is now, and keeps the backups.
    pub fn abandon(&self, engine: &Engine) -> Result<()> {
        let sources = self.order().iter().filter(|stack| self.announced(stack).exists());
        for (stack, now) in super::pull(engine, &sources.cloned().collect())? {
            if notes::is_announced(&now) {
                let file = self.dir.join(format!("abandoned/{stack}.tfstate"));
                files::write_private(&file, notes::withdrawn(&now)?)?;
                push(engine, &stack, &file)?;
            }
        }
        files::remove(&engine.fleet.private(UNFINISHED_FILE))
    }

    fn changed_meanwhile(&self, stack: &StackPath) -> anyhow::Error {
        let backups = files::shown(&self.backups());
        let reason = format!(
            "the state of {stack} changed while the move was unfinished. The states as they were are in {backups}. \
             Run `terrane move --abandon`, then plan each stack of the move before any is applied"
        );
        Refusal(reason).into()
    }

    fn before(&self, stack: &StackPath) -> PathBuf {
        self.backups().join(format!("{stack}.tfstate"))
    }
}

fn push(engine: &Engine, stack: &StackPath, file: &Path) -> Result<()> {
    let workdir = Workdir::open(engine, stack)?;
    let mut command = workdir.command(&["state", "push", "-no-color", engine.lock_timeout()]);
    command.arg(file);
    if let Some(lock) = engine.fleet.lock_handle()? {
        command.stdin(lock);
    }
    let push = || workdir.capture(command, OnInterrupt::Finish)?.success().map(drop);
    engine::keeping_private(&workdir.backend()?, push)
}

impl Drop for Journal {
    fn drop(&mut self) {
        if !self.is_started {
            let _ = fs::remove_dir_all(&self.dir);
        }
    }
}

fn read(file: &Path) -> Result<State> {
    State::parse(files::read_text(file)?)
}
