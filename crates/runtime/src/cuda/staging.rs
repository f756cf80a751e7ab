//! Host transfers, staged through pinned memory.
//!
//! The driver copies pageable memory at a seventh of the bus bandwidth, and one core's `memcpy`
//! cannot saturate the bus either. So a transfer is split into chunks, and several threads copy the
//! chunks through pinned staging slots. Small host slices share a chunk, so scattered data needs
//! neither a copy call for each slice nor a contiguous copy on the host.

use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::ptr;

use cudarc::driver::sys::CUstream;
use parking_lot::Mutex;

use super::call::call;
use super::event::Event;
use super::pinned::PinnedBlock;
use crate::driver::Address;
use crate::{Error, Result};

pub(super) const SLOT_BYTES: usize = 2 << 20;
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

/// A range of device memory that fits in one slot, and the host slices that match it end to end.
pub(super) struct Chunk<Piece> {
    address: Address,
    bytes: usize,
    pieces: Vec<Piece>,
}

impl<Byte, Piece: Deref<Target = [Byte]>> Chunk<Piece> {
    /// Groups consecutive pieces, of at most `SLOT_BYTES` each, into chunks from `address` on.
    pub(super) fn pack(mut address: Address, pieces: impl Iterator<Item = Piece>) -> Vec<Self> {
        let mut chunks = Vec::<Self>::new();
        for piece in pieces {
            let bytes = size_of_val(&*piece);
            assert!(bytes <= SLOT_BYTES, "a piece must fit in a slot");
            match chunks.last_mut() {
                Some(last) if last.bytes + bytes <= SLOT_BYTES => {
                    last.bytes += bytes;
                    last.pieces.push(piece);
                }
                _ => chunks.push(Self { address, bytes, pieces: vec![piece] }),
            }
            address += bytes as Address;
        }
        chunks
    }
}

impl Staging {
    /// # Safety
    ///
    /// The chunk's device range must be valid for writes.
    pub(super) unsafe fn upload(&self, stream: CUstream, chunk: Chunk<&[u8]>) -> Result<()> {
        // SAFETY: the slot is idle and holds any chunk, and is not reused until its event completes.
        self.with_slot(None, |slot| unsafe {
            let mut staged = slot.memory.start();
            for piece in chunk.pieces {
                ptr::copy_nonoverlapping(piece.as_ptr(), staged, piece.len());
                staged = staged.add(piece.len());
            }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_share_a_chunk_while_they_fit_in_a_slot() {
        let (bytes, full) = (vec![0u8; SLOT_BYTES], SLOT_BYTES as Address);
        let pieces = [3, SLOT_BYTES - 3, 1, SLOT_BYTES, 2, 5].map(|len| &bytes[..len]);
        let chunks = Chunk::pack(64, pieces.into_iter());
        let shapes = chunks.iter().map(|chunk| (chunk.address, chunk.bytes, chunk.pieces.len()));
        assert_eq!(
            Vec::from_iter(shapes),
            [
                (64, SLOT_BYTES, 2),
                (64 + full, 1, 1),
                (65 + full, SLOT_BYTES, 1),
                (65 + 2 * full, 7, 2)
            ]
        );
    }
}
