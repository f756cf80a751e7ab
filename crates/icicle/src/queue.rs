//! From a `DeviceContext` to a card and a stream.
#![expect(unsafe_code, reason = "the caller's streams")]

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use icicle_cuda_runtime::device_context::DeviceContext;
use limbwise_runtime::{Device, Error, Result};
use parking_lot::Mutex;

use crate::cudart;

/// By `device_id`. ICICLE's methods are static, and its context has no room for a handle.
static CARDS: Mutex<BTreeMap<usize, Device>> = Mutex::new(BTreeMap::new());

/// Where the work of one call goes.
pub(crate) struct Queue {
    pub(crate) device_id: usize,
    /// The caller's stream, which may be destroyed once the call has returned.
    pub(crate) device: Device,
}

/// When a call returns.
#[derive(Clone, Copy)]
pub(crate) enum Return {
    WhenQueued,
    WhenDone,
}

impl Return {
    pub(crate) fn early_if(is_async: bool) -> Self {
        if is_async { Self::WhenQueued } else { Self::WhenDone }
    }
}

/// Has a `device_id` that is not yet in use stand for a device, such as the emulator.
///
/// # Safety
///
/// The streams and device slices that come with that `device_id` must be usable on the device.
pub unsafe fn assign_device(device_id: usize, device: Device) -> Result<()> {
    let mut cards = CARDS.lock();
    let Entry::Vacant(entry) = cards.entry(device_id) else {
        return Err(Error::invalid("device_id", "one that is not in use", device_id));
    };
    entry.insert(device);
    Ok(())
}

/// Has `work` queue its operations on the context's stream.
pub(crate) fn run(
    &DeviceContext { stream, device_id, .. }: &DeviceContext,
    when: Return,
    work: impl FnOnce(&Queue) -> Result<()>,
) -> Result<()> {
    cudart::keeping_current_card(|| {
        let card = match CARDS.lock().entry(device_id) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(Device::open(device_id)?).clone(),
        };
        // SAFETY: the borrow of the stream outlasts the handle and its buffers. The CUDA runtime's
        // streams are of a primary context, and on another card's a launch fails before it runs.
        let device = unsafe { card.adopt_stream(<*mut _>::from(stream).cast()) }?;
        let queue = Queue { device_id, device };
        let outcome = work(&queue);
        match when {
            Return::WhenQueued => outcome,
            // A failure may have queued a part of its work too.
            Return::WhenDone => outcome.and(queue.device.synchronize()),
        }
    })
}
