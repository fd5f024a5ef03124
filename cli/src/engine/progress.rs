//! Progress on standard error: live on a terminal, and plain lines anywhere else.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::outcome::Status;
use crate::support::{console, interrupt};

pub struct Progress {
    bars: MultiProgress,
    batch: Mutex<Batch>,
}

/// The work on one stack.
#[derive(Clone)]
pub struct Task {
    stack: String,
    started: Instant,
    bar: ProgressBar,
}

#[derive(Default)]
struct Batch {
    verb: String,
    finished: usize,
    total: usize,
}

impl Progress {
    pub fn new() -> Self {
        Self { bars: MultiProgress::new(), batch: Mutex::default() }
    }

    pub fn begin(&self, verb: &str, total: usize) {
        *self.batch.lock().unwrap() = Batch { verb: verb.to_owned(), finished: 0, total };
    }

    pub fn start(&self, stack: &str) -> Task {
        let bar = self.bars.add(ProgressBar::new_spinner().with_prefix(stack.to_owned()));
        if !bar.is_hidden() {
            let style = ProgressStyle::with_template("{spinner} {prefix:.bold} {elapsed:>4} {wide_msg}");
            bar.set_style(style.expect("the template is valid"));
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Task { stack: stack.to_owned(), started: Instant::now(), bar }
    }

    pub fn finish(&self, task: &Task, status: Status) {
        task.bar.finish_and_clear();
        self.bars.remove(&task.bar);
        let mut batch = self.batch.lock().unwrap();
        batch.finished += 1;
        let Batch { verb, finished, total } = &*batch;
        let seconds = task.started.elapsed().as_secs_f32();
        let line = format!("[{finished}/{total}] {verb} {}: {} ({seconds:.1}s)", task.stack, status.name());
        self.bars.suspend(|| console::note(line));
    }

    /// Ends a task that is not part of a batch of stacks.
    pub fn finish_step(&self, task: &Task, status: Status) {
        task.bar.finish_and_clear();
        console::note(format!("{}: {} ({:.1}s)", task.stack, status.name(), task.started.elapsed().as_secs_f32()));
    }

    pub fn end(&self) {
        let _ = self.bars.clear();
    }
}

impl Task {
    /// Shows what the engine is doing. Without a terminal, only a `milestone` is printed.
    pub fn update(&self, message: &str, milestone: bool) {
        let message = message.lines().next().unwrap_or_default();
        if !self.bar.is_hidden() {
            let stopping = if interrupt::is_requested() { "stopping safely, please wait. " } else { "" };
            self.bar.set_message(format!("{stopping}{message}"));
        } else if milestone {
            console::note(format!("{}: {message}", self.stack));
        }
    }
}
