//! The queue of a server that proves its own jobs, in its memory.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{oneshot, watch};
use tokio::time::{sleep, timeout};

use super::{Idempotency, KeyId, Lease, NewJob, Queue, Refusal, Taken};
use crate::job::{Body, Failure, JobId, Outcome, Status};

/// Results end with the process, so it waits this long for their owners to fetch them.
const TIME_TO_COLLECT: Duration = Duration::from_secs(10);
const DRAIN_POLL: Duration = Duration::from_millis(50);

pub(crate) struct Embedded {
    keep_results: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    lines: HashMap<Arc<str>, Line>,
    jobs: HashMap<JobId, Job>,
    /// The job and the hash of the body, for each idempotency key.
    requests: HashMap<blake3::Hash, (JobId, blake3::Hash)>,
    /// The jobs that have results, with the times at which they ended, in that order.
    ended: VecDeque<(Instant, JobId)>,
    uncollected: usize,
}

/// The jobs of one circuit.
#[derive(Default)]
struct Line {
    queued: VecDeque<(Instant, JobId)>,
    unfinished: usize,
    bytes: usize,
    results: usize,
    arrivals: watch::Sender<()>,
}

struct Job {
    circuit: Arc<str>,
    status: Status,
    body: Option<Body>,
    bytes: usize,
    owner: Owner,
}

enum Owner {
    Waiting(oneshot::Sender<Outcome>),
    Polling { idempotency_key: Option<blake3::Hash>, has_collected: bool },
}

struct WithdrawOnDrop<'a>(&'a Embedded, JobId);

impl Embedded {
    pub(crate) fn new(keep_results: Duration) -> Self {
        Self { keep_results, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        let has_expired = |(ended, _): &mut (Instant, _)| ended.elapsed() >= self.keep_results;
        while let Some((_, id)) = state.ended.pop_front_if(has_expired) {
            state.forget_result(id);
        }
        state
    }

    async fn until(&self, holds: impl Fn(&State) -> bool) {
        while !holds(&self.state()) {
            sleep(DRAIN_POLL).await;
        }
    }
}

impl State {
    fn line(&mut self, circuit: &Arc<str>) -> &mut Line {
        self.lines.entry(circuit.clone()).or_default()
    }

    fn add(&mut self, job: NewJob, owner: Owner) -> Result<JobId, Refusal> {
        let NewJob { key, capacity, body } = job;
        let (line, id, bytes) = (self.line(&key.name), JobId::new_v4(), body.bytes.len());
        if line.unfinished >= capacity.jobs
            || (line.unfinished > 0 && line.bytes + bytes > capacity.bytes)
        {
            return Err(Refusal::Full);
        }
        if matches!(owner, Owner::Polling { .. })
            && line.results + line.unfinished >= capacity.results
        {
            return Err(Refusal::TooManyResults);
        }
        if line.queued.is_empty() {
            line.arrivals.send_replace(());
        }
        line.queued.push_back((Instant::now(), id));
        (line.unfinished, line.bytes) = (line.unfinished + 1, line.bytes + bytes);
        let (circuit, status, body) = (key.name.clone(), Status::Queued, Some(body));
        self.jobs.insert(id, Job { circuit, status, body, bytes, owner });
        Ok(id)
    }

    fn remove_unfinished(&mut self, id: JobId) -> Option<Job> {
        if let Status::Ended(_) = self.jobs.get(&id)?.status {
            return None;
        }
        let job = self.jobs.remove(&id)?;
        let line = self.line(&job.circuit);
        (line.unfinished, line.bytes) = (line.unfinished - 1, line.bytes - job.bytes);
        if let Status::Queued = job.status {
            line.queued.retain(|(_, other)| *other != id);
        }
        Some(job)
    }

    fn forget_result(&mut self, id: JobId) {
        let job = self.jobs.remove(&id).expect("only expiry removes a result");
        self.line(&job.circuit).results -= 1;
        if let Owner::Polling { idempotency_key, has_collected } = job.owner {
            self.uncollected -= usize::from(!has_collected);
            idempotency_key.and_then(|key| self.requests.remove(&key));
        }
    }
}

impl Drop for WithdrawOnDrop<'_> {
    fn drop(&mut self) {
        let _job = self.0.state().remove_unfinished(self.1);
    }
}

#[async_trait]
impl Queue for Embedded {
    async fn submit(&self, job: NewJob<'_>, once: Option<Idempotency>) -> Result<JobId, Refusal> {
        let mut state = self.state();
        if let Some(once) = once
            && let Some(&(id, body)) = state.requests.get(&once.key)
        {
            return if body == once.body { Ok(id) } else { Err(Refusal::OtherBody) };
        }
        let idempotency_key = once.map(|once| once.key);
        let id = state.add(job, Owner::Polling { idempotency_key, has_collected: false })?;
        state.requests.extend(once.map(|once| (once.key, (id, once.body))));
        Ok(id)
    }

    async fn run(&self, job: NewJob<'_>) -> Result<Outcome, Refusal> {
        let (sender, outcome) = oneshot::channel();
        let id = self.state().add(job, Owner::Waiting(sender))?;
        let _job = WithdrawOnDrop(self, id);
        Ok(outcome.await.expect("a job that is not withdrawn keeps its sender"))
    }

    async fn status(&self, id: JobId) -> Result<Option<Status>, Refusal> {
        let state = &mut *self.state();
        let Some(Job { status, owner, .. }) = state.jobs.get_mut(&id) else { return Ok(None) };
        if let (Status::Ended(_), Owner::Polling { has_collected, .. }) = (&*status, owner) {
            state.uncollected -= usize::from(!*has_collected);
            *has_collected = true;
        }
        Ok(Some(status.clone()))
    }

    async fn unfinished(&self, key: &KeyId) -> Result<usize, Refusal> {
        Ok(self.state().line(&key.name).unfinished)
    }

    async fn drain(&self) {
        self.until(|state| state.lines.values().all(|line| line.unfinished == 0)).await;
        _ = timeout(TIME_TO_COLLECT, self.until(|state| state.uncollected == 0)).await;
    }

    async fn arrivals(&self, key: &KeyId) -> Result<watch::Receiver<()>, Refusal> {
        Ok(self.state().line(&key.name).arrivals.subscribe())
    }

    async fn take(&self, key: &KeyId, count: usize, min_wait: Duration) -> Result<Taken, Refusal> {
        let mut state = self.state();
        let queued = &mut state.line(&key.name).queued;
        let too_early = queued.front().and_then(|(since, _)| min_wait.checked_sub(since.elapsed()));
        if let Some(retry_in) = too_early {
            return Ok(Taken { leases: Vec::new(), retry_in });
        }
        let ids = Vec::from_iter(queued.drain(..count.min(queued.len())).map(|(_, id)| id));
        let retry_in = if queued.is_empty() { Duration::MAX } else { Duration::ZERO };
        let lease = |id| {
            state.jobs.get_mut(&id).expect("a queued job exists").status = Status::Running;
            Arc::new(Lease { id, must_run_alone: false })
        };
        Ok(Taken { leases: ids.into_iter().map(lease).collect(), retry_in })
    }

    async fn start(&self, lease: &Lease) -> Result<Option<Body>, Refusal> {
        Ok(self.state().jobs.get_mut(&lease.id).and_then(|job| job.body.take()))
    }

    async fn finish(&self, lease: &Lease, outcome: Outcome) -> Result<(), Refusal> {
        let mut state = self.state();
        match state.remove_unfinished(lease.id) {
            None => {}
            Some(Job { owner: Owner::Waiting(sender), .. }) => _ = sender.send(outcome),
            Some(job) => {
                state.line(&job.circuit).results += 1;
                state.uncollected += 1;
                state.ended.push_back((Instant::now(), lease.id));
                state
                    .jobs
                    .insert(lease.id, Job { status: Status::Ended(outcome), body: None, ..job });
            }
        }
        Ok(())
    }

    async fn give_back(&self, lease: &Lease, failure: Failure) -> Result<(), Refusal> {
        self.finish(lease, Err(failure)).await
    }
}
