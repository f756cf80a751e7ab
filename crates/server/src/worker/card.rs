//! One device, and the keys that it holds.
//!
//! A batch runs in one of the device's lanes. They are granted in the order of asking, and each circuit
//! asks for one at a time, so busy circuits take turns. Keys come and go only while no batch runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use limbwise_engine::{Devices, Precompute, Prover, ProvingKey, TestKeys};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::timeout;
use tracing::info;

use crate::circuit::Circuit;
use crate::metrics::Metrics;
use crate::threads::blocking;
use crate::{Catalog, Error, Result};

/// While one batch is on a GPU, a second is uploaded, and a third is verified.
const GPU_LANES: usize = 3;
/// A key makes room for this many proofs at once, which reach most of a GPU's throughput.
const AMPLE_PROOFS: usize = 64;
/// A busy key stays for this many times as long as it took to load. Otherwise two keys that do not fit
/// together would change places after each batch.
const MIN_STAY_IN_LOADS: u32 = 3;
const PRECOMPUTE: Precompute = Precompute::AllWindows;

pub(super) struct Card {
    device: Devices,
    test_keys: TestKeys,
    lanes: Arc<Semaphore>,
    /// Keys that wait for room get it in their order.
    loading: tokio::sync::Mutex<()>,
    pub(super) slots: Vec<Arc<Slot>>,
    pub(super) metrics: Arc<Metrics>,
}

/// One circuit on one device.
pub(super) struct Slot {
    pub(super) circuit: Arc<Circuit>,
    /// Whether the device holds jobs of the circuit.
    pub(super) is_busy: watch::Sender<bool>,
    /// The loaded key, and the time of its last use.
    resident: Mutex<Option<(Arc<Resident>, Instant)>>,
}

pub(super) struct Resident {
    pub(super) key: Arc<ProvingKey>,
    pub(super) prover: Prover,
    stays_until: Instant,
}

/// The right to run a batch, and the prover for it.
pub(super) type Grant = (OwnedSemaphorePermit, Arc<Resident>);

impl Slot {
    /// Returns the size of a full batch, if the key is loaded.
    pub(super) fn batch_len(&self) -> Option<usize> {
        self.resident.lock().as_ref().map(|(resident, _)| resident.prover.batch_len())
    }

    fn use_resident(&self) -> Option<Arc<Resident>> {
        let mut resident = self.resident.lock();
        let (resident, last_use) = resident.as_mut()?;
        *last_use = Instant::now();
        Some(resident.clone())
    }
}

impl Card {
    pub(super) fn new(
        device: Devices,
        test_keys: TestKeys,
        catalog: &Catalog,
        metrics: Arc<Metrics>,
    ) -> Self {
        let slot = |circuit: &Arc<Circuit>| {
            let (is_busy, resident) = Default::default();
            Arc::new(Slot { circuit: circuit.clone(), is_busy, resident })
        };
        let (slots, loading) = (catalog.circuits().map(slot).collect(), Default::default());
        let lanes = Semaphore::new(lanes_of(&device)).into();
        Self { device, test_keys, lanes, loading, slots, metrics }
    }

    pub(super) fn lanes(&self) -> usize {
        lanes_of(&self.device)
    }

    /// Reads each key, compiles its kernels, and loads it unless that would drive out another.
    pub(super) async fn preload(self: Arc<Self>) -> Result<()> {
        for slot in &self.slots {
            let (circuit, device) = (slot.circuit.clone(), self.device.clone());
            let warming = blocking(move || circuit.key.header.warm(&device));
            let (read, warmed) = tokio::join!(self.read(slot), warming);
            let (key, reading) = read?;
            warmed.map_err(|cause| Error::about(&slot.circuit.key.path, cause))?;
            if self.next_to_leave_for(slot, &key)?.is_none() {
                self.install(slot, key, reading).await?;
            }
        }
        Ok(())
    }

    /// Waits for a lane, and loads the key if it is not there.
    pub(super) async fn lane_for(&self, slot: &Slot) -> Result<Grant> {
        self.grant(slot, 1).await
    }

    pub(super) async fn all_lanes_for(&self, slot: &Slot) -> Result<Grant> {
        self.grant(slot, self.lanes()).await
    }

    pub(super) async fn reload(&self, slot: &Slot) -> Result<Grant> {
        let (lanes, resident) = self.all_lanes_for(slot).await?;
        // This spares reading the file again.
        let _key = resident.key.clone();
        self.evict(slot);
        drop((resident, lanes));
        self.load(slot).await
    }

    async fn grant(&self, slot: &Slot, lanes: usize) -> Result<Grant> {
        let lanes = self.take_lanes(lanes).await;
        match slot.use_resident() {
            Some(resident) => Ok((lanes, resident)),
            None => {
                drop(lanes);
                self.load(slot).await
            }
        }
    }

    /// Loads a key in the place of the least recently used ones. The caller gets all the lanes, so the key
    /// proves at least one batch before it can be driven out.
    async fn load(&self, slot: &Slot) -> Result<Grant> {
        let (key, reading) = self.read(slot).await?;
        let _first_in_line = self.loading.lock().await;
        let mut lanes = self.take_lanes(self.lanes()).await;
        if let Some(resident) = slot.use_resident() {
            return Ok((lanes, resident));
        }
        while let Some((other, stay)) = self.next_to_leave_for(slot, &key)? {
            if stay.is_zero() || !*other.is_busy.borrow() {
                self.evict(other);
                continue;
            }
            drop(lanes);
            _ = timeout(stay, other.is_busy.subscribe().wait_for(|is_busy| !is_busy)).await;
            lanes = self.take_lanes(self.lanes()).await;
        }
        Ok((lanes, self.install(slot, key, reading).await?))
    }

    /// If there is no room for `key`, returns the least recently used key and how long it may yet stay.
    fn next_to_leave_for(
        &self,
        slot: &Slot,
        key: &ProvingKey,
    ) -> Result<Option<(&Slot, Duration)>> {
        let has_room = key.has_room_on(&self.device, PRECOMPUTE, AMPLE_PROOFS);
        if has_room.map_err(|cause| Error::about(&slot.circuit.key.path, cause))? {
            return Ok(None);
        }
        let residents = self.slots.iter().filter_map(|other| {
            let held = other.resident.lock();
            let (resident, last_use) = held.as_ref()?;
            Some((*last_use, (&**other, resident.stays_until - Instant::now())))
        });
        Ok(residents.min_by_key(|(last_use, _)| *last_use).map(|(_, oldest)| oldest))
    }

    /// Returns the key, and the time that its reading took.
    async fn read(&self, slot: &Slot) -> Result<(Arc<ProvingKey>, Duration)> {
        let (circuit, test_keys, start) = (slot.circuit.clone(), self.test_keys, Instant::now());
        Ok((blocking(move || circuit.key.read(test_keys)).await?, start.elapsed()))
    }

    async fn install(
        &self,
        slot: &Slot,
        key: Arc<ProvingKey>,
        reading: Duration,
    ) -> Result<Arc<Resident>> {
        let (Circuit { id, key: file, .. }, start) = (&*slot.circuit, Instant::now());
        let (shared, device) = (key.clone(), self.device.clone());
        let prover = blocking(move || Prover::new(&shared, &device, PRECOMPUTE)).await;
        let prover = prover.map_err(|cause| Error::about(&file.path, cause))?;
        let (loading, now) = (reading + start.elapsed(), Instant::now());
        info!(circuit = &*id.name, "loaded a key in {loading:.0?}");
        self.metrics.key_loads.get_or_create(&id.into()).inc();
        self.metrics.resident_keys.get_or_create(&id.into()).inc();
        let resident =
            Arc::new(Resident { key, prover, stays_until: now + loading * MIN_STAY_IN_LOADS });
        *slot.resident.lock() = Some((resident.clone(), now));
        Ok(resident)
    }

    fn evict(&self, slot: &Slot) {
        let (id, _resident) = (&slot.circuit.id, slot.resident.lock().take());
        info!(circuit = &*id.name, "dropped a key to make room");
        self.metrics.resident_keys.get_or_create(&id.into()).dec();
    }

    async fn take_lanes(&self, count: usize) -> OwnedSemaphorePermit {
        self.lanes.clone().acquire_many_owned(count as u32).await.expect("lanes are never closed")
    }
}

/// One batch on the CPU takes every core.
fn lanes_of(device: &Devices) -> usize {
    if let Devices::Gpus(_) = device { GPU_LANES } else { 1 }
}
