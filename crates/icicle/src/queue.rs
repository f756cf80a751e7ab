//! Resolves ICICLE's `DeviceContext` to an opened device and the caller's stream.
#![expect(unsafe_code, reason = "the caller's streams")]

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use icicle_cuda_runtime::device_context::DeviceContext;
use limbwise_runtime::{Device, Error, Result};
use parking_lot::Mutex;

use crate::cudart;

/// The opened devices, by `device_id`. They are global because ICICLE's methods are static, and its
/// context has no field for a handle.
static DEVICES: Mutex<BTreeMap<usize, Device>> = Mutex::new(BTreeMap::new());

/// The device and stream on which one call queues its work.
pub(crate) struct Queue {
    pub(crate) device_id: usize,
    /// The caller's stream, which may be destroyed once the call has returned.
    pub(crate) device: Device,
}

/// Whether a call returns once its work is queued, or waits for the work to complete.
#[derive(Clone, Copy)]
pub(crate) enum Return {
    WhenQueued,
    WhenDone,
}

impl Return {
    pub(crate) fn when_queued_if(is_async: bool) -> Self {
        if is_async { Self::WhenQueued } else { Self::WhenDone }
    }
}

/// Makes the adapter use `device` for every `DeviceContext` with this `device_id`.
///
/// By default, the adapter opens the GPU `device_id` itself on first use. Assign a device
/// beforehand to share its memory pool with other Limbwise code, to set a memory limit, or to run
/// tests on the emulator.
///
/// # Errors
///
/// [`Error::Invalid`] if the `device_id` has already been used or assigned.
///
/// # Safety
///
/// Every stream and device slice that is passed with this `device_id` must be valid on `device`.
///
/// # Examples
///
/// ```no_run
/// use limbwise_icicle::runtime::Device;
///
/// let gpu = Device::open(0)?;
/// gpu.set_memory_limit(Some(8 << 30));
/// // SAFETY: the streams and slices of ICICLE's device 0 are on GPU 0.
/// unsafe { limbwise_icicle::assign_device(0, gpu)? };
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
pub unsafe fn assign_device(device_id: usize, device: Device) -> Result<()> {
    let mut devices = DEVICES.lock();
    let Entry::Vacant(entry) = devices.entry(device_id) else {
        return Err(Error::invalid("device_id", "one that is not in use", device_id));
    };
    entry.insert(device);
    Ok(())
}

/// Runs `work`, which queues its operations on the context's stream, and waits if `when` says so.
pub(crate) fn run(
    &DeviceContext { stream, device_id, .. }: &DeviceContext,
    when: Return,
    work: impl FnOnce(&Queue) -> Result<()>,
) -> Result<()> {
    cudart::preserving_current_device(|| {
        let opened = match DEVICES.lock().entry(device_id) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(Device::open(device_id)?).clone(),
        };
        // SAFETY: the borrow of the stream outlives the handle and its buffers. A stream of the
        // CUDA runtime belongs to a primary context. If that is another GPU's, a launch fails
        // before it runs.
        let device = unsafe { opened.adopt_stream(<*mut _>::from(stream).cast()) }?;
        let queue = Queue { device_id, device };
        let outcome = work(&queue);
        match when {
            Return::WhenQueued => outcome,
            // A failed call may still have queued part of its work.
            Return::WhenDone => outcome.and(queue.device.synchronize()),
        }
    })
}
