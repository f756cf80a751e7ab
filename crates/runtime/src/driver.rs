//! The interface that the CUDA backend and the emulator both implement.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::time::Duration;

use crate::{Program, Result, Signature, Timing};

/// An address in device memory.
pub(crate) type Address = u64;

/// A backend's handle of a stream: a `CUstream` on a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StreamId(pub(crate) usize);

/// The `CUdevice` and `CUcontext` by which another device addresses this GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Peer {
    pub(crate) device: i32,
    pub(crate) context: usize,
}

/// The kind of memory that an allocation is in. Kernels and copies can access both kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    Device,
    Pinned,
}

/// What an operation does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

impl Access {
    /// Whether the two accesses would race if they ran concurrently on the same memory.
    pub(crate) fn conflicts_with(self, other: Self) -> bool {
        self == Self::Write || other == Self::Write
    }

    /// Whether this access conflicts with every access that `other` conflicts with.
    pub(crate) fn covers(self, other: Self) -> bool {
        self == Self::Write || other == Self::Read
    }
}

/// A range of memory that an operation reads or writes.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "emulator"), expect(dead_code, reason = "only the emulator reads ranges"))]
pub(crate) struct Span {
    pub(crate) start: Address,
    pub(crate) bytes: usize,
    pub(crate) access: Access,
}

impl Span {
    pub(crate) fn new(start: Address, bytes: usize, access: Access) -> Self {
        Self { start, bytes, access }
    }
}

/// A backend's handle of a loaded kernel, which is valid for the life of the backend.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KernelId(pub(crate) usize);

/// A checked, one-dimensional launch configuration.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub(crate) blocks: u32,
    pub(crate) threads: u32,
    pub(crate) shared_bytes: u32,
    /// Whether to use programmatic dependent launch.
    pub(crate) programmatic: bool,
}

/// A backend that runs each stream's work in order.
///
/// The unsafe methods require every address range to be inside a live allocation, with no
/// conflicting access in flight on another stream.
pub(crate) trait Driver: Send + Sync {
    fn create_stream(&self) -> Result<StreamId>;
    fn destroy_stream(&self, stream: StreamId);
    fn synchronize(&self, stream: StreamId) -> Result<()>;
    fn is_idle(&self, stream: StreamId) -> bool;
    /// Makes later work on `stream` wait for all work that is queued on `other`.
    fn wait(&self, stream: StreamId, other: StreamId) -> Result<()>;

    /// This GPU's identity in peer-to-peer operations. The emulator has none.
    fn as_peer(&self) -> Option<Peer>;
    /// Like `wait`, where `other` is a stream of another device.
    fn wait_for_peer(&self, stream: StreamId, peer: Option<Peer>, other: StreamId) -> Result<()>;
    /// Lets another GPU access this GPU's memory directly, if the hardware allows that.
    fn enable_peer_access(&self, peer: Option<Peer>) -> Result<()>;
    unsafe fn copy_from_peer(
        &self,
        stream: StreamId,
        to: Address,
        from: (Option<Peer>, Address),
        bytes: usize,
    ) -> Result<()>;

    fn free_memory(&self) -> Result<usize>;
    /// The bytes that the device and pinned pools hold, whether in use or cached for reuse.
    #[cfg(feature = "emulator")]
    fn bytes_held(&self) -> Result<usize>;
    /// Allocates in stream order. Returns `None` if memory is exhausted.
    fn allocate(&self, stream: StreamId, memory: Memory, bytes: usize) -> Result<Option<Address>>;
    unsafe fn free(&self, stream: StreamId, memory: Memory, address: Address);
    unsafe fn zero(&self, stream: StreamId, to: Address, bytes: usize) -> Result<()>;
    /// Both ranges must be in this device's memory or in pinned memory, because a stream may be
    /// unable to access another GPU's memory.
    unsafe fn copy(&self, stream: StreamId, to: Address, from: Address, bytes: usize)
    -> Result<()>;
    /// Gathers the parts of `from` into one range. Returns once they have been read, when the copy
    /// to the device may still be in flight.
    unsafe fn upload(&self, stream: StreamId, to: Address, from: &[&[u8]]) -> Result<()>;
    /// Scatters one range over the parts of `to`. Returns once they are filled.
    unsafe fn download(
        &self,
        stream: StreamId,
        to: &mut [&mut [MaybeUninit<u8>]],
        from: Address,
    ) -> Result<()>;

    /// Compiles a program, and returns one kernel for each signature.
    fn load(&self, program: &Program, signatures: &[Signature]) -> Result<Vec<KernelId>>;
    /// `arguments` points at one value for each parameter of the kernel. `spans` lists the memory that
    /// the kernel reads and writes, for the emulator's race detection.
    unsafe fn launch(
        &self,
        stream: StreamId,
        kernel: KernelId,
        grid: Grid,
        arguments: &[*const c_void],
        spans: &mut dyn Iterator<Item = Span>,
    ) -> Result<()>;

    fn set_timing(&self, timing: Timing);
    /// Waits for the launches timed since the last call, and adds their times to `totals`.
    fn collect_times(&self, totals: &mut BTreeMap<&'static str, Duration>) -> Result<()>;
}
