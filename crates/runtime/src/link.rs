//! Tests whether peer-to-peer copies between two devices work.
//!
//! On some PCIe hosts the driver offers peer access, but the copies report success and deliver
//! wrong data (<https://github.com/NVIDIA/open-gpu-kernel-modules/issues/1257>).

use std::mem::MaybeUninit;
use std::sync::Arc;

use crate::driver::{Address, Memory};
use crate::stream::Stream;
use crate::{Device, Error, Result};

const PATTERN_BYTES: usize = 1 << 20;
/// The driver may use another mechanism for short copies, so the first bytes of the pattern are
/// copied separately.
const SHORT_BYTES: usize = 32;

/// How [`exchange`](crate::exchange()) moves data from one device to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// Transfers are peer-to-peer copies, which have delivered a test pattern intact.
    Direct,
    /// Transfers are staged through pinned host memory, which is slower. A peer-to-peer copy failed
    /// or corrupted the test pattern, or a GPU had no memory for the test.
    ThroughHost,
}

impl Device {
    /// The route that transfers from this device to `receiver` take.
    ///
    /// The first call tests the link with a pattern of 1 MiB. The test waits for no queued work,
    /// and does not count towards a memory limit.
    ///
    /// # Errors
    ///
    /// [`Error::Faulted`] if either device has failed, and [`Error::Invalid`] for a GPU and an
    /// emulator. A broken link is not an error: its route is [`Route::ThroughHost`].
    pub fn route_to(&self, receiver: &Self) -> Result<Route> {
        if self.shares_memory_with(receiver) {
            return Ok(Route::Direct);
        }
        self.check_same_kind(receiver)?;
        let sender = Arc::downgrade(&self.stream.context);
        let mut routes = receiver.stream.context.routes.lock();
        if let Some(&(_, route)) = routes.iter().find(|(known, _)| known.ptr_eq(&sender)) {
            return Ok(route);
        }
        let route = match peer_copy_is_intact(self, receiver) {
            Ok(true) => Route::Direct,
            Ok(false) | Err(Error::Driver { .. }) => Route::ThroughHost,
            // A full GPU says nothing about the link, so the next transfer repeats the test.
            Err(Error::OutOfMemory { .. }) => return Ok(Route::ThroughHost),
            Err(error) => return Err(error),
        };
        routes.retain(|(known, _)| known.strong_count() > 0);
        routes.push((sender, route));
        Ok(route)
    }

    pub(crate) fn check_same_kind(&self, other: &Self) -> Result<()> {
        let is_gpu = |device: &Self| device.stream.context.driver.as_peer().is_some();
        if is_gpu(self) == is_gpu(other) {
            return Ok(());
        }
        Err(Error::invalid("devices of a transfer", "two cards", "an emulator and a card"))
    }
}

fn peer_copy_is_intact(sender: &Device, receiver: &Device) -> Result<bool> {
    // Access is enabled in both directions before the test, because opening a pool to a peer can
    // also change how the driver copies into that pool.
    for [owner, peer] in [[sender, receiver], [receiver, sender]] {
        owner.stream.context.driver.enable_peer_access(peer.stream.context.driver.as_peer())?;
    }
    // No two words are equal, and the target starts with every bit wrong.
    let words = (0..PATTERN_BYTES as u64 / 8).map(|i| (i + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let pattern = Vec::from_iter(words.flat_map(u64::to_ne_bytes));
    let source = Scratch::upload(sender, &pattern)?;
    let target = Scratch::upload(receiver, &Vec::from_iter(pattern.iter().map(|byte| !byte)))?;

    let Stream { context, id, .. } = &*target.stream;
    let mut arrived = vec![MaybeUninit::uninit(); PATTERN_BYTES];
    for (start, bytes) in [(0, SHORT_BYTES), (SHORT_BYTES as Address, PATTERN_BYTES - SHORT_BYTES)]
    {
        let from = (&*source.stream.context, source.address + start);
        // SAFETY: the range is inside both buffers. Dropping the target waits for its stream, and
        // the target is dropped before the source.
        unsafe { context.copy_from_peer(*id, target.address + start, from, bytes)? };
    }
    // SAFETY: the lengths are equal, and the download fills every byte.
    unsafe {
        context.driver.download(*id, &mut [&mut arrived], target.address)?;
        Ok(arrived.assume_init_ref() == pattern)
    }
}

/// Pool memory that bypasses the counters and the memory limit, on a stream of its own.
struct Scratch {
    stream: Arc<Stream>,
    address: Address,
}

impl Scratch {
    /// Allocates a copy of `bytes`, and waits until the copy is on the device.
    fn upload(device: &Device, bytes: &[u8]) -> Result<Self> {
        let stream = device.new_stream()?.stream;
        let address = stream.context.allocate(stream.id, Memory::Device, bytes.len())?;
        let address = address.ok_or(Error::out_of_memory(bytes.len(), 0))?;
        let scratch = Self { stream, address };
        let Stream { context, id, .. } = &*scratch.stream;
        // SAFETY: that many bytes were just allocated, on this stream.
        unsafe { context.driver.upload(*id, address, &[bytes])? };
        context.driver.synchronize(*id)?;
        Ok(scratch)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let Stream { context, id, .. } = &*self.stream;
        // SAFETY: the memory is ours, and its uses have ended or are queued on this stream.
        unsafe { context.driver.free(*id, Memory::Device, self.address) };
        let _ = context.driver.synchronize(*id);
    }
}
