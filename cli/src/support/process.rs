//! Runs a child process so that neither a signal nor Terrane's own death stops it while it is writing a state.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
    process::{Child, Command, ExitStatus},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};

use super::interrupt;

const POLL: Duration = Duration::from_millis(5);

/// Which signal a child process gets when the user interrupts Terrane.
#[derive(Clone, Copy, PartialEq)]
pub enum OnInterrupt {
    /// One SIGINT, on which an engine saves state, unlocks it and exits.
    Stop,
    /// One SIGINT to it and to all that it has started, as a script would get from a terminal.
    StopAll,
    /// Nothing, because the program would not stop cleanly.
    Finish,
    /// Nothing, because it shares the terminal and so gets Ctrl-C by itself.
    SharesTerminal,
}

/// How a child process ended, and all that it printed.
pub struct Printed {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// Captures one output stream of a child process.
///
/// The output goes to a temporary file. With a pipe, killing Terrane would kill the engine at its next line of output,
/// in the middle of an apply.
pub struct OutputCapture {
    reader: File,
    bytes: Vec<u8>,
    /// How many of `bytes` have been given out as lines.
    taken: usize,
}

impl OutputCapture {
    /// Creates the file in `dir`, and also returns the handle that the child process writes to.
    pub fn new(dir: &Path) -> Result<(Self, File)> {
        let file = tempfile::NamedTempFile::new_in(dir)?;
        Ok((Self { reader: file.reopen()?, bytes: Vec::new(), taken: 0 }, file.into_file()))
    }

    /// Hands each new and complete line to `line`.
    pub fn lines(&mut self, mut line: impl FnMut(&str)) -> io::Result<()> {
        let searched = self.bytes.len();
        self.reader.read_to_end(&mut self.bytes)?;
        if let Some(last) = self.bytes[searched..].iter().rposition(|byte| *byte == b'\n') {
            String::from_utf8_lossy(&self.bytes[self.taken..searched + last]).lines().for_each(&mut line);
            self.taken = searched + last + 1;
        }
        Ok(())
    }

    /// Everything that was written.
    pub fn into_text(mut self) -> io::Result<String> {
        self.reader.read_to_end(&mut self.bytes)?;
        Ok(String::from_utf8_lossy(&self.bytes).into_owned())
    }
}

/// Runs `command` to its end, whatever signals arrive. Calls `poll` while it runs and once afterwards, telling it
/// whether the program has just been asked to stop.
pub fn supervise(command: &mut Command, on_interrupt: OnInterrupt, mut poll: impl FnMut(bool)) -> Result<ExitStatus> {
    interrupt::check()?;
    // In a group of its own, the program does not get the terminal's Ctrl-C on top of the forwarded one.
    #[cfg(unix)]
    if on_interrupt != OnInterrupt::SharesTerminal {
        std::os::unix::process::CommandExt::process_group(command, 0);
    }
    let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let mut told = false;
    loop {
        let status = child.try_wait()?;
        let stops = matches!(on_interrupt, OnInterrupt::Stop | OnInterrupt::StopAll);
        let tell = stops && status.is_none() && !told && interrupt::is_requested();
        if tell {
            told = true;
            ask_to_stop(&child, on_interrupt);
        }
        poll(tell);
        match status {
            Some(status) => return Ok(status),
            None => thread::sleep(POLL),
        }
    }
}

#[cfg(unix)]
fn ask_to_stop(child: &Child, how: OnInterrupt) {
    use rustix::process::{Pid, Signal, kill_process, kill_process_group};
    let send = if how == OnInterrupt::StopAll { kill_process_group } else { kill_process };
    let _ = send(Pid::from_child(child), Signal::INT);
}

/// The console has already sent Ctrl-C to every process that is attached to it.
#[cfg(not(unix))]
fn ask_to_stop(_: &Child, _: OnInterrupt) {}
