//! What `/metrics` shows. No label holds text from a request.

use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use crate::queue::KeyId;

pub(crate) struct Metrics {
    registry: Registry,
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
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let seconds: fn() -> _ = || Histogram::new(exponential_buckets(0.001, 2.0, 18));
        let sizes: fn() -> _ = || Histogram::new(exponential_buckets(1.0, 2.0, 9));
        let mut registry = Registry::with_prefix("limbwise");
        let all = &mut registry;
        Self {
            request_seconds: add(
                all,
                "request_seconds",
                "The time to answer a request",
                Family::new_with_constructor(seconds),
            ),
            unfinished_jobs: add(
                all,
                "unfinished_jobs",
                "Jobs that are queued or running",
                Family::default(),
            ),
            proved_jobs: add(
                all,
                "proved_jobs",
                "Jobs that this process has proved",
                Family::default(),
            ),
            failed_jobs: add(
                all,
                "failed_jobs",
                "Jobs that failed in this process",
                Family::default(),
            ),
            batch_size: add(
                all,
                "batch_size",
                "The proofs in a batch",
                Family::new_with_constructor(sizes),
            ),
            batch_seconds: add(
                all,
                "batch_seconds",
                "The time to prove a batch",
                Family::new_with_constructor(seconds),
            ),
            key_loads: add(
                all,
                "key_loads",
                "The times that a device has loaded the key",
                Family::default(),
            ),
            resident_keys: add(
                all,
                "resident_keys",
                "The devices that hold the key",
                Family::default(),
            ),
            registry,
        }
    }

    pub(crate) fn to_text(&self) -> String {
        let mut text = String::new();
        text::encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}
