//! Stands for one provider during one run of the engine.
//!
//! The engine opens a connection wherever it would start a process. Until a connection is configured, its calls go to a
//! spare process. The first to be configured takes that process for itself, and each later one gets a new one.

use std::{
    collections::HashSet,
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock},
};

use anyhow::{Context, Result, ensure};
use http_body_util::BodyExt;
use hyper::{Request, Response, body::Incoming, server::conn::http2, service::service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::{
    net::UnixStream,
    sync::{OnceCell, RwLock},
};

use super::{
    grpc::{self, Body},
    package::Package,
    plugin::{Client, Plugin, Surroundings},
    schema::{Question, SchemaCache},
};

/// What the proxies of one run share.
pub struct Run {
    pub sockets: PathBuf,
    /// The types to keep in schemas, if not all.
    pub named: Option<HashSet<String>>,
    pub left_out: Mutex<HashSet<String>>,
    pub started: Mutex<Vec<Plugin>>,
    /// What went wrong in the host itself.
    pub errors: Mutex<Vec<anyhow::Error>>,
    /// The engine's own, since a script may have started it with other credentials.
    pub surroundings: OnceLock<Surroundings>,
}

pub struct Proxy {
    package: Package,
    run: Arc<Run>,
    /// Calls share it, so that none is running when it is taken.
    spare: RwLock<OnceCell<Client>>,
    /// The trimmed answer to each [`Question`].
    answers: [OnceLock<Vec<u8>>; 2],
}

impl Proxy {
    pub fn new(package: Package, run: Arc<Run>) -> Self {
        Self { package, run, spare: RwLock::default(), answers: Default::default() }
    }

    /// Answers one connection until it closes.
    pub async fn serve(self: Arc<Self>, stream: UnixStream) {
        if let Err(error) = self.admit(&stream) {
            return self.run.errors.lock().unwrap().push(error);
        }
        let own = Arc::new(OnceCell::new());
        let service = service_fn(move |request| {
            let (proxy, own) = (self.clone(), own.clone());
            async move {
                anyhow::Ok(proxy.answer(request, &own).await.unwrap_or_else(|error| {
                    // A call fails in this way if the provider has crashed, and the engine then says so.
                    if !error.is::<hyper::Error>() {
                        proxy.run.errors.lock().unwrap().push(error);
                    }
                    grpc::failure(grpc::UNAVAILABLE)
                }))
            }
        });
        // The engine ends without closing its connections in good order.
        _ = http2::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), service).await;
    }

    fn admit(&self, stream: &UnixStream) -> Result<()> {
        let peer = stream.peer_cred()?;
        ensure!(peer.uid() == rustix::process::geteuid().as_raw(), "the engine runs as another user");
        if self.run.surroundings.get().is_none() {
            let id = peer.pid().context("the engine has no process id")?;
            _ = self.run.surroundings.set(Surroundings::of(id.try_into()?)?);
        }
        Ok(())
    }

    /// `own` is the process that the connection has for itself.
    async fn answer(&self, request: Request<Incoming>, own: &OnceCell<Client>) -> Result<Response<Body>> {
        let path = request.uri().path().to_owned();
        let service = format!("/tfplugin{}.Provider/", self.package.protocol);
        let Some(method) = path.strip_prefix(&service) else { return Ok(grpc::failure(grpc::UNIMPLEMENTED)) };
        if let Some(question) = Question::of(method) {
            // The engine takes an answer that comes before the end of its question for a cancelled call.
            request.into_body().collect().await?;
            return self.answer_question(question, &path, own).await;
        }
        if matches!(method, "Configure" | "ConfigureProvider") {
            own.get_or_try_init(|| self.take_spare()).await?;
        }
        let request = request.map(BodyExt::boxed);
        let response = match own.get() {
            Some(own) => own.call(request).await?,
            None => self.call_spare(request).await?,
        };
        Ok(response.map(BodyExt::boxed))
    }

    async fn answer_question(&self, question: Question, path: &str, own: &OnceCell<Client>) -> Result<Response<Body>> {
        let (known, cache) = (&self.answers[question as usize], &self.package.schemas);
        if let Some(answer) = known.get() {
            return Ok(grpc::reply(answer));
        }
        let _asking = cache.asking.lock().await;
        let key = SchemaCache::key(&self.package.checksum, self.surroundings());
        if let Some(answer) = cache.get(question, &key)? {
            return Ok(grpc::reply(known.get_or_init(|| self.trim(question, &answer))));
        }
        let asked = match own.get() {
            Some(own) => own.clone(),
            None => self.take_spare().await?,
        };
        let answer = grpc::message_of(asked.call(grpc::request(path)).await?).await?;
        let may_be_reused = answer.as_ref().is_ok_and(|answer| question.may_be_reused(answer));
        // An older provider works only after it has been asked, so the connection keeps this process.
        let is_kept = matches!(question, Question::Schema) && !may_be_reused;
        if own.get().is_none() {
            _ = if is_kept { own.set(asked) } else { self.spare.read().await.set(asked) };
        }
        Ok(match answer {
            Ok(answer) if may_be_reused => {
                cache.keep(question, &key, &answer)?;
                grpc::reply(known.get_or_init(|| self.trim(question, &answer)))
            }
            Ok(answer) => grpc::reply(&self.trim(question, &answer)),
            Err(failure) => failure,
        })
    }

    fn trim(&self, question: Question, answer: &[u8]) -> Vec<u8> {
        let trim = |named| question.trim(answer, named, &mut self.run.left_out.lock().unwrap());
        self.run.named.as_ref().map_or_else(|| answer.to_vec(), trim)
    }

    async fn call_spare(&self, request: Request<Body>) -> Result<Response<Incoming>> {
        let spare = self.spare.read().await;
        Ok(spare.get_or_try_init(|| self.start()).await?.call(request).await?)
    }

    async fn take_spare(&self) -> Result<Client> {
        let spare = self.spare.write().await.take();
        match spare {
            Some(spare) => Ok(spare),
            None => self.start().await,
        }
    }

    async fn start(&self) -> Result<Client> {
        let plugin = Plugin::start(&self.package.program, self.surroundings(), &self.run.sockets).await?;
        let (client, protocol) = (plugin.client.clone(), plugin.protocol);
        self.run.started.lock().unwrap().push(plugin);
        ensure!(protocol == self.package.protocol, "{} has changed its protocol", self.package.address);
        Ok(client)
    }

    fn surroundings(&self) -> &Surroundings {
        self.run.surroundings.get().expect("a connection has been admitted")
    }
}
