//! The sockets and the thread that serve one run of the engine.

use std::{
    collections::HashSet,
    mem, process,
    sync::Arc,
    thread::{self, JoinHandle},
};

use anyhow::Result;
use serde_json::{Map, Value, json};
use tempfile::TempDir;
use tokio::{net::UnixListener, runtime, sync::oneshot, task::JoinSet};

use super::{
    package::Package,
    plugin::{Plugin, socket_folder},
    proxy::{Proxy, Run},
};

pub struct Session {
    addresses: Value,
    run: Arc<Run>,
    /// The thread ends when this is dropped.
    running: oneshot::Sender<()>,
    thread: JoinHandle<String>,
    sockets: TempDir,
}

/// What happened in a session.
pub struct Ended {
    /// The stack trace of each provider that crashed.
    pub crashes: String,
    /// The types that the engine was not told of.
    pub left_out: HashSet<String>,
    /// What went wrong in the host itself.
    pub errors: Vec<anyhow::Error>,
    /// The folder of the sockets. The engine names it if it cannot reach them, as from a container.
    pub sockets: String,
}

impl Session {
    /// Serves `packages`, with only the types that are `named` if that is given.
    pub fn start(packages: Vec<Package>, named: Option<HashSet<String>>) -> Result<Self> {
        let (sockets, runtime) = (socket_folder()?, runtime::Builder::new_current_thread().enable_all().build()?);
        let (left_out, started, errors, surroundings) = Default::default();
        let run = Arc::new(Run { sockets: sockets.path().into(), named, left_out, started, errors, surroundings });
        let (mut addresses, mut listening) = (Map::new(), JoinSet::new());
        let entered = runtime.enter();
        for (index, package) in packages.into_iter().enumerate() {
            let path = sockets.path().join(index.to_string());
            let listener = UnixListener::bind(&path)?;
            let address = json!({"Network": "unix", "String": path.to_string_lossy()});
            // With `Test`, the engine does not try to end the process.
            let running = json!({
                "Protocol": "grpc", "ProtocolVersion": package.protocol, "Pid": process::id(), "Test": true, "Addr": address,
            });
            addresses.insert(package.address.clone(), running);
            listening.spawn(listen(listener, Proxy::new(package, run.clone()).into(), run.clone()));
        }
        drop(entered);

        let ((running, ended), own) = (oneshot::channel(), run.clone());
        let serve = async move {
            _ = ended.await;
            listening.shutdown().await;
            let started = mem::take(&mut *own.started.lock().unwrap());
            JoinSet::from_iter(started.into_iter().map(Plugin::stop)).join_all().await.concat()
        };
        let thread = thread::Builder::new().spawn(move || runtime.block_on(serve))?;
        Ok(Self { addresses: addresses.into(), run, running, thread, sockets })
    }

    /// What tells the engine where the providers are.
    pub fn addresses(&self) -> String {
        self.addresses.to_string()
    }

    /// Stops every provider, once the engine has ended.
    pub fn end(self) -> Ended {
        drop(self.running);
        Ended {
            crashes: self.thread.join().expect("the host's tasks catch their panics"),
            left_out: mem::take(&mut self.run.left_out.lock().unwrap()),
            errors: mem::take(&mut self.run.errors.lock().unwrap()),
            sockets: self.sockets.path().to_string_lossy().into_owned(),
        }
    }
}

async fn listen(listener: UnixListener, proxy: Arc<Proxy>, run: Arc<Run>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => _ = tokio::spawn(proxy.clone().serve(stream)),
            Err(error) => return run.errors.lock().unwrap().push(error.into()),
        }
    }
}
