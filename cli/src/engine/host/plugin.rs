//! One process of a provider, started and stopped as the engines do it.

use std::{
    ffi::OsString,
    fs,
    os::unix::{ffi::OsStringExt, fs::PermissionsExt},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use http_body_util::BodyExt;
use hyper::{
    Request, Response,
    body::Incoming,
    client::conn::http2::{self, SendRequest},
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustix::process::{Signal, set_parent_process_death_signal};
use tempfile::TempDir;
use tokio::{
    io::{self, AsyncBufReadExt, BufReader},
    net::UnixStream,
    process::{Child, ChildStderr, Command},
    task::JoinHandle,
    time::timeout,
};

use super::grpc::{self, Body};
use crate::{project::key, support::files};

/// The variable that tells an engine of providers that are already running.
pub const REATTACH: &str = "TF_REATTACH_PROVIDERS";

/// What a provider checks before it serves. It is the same for all, and no secret.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
/// The engines' limits.
const START_TIME: Duration = Duration::from_secs(60);
const STOP_TIME: Duration = Duration::from_secs(2);
const MAX_TRACE_LINES: usize = 100;

/// What a process inherits from the one that starts it.
#[derive(Clone)]
pub struct Surroundings {
    pub variables: Vec<(OsString, OsString)>,
    dir: PathBuf,
}

/// Calls one process.
#[derive(Clone)]
pub struct Client(SendRequest<Body>);

pub struct Plugin {
    pub client: Client,
    pub protocol: u8,
    name: String,
    child: Child,
    socket: PathBuf,
    trace: JoinHandle<String>,
}

impl Surroundings {
    /// Those of the process `id`, without what leads to the host or to Terrane's key.
    pub fn of(id: u32) -> Result<Self> {
        let process = PathBuf::from(format!("/proc/{id}"));
        let variable = |entry: &[u8]| {
            let (name, value) = entry.split_at(entry.iter().position(|byte| *byte == b'=')?);
            Some((OsString::from_vec(name.to_vec()), OsString::from_vec(value[1..].to_vec())))
        };
        let entries = files::read(&process.join("environ"))?;
        let variables = entries.split(|byte| *byte == 0).filter_map(variable);
        let variables = variables.filter(|(name, _)| name != REATTACH && name != key::VARIABLE);
        Ok(Self { variables: variables.collect(), dir: fs::read_link(process.join("cwd"))? })
    }
}

/// A folder that only the user can reach. A socket's path must be short, so it is not in the project.
pub fn socket_folder() -> Result<TempDir> {
    Ok(tempfile::Builder::new().prefix("terrane-").permissions(fs::Permissions::from_mode(0o700)).tempdir()?)
}

impl Client {
    pub async fn call(&self, request: Request<Body>) -> hyper::Result<Response<Incoming>> {
        self.0.clone().send_request(request).await
    }
}

impl Plugin {
    /// The process is killed if the thread that starts it ends.
    pub async fn start(program: &Path, surroundings: &Surroundings, sockets: &Path) -> Result<Self> {
        let mut command = Command::new(program);
        command.env_clear().envs(surroundings.variables.iter().cloned()).current_dir(&surroundings.dir);
        command.env("TF_PLUGIN_MAGIC_COOKIE", COOKIE).env("PLUGIN_PROTOCOL_VERSIONS", "5,6");
        command.env("PLUGIN_UNIX_SOCKET_DIR", sockets).env_remove("PLUGIN_CLIENT_CERT");
        // Nobody reads its log, which it would otherwise write in full.
        command.envs(["TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_PROVIDER"].map(|name| (name, "off")));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).kill_on_drop(true);
        // SAFETY: it makes one system call, and allocates nothing.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        let mut child = command.spawn().with_context(|| format!("cannot start {}", files::display(program)))?;
        let trace = tokio::spawn(stack_trace(child.stderr.take().expect("it is piped")));

        let (mut stdout, mut line) = (BufReader::new(child.stdout.take().expect("it is piped")), String::new());
        timeout(START_TIME, stdout.read_line(&mut line)).await.context("it did not start in time")??;
        tokio::spawn(async move { io::copy(&mut stdout, &mut io::sink()).await });
        let ["1", protocol @ ("5" | "6"), "unix", socket, "grpc", ..] = Vec::from_iter(line.trim().split('|'))[..]
        else {
            bail!("it does not answer as a provider")
        };
        // An older provider ignores the folder that it is given.
        files::restrict(socket.as_ref())?;
        let stream = TokioIo::new(UnixStream::connect(socket).await?);
        let (sender, connection) = http2::handshake(TokioExecutor::new(), stream).await?;
        tokio::spawn(connection);
        let client = Client(sender);
        tokio::spawn(discard_output(client.clone()));
        let name = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { client, protocol: protocol.parse()?, name, child, socket: socket.into(), trace })
    }

    /// Ends the process. If it has crashed, this returns what to tell the user.
    pub async fn stop(mut self) -> String {
        let shut_down = async {
            // It closes the connection in place of an answer.
            _ = self.client.call(grpc::request("/plugin.GRPCController/Shutdown")).await;
            self.child.wait().await
        };
        if timeout(STOP_TIME, shut_down).await.is_err() {
            _ = self.child.kill().await;
        }
        // Only one that was killed leaves its socket.
        _ = fs::remove_file(&self.socket);
        if self.child.try_wait().is_ok_and(|status| status.is_some_and(|status| status.success())) {
            return String::new();
        }
        match timeout(STOP_TIME, self.trace).await {
            Ok(Ok(trace)) if !trace.is_empty() => format!("\nStack trace from the {} plugin:\n\n{trace}", self.name),
            _ => String::new(),
        }
    }
}

/// A provider that prints would block if nobody took the text.
async fn discard_output(client: Client) -> hyper::Result<()> {
    let mut body = client.call(grpc::request("/plugin.GRPCStdio/StreamStdio")).await?.into_body();
    while body.frame().await.transpose()?.is_some() {}
    Ok(())
}

/// Reads all of a Go program's errors, and keeps those from where it panicked.
async fn stack_trace(stderr: ChildStderr) -> String {
    let (mut lines, mut trace) = (BufReader::new(stderr).split(b'\n'), Vec::new());
    while let Ok(Some(line)) = lines.next_segment().await {
        let is_trace = !trace.is_empty() || line.starts_with(b"panic: ") || line.starts_with(b"fatal error: ");
        if is_trace && trace.len() < MAX_TRACE_LINES {
            trace.push(String::from_utf8_lossy(&line).into_owned() + "\n");
        }
    }
    trace.concat()
}
