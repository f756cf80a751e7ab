//! Takes one circuit's jobs for one device, and sees each through to its result.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::error;

use super::Worker;
use super::batches::Ticket;
use super::card::Slot;
use crate::job::{Body, Fault, Outcome};
use crate::queue::{Attempt, Lease, Refusal, Taken};
use crate::threads::{Cores, unwound};
use crate::{Error, Result};

const PAUSE_AFTER_AN_ERROR: Duration = Duration::from_millis(250);

pub(super) struct Feeder {
    pub(super) worker: Arc<Worker>,
    pub(super) slot: Arc<Slot>,
    pub(super) ready: mpsc::UnboundedSender<Ticket>,
}

impl Feeder {
    pub(super) async fn run(self, lanes: usize, stop: CancellationToken) -> Result<()> {
        let (feeder, mut jobs) = (Arc::new(self), JoinSet::new());
        let (Self { worker, slot, .. }, key) = (&*feeder, &feeder.slot.circuit.id);
        let arrivals = worker.queue.arrivals(key).await;
        let mut arrivals = arrivals.map_err(|refusal| Error::Queue(refusal.to_string()))?;
        let computing = if worker.catalog.with_program_for(&slot.circuit).takes_inputs() {
            Cores::count()
        } else {
            1
        };
        let mut retry_in = Duration::ZERO;
        while !stop.is_cancelled() {
            while let Some(ended) = jobs.try_join_next() {
                unwound(ended);
            }
            slot.is_busy.send_replace(!jobs.is_empty());
            // One batch more than the lanes can prove is fetched ahead. More would be kept from other workers.
            let batch_len = slot.batch_len();
            let room =
                ((lanes + 1) * batch_len.unwrap_or(0) + computing).saturating_sub(jobs.len());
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
            let min_wait = if batch_len.is_some() { Duration::ZERO } else { worker.head_start };
            let taken = worker.queue.take(key, room.min(batch_len.unwrap_or(room)), min_wait).await;
            let taken =
                taken.unwrap_or(Taken { leases: Vec::new(), retry_in: PAUSE_AFTER_AN_ERROR });
            retry_in = taken.retry_in;
            for lease in taken.leases {
                jobs.spawn(feeder.clone().see_through(lease));
            }
        }
        jobs.join_all().await;
        Ok(())
    }

    async fn see_through(self: Arc<Self>, lease: Arc<Lease>) {
        let company = &self.worker.company;
        let _turn = match lease.attempt {
            Attempt::Last => (None, Some(company.write().await)),
            Attempt::Only | Attempt::Early => (Some(company.read().await), None),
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
        let outcome = match queue.start(lease).await? {
            Some(body) => self.prove(body).await,
            // A job that was withdrawn or has ended takes no outcome, so this reaches only one whose body
            // the queue's server has evicted.
            None => {
                return queue
                    .finish(lease, Err(Fault::Server.because("the queue has lost the body")))
                    .await;
            }
        };
        let counter = if outcome.is_ok() { &metrics.proved_jobs } else { &metrics.failed_jobs };
        counter.get_or_create(&key.into()).inc();
        if let Err(failure) = &outcome
            && failure.fault == Fault::Server
        {
            error!(circuit = &*key.name, "a job has failed: {}", failure.message);
            if lease.attempt == Attempt::Early {
                return Ok(());
            }
        }
        queue.finish(lease, outcome).await
    }

    async fn prove(&self, body: Body) -> Outcome {
        let circuit = self.worker.catalog.with_program_for(&self.slot.circuit);
        let own = circuit.clone();
        let witness = circuit.cores.run(move || own.witness(&body)).await?;
        let (reply, outcome) = oneshot::channel();
        _ = self.ready.send(Ticket { witness, reply });
        match outcome.await {
            Ok(outcome) => outcome,
            // The device is lost, and this task is about to be cancelled. The job is not to blame.
            Err(_) => std::future::pending().await,
        }
    }
}
