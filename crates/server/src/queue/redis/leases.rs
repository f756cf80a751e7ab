//! Keeps the jobs of a live worker its own, and decides when it may take those of a dead one.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracing::{info, warn};

use super::link::{Link, Patience};
use crate::queue::Lease;

/// A lease outlasts this many renewals, so that a few may be late.
const RENEWALS_PER_LEASE: u32 = 4;

pub(super) struct Leases {
    /// This process's name in the streams' consumer groups.
    pub(super) worker: String,
    pub(super) duration: Duration,
    held: Mutex<Vec<Weak<Lease>>>,
    /// The time since which the server has answered every renewal.
    connected_since: Mutex<Option<Instant>>,
    last_search: Mutex<HashMap<blake3::Hash, Instant>>,
}

impl Leases {
    pub(super) fn new(duration: Duration) -> Self {
        let (worker, connected_since) = (uuid::Uuid::new_v4().to_string(), Some(Instant::now()));
        let (held, last_search) = Default::default();
        Self { worker, duration, held, connected_since: connected_since.into(), last_search }
    }

    /// Returns the time between two renewals, and between two searches for the jobs of the dead.
    pub(super) fn beat(&self) -> Duration {
        self.duration / RENEWALS_PER_LEASE
    }

    pub(super) fn hold(&self, lease: Lease) -> Arc<Lease> {
        let lease = Arc::new(lease);
        self.held.lock().push(Arc::downgrade(&lease));
        lease
    }

    /// No lease is renewed while the server is away, so on its return all workers look dead. Each
    /// therefore gives the others a whole lease to come back.
    pub(super) fn is_search_due(&self, hash: blake3::Hash) -> bool {
        self.connected_since.lock().is_some_and(|since| since.elapsed() >= self.duration)
            && self.last_search.lock().get(&hash).is_none_or(|last| last.elapsed() >= self.beat())
    }

    pub(super) fn found_none(&self, hash: blake3::Hash) {
        self.last_search.lock().insert(hash, Instant::now());
    }

    /// Renews each lease until it is dropped, and logs when the server goes and when it returns.
    pub(super) async fn keep_renewing(&self, link: &Link) {
        loop {
            tokio::time::sleep(self.beat()).await;
            let renewed =
                link.call::<()>(Patience::NONE, ("renew", &self.worker, self.ids())).await;
            let mut since = self.connected_since.lock();
            match (renewed, *since) {
                (Ok(()), None) => {
                    info!("the queue's server is back");
                    *since = Some(Instant::now());
                }
                (Err(refusal), Some(_)) => {
                    warn!("{refusal}");
                    *since = None;
                }
                _ => {}
            }
        }
    }

    fn ids(&self) -> String {
        let mut held = self.held.lock();
        held.retain(|lease| lease.strong_count() > 0);
        held.iter().filter_map(Weak::upgrade).map(|lease| format!("{} ", lease.id)).collect()
    }
}
