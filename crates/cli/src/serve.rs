//! `limbwise serve` and `limbwise worker`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow};
use bytesize::ByteSize;
use limbwise_server::{
    Access, Catalog, Error, Fleet, Limits, Listener, Provers, Service, Shutdown,
};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tracing::{Level, info};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::{calculate, device, interrupt, test_key};

/// There is no option for the token itself, as every user of a machine can read a process's arguments.
const TOKEN_VARIABLE: &str = "LIMBWISE_TOKEN";

#[derive(clap::Args)]
pub(crate) struct Server {
    /// The address to listen on
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// Only accept jobs, and leave them to the workers of this Redis or Valkey server
    #[arg(long, value_name = "URL", env = "LIMBWISE_QUEUE", hide_env_values = true)]
    queue: Option<String>,
    #[command(flatten)]
    common: Common,
    #[command(flatten, next_help_heading = "Limits, for each circuit")]
    limits: LimitOptions,
}

#[derive(clap::Args)]
pub(crate) struct Worker {
    /// The Redis or Valkey server, such as redis://host:6379 or rediss://:password@host
    #[arg(long, value_name = "URL", env = "LIMBWISE_QUEUE", hide_env_values = true)]
    queue: String,
    /// How long a worker may be silent before its jobs go to another. Give all workers the same
    #[arg(long, value_name = "SECONDS", default_value_t = Fleet::LEASE.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    lease: u64,
    /// Serve /healthz, /readyz and /metrics on this address
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// Holds NAME/circuit.zkey for each circuit, and perhaps NAME/circuit.wasm or a native NAME/circuit
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A file with the bearer token that requests must carry [default: $LIMBWISE_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Listen beyond the loopback address with no token
    #[arg(long, conflicts_with = "token_file")]
    allow_unauthenticated: bool,
    #[command(flatten)]
    devices: device::Options,
    #[command(flatten)]
    programs: calculate::Options,
    #[command(flatten)]
    test_key: test_key::Options,
}

#[derive(clap::Args)]
struct LimitOptions {
    /// The most jobs that may be queued or running
    #[arg(long, value_name = "COUNT", default_value_t = Limits::default().jobs as u32)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_jobs: u32,
    /// The most that the bodies of those jobs may take
    #[arg(long, value_name = "BYTES", default_value_t = ByteSize(Limits::default().job_memory as u64))]
    max_job_memory: ByteSize,
    /// The most that results may take until they expire
    #[arg(long, value_name = "BYTES", default_value_t = ByteSize(Limits::default().result_memory as u64))]
    max_result_memory: ByteSize,
    /// How long the result of a job is kept
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().keep_results.as_secs())]
    #[arg(value_parser = seconds())]
    keep_results: u64,
    /// How long a client may take over a request's head, or send or read nothing
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().client_timeout.as_secs())]
    #[arg(value_parser = seconds())]
    client_timeout: u64,
    /// How long a request to /proofs waits for its proof
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().proof_timeout.as_secs())]
    #[arg(value_parser = seconds())]
    proof_timeout: u64,
}

/// Parses a time of up to 30 days.
fn seconds() -> clap::builder::RangedU64ValueParser {
    clap::value_parser!(u64).range(1..=30 * 24 * 60 * 60)
}

impl Server {
    pub(crate) fn run(&self) -> Result<()> {
        let fleet = self.queue.as_deref().map(Fleet::new).transpose()?;
        let (listener, limits) = (self.common.bind(self.listen)?, self.limits.get());
        self.common.run(|| {
            Ok(match fleet {
                None => Service::Standalone { listener, limits, provers: self.common.provers()? },
                Some(fleet) => Service::Front { listener, limits, fleet },
            })
        })
    }
}

impl Worker {
    pub(crate) fn run(&self) -> Result<()> {
        let fleet = Fleet::new(&self.queue)?.lease(Duration::from_secs(self.lease));
        let probes = self.listen.map(|address| self.common.bind(address)).transpose()?;
        self.common.run(|| Ok(Service::Worker { fleet, provers: self.common.provers()?, probes }))
    }
}

impl Common {
    fn run(&self, service: impl FnOnce() -> Result<Service>) -> Result<()> {
        start_log();
        // The usual soft limit of 1,024 files is below the number of clients that a GPU can serve.
        let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
        setrlimit(Resource::RLIMIT_NOFILE, most, most)?;
        let catalog = Catalog::open(&self.folder, self.programs.get())?;
        let (service, shutdown) = (service()?, Shutdown::default());
        let signalled = shutdown.clone();
        interrupt::instead_of_ending(move || signalled.begin());
        service.run(catalog, &shutdown).map_err(|error| match error {
            Error::File { path, source, .. } => {
                test_key::with_advice(*source).context(path.display().to_string())
            }
            other => other.into(),
        })
    }

    fn provers(&self) -> Result<Provers> {
        let devices = self.devices.open()?;
        info!("proving on {}", device::describe(&devices));
        Ok(Provers { devices, test_keys: self.test_key.policy() })
    }

    fn bind(&self, address: SocketAddr) -> Result<Listener> {
        let token = match &self.token_file {
            Some(path) => Some(fs::read(path).with_context(|| path.display().to_string())?),
            None => env::var_os(TOKEN_VARIABLE).map(|token| token.into_encoded_bytes()),
        };
        let access = match token {
            Some(bytes) => Access::Token(encoding_rs::UTF_8.decode(&bytes).0.trim().to_owned()),
            None if self.allow_unauthenticated => Access::Anyone,
            None => Access::Local,
        };
        Listener::bind(address, &access).map_err(|error| match error {
            Error::Unprotected(_) => anyhow!(
                "{error}: pass --token-file or set {TOKEN_VARIABLE}. If something else keeps \
                 strangers out, pass --allow-unauthenticated"
            ),
            other => other.into(),
        })
    }
}

impl LimitOptions {
    fn get(&self) -> Limits {
        let mut limits = Limits::default();
        limits.jobs = self.max_jobs as usize;
        limits.job_memory = self.max_job_memory.as_u64() as usize;
        limits.result_memory = self.max_result_memory.as_u64() as usize;
        limits.keep_results = Duration::from_secs(self.keep_results);
        limits.client_timeout = Duration::from_secs(self.client_timeout);
        limits.proof_timeout = Duration::from_secs(self.proof_timeout);
        limits
    }
}

/// Prints the server's events on stderr, and none of any other crate.
fn start_log() {
    let ours = Targets::new()
        .with_targets([("limbwise_server", Level::INFO), (module_path!(), Level::INFO)]);
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    let subscriber =
        tracing_subscriber::registry().with(lines.log_internal_errors(false).with_filter(ours));
    tracing::subscriber::set_global_default(subscriber).expect("one log a run");
}
