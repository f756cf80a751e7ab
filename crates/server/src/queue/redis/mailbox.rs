//! Hands what the server publishes to the tasks that wait for it. A message may be lost, so each of
//! those tasks also asks from time to time.

use std::collections::HashMap;

use parking_lot::Mutex;
use redis::{Msg, PushInfo};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::{oneshot, watch};

use crate::job::{JobId, Outcome};

/// This channel gets the hash of a key that had no job queued, and now has one.
pub(super) const ARRIVALS: &str = "limbwise:arrivals";

pub(super) struct Mailbox {
    /// This channel gets the id and the outcome of each job that this process waits for.
    pub(super) outcomes: String,
    waiting: Mutex<HashMap<JobId, oneshot::Sender<Outcome>>>,
    arrivals: Mutex<HashMap<blake3::Hash, watch::Sender<()>>>,
}

impl Mailbox {
    pub(super) fn new() -> Self {
        let (waiting, arrivals) = Default::default();
        Self { outcomes: format!("limbwise:outcomes:{}", uuid::Uuid::new_v4()), waiting, arrivals }
    }

    pub(super) fn arrivals_of(&self, hash: blake3::Hash) -> watch::Receiver<()> {
        self.arrivals.lock().entry(hash).or_default().subscribe()
    }

    pub(super) fn expect(&self, id: JobId) -> oneshot::Receiver<Outcome> {
        let (sender, outcome) = oneshot::channel();
        self.waiting.lock().insert(id, sender);
        outcome
    }

    pub(super) fn forget(&self, id: JobId) {
        self.waiting.lock().remove(&id);
    }

    pub(super) async fn deliver_all(&self, mut pushes: UnboundedReceiver<PushInfo>) {
        while let Some(push) = pushes.recv().await {
            self.deliver(push);
        }
    }

    /// Returns `None` if nobody waits for the message.
    fn deliver(&self, push: PushInfo) -> Option<()> {
        let message = Msg::from_push_info(push)?;
        let text = str::from_utf8(message.get_payload_bytes()).ok()?;
        if message.get_channel_name() == ARRIVALS {
            return self.arrivals.lock().get(&text.parse::<blake3::Hash>().ok()?)?.send(()).ok();
        }
        let (id, outcome) = text.split_once(' ')?;
        let outcome = serde_json::from_str(outcome).ok()?;
        self.waiting.lock().remove(&id.parse().ok()?)?.send(outcome).ok()
    }
}
