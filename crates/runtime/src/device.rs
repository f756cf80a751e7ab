//! The handle to a GPU.

use std::fmt;
use std::sync::{Arc, Weak};

#[cfg(doc)]
use crate::Error;
use crate::allocation::Allocation;
use crate::context::{Context, Reclaim};
use crate::driver::Driver;
use crate::stream::Stream;
use crate::{Buffer, Counters, DeviceInfo, Plain, Result, Timing, View, cuda};

/// A GPU and one CUDA stream on it. Clones share the stream.
///
/// Operations are asynchronous: they queue work on the stream and return. A download or
/// [`synchronize`](Self::synchronize) waits for that work.
///
/// A device uses the GPU's primary context, as the CUDA runtime API does, and leaves that context
/// current on each thread that calls it.
///
/// # Errors
///
/// Every method that calls the driver can return [`Error::Driver`], or [`Error::Faulted`] once a
/// kernel or the hardware has failed. The methods list only their other errors.
///
/// # Examples
///
/// A buffer can be used from any stream of its device. The runtime inserts the events that order
/// conflicting uses.
///
/// ```
/// # let gpu = limbwise_runtime::testing::device();
/// let values = gpu.upload(&[1u32, 2, 3])?;
///
/// let second_stream = gpu.new_stream()?;
/// let mut copy = second_stream.alloc(3)?;
/// copy.view_mut().copy_from(&values)?; // This copy waits for the upload.
/// assert_eq!(copy.download()?, [1, 2, 3]);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    pub(crate) stream: Arc<Stream>,
}

impl Device {
    /// The number of GPUs that are visible to this process.
    ///
    /// # Errors
    ///
    /// [`Error::NoDriver`] if the driver is missing, older than CUDA 12, or fails to initialise.
    pub fn count() -> Result<usize> {
        cuda::count()
    }

    /// Opens the GPU with this CUDA device ordinal, and finds an NVRTC that can compile for it.
    ///
    /// Each call creates a separate memory pool. To share buffers, clone the device or use
    /// [`new_stream`](Self::new_stream).
    ///
    /// # Errors
    ///
    /// - [`Error::NoDriver`] or [`Error::NoNvrtc`] if a library is missing or unsuitable.
    /// - [`Error::NoDevice`] if there is no such GPU.
    /// - [`Error::UnsupportedCard`] if the GPU is below compute capability 8.0 or has no memory
    ///   pools.
    /// - [`Error::OutOfMemory`] if the GPU has no room for a context.
    pub fn open(ordinal: usize) -> Result<Self> {
        let info = DeviceInfo::of(ordinal)?;
        Self::with_driver(cuda::Cuda::open(ordinal, &info)?, info)
    }

    pub(crate) fn with_driver(driver: impl Driver + 'static, info: DeviceInfo) -> Result<Self> {
        let context = Context::new(Box::new(driver), info);
        Ok(Self { stream: Stream::new(Arc::new(context), None)? })
    }

    /// The GPU's properties.
    pub fn info(&self) -> &DeviceInfo {
        &self.stream.context.info
    }

    /// Creates another stream on the same GPU, with the same memory pool and loaded kernels.
    ///
    /// Work on the two streams may overlap. Both can use the same buffers, and the runtime orders
    /// conflicting accesses.
    ///
    /// # Errors
    ///
    /// Only the [driver's errors](Self#errors).
    pub fn new_stream(&self) -> Result<Self> {
        Ok(Self { stream: Stream::new(self.stream.context.clone(), None)? })
    }

    /// Creates another stream that starts after the work that this one has queued so far.
    ///
    /// When a stream first reads a buffer, it waits for all work that the writing stream has queued
    /// by then. A fork has already waited for the write, so a later download on it overlaps this
    /// stream's newer work.
    ///
    /// # Errors
    ///
    /// Only the [driver's errors](Self#errors).
    pub fn fork(&self) -> Result<Self> {
        let fork = self.new_stream()?;
        fork.stream.wait_for(&self.stream.timestamp())?;
        Ok(fork)
    }

    /// Whether both handles are streams of one opened device, and so can use each other's buffers.
    pub fn shares_memory_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.stream.context, &other.stream.context)
    }

    /// Blocks until all work that is queued on this stream has completed.
    ///
    /// # Errors
    ///
    /// [`Error::Faulted`] if a kernel has failed.
    pub fn synchronize(&self) -> Result<()> {
        self.stream.context.driver.synchronize(self.stream.id)
    }

    /// The device address of 128 `u32` counters, with which the blocks of a kernel can synchronise
    /// with each other.
    ///
    /// Each stream has its own counters, which are allocated on first use. A kernel on this stream
    /// finds them zero and must leave them zero, so no launch needs a memset first.
    /// `limbwise/cuda.cuh` has the release and acquire operations for them.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the counters cannot be allocated.
    pub fn sync_counters(&self) -> Result<u64> {
        self.stream.sync_counters()
    }

    /// Allocates a buffer of `len` elements, whose contents are unspecified until they are written.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the GPU is full, or the buffer would exceed the memory limit.
    pub fn alloc<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::new(len, |bytes| Allocation::new(self, bytes))
    }

    /// Allocates an uninitialised buffer in pinned (page-locked) host memory.
    ///
    /// The buffer uses no GPU memory and does not count towards the memory limit. Copies and
    /// kernels access it over the bus (zero-copy), in stream order like any other buffer.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfHostMemory`] if the host cannot pin that much memory.
    pub fn alloc_pinned<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::new(len, |bytes| Allocation::pinned(self, bytes))
    }

    /// Allocates a buffer of `len` elements, and sets every byte to zero.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the buffer does not fit.
    pub fn zeros<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(len)?;
        buffer.view_mut().zero()?;
        Ok(buffer)
    }

    /// Allocates a buffer, and copies `values` into it.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the buffer does not fit, and [`Error::OutOfHostMemory`] if a
    /// staging buffer cannot be pinned.
    pub fn upload<T: Plain>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(values.len())?;
        buffer.view_mut().write(values)?;
        Ok(buffer)
    }

    /// Allocates a buffer, and copies the parts into it one after another.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the buffer does not fit, and [`Error::Invalid`] if a part belongs
    /// to a device that was opened separately.
    pub fn concatenate<T: Plain>(&self, parts: &[View<T>]) -> Result<Buffer<T>> {
        let mut whole = self.alloc(parts.iter().map(View::len).fold(0, usize::saturating_add))?;
        let mut rest = whole.view_mut();
        for &part in parts {
            let mut place;
            (place, rest) = rest.split_at(part.len())?;
            place.copy_from(part)?;
        }
        Ok(whole)
    }

    /// The bytes that new buffers can still take, on the GPU and within the memory limit.
    ///
    /// # Errors
    ///
    /// Only the [driver's errors](Self#errors).
    pub fn free_memory(&self) -> Result<usize> {
        let context = &self.stream.context;
        let in_use = context.counters.lock().memory_in_use;
        let allowed = context.memory_limit.lock().saturating_sub(in_use);
        Ok(context.driver.free_memory()?.min(allowed))
    }

    /// Limits the total size of this device's live buffers, over all streams. `None` removes the
    /// limit. The context, the loaded kernels and the pool's rounding are not counted.
    pub fn set_memory_limit(&self, bytes: Option<usize>) {
        *self.stream.context.memory_limit.lock() = bytes.unwrap_or(usize::MAX);
    }

    /// Registers an owner of buffers, which is asked to free some before an allocation fails. The
    /// registration ends when `holder` is dropped. [`Reclaim`] has an example.
    pub fn reclaim_from(&self, holder: Weak<dyn Reclaim>) {
        let mut reclaimers = self.stream.context.reclaimers.lock();
        reclaimers.retain(|holder| holder.strong_count() > 0);
        reclaimers.push(holder);
    }

    /// Starts or stops measuring [`Counters::device_time`].
    pub fn set_timing(&self, timing: Timing) {
        self.stream.context.driver.set_timing(timing);
    }

    /// Reads the device's statistics. This waits for any timed launches to complete.
    ///
    /// # Errors
    ///
    /// [`Error::Faulted`] if a timed launch has failed.
    pub fn counters(&self) -> Result<Counters> {
        let context = &self.stream.context;
        let mut counters = context.counters.lock();
        context.driver.collect_times(&mut counters.device_time)?;
        Ok(counters.clone())
    }

    /// Sets the totals to zero, and the peak memory to the memory that is in use.
    ///
    /// # Errors
    ///
    /// The errors of [`counters`](Self::counters).
    pub fn reset_counters(&self) -> Result<()> {
        self.counters()?;
        let mut counters = self.stream.context.counters.lock();
        let Counters { memory_in_use, pinned_memory_in_use, .. } = *counters;
        let in_use = Counters { memory_in_use, pinned_memory_in_use, ..Counters::default() };
        *counters = Counters { peak_memory: memory_in_use, ..in_use };
        Ok(())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.info().name).finish()
    }
}
