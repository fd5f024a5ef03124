//! Has a provider validate configurations, with no engine between them.

use std::{
    path::{Path, PathBuf},
    process,
    sync::Mutex,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use prost::Message;
use terrane_gen::{
    Schema,
    model::Kind,
    probe::{Refusal, Validator},
    rules::Rules,
};
use tokio::{runtime::Runtime, time::timeout};

use super::{
    grpc,
    plugin::{Client, Plugin, Surroundings, socket_folder},
};
use crate::support::interrupt;

const ANSWER_TIME: Duration = Duration::from_secs(60);
/// After this many crashes, the provider is not asked any more.
const MAX_CRASHES: usize = 200;
/// Providers keep some memory for each call, so a process is replaced after this many.
const MAX_CALLS: usize = 20_000;
const ERROR: i32 = 1;

/// The rules of the provider `program`, which has `schema`. It is never configured, so it needs no credentials.
pub fn rules(program: &Path, schema: &Schema) -> Result<Rules> {
    let (sockets, jobs) = (socket_folder()?, thread::available_parallelism().map_or(2, |cores| cores.get() * 2));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let (program, surroundings) = (program.to_owned(), Surroundings::of(process::id())?);
    let provider =
        Provider { program, surroundings, sockets: sockets.path().into(), started: Mutex::default(), runtime };
    provider.process(0).context("cannot start the provider to learn its rules. To go without them, pass --no-rules")?;
    let rules = schema.probe(&provider, jobs);
    interrupt::check()?;
    let has_answered = provider.started.lock().unwrap().crashes < MAX_CRASHES;
    ensure!(has_answered, "the provider keeps crashing. To go without its rules, pass --no-rules");
    Ok(rules)
}

struct Provider {
    program: PathBuf,
    surroundings: Surroundings,
    sockets: PathBuf,
    started: Mutex<Started>,
    runtime: Runtime,
}

#[derive(Default)]
struct Started {
    plugin: Option<Plugin>,
    /// Counts the processes from 1.
    number: usize,
    calls: usize,
    crashes: usize,
}

impl Provider {
    /// The client, protocol and number of a process that was started after the one with the number `dead`.
    fn process(&self, dead: usize) -> Result<(Client, u8, usize)> {
        let Started { plugin, number, calls, crashes } = &mut *self.started.lock().unwrap();
        ensure!(*crashes < MAX_CRASHES, "it keeps crashing");
        *calls += 1;
        if *number == dead || *calls > MAX_CALLS {
            *crashes += usize::from(*number == dead);
            (*plugin, *number, *calls) = (None, *number + 1, 0);
            // A provider ends with the thread that starts it, and only the runtime's own lasts.
            let (program, surroundings, sockets) =
                (self.program.clone(), self.surroundings.clone(), self.sockets.clone());
            let start = async move {
                let plugin = Plugin::start(&program, &surroundings, &sockets).await?;
                // An older provider works only after it has been asked for its schema.
                let method = if plugin.protocol == 5 { "GetSchema" } else { "GetProviderSchema" };
                call(&plugin.client, plugin.protocol, method, &[]).await?;
                anyhow::Ok(plugin)
            };
            *plugin = Some(self.runtime.block_on(self.runtime.spawn(start))?.inspect_err(|_| *crashes = MAX_CRASHES)?);
        }
        let plugin = plugin.as_ref().context("it did not start")?;
        Ok((plugin.client.clone(), plugin.protocol, *number))
    }
}

impl Validator for Provider {
    fn validate(&self, block: Option<(Kind, &str)>, config: &[u8]) -> Option<Vec<Refusal>> {
        let (config, mut dead) = (Some(Config { msgpack: config.to_vec() }), 0);
        let message = match block {
            None => ProviderRequest { config }.encode_to_vec(),
            Some((kind, name)) => {
                let capabilities = (kind == Kind::Resource).then_some(Capabilities { write_only: true });
                BlockRequest { type_name: name.to_owned(), config, capabilities }.encode_to_vec()
            }
        };
        // The crash may have been caused by another thread's call.
        for _ in 0..3 {
            let (client, protocol, number) = self.process(dead).ok().filter(|_| !interrupt::is_requested())?;
            let method = match (block.map(|(kind, _)| kind), protocol) {
                (None, 5) => "PrepareProviderConfig",
                (None, _) => "ValidateProviderConfig",
                (Some(Kind::Resource), 5) => "ValidateResourceTypeConfig",
                (Some(Kind::Resource), _) => "ValidateResourceConfig",
                (Some(Kind::Data), 5) => "ValidateDataSourceConfig",
                (Some(Kind::Data), _) => "ValidateDataResourceConfig",
                (Some(_), _) => "ValidateEphemeralResourceConfig",
            };
            match self.runtime.block_on(call(&client, protocol, method, &message)) {
                Ok(answer) => return refusals(&answer?, if block.is_some() { 1 } else { 2 }),
                Err(_) => dead = number,
            }
        }
        None
    }
}

/// The answer, unless the provider refuses the call. It is an error if the provider has ended.
async fn call(client: &Client, protocol: u8, method: &str, message: &[u8]) -> Result<Option<hyper::body::Bytes>> {
    let request = grpc::request_with(&format!("/tfplugin{protocol}.Provider/{method}"), message);
    timeout(ANSWER_TIME, async { Ok(grpc::message_of(client.call(request).await?).await?.ok()) }).await?
}

/// The errors among the diagnostics of `answer`, which are its fields of this `number`.
fn refusals(answer: &[u8], number: usize) -> Option<Vec<Refusal>> {
    let all = grpc::fields(answer).filter(|field| field.number == number).map(|field| Diagnostic::decode(field.value));
    let refusal = |own: Diagnostic| {
        let names = own.attribute.into_iter().flat_map(|path| path.steps).filter_map(|step| step.name);
        Refusal {
            path: Vec::from_iter(names).join("."),
            text: format!("{}\n{}", own.summary, own.detail).trim().to_owned(),
        }
    };
    Some(
        all.collect::<Result<Vec<_>, _>>().ok()?.into_iter().filter(|own| own.severity == ERROR).map(refusal).collect(),
    )
}

// These have the same numbers in protocols 5 and 6.

#[derive(Message)]
struct BlockRequest {
    #[prost(string, tag = 1)]
    type_name: String,
    #[prost(message, tag = 2)]
    config: Option<Config>,
    #[prost(message, tag = 3)]
    capabilities: Option<Capabilities>,
}

#[derive(Message)]
struct ProviderRequest {
    #[prost(message, tag = 1)]
    config: Option<Config>,
}

#[derive(Message)]
struct Config {
    #[prost(bytes = "vec", tag = 1)]
    msgpack: Vec<u8>,
}

#[derive(Message)]
struct Capabilities {
    #[prost(bool, tag = 2)]
    write_only: bool,
}

#[derive(Message)]
struct Diagnostic {
    #[prost(int32, tag = 1)]
    severity: i32,
    #[prost(string, tag = 2)]
    summary: String,
    #[prost(string, tag = 3)]
    detail: String,
    #[prost(message, tag = 4)]
    attribute: Option<AttributePath>,
}

#[derive(Message)]
struct AttributePath {
    #[prost(message, repeated, tag = 1)]
    steps: Vec<Step>,
}

#[derive(Message)]
struct Step {
    #[prost(string, optional, tag = 1)]
    name: Option<String>,
}
