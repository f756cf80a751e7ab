//! Joins host slices in memory that only the GPU will read.

use std::mem::{MaybeUninit, take};

/// `memcpy` reads the destination of a shorter piece into the cache before it writes it. That extra
/// traffic makes the upload of a band of columns a third slower.
const STREAMED_BELOW: usize = 4096;

/// Fills `staged` with the pieces, which are as long in all.
pub(super) fn gather(mut staged: &mut [MaybeUninit<u8>], pieces: &[&[u8]]) {
    for piece in pieces {
        let to;
        (to, staged) = take(&mut staged).split_at_mut(piece.len());
        match piece.len() < STREAMED_BELOW {
            true => stream(to, piece),
            false => copy(to, piece),
        }
    }
    // SAFETY: every x86-64 has SSE. The fence ends the streaming stores, before anything reads them.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

fn copy(to: &mut [MaybeUninit<u8>], from: &[u8]) {
    to.write_copy_of_slice(from);
}

#[cfg(not(target_arch = "x86_64"))]
use copy as stream;

/// Copies past the cache. A store fence must follow.
#[cfg(target_arch = "x86_64")]
fn stream(to: &mut [MaybeUninit<u8>], from: &[u8]) {
    use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_stream_si128};

    // SAFETY: any bytes are a valid `MaybeUninit`.
    let (head, vectors, tail) = unsafe { to.align_to_mut::<MaybeUninit<__m128i>>() };
    let (first, rest) = from.split_at(head.len());
    let (middle, last) = rest.split_at(size_of_val(vectors));
    copy(head, first);
    for (to, from) in vectors.iter_mut().zip(middle.as_chunks::<16>().0) {
        // SAFETY: every x86-64 has SSE2, both have 16 bytes, and the destination is aligned.
        unsafe { _mm_stream_si128(to.as_mut_ptr(), _mm_loadu_si128(from.as_ptr().cast())) };
    }
    copy(tail, last);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_of_any_length_and_alignment_are_joined() {
        let bytes = Vec::from_iter((0..2 * STREAMED_BELOW).map(|index| (index % 251) as u8));
        let lens = (0..70).chain(STREAMED_BELOW - 1..STREAMED_BELOW + 2);
        let pieces = Vec::from_iter(lens.map(|len| &bytes[len % 7..][..len]));
        let expected = pieces.concat();
        let mut staged = vec![MaybeUninit::new(0xff); expected.len()];
        gather(&mut staged, &pieces);
        // SAFETY: the bytes were initialised, and `gather` writes only initialised ones.
        assert_eq!(unsafe { staged.assume_init_ref() }, expected);
    }
}
