//! The three kinds of process, from their start to their orderly end.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::info;

use crate::http::{self, App, Routes};
use crate::metrics::Metrics;
use crate::queue::{Embedded, Queue, Redis};
use crate::worker::Worker;
use crate::{Catalog, Error, Fleet, Limits, Listener, Provers, Result};

/// Each circuit bounds its own threads, so the runtime's bound must not make one wait for another.
const MAX_BLOCKING_THREADS: usize = 1 << 16;
/// A worker with nothing to finish gets this long to free its devices.
const TIME_TO_STOP: Duration = Duration::from_secs(2);
/// Connections get this long to send their last answers.
const TIME_TO_CLOSE: Duration = Duration::from_secs(5);

/// What a process does.
#[derive(Debug)]
pub enum Service {
    /// Accepts jobs and proves them, and needs nothing else running.
    Standalone {
        /// Where clients connect.
        listener: Listener,
        /// What they are granted.
        limits: Limits,
        /// What proves their jobs.
        provers: Provers,
    },
    /// Accepts jobs for the workers of a fleet.
    Front {
        /// Where clients connect.
        listener: Listener,
        /// What they are granted.
        limits: Limits,
        /// Where their jobs go.
        fleet: Fleet,
    },
    /// Proves the jobs of a fleet.
    Worker {
        /// Where the jobs come from.
        fleet: Fleet,
        /// What proves them.
        provers: Provers,
        /// Where `/healthz`, `/readyz` and `/metrics` are served, if anywhere.
        probes: Option<Listener>,
    },
}

/// Tells a running [`Service`] to finish what it has accepted, and then to end. Clones are one signal.
#[derive(Clone, Debug, Default)]
pub struct Shutdown(CancellationToken);

impl Shutdown {
    /// Gives the signal, from any thread.
    pub fn begin(&self) {
        self.0.cancel();
    }
}

impl Service {
    /// Serves until `shutdown`, on threads of its own. Requests are accepted at once, and wait while the
    /// keys are loaded. The log is made of `tracing` events.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if a key cannot be loaded at the start, and [`Error::Queue`] if the queue's server
    /// cannot be used then. Later only [`Error::DeviceLost`], after which the process must exit.
    ///
    /// # Panics
    ///
    /// If it is called from an asynchronous task.
    pub fn run(self, catalog: Catalog, shutdown: &Shutdown) -> Result<()> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.max_blocking_threads(MAX_BLOCKING_THREADS).enable_all().build();
        let runtime = runtime.map_err(Error::Start)?;
        let ended = runtime.block_on(self.serve(catalog.into(), &shutdown.0));
        // The CUDA driver may crash a process that exits during one of its calls. The wait has an end, because a
        // thread may be stuck on a lost device, or in a witness program.
        runtime.shutdown_timeout(TIME_TO_STOP);
        ended
    }

    async fn serve(self, catalog: Arc<Catalog>, shutdown: &CancellationToken) -> Result<()> {
        let (listener, limits, fleet, provers) = match self {
            Self::Standalone { listener, limits, provers } => {
                (Some((listener, Routes::All)), limits, None, Some(provers))
            }
            Self::Front { listener, limits, fleet } => {
                (Some((listener, Routes::All)), limits, Some(fleet), None)
            }
            Self::Worker { fleet, provers, probes } => (
                probes.map(|probes| (probes, Routes::Probes)),
                Limits::default(),
                Some(fleet),
                Some(provers),
            ),
        };
        let queue: Arc<dyn Queue> = match &fleet {
            None => Arc::new(Embedded::new(limits.keep_results)),
            Some(fleet) => Arc::new(Redis::connect(fleet, limits.keep_results).await?),
        };
        let (metrics, drained) = (Arc::new(Metrics::new()), CancellationToken::new());
        let app = Arc::new(App::new(catalog.clone(), queue.clone(), metrics.clone(), limits));
        let connections =
            listener.map(|(listener, routes)| http::serve(listener, routes, app.clone()));
        let connections = connections.transpose()?;

        let proving = async {
            let Some(provers) = provers else {
                app.lifecycle.become_ready();
                return Ok(());
            };
            let worker =
                Worker::load(provers, catalog, queue.clone(), metrics, fleet.is_some()).await?;
            app.lifecycle.become_ready();
            worker.run(&drained).await
        };
        let draining = async {
            shutdown.cancelled().await;
            info!("finishing the jobs that were accepted");
            app.lifecycle.drain().await;
            queue.drain().await;
            drained.cancel();
            Ok(())
        };
        let abandoning = async {
            drained.cancelled().await;
            sleep(TIME_TO_STOP).await;
        };
        let ended = tokio::select! {
            ended = async { tokio::try_join!(proving, draining) } => ended.map(drop),
            // Once its own queue is empty, a server has only the jobs of clients that have left.
            () = abandoning, if fleet.is_none() => Ok(()),
        };
        app.lifecycle.end();
        if let Some(connections) = connections {
            _ = timeout(TIME_TO_CLOSE, connections).await;
        }
        ended
    }
}
