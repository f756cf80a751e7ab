//! The handle to a card.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::allocation::Allocation;
use crate::driver::{Driver, KernelId};
use crate::stream::Stream;
use crate::{Buffer, Counters, Error, Plain, Program, Result, Signature, Timing, cuda};

/// A card and one stream of work on it. Clones share the stream.
#[derive(Clone)]
pub struct Device {
    pub(crate) stream: Arc<Stream>,
}

/// Facts about a card.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its product name.
    pub name: String,
    /// Its compute capability.
    pub capability: Version,
    /// How many multiprocessors it has.
    pub multiprocessors: usize,
    /// Its memory in bytes.
    pub memory: usize,
    /// The most shared memory that a block can have, in bytes.
    pub shared_memory: usize,
}

/// A version of CUDA, or a compute capability.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The number before the dot.
    pub major: u32,
    /// The number after the dot.
    pub minor: u32,
}

/// What the streams of one device share.
pub(crate) struct Context {
    pub(crate) driver: Box<dyn Driver>,
    pub(crate) counters: Mutex<Counters>,
    pub(crate) streams_created: AtomicU64,
    info: DeviceInfo,
    memory_limit: Mutex<usize>,
    reclaimers: Mutex<Vec<Weak<dyn Reclaim>>>,
    programs: Mutex<HashMap<(Program, Vec<Signature>), Loaded>>,
}

/// A holder of device memory that can do without some of it.
#[doc(hidden)]
pub trait Reclaim: Send + Sync {
    /// Frees a buffer, or returns false.
    fn reclaim(&self) -> Result<bool>;
}

/// Locked while its program compiles, so that other programs need not wait.
type Loaded = Arc<Mutex<Option<Vec<KernelId>>>>;

impl Device {
    /// How many cards the driver shows.
    pub fn count() -> Result<usize> {
        cuda::count()
    }

    /// Opens a card, and finds NVRTC to compile for it.
    pub fn open(ordinal: usize) -> Result<Self> {
        let info = DeviceInfo::of(ordinal)?;
        Self::with_driver(cuda::Cuda::open(ordinal, &info)?, info)
    }

    pub(crate) fn with_driver(driver: impl Driver + 'static, info: DeviceInfo) -> Result<Self> {
        let context = Context {
            driver: Box::new(driver),
            counters: Mutex::default(),
            streams_created: AtomicU64::default(),
            memory_limit: Mutex::new(usize::MAX),
            reclaimers: Mutex::default(),
            info,
            programs: Mutex::default(),
        };
        Ok(Self { stream: Stream::new(Arc::new(context), None)? })
    }

    /// Facts about the card.
    pub fn info(&self) -> &DeviceInfo {
        &self.stream.context.info
    }

    /// A handle to the same card, memory and kernels, whose work may overlap with this one's.
    /// Buffers may be used from both: the runtime orders whatever conflicts.
    pub fn new_stream(&self) -> Result<Self> {
        Ok(Self { stream: Stream::new(self.stream.context.clone(), None)? })
    }

    /// Whether the two are streams of one opened device, and so can use each other's buffers.
    pub fn shares_memory_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.stream.context, &other.stream.context)
    }

    /// Waits for the work queued on this stream.
    pub fn synchronize(&self) -> Result<()> {
        self.stream.context.driver.synchronize(self.stream.id)
    }

    /// The address of 128 words, by which the blocks of a kernel on this stream may wait for each
    /// other. The kernel finds them zero, and must leave them so.
    #[doc(hidden)]
    pub fn tallies(&self) -> Result<u64> {
        self.stream.tallies()
    }

    /// A buffer whose contents are unspecified until written.
    pub fn alloc<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::new(len, |bytes| Allocation::new(self, bytes))
    }

    /// The same in pinned host memory, which takes nothing from the card or its limit. Copies and
    /// kernels reach it over the bus, in stream order like any buffer.
    pub fn alloc_pinned<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::new(len, |bytes| Allocation::pinned(self, bytes))
    }

    /// A buffer of zero bytes.
    pub fn zeros<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(len)?;
        buffer.view_mut().zero()?;
        Ok(buffer)
    }

    /// A buffer with a copy of `values`.
    pub fn upload<T: Plain>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(values.len())?;
        buffer.view_mut().write(values)?;
        Ok(buffer)
    }

    /// The bytes that new buffers may still take.
    pub fn free_memory(&self) -> Result<usize> {
        let context = &self.stream.context;
        let in_use = context.counters.lock().memory_in_use;
        let allowed = context.memory_limit.lock().saturating_sub(in_use);
        Ok(context.driver.free_memory()?.min(allowed))
    }

    /// Caps the bytes that buffers hold at once, over all streams. `None` lifts the cap.
    pub fn set_memory_limit(&self, bytes: Option<usize>) {
        *self.stream.context.memory_limit.lock() = bytes.unwrap_or(usize::MAX);
    }

    /// For as long as `holder` lives, it is asked for memory before an allocation is refused.
    #[doc(hidden)]
    pub fn reclaim_from(&self, holder: Weak<dyn Reclaim>) {
        let mut reclaimers = self.stream.context.reclaimers.lock();
        reclaimers.retain(|holder| holder.strong_count() > 0);
        reclaimers.push(holder);
    }

    /// Starts or stops the measuring of [`Counters::device_time`].
    pub fn set_timing(&self, timing: Timing) {
        self.stream.context.driver.set_timing(timing);
    }

    /// What the device has done. It waits for the launches that are being timed.
    pub fn counters(&self) -> Result<Counters> {
        let context = &self.stream.context;
        let mut counters = context.counters.lock();
        context.driver.collect_times(&mut counters.device_time)?;
        Ok(counters.clone())
    }

    /// Sets the totals to zero, and the peak to the memory in use.
    pub fn reset_counters(&self) -> Result<()> {
        self.counters()?;
        let mut counters = self.stream.context.counters.lock();
        let Counters { memory_in_use, pinned_memory_in_use, .. } = *counters;
        let in_use = Counters { memory_in_use, pinned_memory_in_use, ..Counters::default() };
        *counters = Counters { peak_memory: memory_in_use, ..in_use };
        Ok(())
    }
}

impl Context {
    /// Counts bytes against the limit, before the driver is asked for them.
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

    /// Whether something was freed. Nothing is, for a request that could never be met.
    pub(crate) fn reclaim(&self, requested: u128) -> Result<bool> {
        if requested > self.limit() as u128 {
            return Ok(false);
        }
        let holders = self.reclaimers.lock().clone();
        let mut outcomes = holders.iter().filter_map(Weak::upgrade).map(|holder| holder.reclaim());
        outcomes.find(|outcome| *outcome != Ok(false)).unwrap_or(Ok(false))
    }

    pub(crate) fn note_peak(&self) {
        let mut counters = self.counters.lock();
        counters.peak_memory = counters.peak_memory.max(counters.memory_in_use);
    }

    pub(crate) fn release(&self, bytes: usize) {
        self.counters.lock().memory_in_use -= bytes;
    }

    /// Loads a program once for the life of the device.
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

impl DeviceInfo {
    /// Asks the driver about a card, without opening it.
    pub fn of(ordinal: usize) -> Result<Self> {
        cuda::info(ordinal)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.info().name).finish()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
