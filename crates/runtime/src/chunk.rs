//! Splits a host transfer into the chunks that one thread copies at a time.
//!
//! Small host slices share a chunk, so scattered data needs neither a copy call for each slice nor a
//! contiguous copy on the host.

use std::ops::Deref;

use crate::driver::Address;

/// The size of a staging slot. Uploads are slower with 1 MiB, which doubles the driver calls, and
/// with 4 MiB too.
pub(crate) const SLOT_BYTES: usize = 2 << 20;

/// A range of device memory that fits in one slot, and the host slices that match it end to end.
pub(crate) struct Chunk<Piece> {
    pub(crate) address: Address,
    pub(crate) bytes: usize,
    pub(crate) pieces: Vec<Piece>,
}

impl<Byte, Piece: Deref<Target = [Byte]>> Chunk<Piece> {
    /// Groups consecutive pieces, of at most `SLOT_BYTES` each, into chunks from `address` on.
    pub(crate) fn pack(mut address: Address, pieces: impl Iterator<Item = Piece>) -> Vec<Self> {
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
