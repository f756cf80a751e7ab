//! The one interface between those who accept jobs and those who prove them.

mod embedded;
mod redis;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::watch;

pub(crate) use self::embedded::Embedded;
pub use self::redis::Fleet;
pub(crate) use self::redis::Redis;
use crate::job::{Body, Failure, JobId, Outcome, Status};

/// The key that a job must be proved under.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct KeyId {
    pub(crate) name: Arc<str>,
    pub(crate) hash: blake3::Hash,
}

pub(crate) struct NewJob<'a> {
    pub(crate) key: &'a KeyId,
    pub(crate) capacity: Capacity,
    pub(crate) body: Body,
}

/// What the jobs of one key may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity {
    /// The jobs that are queued or running.
    pub(crate) jobs: usize,
    /// The bytes of their bodies. A lone job may have more.
    pub(crate) bytes: usize,
    /// The results that are kept, with those that the unfinished jobs will leave.
    pub(crate) results: usize,
}

/// The hashes of an `Idempotency-Key`, and of the body that came with it.
#[derive(Clone, Copy)]
pub(crate) struct Idempotency {
    key: blake3::Hash,
    body: blake3::Hash,
}

/// A worker's hold on a job. If it is dropped before the job is finished, another worker gets the job.
#[derive(Debug)]
pub(crate) struct Lease {
    id: JobId,
    /// Whether two workers have died with this job, perhaps of another job's fault.
    pub(crate) must_run_alone: bool,
}

pub(crate) struct Taken {
    pub(crate) leases: Vec<Arc<Lease>>,
    /// When to ask again if no job arrives. It is zero if more may be waiting.
    pub(crate) retry_in: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the circuit's queue is full")]
    Full,
    #[error("the circuit has as many results as may be kept, until some expire")]
    TooManyResults,
    #[error("this Idempotency-Key has come with another body")]
    OtherBody,
    #[error("the queue's server takes a body of at most {0} bytes")]
    TooLarge(usize),
    #[error("the queue's server is unavailable: {0}")]
    Unavailable(String),
}

#[async_trait]
pub(crate) trait Queue: Send + Sync {
    /// Adds a job whose result is kept, or returns the earlier job of the same idempotency key.
    async fn submit(&self, job: NewJob<'_>, once: Option<Idempotency>) -> Result<JobId, Refusal>;

    /// Adds a job, and waits for its end. Dropping the future withdraws the job. Nothing is kept.
    async fn run(&self, job: NewJob<'_>) -> Result<Outcome, Refusal>;

    /// Returns `None` for a job that is unknown, or whose result has expired.
    async fn status(&self, id: JobId) -> Result<Option<Status>, Refusal>;

    /// Returns the number of a key's jobs that are queued or running.
    async fn unfinished(&self, key: &KeyId) -> Result<usize, Refusal>;

    /// Waits until the end of this process would cost no client a job that was submitted.
    async fn drain(&self);

    /// Returns a signal that changes when a key gets a job while it has none queued.
    async fn arrivals(&self, key: &KeyId) -> Result<watch::Receiver<()>, Refusal>;

    /// Takes up to `count` jobs in their order, unless the first has waited for less than `min_wait`.
    async fn take(&self, key: &KeyId, count: usize, min_wait: Duration) -> Result<Taken, Refusal>;

    /// Hands over the body of a job, unless the job was withdrawn or has ended elsewhere. After this
    /// call, the death of the worker ends a job that must run alone.
    async fn start(&self, lease: &Lease) -> Result<Option<Body>, Refusal>;

    /// Stores the outcome of a job that has none yet, and drops its body.
    async fn finish(&self, lease: &Lease, outcome: Outcome) -> Result<(), Refusal>;

    /// Passes on a job that has failed by this worker's fault. If no other worker is left to try it, the
    /// failure becomes its outcome.
    async fn give_back(&self, lease: &Lease, failure: Failure) -> Result<(), Refusal>;
}

impl Idempotency {
    /// The queue stores both hashes. The body's is keyed with a value that is not stored, so that it
    /// confirms no guess at a witness.
    pub(crate) fn new(circuit: &str, key: &[u8], body: &[u8]) -> Self {
        // No folder's name has a slash.
        let scoped = [circuit.as_bytes(), b"/", key].concat();
        let secret = blake3::derive_key("limbwise 2027-01-02 body of a repeated request", &scoped);
        Self { key: blake3::hash(&scoped), body: blake3::keyed_hash(&secret, body) }
    }
}
