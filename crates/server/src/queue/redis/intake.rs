//! Adds a job in two steps: first its body, and then the entry that claims the body.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::link::{Link, Patience};
use super::{lost, milliseconds};
use crate::job::{Body, JobId};
use crate::queue::{Idempotency, NewJob, Refusal};

pub(super) struct Intake {
    link: Arc<Link>,
    keep_results: Duration,
    /// The keys whose last job was refused. Their next body is sent only if there is room for it.
    crowded: Mutex<HashSet<blake3::Hash>>,
}

/// How a job's client gets the outcome.
pub(super) enum Owner<'a> {
    Polling(Option<Idempotency>),
    /// The client waits for a message on this pub/sub channel.
    Waiting(&'a str),
}

impl Intake {
    pub(super) fn new(link: Arc<Link>, keep_results: Duration) -> Self {
        Self { link, keep_results, crowded: Mutex::default() }
    }

    /// The future must run to its end, or a body may be left with no job.
    pub(super) fn add(
        self: &Arc<Self>,
        id: JobId,
        job: NewJob,
        owner: Owner,
    ) -> impl Future<Output = Result<JobId, Refusal>> + use<> {
        let NewJob { key, capacity, body } = job;
        // Lua would round a large number, so all are strings.
        let mut record = json!({
            "id": id,
            "hash": key.hash.to_string(),
            "bytes": body.bytes.len().to_string(),
            "max_jobs": capacity.jobs.to_string(),
            "max_bytes": capacity.bytes.to_string(),
            "keep_ms": milliseconds(self.keep_results).to_string(),
        });
        match owner {
            Owner::Waiting(channel) => record["channel"] = channel.into(),
            Owner::Polling(once) => {
                record["max_results"] = capacity.results.to_string().into();
                if let Some(Idempotency { key, body }) = once {
                    record["request"] = key.to_string().into();
                    record["body_hash"] = body.to_string().into();
                }
            }
        }
        self.clone().send(id, key.hash, body, record)
    }

    async fn send(
        self: Arc<Self>,
        id: JobId,
        hash: blake3::Hash,
        body: Body,
        record: Value,
    ) -> Result<JobId, Refusal> {
        let record = record.to_string();
        let add = || self.link.call::<String>(Patience::CLIENT, ("add", &record));
        if self.crowded.lock().contains(&hash) {
            if let Some(answer) = self.interpret(hash, &add().await?) {
                return answer;
            }
            self.crowded.lock().remove(&hash);
        }
        // If Redis has no memory for the body, it may still know the job by its idempotency key.
        let without_body = match self.link.store_body(id, &body).await {
            Ok(()) => lost(),
            Err(Refusal::Full) => Refusal::Full,
            Err(refusal) => return Err(refusal),
        };
        self.interpret(hash, &add().await?).unwrap_or(Err(without_body))
    }

    /// Returns `None` if the job lacks only its body.
    fn interpret(&self, hash: blake3::Hash, answer: &str) -> Option<Result<JobId, Refusal>> {
        let refusal = match answer {
            "full" => Refusal::Full,
            "results" => Refusal::TooManyResults,
            "other body" => return Some(Err(Refusal::OtherBody)),
            id_or_no_body => return id_or_no_body.parse().ok().map(Ok),
        };
        self.crowded.lock().insert(hash);
        Some(Err(refusal))
    }
}
