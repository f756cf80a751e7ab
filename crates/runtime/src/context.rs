//! The state that all streams of one opened device share: the driver, the loaded programs and the
//! memory accounting.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::driver::{Address, Driver, KernelId, Memory, StreamId};
use crate::{Counters, DeviceInfo, Error, Program, Result, Route, Signature};

pub(crate) struct Context {
    pub(crate) driver: Box<dyn Driver>,
    pub(crate) counters: Mutex<Counters>,
    pub(crate) streams_created: AtomicU64,
    pub(crate) info: DeviceInfo,
    pub(crate) memory_limit: Mutex<usize>,
    pub(crate) reclaimers: Mutex<Vec<Weak<dyn Reclaim>>>,
    /// The tested route from each device that has sent data to this device.
    pub(crate) routes: Mutex<Vec<(Weak<Context>, Route)>>,
    #[cfg(feature = "emulator")]
    pub(crate) allocation_failures: Mutex<crate::testing::AllocationFailures>,
    #[cfg(feature = "emulator")]
    pub(crate) corrupts_peer_copies: std::sync::atomic::AtomicBool,
    programs: Mutex<HashMap<(Program, Vec<Signature>), Loaded>>,
}

/// An owner of device memory that can release some of it on demand, such as a cache or a pager.
///
/// Register an owner with [`Device::reclaim_from`](crate::Device::reclaim_from). When an allocation
/// does not fit, the runtime calls [`reclaim`](Self::reclaim) and tries again, until the allocation
/// fits or every owner returns `false`.
///
/// # Examples
///
/// ```
/// use std::sync::{Arc, Mutex};
///
/// use limbwise_runtime::{Buffer, Reclaim, Result};
///
/// struct Cache(Mutex<Vec<Buffer<u8>>>);
///
/// impl Reclaim for Cache {
///     fn reclaim(&self) -> Result<bool> {
///         Ok(self.0.try_lock().is_ok_and(|mut buffers| buffers.pop().is_some()))
///     }
/// }
///
/// # let gpu = limbwise_runtime::testing::private_device();
/// gpu.set_memory_limit(Some(1000));
/// let cache = Arc::new(Cache(Mutex::new(vec![gpu.alloc(800)?])));
/// gpu.reclaim_from(Arc::<Cache>::downgrade(&cache));
///
/// let _buffer = gpu.alloc::<u8>(800)?;
/// assert!(cache.0.lock().unwrap().is_empty());
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
pub trait Reclaim: Send + Sync {
    /// Frees one buffer and returns `true`, or returns `false` if no buffer can be freed.
    ///
    /// This method runs on the thread that is allocating. It must not block on a lock that the
    /// allocating thread may hold.
    ///
    /// # Errors
    ///
    /// Any error is passed on as the result of the allocation.
    fn reclaim(&self) -> Result<bool>;
}

/// The kernels of one program. Each program has its own lock, so compiling one does not block the
/// loading of others.
type Loaded = Arc<Mutex<Option<Vec<KernelId>>>>;

impl Context {
    pub(crate) fn new(driver: Box<dyn Driver>, info: DeviceInfo) -> Self {
        Self {
            driver,
            counters: Mutex::default(),
            streams_created: AtomicU64::default(),
            info,
            memory_limit: Mutex::new(usize::MAX),
            reclaimers: Mutex::default(),
            routes: Mutex::default(),
            #[cfg(feature = "emulator")]
            allocation_failures: Mutex::default(),
            #[cfg(feature = "emulator")]
            corrupts_peer_copies: false.into(),
            programs: Mutex::default(),
        }
    }

    /// Allocates from the driver, bypassing the memory limit. Returns `None` if memory is
    /// exhausted.
    pub(crate) fn allocate(
        &self,
        stream: StreamId,
        memory: Memory,
        bytes: usize,
    ) -> Result<Option<Address>> {
        #[cfg(feature = "emulator")]
        if self.allocation_failures.lock().refuses()? {
            return Ok(None);
        }
        self.driver.allocate(stream, memory, bytes)
    }

    /// Queues a peer-to-peer copy out of another device's memory.
    ///
    /// # Safety
    ///
    /// The requirements of [`Driver::copy_from_peer`] apply.
    pub(crate) unsafe fn copy_from_peer(
        &self,
        stream: StreamId,
        to: Address,
        (sender, from): (&Self, Address),
        bytes: usize,
    ) -> Result<()> {
        #[cfg(feature = "emulator")]
        let bytes = bytes
            - usize::from(self.corrupts_peer_copies.load(std::sync::atomic::Ordering::Relaxed));
        // SAFETY: the caller vouches for both ranges.
        unsafe { self.driver.copy_from_peer(stream, to, (sender.driver.as_peer(), from), bytes) }
    }

    /// Counts an allocation against the memory limit, before the driver is asked for the memory.
    pub(crate) fn reserve(&self, requested: u128) -> Result<usize> {
        let limit = self.limit();
        let mut counters = self.counters.lock();
        let available = limit.saturating_sub(counters.memory_in_use);
        let fitting = usize::try_from(requested).ok().filter(|&bytes| bytes <= available);
        let bytes = fitting.ok_or(Error::OutOfMemory { requested, available })?;
        counters.memory_in_use += bytes;
        Ok(bytes)
    }

    fn limit(&self) -> usize {
        self.info.memory.min(*self.memory_limit.lock())
    }

    /// Asks the registered owners to free one buffer, and returns whether one did. They are not
    /// asked if the request exceeds the limit, because it could never fit.
    pub(crate) fn reclaim(&self, requested: u128) -> Result<bool> {
        if requested > self.limit() as u128 {
            return Ok(false);
        }
        let holders = self.reclaimers.lock().clone();
        let mut outcomes = holders.iter().filter_map(Weak::upgrade).map(|holder| holder.reclaim());
        outcomes.find(|outcome| *outcome != Ok(false)).unwrap_or(Ok(false))
    }

    pub(crate) fn update_peak(&self) {
        let mut counters = self.counters.lock();
        counters.peak_memory = counters.peak_memory.max(counters.memory_in_use);
    }

    pub(crate) fn release(&self, bytes: usize) {
        self.counters.lock().memory_in_use -= bytes;
    }

    /// Returns `false` also while another thread is loading the program.
    pub(crate) fn has_loaded(&self, program: &Program, kernels: &[Signature]) -> bool {
        let loaded = self.programs.lock().get(&(program.clone(), kernels.to_vec())).cloned();
        loaded.is_some_and(|loaded| loaded.try_lock().is_some_and(|ids| ids.is_some()))
    }

    /// Loads a program, or returns its kernels if this device has loaded it before.
    pub(crate) fn load(&self, program: &Program, kernels: &[Signature]) -> Result<Vec<KernelId>> {
        let key = (program.clone(), kernels.to_vec());
        let loaded = self.programs.lock().entry(key).or_default().clone();
        let mut loaded = loaded.lock();
        if let Some(ids) = &*loaded {
            return Ok(ids.clone());
        }
        let ids = self.driver.load(program, kernels)?;
        self.counters.lock().programs_loaded += 1;
        Ok(loaded.insert(ids).clone())
    }
}
