//! Device memory that tracks which streams last read and wrote it.
//!
//! Rust's borrows order accesses on the host. This module carries that order over to the GPU: a
//! read waits for the last write, and a write or a free also waits for the reads since that write.

use std::ptr;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::driver::{Access, Address, Memory, Span};
use crate::stream::{Stream, Timestamp};
use crate::{Device, Error, InvalidKind, Result};

/// Once an allocation has this many recorded uses, the completed ones are dropped. Otherwise a
/// read-only buffer would keep every stream that ever read it alive.
const MAX_USES: usize = 16;

pub(crate) struct Allocation {
    pub(crate) device: Device,
    pub(crate) address: Address,
    /// The size, or zero for adopted memory, which another library frees.
    bytes: usize,
    pub(crate) memory: Memory,
    /// The uses that are not known to precede a later use. Two halves of a buffer can be written
    /// concurrently, so the list may hold several writes.
    uses: Mutex<Vec<(Timestamp, Access)>>,
}

/// An allocation, with the range that an operation reads or writes.
pub(crate) type Use<'a> = (&'a Allocation, Span);

impl Allocation {
    /// Allocates device memory. If the device is full, this asks the registered
    /// [`Reclaim`](crate::Reclaim) holders to free buffers, until the allocation fits or they have
    /// none left.
    pub(crate) fn new(device: &Device, requested: u128) -> Result<Self> {
        loop {
            match Self::on_device(device, requested) {
                Err(Error::OutOfMemory { .. }) if device.stream.context.reclaim(requested)? => {}
                result => return result,
            }
        }
    }

    fn on_device(device: &Device, requested: u128) -> Result<Self> {
        let context = &device.stream.context;
        let bytes = context.reserve(requested)?;
        let allocated = Self::from_driver(device, Memory::Device, bytes);
        let Ok(Some(allocation)) = allocated else {
            context.release(bytes);
            allocated?;
            return Err(Error::OutOfMemory { requested, available: device.free_memory()? });
        };
        context.update_peak();
        Ok(allocation)
    }

    pub(crate) fn pinned(device: &Device, requested: u128) -> Result<Self> {
        let bytes = isize::try_from(requested).ok();
        let allocated =
            bytes.map(|bytes| Self::from_driver(device, Memory::Pinned, bytes as usize));
        let allocation = allocated.transpose()?.flatten();
        let allocation = allocation.ok_or(Error::OutOfHostMemory { requested })?;
        device.stream.context.counters.lock().pinned_memory_in_use += allocation.bytes;
        Ok(allocation)
    }

    pub(crate) fn foreign(device: &Device, address: Address) -> Self {
        Self::at(device, Memory::Device, address, 0)
    }

    fn from_driver(device: &Device, memory: Memory, bytes: usize) -> Result<Option<Self>> {
        let stream = &device.stream;
        let address = match bytes {
            0 => Some(0),
            _ => stream.context.allocate(stream.id, memory, bytes)?,
        };
        Ok(address.map(|address| Self::at(device, memory, address, bytes)))
    }

    fn at(device: &Device, memory: Memory, address: Address, bytes: usize) -> Self {
        let uses = Mutex::new(vec![(device.stream.timestamp(), Access::Write)]);
        Self { device: device.clone(), address, bytes, memory, uses }
    }

    /// Makes `stream` wait for every earlier use that conflicts with `access`.
    fn wait_until_ready(&self, stream: &Stream, access: Access) -> Result<()> {
        if !Arc::ptr_eq(&stream.context, &self.device.stream.context) {
            return Err(Error::invalid_of_kind(
                InvalidKind::WrongDevice,
                "buffer",
                "one from this device or one of its streams",
                "one from a device that was opened separately",
            ));
        }
        let uses = self.uses.lock();
        let mut conflicts = uses.iter().filter(|(_, earlier)| earlier.conflicts_with(access));
        conflicts.try_for_each(|(timestamp, _)| stream.wait_for(timestamp))
    }

    /// Records a use, and drops the earlier uses that it is ordered after: a stream that waits for
    /// the new use waits for them too. A read cannot replace a write, because other reads do not
    /// wait for a read.
    fn record(&self, timestamp: Timestamp, access: Access) {
        let mut uses = self.uses.lock();
        uses.retain(|(earlier, kind)| !(access.covers(*kind) && timestamp.follows(earlier)));
        if uses.len() >= MAX_USES {
            uses.retain(|(earlier, _)| !earlier.is_complete());
        }
        uses.push((timestamp, access));
    }
}

/// Runs `enqueue`, which queues work on `stream`, and orders that work after all conflicting uses
/// of the allocations.
pub(crate) fn enqueue_ordered(
    stream: &Arc<Stream>,
    uses: &[Use],
    enqueue: impl FnOnce() -> Result<()>,
) -> Result<()> {
    // The thousands of columns of a matrix are one use of its allocation.
    let runs = uses.chunk_by(|(a, of_a), (b, of_b)| ptr::eq(*a, *b) && of_a.access == of_b.access);
    let uses = runs.map(|run| &run[0]);
    for (allocation, span) in uses.clone() {
        allocation.wait_until_ready(stream, span.access)?;
    }
    let result = enqueue();
    // A failed call may still have queued a part of its work.
    let timestamp = stream.timestamp();
    for (allocation, span) in uses {
        allocation.record(timestamp.clone(), span.access);
    }
    result
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let stream = &self.device.stream;
        if self.bytes > 0 && self.wait_until_ready(stream, Access::Write).is_ok() {
            // SAFETY: no view outlives the allocation, and the stream has waited for every use.
            unsafe { stream.context.driver.free(stream.id, self.memory, self.address) };
        }
        match self.memory {
            Memory::Device => stream.context.release(self.bytes),
            Memory::Pinned => stream.context.counters.lock().pinned_memory_in_use -= self.bytes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[test]
    fn writes_that_overlap_in_time_are_both_remembered() -> Result<()> {
        let (first, write) = (testing::emulator(), Access::Write);
        let (second, allocation) = (first.new_stream()?, Allocation::new(&first, 8)?);
        let accesses = [(&allocation, Span::new(allocation.address, 8, write))];
        enqueue_ordered(&first.stream, &accesses, || {
            enqueue_ordered(&second.stream, &accesses, || Ok(()))
        })?;
        assert_eq!(allocation.uses.lock().len(), 2);
        enqueue_ordered(&first.stream, &accesses, || Ok(()))?;
        assert_eq!(allocation.uses.lock().len(), 1);
        Ok(())
    }

    #[test]
    fn a_read_only_buffer_does_not_keep_finished_streams_alive() -> Result<()> {
        let gpu = testing::emulator();
        let table = gpu.upload(&[1u8])?;
        for _ in 0..100 {
            table.view().on(&gpu.new_stream()?).download()?;
        }
        assert!(table.allocation.uses.lock().len() <= MAX_USES);
        Ok(())
    }
}
