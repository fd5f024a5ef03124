//! The copies of each state before and after a move, and the record that lets an interrupted move be finished.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result};
use terrane_common::{StackPath, stacks_lock};

use super::{pull::pull_states, state_edits};
use crate::{
    engine::{Engine, State, Workdir, backend, metadata, stored_metadata},
    operations::{guards::unfinished_move::MoveRecord, plan::saved},
    project::Fleet,
    support::{
        console,
        exit::{Refusal, refuse},
        files,
    },
};

pub struct Journal {
    record: MoveRecord,
    dir: PathBuf,
    /// Whether a push may have started. If not, the copies are deleted at the end.
    is_started: bool,
}

impl Journal {
    pub fn new(fleet: &Fleet, order: Vec<StackPath>, states: &BTreeMap<StackPath, State>) -> Result<Self> {
        let name = format!("{}-{}", SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs(), std::process::id());
        let locations = order.iter().map(|stack| (stack.clone(), fleet.entry(stack).state.clone())).collect();
        let dir = fleet.private_path("moves").join(&name);
        let journal = Self { record: MoveRecord { name, order, locations }, dir, is_started: false };
        for (stack, state) in states {
            files::write_private(&journal.before(stack), &state.text)?;
            files::write_private(&journal.after(stack), &state.text)?;
        }
        Ok(journal)
    }

    pub fn unfinished(fleet: &Fleet) -> Result<Option<Self>> {
        let record = MoveRecord::read(fleet)?;
        Ok(record.map(|record| Self { dir: fleet.private_path("moves").join(&record.name), record, is_started: true }))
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

    /// The original state, with metadata that lists what is leaving. Only a stack that loses resources to another has
    /// one.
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
                refuse!(
                    "the state of {stack} was at {location} when the move began. Check out the code that the move started with"
                );
            }
        }
        let current = pull_states(engine, &self.order().iter().cloned().collect())?;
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
                && announced
                    .is_some_and(|announced| state_edits::has_pending_move(now) && now.resources == announced.resources)
            {
                pending.push(stack.clone());
            } else if !self.is_started {
                refuse!("the state of {stack} changed during the rehearsal. Nothing was moved: run the move again");
            } else if now.resources != after.resources {
                return Err(self.changed_meanwhile(stack));
            }
        }

        self.is_started = true;
        self.record.write(fleet)?;
        let stopped =
            |stack: &StackPath| format!("the move stopped at {stack}. Run `terrane move --resume` to finish it");
        pending.iter().try_for_each(|stack| saved::discard(fleet, stack))?;
        for stack in unannounced {
            push(engine, &stack, &self.announced(&stack)).with_context(|| stopped(&stack))?;
        }
        let sources = pending.iter().filter(|stack| self.announced(stack).exists()).cloned().collect();
        for (stack, now) in
            pull_states(engine, &sources).context("the move stopped. Run `terrane move --resume` to finish it")?
        {
            if now.resources != read(&self.before(&stack))?.resources {
                return Err(self.changed_meanwhile(&stack));
            }
            // An engine stores a higher serial than the one that was pushed.
            let after = state_edits::with_serial(&files::read_text(&self.after(&stack))?, now.serial + 1)?;
            files::write_private(&self.after(&stack), after)?;
        }
        for stack in pending {
            push(engine, &stack, &self.after(&stack)).with_context(|| stopped(&stack))?;
            console::note(format!("Wrote the state of {stack}."));
        }
        self.order().iter().try_for_each(|stack| self.declare(engine, stack))?;
        MoveRecord::remove(fleet)
    }

    /// Copies the stack's metadata about moves to `stacks.lock` and to its folder, so that every apply keeps it.
    fn declare(&self, engine: &Engine, stack: &StackPath) -> Result<()> {
        let mut moved = stored_metadata::moves_in(&read(&self.after(stack))?);
        moved.retain(|_, note| !note.ends_with(metadata::UNFINISHED));
        let lock = engine.fleet.home.join(stacks_lock::FILE);
        files::write(&lock, stacks_lock::with_moves(&files::read_text(&lock)?, stack, &moved))?;
        metadata::write_outputs(&Workdir::open(engine, stack)?, &moved)
    }

    /// Leaves each resource where it is now, and keeps the backups.
    pub fn abandon(&self, engine: &Engine) -> Result<()> {
        let sources = self.order().iter().filter(|stack| self.announced(stack).exists());
        for (stack, now) in pull_states(engine, &sources.cloned().collect())? {
            if state_edits::has_pending_move(&now) {
                let file = self.dir.join(format!("abandoned/{stack}.tfstate"));
                files::write_private(&file, state_edits::without_moves(&now)?)?;
                push(engine, &stack, &file)?;
            }
        }
        MoveRecord::remove(engine.fleet)
    }

    fn changed_meanwhile(&self, stack: &StackPath) -> anyhow::Error {
        let backups = files::display(&self.backups());
        let reason = format!(
            "the state of {stack} changed while the move was unfinished. The original states are backed up in {backups}. \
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
    backend::push_state(&workdir, file)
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
