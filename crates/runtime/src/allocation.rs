//! Device memory that knows which streams used it last.
//!
//! Rust's borrows order accesses on the host. This carries that order over to the device: a read
//! waits for the last write, and a write or a free for the reads since as well.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::driver::Address;
use crate::stream::{Mark, Stream};
use crate::{Device, Error, Result};

pub(crate) struct Allocation {
    pub(crate) device: Device,
    pub(crate) address: Address,
    bytes: usize,
    uses: Mutex<Uses>,
}

struct Uses {
    write: Mark,
    reads: Vec<Mark>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

impl Allocation {
    pub(crate) fn new(device: &Device, requested: u128) -> Result<Self> {
        let stream = &device.stream;
        let context = &stream.context;
        let bytes = context.reserve(requested)?;
        let allocated = match bytes {
            0 => Ok(Some(0)),
            _ => context.driver.allocate(stream.id, bytes),
        };
        let Ok(Some(address)) = allocated else {
            context.release(bytes);
            allocated?;
            return Err(Error::OutOfMemory { requested, available: device.free_memory()? });
        };
        context.note_peak();
        let uses = Mutex::new(Uses { write: stream.mark(), reads: Vec::new() });
        Ok(Self { device: device.clone(), address, bytes, uses })
    }

    fn wait_until_ready(&self, stream: &Stream, access: Access) -> Result<()> {
        if !Arc::ptr_eq(&stream.context, &self.device.stream.context) {
            return Err(Error::invalid(
                "buffer",
                "one from this device or one of its streams",
                "one from a device that was opened separately",
            ));
        }
        let uses = self.uses.lock();
        stream.wait_for(&uses.write)?;
        match access {
            Access::Read => Ok(()),
            Access::Write => uses.reads.iter().try_for_each(|read| stream.wait_for(read)),
        }
    }

    fn record(&self, mark: Mark, access: Access) {
        let mut uses = self.uses.lock();
        match access {
            Access::Read => {
                uses.reads.retain(|read| !read.shares_stream_with(&mark));
                uses.reads.push(mark);
            }
            Access::Write => {
                uses.reads.clear();
                uses.write = mark;
            }
        }
    }
}

/// Runs `enqueue`, which puts work on `stream`, in order with all other uses of the allocations.
pub(crate) fn in_order(
    stream: &Arc<Stream>,
    accesses: &[(&Allocation, Access)],
    enqueue: impl FnOnce() -> Result<()>,
) -> Result<()> {
    for (allocation, access) in accesses {
        allocation.wait_until_ready(stream, *access)?;
    }
    let result = enqueue();
    // A failed call may still have queued a part of its work.
    let mark = stream.mark();
    for (allocation, access) in accesses {
        allocation.record(mark.clone(), *access);
    }
    result
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let stream = &self.device.stream;
        if self.bytes > 0 && self.wait_until_ready(stream, Access::Write).is_ok() {
            // SAFETY: no view outlives this, and the stream now waits for every use.
            unsafe { stream.context.driver.free(stream.id, self.address) };
        }
        stream.context.release(self.bytes);
    }
}
