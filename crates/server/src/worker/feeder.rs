//! Takes one circuit's jobs for one device, and sees each through to its result.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::{error, warn};

use super::Worker;
use super::batches::Ticket;
use super::card::Slot;
use crate::circuit::Circuit;
use crate::job::{Body, Fault, Outcome};
use crate::queue::{Lease, Refusal, Taken};
use crate::threads::{Cores, unwound};
use crate::{Error, Result};

const PAUSE_AFTER_AN_ERROR: Duration = Duration::from_millis(250);

pub(super) struct Feeder {
    worker: Arc<Worker>,
    slot: Arc<Slot>,
    /// The circuit whose witness program computes this key's witnesses.
    source: Arc<Circuit>,
    /// The number of jobs whose witnesses may be computed at once.
    computing: usize,
    ready: mpsc::UnboundedSender<Ticket>,
    has_failed_a_job: AtomicBool,
}

impl Feeder {
    pub(super) fn new(
        worker: Arc<Worker>,
        slot: Arc<Slot>,
        ready: mpsc::UnboundedSender<Ticket>,
    ) -> Self {
        let source = worker.catalog.with_program_for(&slot.circuit).clone();
        let computing = if source.takes_inputs() { Cores::count() } else { 1 };
        Self { worker, slot, source, computing, ready, has_failed_a_job: false.into() }
    }

    pub(super) async fn run(self, lanes: usize, stop: CancellationToken) -> Result<()> {
        let (feeder, mut jobs) = (Arc::new(self), JoinSet::new());
        let (Self { worker, slot, .. }, key) = (&*feeder, &feeder.slot.circuit.id);
        let arrivals = worker.queue.arrivals(key).await;
        let mut arrivals = arrivals.map_err(|refusal| Error::Queue(refusal.to_string()))?;
        let (mut retry_in, mut last_take_failed) = (Duration::ZERO, false);
        while !stop.is_cancelled() {
            while let Some(ended) = jobs.try_join_next() {
                unwound(ended);
            }
            slot.is_busy.send_replace(!jobs.is_empty());
            let room = feeder.most_jobs(lanes).saturating_sub(jobs.len());
            if room == 0 || !retry_in.is_zero() {
                tokio::select! {
                    Some(ended) = jobs.join_next() => unwound(ended),
                    _ = arrivals.changed() => retry_in = Duration::ZERO,
                    () = sleep(retry_in), if room > 0 => retry_in = Duration::ZERO,
                    () = stop.cancelled() => {}
                }
                continue;
            }
            arrivals.mark_unchanged();
            let taken = feeder.take(room).await;
            if let (Err(refusal), false) = (&taken, last_take_failed) {
                warn!(circuit = &*key.name, "cannot take jobs: {refusal}");
            }
            last_take_failed = taken.is_err();
            retry_in = taken.as_ref().map_or(PAUSE_AFTER_AN_ERROR, |taken| taken.retry_in);
            for lease in taken.into_iter().flat_map(|taken| taken.leases) {
                jobs.spawn(feeder.clone().see_through(lease));
            }
        }
        jobs.join_all().await;
        Ok(())
    }

    /// Returns the number of jobs that fill the lanes and the cores, with one batch fetched ahead. Any more would
    /// only be kept from other workers.
    fn most_jobs(&self, lanes: usize) -> usize {
        (lanes + 1) * self.slot.batch_len().unwrap_or(0) + self.computing
    }

    async fn take(&self, room: usize) -> Result<Taken, Refusal> {
        // A broken worker fails faster than the others prove, and would otherwise get most of the jobs.
        if self.has_failed_a_job.swap(false, Relaxed) {
            sleep(self.worker.head_start).await;
        }
        let (count, min_wait) = match self.slot.batch_len() {
            Some(batch_len) => (room.min(batch_len), Duration::ZERO),
            None => (room, self.worker.head_start),
        };
        self.worker.queue.take(&self.slot.circuit.id, count, min_wait).await
    }

    async fn see_through(self: Arc<Self>, lease: Arc<Lease>) {
        let company = &self.worker.company;
        let _turn = match lease.must_run_alone {
            true => (None, Some(company.write().await)),
            false => (Some(company.read().await), None),
        };
        if let Err(refusal) = self.work_on(&lease).await {
            error!(
                circuit = &*self.slot.circuit.id.name,
                "a job is left to another worker: {refusal}"
            );
        }
    }

    async fn work_on(&self, lease: &Lease) -> Result<(), Refusal> {
        let (Worker { queue, metrics, .. }, key) = (&*self.worker, &self.slot.circuit.id);
        let Some(body) = queue.start(lease).await? else {
            // A job that was withdrawn or has ended takes no outcome, so this reaches only one whose body
            // the queue's server has evicted.
            let lost = Fault::Server.because("the queue has lost the body");
            return queue.finish(lease, Err(lost)).await;
        };
        let outcome = self.prove(body).await;
        let counter = if outcome.is_ok() { &metrics.proved_jobs } else { &metrics.failed_jobs };
        counter.get_or_create(&key.into()).inc();
        match outcome {
            Err(failure) if failure.fault == Fault::Server => {
                error!(circuit = &*key.name, "a job has failed: {}", failure.message);
                self.has_failed_a_job.store(true, Relaxed);
                queue.give_back(lease, failure).await
            }
            outcome => queue.finish(lease, outcome).await,
        }
    }

    async fn prove(&self, body: Body) -> Outcome {
        let source = self.source.clone();
        // A panic in one request's parser must not end the process, which holds the jobs of others.
        let compute = move || catch_unwind(AssertUnwindSafe(|| source.witness(&body)));
        let witness = self.source.cores.run(compute).await;
        let witness =
            witness.map_err(|_| Fault::Server.because("reading the body has panicked"))??;
        let (reply, outcome) = oneshot::channel();
        _ = self.ready.send(Ticket { witness, reply });
        match outcome.await {
            Ok(outcome) => outcome,
            // The device is lost, and this task is about to be cancelled. The job is not to blame.
            Err(_) => std::future::pending().await,
        }
    }
}
