//! The provider host, which stands between the engine and its providers.
//!
//! Alone, the engine checksums each provider for every command, starts it three times for a plan, and decodes its whole
//! schema. The host tells the engine that the providers are already running. It then answers for each with a schema of
//! only the types in use, and passes every other call on to a real process.

mod grpc;
mod package;
mod plugin;
mod proxy;
mod schema;
mod session;
mod validator;

use std::{
    collections::HashSet,
    env,
    path::{Path, PathBuf},
    process::Command,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::Result;

pub use self::validator::rules;
use self::{package::Packages, plugin::REATTACH, session::Session};
use super::installed;
use crate::support::{files, interrupt, process::Printed};

/// Each engine says this if its CLI configuration puts another program in a provider's place.
const HAS_OVERRIDES: &str = "Provider development overrides are in effect";
/// The engines only warn of a type that is in the state and not in the schema, if the plan leaves its resources out.
const LACKS_TYPE: &str = "Missing resource schema from provider";
/// These errors suggest a type with a similar name.
const UNKNOWN_TYPE: [&str; 2] = ["Invalid resource type", "Invalid data source"];

pub struct Host {
    is_on: AtomicBool,
    packages: Packages,
    /// The working folders whose state has a type that their code does not name.
    need_whole_schemas: Mutex<HashSet<PathBuf>>,
}

impl Host {
    /// `dir` keeps what is learnt of each provider.
    pub fn new(dir: PathBuf, is_wanted: bool) -> Self {
        // Only the engine can put a provider's log into its own, or attach to the user's debugger.
        let needs_engine = env::vars_os().any(|(name, value)| {
            !value.is_empty() && (name == REATTACH || name.as_encoded_bytes().starts_with(b"TF_LOG"))
        });
        Self {
            is_on: (is_wanted && !needs_engine).into(),
            packages: Packages::new(dir),
            need_whole_schemas: Mutex::default(),
        }
    }

    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    /// Calls `run` with `command`, whose engine works in `dir` and must change nothing. If the host may have made a
    /// difference to the result, it calls `run` again.
    pub fn run(
        &self,
        (dir, data_dir): (&Path, &Path),
        command: &mut Command,
        log: &dyn Fn(&str),
        run: &mut dyn FnMut(&mut Command) -> Result<Printed>,
    ) -> Result<Printed> {
        while self.is_on() {
            let is_whole = self.need_whole_schemas.lock().unwrap().contains(dir);
            let session = match self.start(dir, data_dir, is_whole, log) {
                Ok(Some(session)) => session,
                Ok(None) => break,
                Err(error) => {
                    log(&format!("The engine starts its own providers, since the host cannot: {error:#}"));
                    break;
                }
            };
            let printed = run(command.env(REATTACH, session.addresses()));
            command.env_remove(REATTACH);
            let (ended, mut printed) = (session.end(), printed?);
            printed.stderr += &ended.crashes;
            ended.errors.iter().for_each(|error| log(&format!("The provider host failed: {error:#}")));

            let says = |text: &str| printed.stdout.contains(text) || printed.stderr.contains(text);
            // `plan` exits with 2 if it has changes.
            let has_failed = printed.status.code() == Some(1) && !interrupt::is_requested();
            let names_left_out =
                || words(&printed.stdout).chain(words(&printed.stderr)).any(|word| ended.left_out.contains(word));
            if says(HAS_OVERRIDES) || (has_failed && (!ended.errors.is_empty() || says(&ended.sockets))) {
                log("The engine runs again with providers of its own.");
                self.is_on.store(false, Ordering::Relaxed);
            } else if !ended.left_out.is_empty()
                && (says(LACKS_TYPE) || (has_failed && (UNKNOWN_TYPE.into_iter().any(says) || names_left_out())))
            {
                log("The engine runs again with the providers' whole schemas.");
                self.need_whole_schemas.lock().unwrap().insert(dir.to_owned());
            } else {
                return Ok(printed);
            }
        }
        run(command)
    }

    /// Starts to serve the providers that are installed for `dir`, if there are any.
    fn start(&self, dir: &Path, data_dir: &Path, is_whole: bool, log: &dyn Fn(&str)) -> Result<Option<Session>> {
        let (locks, mut packages) = (installed::locks(dir)?, Vec::new());
        for (address, version) in locks.versions() {
            let folder = installed::provider(data_dir, address, version);
            // The engine then checks it, and says what is wrong.
            match self.packages.verified(address, version, &folder, &locks.0[address]) {
                Ok(package) => packages.push(package),
                Err(error) => log(&format!("The engine starts {address} itself: {error:#}")),
            }
        }
        if packages.is_empty() {
            return Ok(None);
        }
        let named = (!is_whole).then(|| words_in_code(dir, data_dir)).transpose()?;
        Session::start(packages, named).map(Some)
    }
}

/// Every word in the code of every module. The types that it uses are among them.
fn words_in_code(dir: &Path, data_dir: &Path) -> Result<HashSet<String>> {
    let mut all = HashSet::new();
    for module in HashSet::<PathBuf>::from_iter(installed::modules(dir, data_dir).into_values()) {
        for file in installed::code_files(&module)? {
            all.extend(words(&String::from_utf8_lossy(&files::read(&file)?)).map(str::to_owned));
        }
    }
    Ok(all)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|next: char| !next.is_alphanumeric() && next != '_' && next != '-').filter(|word| !word.is_empty())
}
