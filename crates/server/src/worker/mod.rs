//! Takes jobs from a queue, and proves them.
//!
//! Each device has a [`feeder`] for each circuit, which takes jobs ahead of need. A job is then a task of
//! its own until it has a witness, so a slow or a bad one holds up no other. [`batches`] gathers the
//! witnesses that are ready, and [`card`] decides which keys a device holds.

mod batches;
mod card;
mod feeder;

use std::sync::Arc;
use std::time::Duration;

use limbwise_engine::{Devices, TestKeys};
use tokio::sync::{RwLock, mpsc};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::card::Card;
use self::feeder::Feeder;
use crate::metrics::Metrics;
use crate::queue::Queue;
use crate::threads::unwound;
use crate::{Catalog, Result};

/// A device that would have to load a key, or has just failed a job, leaves jobs to the others for this long.
const HEAD_START: Duration = Duration::from_millis(250);

/// Where and how a service proves.
#[derive(Clone, Debug)]
pub struct Provers {
    /// Each GPU proves jobs of its own, and holds as many keys as fit.
    pub devices: Devices,
    /// Whether a PLONK key whose set-up has had no contribution stops the service from starting.
    pub test_keys: TestKeys,
}

pub(crate) struct Worker {
    catalog: Arc<Catalog>,
    queue: Arc<dyn Queue>,
    metrics: Arc<Metrics>,
    cards: Vec<Arc<Card>>,
    head_start: Duration,
    /// Each job holds this lock shared, except one that must run alone.
    company: RwLock<()>,
}

impl Worker {
    /// Reads and checks every key, compiles its kernels, and leaves those that fit on the devices.
    pub(crate) async fn load(
        Provers { devices, test_keys }: Provers,
        catalog: Arc<Catalog>,
        queue: Arc<dyn Queue>,
        metrics: Arc<Metrics>,
        is_in_a_fleet: bool,
    ) -> Result<Self> {
        let card = |device| Arc::new(Card::new(device, test_keys, &catalog, metrics.clone()));
        let cards = Vec::from_iter(devices.split().into_iter().map(card));
        all_of(cards.iter().cloned().map(Card::preload).collect()).await?;
        let head_start = if is_in_a_fleet || cards.len() > 1 { HEAD_START } else { Duration::ZERO };
        Ok(Self { catalog, queue, metrics, cards, head_start, company: RwLock::new(()) })
    }

    /// Proves until `stop`, and then finishes the jobs that it holds.
    pub(crate) async fn run(self, stop: &CancellationToken) -> Result<()> {
        let (worker, mut tasks) = (Arc::new(self), JoinSet::new());
        for card in &worker.cards {
            for slot in &card.slots {
                let (ready, witnesses) = mpsc::unbounded_channel();
                let feeder = Feeder::new(worker.clone(), slot.clone(), ready);
                tasks.spawn(feeder.run(card.lanes(), stop.clone()));
                tasks.spawn(batches::prove_all(card.clone(), slot.clone(), witnesses));
            }
        }
        all_of(tasks).await
    }
}

/// Waits for all tasks, or for the first error, which cancels the others.
async fn all_of(mut tasks: JoinSet<Result<()>>) -> Result<()> {
    while let Some(ended) = tasks.join_next().await {
        unwound(ended)?;
    }
    Ok(())
}
