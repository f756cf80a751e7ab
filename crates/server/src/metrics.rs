//! What `/metrics` shows. No label holds text from a request.

use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::queue::KeyId;

pub(crate) struct Metrics {
    pub(crate) request_seconds: Family<ByAnswer, Histogram>,
    pub(crate) unfinished_jobs: Family<ByCircuit, Gauge>,
    pub(crate) proved_jobs: Family<ByCircuit, Counter>,
    pub(crate) failed_jobs: Family<ByCircuit, Counter>,
    pub(crate) batch_size: Family<ByCircuit, Histogram>,
    pub(crate) batch_seconds: Family<ByCircuit, Histogram>,
    pub(crate) key_loads: Family<ByCircuit, Counter>,
    pub(crate) resident_keys: Family<ByCircuit, Gauge>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub(crate) struct ByAnswer {
    /// The pattern of the route, without the name or the id.
    pub(crate) route: String,
    pub(crate) status: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub(crate) struct ByCircuit {
    circuit: String,
}

impl From<&KeyId> for ByCircuit {
    fn from(key: &KeyId) -> Self {
        Self { circuit: key.name.to_string() }
    }
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let seconds: fn() -> _ = || Histogram::new(exponential_buckets(0.001, 2.0, 18));
        let sizes: fn() -> _ = || Histogram::new(exponential_buckets(1.0, 2.0, 9));
        Self {
            request_seconds: Family::new_with_constructor(seconds),
            unfinished_jobs: Family::default(),
            proved_jobs: Family::default(),
            failed_jobs: Family::default(),
            batch_size: Family::new_with_constructor(sizes),
            batch_seconds: Family::new_with_constructor(seconds),
            key_loads: Family::default(),
            resident_keys: Family::default(),
        }
    }

    pub(crate) fn to_text(&self) -> String {
        let (mut all, mut text) = (Registry::with_prefix("limbwise"), String::new());
        all.register("request_seconds", "The time to answer", self.request_seconds.clone());
        all.register("unfinished_jobs", "Jobs queued or running", self.unfinished_jobs.clone());
        all.register("proved_jobs", "Jobs that this process proved", self.proved_jobs.clone());
        all.register("failed_jobs", "Jobs that failed in this process", self.failed_jobs.clone());
        all.register("batch_size", "The proofs in a batch", self.batch_size.clone());
        all.register("batch_seconds", "The time to prove a batch", self.batch_seconds.clone());
        all.register("key_loads", "Loads of the key on a device", self.key_loads.clone());
        all.register("resident_keys", "The devices that hold the key", self.resident_keys.clone());
        text::encode(&mut text, &all).expect("a string takes any text");
        text
    }
}
