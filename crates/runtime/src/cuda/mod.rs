//! The backend for a real GPU, on the CUDA driver API.

mod call;
mod event;
mod gather;
mod launch;
mod library;
mod pages;
mod pinned;
mod pool;
mod probe;
mod staging;

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::mem::{self, MaybeUninit};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cudarc::driver::sys::{self, CUstream};
use parking_lot::Mutex;
use rayon::prelude::*;

use self::call::{call, get, status};
use self::event::Event;
use self::library::Library;
use self::pinned::PinnedPool;
use self::pool::Pool;
pub use self::probe::driver_version;
pub(crate) use self::probe::{count, info};
use self::staging::Staging;
use crate::chunk::{Chunk, SLOT_BYTES};
use crate::driver::{Address, Driver, Grid, KernelId, Memory, Peer, Span, StreamId};
use crate::{DeviceInfo, Nvrtc, Program, Result, Signature, Timing, Version};

/// The driver embeds an upload of up to this size in its stream's commands. A staged upload would wait
/// for the copy engine, which serves no other stream while a long upload keeps it busy.
const EMBEDDED_BYTES: usize = 64 << 10;

pub(crate) struct Cuda {
    nvrtc: Nvrtc,
    capability: Version,
    library: Library,
    pool: Pool,
    pinned: PinnedPool,
    staging: Staging,
    timing: AtomicBool,
    /// The name, start event and end event of each timed launch that has not been collected yet.
    timed: Mutex<Vec<(&'static str, Event, Event)>>,
    /// This field is last so that the context outlives the resources in it.
    context: PrimaryContext,
}

// SAFETY: the driver's handles may be used from any thread on which their context is current.
unsafe impl Send for Cuda {}
// SAFETY: the driver API is thread-safe, and our own state is behind locks.
unsafe impl Sync for Cuda {}

/// The GPU's primary context. The CUDA runtime API uses it too, so pointers are valid in both APIs.
struct PrimaryContext {
    device: sys::CUdevice,
    handle: sys::CUcontext,
}

impl Cuda {
    pub(crate) fn open(ordinal: usize, info: &DeviceInfo) -> Result<Self> {
        let (device, capability) = (probe::device(ordinal)?, info.capability);
        probe::check_support(device, info)?;
        let nvrtc = Nvrtc::find_for(Some(capability))?;
        // SAFETY: the device handle comes from an initialised driver.
        let handle = unsafe { get!(cuDevicePrimaryCtxRetain(device)) }?;
        let context = PrimaryContext { device, handle };
        context.enter()?;
        Ok(Self {
            nvrtc,
            capability,
            library: Library::new(info.shared_memory as i32),
            pool: Pool::new(device)?,
            pinned: PinnedPool::default(),
            staging: Staging::default(),
            timing: AtomicBool::new(false),
            timed: Mutex::default(),
            context,
        })
    }

    /// Makes the context current on this thread, and returns the stream's handle.
    fn enter(&self, stream: StreamId) -> Result<CUstream> {
        self.context.enter()?;
        Ok(ptr::with_exposed_provenance_mut(stream.0))
    }

    fn context_of(&self, peer: Option<Peer>) -> sys::CUcontext {
        peer.map_or(self.context.handle, |peer| ptr::with_exposed_provenance_mut(peer.context))
    }

    fn timestamp(&self, stream: CUstream) -> Result<Event> {
        let event = Event::timed()?;
        event.record(stream).map(|()| event)
    }
}

impl Driver for Cuda {
    fn create_stream(&self) -> Result<StreamId> {
        self.context.enter()?;
        // SAFETY: the context is current.
        let stream =
            unsafe { get!(cuStreamCreate(sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32)) }?;
        Ok(StreamId(stream.expose_provenance()))
    }

    fn destroy_stream(&self, stream: StreamId) {
        // SAFETY: the driver keeps a stream until its work is done.
        let _ = self.enter(stream).map(|stream| unsafe { status!(cuStreamDestroy_v2(stream)) });
    }

    fn synchronize(&self, stream: StreamId) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { call!(cuStreamSynchronize(self.enter(stream)?)) }
    }

    fn is_idle(&self, stream: StreamId) -> bool {
        // SAFETY: the stream is live.
        self.enter(stream).and_then(|stream| unsafe { call!(cuStreamQuery(stream)) }).is_ok()
    }

    fn wait(&self, stream: StreamId, other: StreamId) -> Result<()> {
        self.wait_for_peer(stream, None, other)
    }

    fn as_peer(&self) -> Option<Peer> {
        Some(Peer { device: self.context.device, context: self.context.handle.expose_provenance() })
    }

    fn wait_for_peer(&self, stream: StreamId, peer: Option<Peer>, other: StreamId) -> Result<()> {
        // An event must be recorded in its own context, but a stream of any context can wait for
        // it.
        // SAFETY: the peer's device retains its context.
        unsafe { call!(cuCtxSetCurrent(self.context_of(peer)))? };
        let event = Event::untimed()?;
        event.record(ptr::with_exposed_provenance_mut(other.0))?;
        event.make_stream_wait(self.enter(stream)?)
    }

    fn enable_peer_access(&self, peer: Option<Peer>) -> Result<()> {
        self.context.enter()?;
        peer.map_or(Ok(()), |peer| self.pool.enable_peer_access(peer.device))
    }

    unsafe fn copy_from_peer(
        &self,
        stream: StreamId,
        to: Address,
        (peer, from): (Option<Peer>, Address),
        bytes: usize,
    ) -> Result<()> {
        let (stream, own, other) =
            (self.enter(stream)?, self.context.handle, self.context_of(peer));
        // SAFETY: the caller vouches for both ranges.
        unsafe { call!(cuMemcpyPeerAsync(to, own, from, other, bytes, stream)) }
    }

    fn free_memory(&self) -> Result<usize> {
        self.context.enter()?;
        self.pool.available()
    }

    #[cfg(feature = "emulator")]
    fn bytes_held(&self) -> Result<usize> {
        self.context.enter()?;
        Ok(self.pool.held()? + self.pinned.held())
    }

    fn allocate(&self, stream: StreamId, memory: Memory, bytes: usize) -> Result<Option<Address>> {
        match memory {
            Memory::Device => self.pool.allocate(self.enter(stream)?, bytes),
            Memory::Pinned => self.pinned.allocate(self.enter(stream)?, bytes),
        }
    }

    unsafe fn free(&self, stream: StreamId, memory: Memory, address: Address) {
        let _ = self.enter(stream).and_then(|stream| match memory {
            // SAFETY: the caller gives up the allocation.
            Memory::Device => unsafe { call!(cuMemFreeAsync(address, stream)) },
            Memory::Pinned => self.pinned.free(stream, address),
        });
    }

    unsafe fn zero(&self, stream: StreamId, to: Address, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller vouches for the range.
        unsafe { call!(cuMemsetD8Async(to, 0, bytes, self.enter(stream)?)) }
    }

    unsafe fn copy(
        &self,
        stream: StreamId,
        to: Address,
        from: Address,
        bytes: usize,
    ) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller vouches for both ranges.
        unsafe { call!(cuMemcpyAsync(to, from, bytes, self.enter(stream)?)) }
    }

    unsafe fn upload(&self, stream: StreamId, to: Address, from: &[&[u8]]) -> Result<()> {
        if (1..=EMBEDDED_BYTES).contains(&from.iter().map(|part| part.len()).sum()) {
            // The parts might be pinned, and then the driver would read them after this call.
            let pageable = from.concat();
            let (from, bytes) = (pageable.as_ptr().cast(), pageable.len());
            // SAFETY: the caller vouches for the range, and pageable memory is read before the call returns.
            return unsafe { call!(cuMemcpyHtoDAsync_v2(to, from, bytes, self.enter(stream)?)) };
        }
        let pieces = from.iter().flat_map(|part| part.chunks(SLOT_BYTES));
        Chunk::pack(to, pieces).into_par_iter().try_for_each(|chunk| {
            // SAFETY: the chunk is a part of the range that the caller vouches for.
            unsafe { self.staging.upload(self.enter(stream)?, chunk) }
        })
    }

    unsafe fn download(
        &self,
        stream: StreamId,
        to: &mut [&mut [MaybeUninit<u8>]],
        from: Address,
    ) -> Result<()> {
        to.iter_mut().for_each(|part| pages::prefer_huge(part));
        // Page faults cost more than the copy, so they are taken while the GPU is still busy.
        if to.iter().map(|part| part.len()).sum::<usize>() > SLOT_BYTES && !self.is_idle(stream) {
            let pieces = to.par_iter_mut().flat_map(|part| part.par_chunks_mut(SLOT_BYTES));
            pieces.for_each(pages::map);
        }
        let pieces = to.iter_mut().flat_map(|part| part.chunks_mut(SLOT_BYTES));
        Chunk::pack(from, pieces).into_par_iter().try_for_each(|chunk| {
            // SAFETY: the chunk is a part of the range that the caller vouches for.
            unsafe { self.staging.download(self.enter(stream)?, chunk) }
        })
    }

    fn load(&self, program: &Program, signatures: &[Signature]) -> Result<Vec<KernelId>> {
        let cubin = self.nvrtc.cubin(program, self.capability)?;
        self.context.enter()?;
        // SAFETY: the image is fresh from NVRTC, or has passed the cache's checksum.
        unsafe { self.library.load(&cubin, signatures) }
    }

    unsafe fn launch(
        &self,
        stream: StreamId,
        kernel: KernelId,
        grid: Grid,
        arguments: &[*const c_void],
        _: &mut dyn Iterator<Item = Span>,
    ) -> Result<()> {
        let stream = self.enter(stream)?;
        let (name, function) = self.library.kernel(kernel);
        let timing = self.timing.load(Ordering::Relaxed);
        let start = timing.then(|| self.timestamp(stream)).transpose()?;
        let grid = Grid { programmatic: grid.programmatic && self.capability.major >= 9, ..grid };
        // SAFETY: the context is current; the caller vouches for the kernel.
        let status = unsafe { launch::launch(function, stream, grid, arguments) };
        status.check(name)?;
        if let Some(start) = start {
            let end = self.timestamp(stream)?;
            self.timed.lock().push((name, start, end));
        }
        Ok(())
    }

    fn set_timing(&self, timing: Timing) {
        self.timing.store(timing == Timing::PerKernel, Ordering::Relaxed);
    }

    fn collect_times(&self, totals: &mut BTreeMap<&'static str, Duration>) -> Result<()> {
        self.context.enter()?;
        let timed = mem::take(&mut *self.timed.lock());
        for (name, start, end) in timed {
            *totals.entry(name).or_default() += end.time_since(&start)?;
        }
        Ok(())
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // SAFETY: the context is current. Kernels must end before their code is unloaded.
        let _ = self.context.enter().map(|()| unsafe { status!(cuCtxSynchronize()) });
    }
}

impl PrimaryContext {
    fn enter(&self) -> Result<()> {
        // SAFETY: the context is retained.
        unsafe { call!(cuCtxSetCurrent(self.handle)) }
    }
}

impl Drop for PrimaryContext {
    fn drop(&mut self) {
        // SAFETY: this balances the retain in `Cuda::open`, after the context's resources are
        // dropped.
        let _ = unsafe { status!(cuDevicePrimaryCtxRelease_v2(self.device)) };
    }
}
