//! Engine commands in one stack's folder, with its variables, its data folder and its log.

use std::{
    cell::RefCell,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;
use terrane_common::{
    StackPath,
    manifest::{StackEntry, VERSION_FILES},
    paths,
    state::Backend,
};

use super::{
    context::{Engine, SCRATCH_PREFIX},
    diagnostic::{Diagnostic, EngineFailure},
    program,
    progress::Task,
};
use crate::{
    project::{
        provider_locks::LockStore,
        secrets::{declared::DeclaredVariables, redactor::Redactor, values::Secrets},
    },
    support::{
        files, interrupt,
        process::{self, OnInterrupt, OutputCapture, Printed},
    },
};

/// The name of a configuration that the command writes for its own use, in a scratch folder.
pub const SCRATCH_CONFIG: &str = "main.tf.json";
/// The commands that use the provider host. It ends with Terrane, so they must be safe to cut short and to run again.
const HOSTED: [&[&str]; 5] = [&["plan"], &["validate"], &["show"], &["output"], &["state", "pull"]];
/// The type of a provisioner's output. That may have a secret which the same apply has made, so it is logged at the end.
const PROVISIONED: &str = "provision_progress";
const WAITING_FOR_CACHE: &str = "waiting for the provider cache, which another engine is using";

/// One stack's working directory.
pub struct Workdir<'a> {
    pub engine: &'a Engine<'a>,
    pub stack: StackPath,
    pub entry: &'a StackEntry,
    pub dir: PathBuf,
    /// The engine's data directory, in place of `.terraform`. It is outside the output folder, which users may delete.
    pub data_dir: PathBuf,
    pub secrets: Secrets,
    pub may_use_host: bool,
    redactor: RefCell<Redactor>,
    log: fs::File,
    task: Option<Task>,
}

/// A temporary folder beside a stack's. It is removed when this is dropped.
pub struct Scratch {
    top: TempDir,
    dir: PathBuf,
}

impl Scratch {
    /// What stands for the stack's working folder.
    pub fn path(&self) -> &Path {
        &self.dir
    }

    /// What stands for the stack's whole folder.
    pub fn top(&self) -> &Path {
        self.top.path()
    }
}

/// A command that has ended.
pub struct CommandOutput {
    pub status: ExitStatus,
    /// As printed. It may hold secrets.
    pub stdout: String,
    /// Without the stack's secrets.
    pub stderr: String,
    pub diagnostics: Vec<Diagnostic>,
    /// The program and its subcommand.
    name: String,
}

impl<'a> Workdir<'a> {
    pub fn open(engine: &'a Engine<'a>, stack: &StackPath) -> Result<Self> {
        let fleet = engine.fleet;
        if let Some(broken) = fleet.manifest.broken.get(stack) {
            let dependency = broken.blocked_by.as_ref().map(|dependency| format!("{dependency}, which it depends on"));
            bail!("synth fails for {}. `terrane synth` shows why", dependency.as_deref().unwrap_or("it"));
        }
        let log = engine.log_path(stack);
        files::create_private_dir(log.parent().expect("a log is in a folder"))?;
        if engine.logged.lock().unwrap().insert(stack.clone()) {
            files::remove(&log)?;
        }
        let file = fs::File::options().create(true).append(true).open(&log);
        let file = file.with_context(|| format!("cannot write {}", files::display(&log)))?;
        files::restrict(&log)?;
        Ok(Self {
            engine,
            stack: stack.clone(),
            entry: fleet.entry(stack),
            dir: fleet.dir(stack),
            data_dir: fleet.private_path("data").join(engine.name).join(stack),
            secrets: Secrets::default(),
            may_use_host: true,
            redactor: RefCell::default(),
            log: file,
            task: None,
        })
    }

    pub(super) fn showing(self, task: Task) -> Self {
        Self { task: Some(task), ..self }
    }

    /// Finds the values of the stack's variables, for the commands that follow.
    pub fn load_variables(&mut self) -> Result<()> {
        let fleet = self.engine.fleet;
        let declared = self.engine.declared.get_or_init(|| DeclaredVariables::of(fleet));
        let loaded = self.secrets.load(&fleet.live, &self.stack, &self.entry.variables, declared);
        self.hide(self.secrets.sensitive());
        loaded
    }

    /// The stack's backend. A local state's path is absolute.
    pub fn backend(&self) -> Result<Backend> {
        self.engine.fleet.backend(&self.stack)
    }

    pub fn lock_store(&self) -> LockStore {
        LockStore::new(self.engine.fleet, self.engine.name, &self.stack)
    }

    /// Where a state is kept that an apply could not save to its backend.
    pub fn unsaved_state_file(&self) -> PathBuf {
        self.engine.fleet.private_path("unsaved").join(format!("{}.tfstate", self.stack))
    }

    /// Redacts `values` from everything that is logged or shown from now on.
    pub fn hide(&self, values: impl IntoIterator<Item = impl AsRef<str>>) {
        self.redactor.borrow_mut().hide(values);
    }

    /// The same for `values` that the engine marks as sensitive.
    pub fn hide_marked(&self, values: &[Value]) {
        self.redactor.borrow_mut().hide_marked(values);
    }

    pub fn redact(&self, text: &str) -> String {
        self.redactor.borrow().redact(text)
    }

    /// A private folder that is as deep as the stack's working folder, so that paths to states resolve the same way.
    pub fn scratch(&self) -> Result<Scratch> {
        let (fleet, stack) = (self.engine.fleet, &self.stack);
        let parent = fleet.out.join(stack.environment());
        fs::create_dir_all(&parent)?;
        let top = tempfile::Builder::new().prefix(SCRATCH_PREFIX).tempdir_in(parent)?;
        files::restrict(top.path())?;
        fs::write(top.path().join(".gitignore"), "*\n")?;
        let dir = paths::clean(top.path().join(&self.entry.workdir));
        fs::create_dir_all(&dir)?;
        // A version manager must choose the same engine there.
        let chooses_version = |name: &&String| VERSION_FILES.iter().any(|file| Path::new(name).ends_with(file));
        for name in self.entry.files.iter().filter(chooses_version) {
            let copy = paths::clean(dir.join(name));
            if copy.parent().is_some_and(|folder| dir.starts_with(folder)) {
                files::write(&copy, files::read(&fleet.dir(stack).join(name))?)?;
            }
        }
        Ok(Scratch { top, dir })
    }

    /// Runs the commands that follow in `dir`, which starts with no backend or providers.
    pub fn relocate(&mut self, dir: &Path) {
        (self.dir, self.data_dir) = (dir.to_owned(), dir.join(".terraform"));
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = program::command(&self.engine.program);
        command.current_dir(&self.dir).env("TF_PLUGIN_CACHE_DIR", &self.engine.provider_cache.dir);
        // A relative path keeps `path.module` of downloaded modules the same on every machine.
        command.env("TF_DATA_DIR", paths::relative(&self.data_dir, &self.dir));
        for (name, value) in self.secrets.environment() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.args(args).stdin(Stdio::null());
        command
    }

    /// Runs a command that prints a JSON message on each line. Each is logged, and handed to `on_message` at the end.
    ///
    /// If it reports a problem or a provisioner's output, `hide_more` is called after it ends and before those are redacted.
    pub fn stream(
        &self,
        command: Command,
        mut on_message: impl FnMut(&Value),
        hide_more: impl FnOnce(&Self),
    ) -> Result<CommandOutput> {
        let mut finished = self.spawn(command, OnInterrupt::Stop, true, |line| {
            let Ok(message) = serde_json::from_str::<Value>(line) else { return self.log(line) };
            let kind = message["type"].as_str().unwrap_or_default();
            if let Some(text) = message["@message"].as_str().filter(|_| kind != "diagnostic" && kind != PROVISIONED) {
                let text = &without_id(text, &message);
                self.log(text);
                let is_read = message["hook"]["action"] == "read";
                self.show(text, kind.starts_with("apply_") && !is_read);
            }
        })?;
        // The provider host may have run it twice, and only the last run counts.
        let (mut diagnostics, mut provisioned) = (Vec::new(), Vec::new());
        for message in finished.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            diagnostics.extend((message["type"] == "diagnostic").then(|| message["diagnostic"].clone()));
            provisioned
                .extend(message["@message"].as_str().filter(|_| message["type"] == PROVISIONED).map(str::to_owned));
            on_message(&message);
        }
        if !diagnostics.is_empty() || !finished.stderr.is_empty() || !provisioned.is_empty() {
            hide_more(self);
        }
        provisioned.iter().for_each(|text| self.log(text));
        finished.diagnostics = diagnostics.iter().map(|json| self.diagnostic(json)).collect();
        finished.diagnostics.iter().for_each(|diagnostic| self.log(&diagnostic.to_string()));
        Ok(self.redact_stderr(finished))
    }

    /// Runs a command whose output is data. It may hold secrets, so it stays out of the log.
    pub fn capture(&self, command: Command, on_interrupt: OnInterrupt) -> Result<CommandOutput> {
        Ok(self.redact_stderr(self.spawn(command, on_interrupt, false, |_| {})?))
    }

    /// Runs a command that must succeed, and returns its output.
    pub fn output(&self, args: &[&str]) -> Result<String> {
        Ok(self.capture(self.command(args), OnInterrupt::Stop)?.success()?.stdout)
    }

    /// The plan in `file` as JSON, with every value. This starts each provider again.
    pub fn plan_json(&self, file: &Path) -> Result<String> {
        self.output(&["show", "-json", &file.to_string_lossy()])
    }

    /// Converts one of the engine's diagnostics: finds its line in the user's code, and redacts secrets.
    pub fn diagnostic(&self, json: &Value) -> Diagnostic {
        Diagnostic::new(json, &self.stack, self.entry.config_file(), &self.engine.sources, |text| self.redact(text))
    }

    pub fn log(&self, text: &str) {
        let _ = (&self.log).write_all(format!("{}\n", self.redact(text.trim_end())).as_bytes());
    }

    pub(super) fn show(&self, message: &str, milestone: bool) {
        if let Some(task) = &self.task {
            task.update(&self.redact(message), milestone);
        }
    }

    /// Takes a shared lock on the provider cache, until the file is dropped.
    pub(super) fn share_cache(&self) -> Result<fs::File> {
        self.engine.provider_cache.lock_shared(|| self.show(WAITING_FOR_CACHE, true))
    }

    /// Takes an exclusive lock on the provider cache, until the file is dropped.
    pub(super) fn own_cache(&self) -> Result<fs::File> {
        self.engine.provider_cache.lock_exclusive(|| self.show(WAITING_FOR_CACHE, true))
    }

    fn spawn(
        &self,
        mut command: Command,
        on_interrupt: OnInterrupt,
        by_line: bool,
        mut on_line: impl FnMut(&str),
    ) -> Result<CommandOutput> {
        let args: Vec<_> = command.get_args().map(|arg| arg.to_string_lossy().into_owned()).collect();
        let name = format!("{} {}", self.engine.name, args.first().map_or("", String::as_str));
        self.log(&format!("$ {} {}", self.engine.name, args.join(" ")));
        self.show(&name, false);
        // `init` takes its own lock, which may need to be exclusive.
        let _cache = (args.first().is_none_or(|arg| arg != "init")).then(|| self.share_cache()).transpose()?;

        let private = self.engine.fleet.private_path("");
        let mut run = |command: &mut Command| {
            let ((mut stdout, out), (stderr, err)) = (OutputCapture::new(&private)?, OutputCapture::new(&private)?);
            let mut read = Ok(());
            let status = process::supervise(command.stdout(out).stderr(err), on_interrupt, |stopping| {
                if stopping {
                    self.show("stopping: the engine is saving state and releasing its lock", true);
                }
                if by_line && read.is_ok() {
                    read = stdout.lines(&mut on_line);
                }
            })?;
            read.context("cannot read the engine's output")?;
            Ok(Printed { status, stdout: stdout.into_text()?, stderr: stderr.into_text()? })
        };
        let is_own = command.get_current_dir() == Some(&self.dir);
        let is_hosted =
            self.may_use_host && is_own && HOSTED.iter().any(|words| args.iter().take(words.len()).eq(*words));
        let Printed { status, stdout, stderr } = match is_hosted {
            true => {
                self.engine.host.run((&self.dir, &self.data_dir), &mut command, &|line| self.log(line), &mut run)?
            }
            false => run(&mut command)?,
        };
        Ok(CommandOutput { status, stdout, stderr, diagnostics: Vec::new(), name })
    }

    /// Redacts and logs what a command printed on standard error.
    fn redact_stderr(&self, finished: CommandOutput) -> CommandOutput {
        let stderr = self.redact(&finished.stderr);
        if !stderr.is_empty() {
            self.log(&stderr);
        }
        CommandOutput { stderr, ..finished }
    }
}

/// An id may hold a secret that is not known here: a previous value, or one that this apply has made.
fn without_id(text: &str, message: &Value) -> String {
    let hook = &message["hook"];
    match (hook["id_key"].as_str(), hook["id_value"].as_str()) {
        (Some(key), Some(id)) => text.replace(&format!(" [{key}={id}]"), ""),
        _ => text.to_owned(),
    }
}

/// Reads what the engine's `command` printed. The parser's own message could quote a value.
pub fn parse_output<T: DeserializeOwned>(json: &str, command: &str) -> Result<T> {
    serde_json::from_str(json).ok().with_context(|| format!("cannot parse the output of `{command} -json`"))
}

impl CommandOutput {
    /// Fails unless the command succeeded.
    pub fn success(self) -> Result<Self> {
        if self.status.success() {
            return Ok(self);
        }
        interrupt::check()?;
        let mut diagnostics = self.diagnostics;
        if !diagnostics.iter().any(Diagnostic::is_error) {
            diagnostics
                .push(Diagnostic::error(format!("`{}` failed ({})", self.name, self.status), self.stderr.trim()));
        }
        Err(EngineFailure { diagnostics }.into())
    }

    /// Whether the engine gave a diagnostic whose summary has `words` in it.
    pub fn reported(&self, words: &str) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.summary.contains(words))
    }
}
