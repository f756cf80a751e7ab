//! Host transfers, staged through pinned memory.
//!
//! The driver copies pageable memory at a seventh of the bus bandwidth, and one core's `memcpy`
//! cannot saturate the bus either. So a transfer is split into chunks, and several threads copy the
//! chunks through pinned staging slots.

use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::{ptr, slice};

use cudarc::driver::sys::CUstream;
use parking_lot::Mutex;

use super::call::call;
use super::event::Event;
use super::gather::gather;
use super::pinned::PinnedBlock;
use crate::chunk::{Chunk, SLOT_BYTES};
use crate::{Error, Result};

/// Once this many slots are in flight, a transfer waits for the oldest instead of pinning another.
const MAX_SLOTS: usize = 32;

#[derive(Default)]
pub(super) struct Staging {
    /// The slots, with the least recently used first.
    slots: Mutex<VecDeque<Slot>>,
}

struct Slot {
    memory: PinnedBlock,
    last_copy: Event,
}

impl Staging {
    /// # Safety
    ///
    /// The chunk's device range must be valid for writes.
    pub(super) unsafe fn upload(&self, stream: CUstream, chunk: Chunk<&[u8]>) -> Result<()> {
        // SAFETY: the slot is idle and holds any chunk, and is not reused until its event completes.
        self.with_slot(None, |slot| unsafe {
            gather(
                slice::from_raw_parts_mut(slot.memory.start().cast(), chunk.bytes),
                &chunk.pieces,
            );
            call!(cuMemcpyAsync(chunk.address, slot.memory.address, chunk.bytes, stream))?;
            slot.last_copy.record(stream)
        })
    }

    /// # Safety
    ///
    /// The chunk's device range must be valid for reads.
    pub(super) unsafe fn download(
        &self,
        stream: CUstream,
        chunk: Chunk<&mut [MaybeUninit<u8>]>,
    ) -> Result<()> {
        // The oldest slot may hold an upload that waits behind another stream's long kernels.
        let idle = {
            let mut slots = self.slots.lock();
            let index = slots.iter().rposition(|slot| slot.last_copy.is_complete());
            index.and_then(|index| slots.remove(index))
        };
        // SAFETY: the slot is idle and holds any chunk, and is read only after its event completes.
        self.with_slot(idle, |slot| unsafe {
            call!(cuMemcpyAsync(slot.memory.address, chunk.address, chunk.bytes, stream))?;
            slot.last_copy.record(stream)?;
            slot.last_copy.synchronize()?;
            let mut staged = slot.memory.start();
            for piece in chunk.pieces {
                ptr::copy_nonoverlapping(staged, piece.as_mut_ptr().cast(), piece.len());
                staged = staged.add(piece.len());
            }
            Ok(())
        })
    }

    /// Copies through the `chosen` slot, or else through the oldest one or a new one.
    fn with_slot(
        &self,
        chosen: Option<Slot>,
        copy: impl FnOnce(&Slot) -> Result<()>,
    ) -> Result<()> {
        let reused = chosen.or_else(|| {
            let mut slots = self.slots.lock();
            let full = slots.len() >= MAX_SLOTS;
            slots.pop_front_if(|oldest| full || oldest.last_copy.is_complete())
        });
        let slot = reused.map_or_else(Slot::new, Ok)?;
        slot.last_copy.synchronize()?;
        copy(&slot)?;
        self.slots.lock().push_back(slot);
        Ok(())
    }
}

impl Slot {
    fn new() -> Result<Self> {
        let full = Error::OutOfHostMemory { requested: SLOT_BYTES as u128 };
        Ok(Self {
            memory: PinnedBlock::pin(SLOT_BYTES)?.ok_or(full)?,
            last_copy: Event::untimed()?,
        })
    }
}
