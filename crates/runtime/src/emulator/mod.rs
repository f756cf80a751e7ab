//! A backend that runs the same CUDA source on the CPU, for tests. Every call is synchronous.

mod block;
mod buffers;
mod compile;
mod memory;
mod races;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use corosensei::stack::DefaultStack;
use parking_lot::Mutex;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::block::{Entry, Thread};
use self::buffers::Owner;
use self::memory::Guarded;
use crate::driver::{Access, Address, Driver, Grid, KernelId, Memory, Peer, Span, StreamId};
use crate::{Device, DeviceInfo, Error, Program, Result, Signature, Timing, Version};

const MEMORY_BYTES: usize = 2 << 30;

/// The kind of GPU that an emulator reports itself as.
#[derive(Clone, Copy)]
pub(crate) enum Model {
    /// The lowest compute capability and the smallest shared memory of any supported GPU.
    MinSpec,
    Hopper,
}

impl Model {
    pub(crate) fn info(self) -> DeviceInfo {
        let (major, multiprocessors, shared_memory) = match self {
            Self::MinSpec => (8, 1, 99 << 10),
            Self::Hopper => (9, 2, 227 << 10),
        };
        let (name, capability) = ("emulator".to_owned(), Version { major, minor: 0 });
        DeviceInfo { name, capability, multiprocessors, memory: MEMORY_BYTES, shared_memory }
    }
}

thread_local! {
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

static NEXT_OWNER: AtomicUsize = AtomicUsize::new(0);

/// Streams are numbered across all emulators, after the three handles that CUDA reserves.
static NEXT_STREAM: AtomicUsize = AtomicUsize::new(3);

struct Emulator {
    owner: Owner,
    kernels: Mutex<Vec<(&'static str, Entry)>>,
    rng: Mutex<ChaCha8Rng>,
}

/// Opens a device whose blocks and threads run in a random order that `seed` determines.
pub(crate) fn open(model: Model, seed: u64) -> Result<Device> {
    let rng = Mutex::new(ChaCha8Rng::seed_from_u64(seed));
    let owner = Owner(NEXT_OWNER.fetch_add(1, Ordering::Relaxed));
    let emulator = Emulator { owner, kernels: Mutex::default(), rng };
    Device::with_driver(emulator, model.info())
}

fn pointer(address: Address) -> *mut u8 {
    // An empty buffer has the address zero, but even an empty copy needs a non-null pointer.
    ptr::with_exposed_provenance_mut(address.max(1) as usize)
}

/// # Safety
///
/// Both ranges must be live.
unsafe fn copy_on(stream: StreamId, to: Address, from: Address, bytes: usize) {
    let spans = [Span::new(from, bytes, Access::Read), Span::new(to, bytes, Access::Write)];
    races::access(stream, "copy", spans);
    // SAFETY: the caller vouches for both ranges.
    unsafe { pointer(to).copy_from(pointer(from), bytes) };
}

impl Driver for Emulator {
    fn create_stream(&self) -> Result<StreamId> {
        Ok(StreamId(NEXT_STREAM.fetch_add(1, Ordering::Relaxed)))
    }

    fn destroy_stream(&self, _: StreamId) {}

    fn synchronize(&self, stream: StreamId) -> Result<()> {
        races::synchronize(stream);
        Ok(())
    }

    fn is_idle(&self, stream: StreamId) -> bool {
        races::is_idle(stream)
    }

    fn wait(&self, stream: StreamId, other: StreamId) -> Result<()> {
        races::wait(stream, other);
        Ok(())
    }

    fn as_peer(&self) -> Option<Peer> {
        None
    }

    fn wait_for_peer(&self, stream: StreamId, _: Option<Peer>, other: StreamId) -> Result<()> {
        self.wait(stream, other)
    }

    fn enable_peer_access(&self, _: Option<Peer>) -> Result<()> {
        Ok(())
    }

    unsafe fn copy_from_peer(
        &self,
        stream: StreamId,
        to: Address,
        (_, from): (Option<Peer>, Address),
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: all emulators share the host's memory; the caller vouches for both ranges.
        unsafe { copy_on(stream, to, from, bytes) };
        Ok(())
    }

    fn free_memory(&self) -> Result<usize> {
        Ok(MEMORY_BYTES)
    }

    fn bytes_held(&self) -> Result<usize> {
        Ok(buffers::bytes_held(self.owner))
    }

    fn allocate(&self, stream: StreamId, kind: Memory, bytes: usize) -> Result<Option<Address>> {
        Ok(Some(buffers::allocate(self.owner, stream, kind, bytes)))
    }

    unsafe fn free(&self, stream: StreamId, _: Memory, address: Address) {
        buffers::free(stream, address);
    }

    unsafe fn zero(&self, stream: StreamId, to: Address, bytes: usize) -> Result<()> {
        races::access(stream, "zeroing", [Span::new(to, bytes, Access::Write)]);
        // SAFETY: the caller vouches for the range.
        unsafe { pointer(to).write_bytes(0, bytes) };
        Ok(())
    }

    unsafe fn copy(
        &self,
        stream: StreamId,
        to: Address,
        from: Address,
        bytes: usize,
    ) -> Result<()> {
        if buffers::is_remote(self.owner, to) || buffers::is_remote(self.owner, from) {
            let reason = "the stream may not reach another device's memory".to_owned();
            return Err(Error::Driver { call: "copy", reason });
        }
        // SAFETY: the caller vouches for both ranges.
        unsafe { copy_on(stream, to, from, bytes) };
        Ok(())
    }

    unsafe fn upload(&self, stream: StreamId, mut to: Address, from: &[&[u8]]) -> Result<()> {
        let bytes = from.iter().map(|part| part.len()).sum();
        races::access(stream, "upload", [Span::new(to, bytes, Access::Write)]);
        for part in from {
            // SAFETY: the caller vouches for the range.
            unsafe { pointer(to).copy_from(part.as_ptr(), part.len()) };
            to += part.len() as Address;
        }
        Ok(())
    }

    unsafe fn download(
        &self,
        stream: StreamId,
        to: &mut [&mut [MaybeUninit<u8>]],
        mut from: Address,
    ) -> Result<()> {
        let bytes = to.iter().map(|part| part.len()).sum();
        races::access(stream, "download", [Span::new(from, bytes, Access::Read)]);
        // On a GPU, an empty download does not synchronise the stream.
        if bytes > 0 {
            races::synchronize(stream);
        }
        for part in to {
            // SAFETY: the caller vouches for the range.
            unsafe { pointer(from).copy_to(part.as_mut_ptr().cast(), part.len()) };
            from += part.len() as Address;
        }
        Ok(())
    }

    fn load(&self, program: &Program, signatures: &[Signature]) -> Result<Vec<KernelId>> {
        let entries = compile::load(program, signatures)?;
        let mut kernels = self.kernels.lock();
        let first = kernels.len();
        kernels.extend(signatures.iter().map(Signature::name).zip(entries));
        Ok((first..kernels.len()).map(KernelId).collect())
    }

    unsafe fn launch(
        &self,
        stream: StreamId,
        kernel: KernelId,
        grid: Grid,
        arguments: &[*const c_void],
        spans: &mut dyn Iterator<Item = Span>,
    ) -> Result<()> {
        let (name, entry) = self.kernels.lock()[kernel.0];
        races::access(stream, name, spans);
        let fault = |reason: &str| Err(Error::Driver { call: name, reason: reason.to_owned() });
        let mut rng = ChaCha8Rng::from_seed(self.rng.lock().r#gen());
        let mut blocks: Vec<u32> = (0..grid.blocks).collect();
        blocks.shuffle(&mut rng);

        for block in blocks {
            let shared = Guarded::new(grid.shared_bytes as usize);
            let template = Thread {
                index: 0,
                block,
                block_size: grid.threads,
                grid_size: grid.blocks,
                shared: shared.start(),
                arguments: arguments.as_ptr(),
                fibre: ptr::null(),
                suspend: block::suspend,
            };
            // SAFETY: the caller vouches for the kernel.
            let run = |stacks: &mut _| unsafe { block::run(entry, template, stacks, &mut rng) };
            if !STACKS.with_borrow_mut(run) {
                return fault("threads wait at different barriers");
            }
            if !shared.guards_are_intact() {
                return fault("a write outside shared memory");
            }
        }
        if !buffers::guards_are_intact(self.owner) {
            return fault("a write outside a buffer");
        }
        Ok(())
    }

    fn set_timing(&self, _: Timing) {}

    /// The emulator's speed says nothing about a GPU's, so the emulator reports no times.
    fn collect_times(&self, _: &mut BTreeMap<&'static str, Duration>) -> Result<()> {
        Ok(())
    }
}
