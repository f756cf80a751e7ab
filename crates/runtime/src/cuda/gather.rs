//! Joins host slices in memory that only the GPU will read.

use std::mem::{MaybeUninit, take};

/// A piece of fewer bytes than this is copied by streaming stores. `memcpy` would first read its
/// destination into the cache, which makes the upload of a band of columns a third slower.
const STREAMED_BELOW: usize = 4096;

/// Fills `staged` with the pieces, which are as long in all.
pub(super) fn gather(mut staged: &mut [MaybeUninit<u8>], pieces: &[&[u8]]) {
    for (index, piece) in pieces.iter().enumerate() {
        let to;
        (to, staged) = take(&mut staged).split_at_mut(piece.len());
        match piece.len() < STREAMED_BELOW {
            true => stream(to, piece, pieces.get(index + 1).unwrap_or(piece)),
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
fn stream(to: &mut [MaybeUninit<u8>], from: &[u8], _next: &[u8]) {
    copy(to, from);
}

/// Copies past the cache, and meanwhile prefetches the `next` piece. A store fence must follow.
#[cfg(target_arch = "x86_64")]
fn stream(to: &mut [MaybeUninit<u8>], from: &[u8], next: &[u8]) {
    use std::arch::x86_64::{__m128i, _MM_HINT_T1, _mm_prefetch};
    use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si32, _mm_stream_si128};

    const CACHE_LINE_BYTES: usize = 64;
    // The ends are streamed too, because an ordinary store would read their cache lines after all.
    let words = |to: &mut [MaybeUninit<u8>], from: &[u8]| {
        // SAFETY: every x86-64 has SSE2, and the destination is an aligned word.
        by_aligned(to, from, copy, |to, &word| unsafe {
            _mm_stream_si32(to, i32::from_ne_bytes(word));
        });
    };
    let mut ahead = next.as_ptr();
    // SAFETY: every x86-64 has SSE2, both have 16 bytes, and the destination is aligned. A prefetch
    // may name any address.
    by_aligned(to, from, words, |to: *mut __m128i, from: &[u8; 16]| unsafe {
        if ahead.addr() % CACHE_LINE_BYTES < from.len() {
            _mm_prefetch::<_MM_HINT_T1>(ahead.cast());
        }
        ahead = ahead.wrapping_add(from.len());
        _mm_stream_si128(to, _mm_loadu_si128(from.as_ptr().cast()));
    });
}

/// Calls `store` for each aligned `T` of `to` with its bytes in `from`, and `ends` for what is left.
#[cfg(target_arch = "x86_64")]
fn by_aligned<T, const BYTES: usize>(
    to: &mut [MaybeUninit<u8>],
    from: &[u8],
    ends: impl Fn(&mut [MaybeUninit<u8>], &[u8]),
    mut store: impl FnMut(*mut T, &[u8; BYTES]),
) {
    const { assert!(size_of::<T>() == BYTES) };
    // SAFETY: any bytes are a valid `MaybeUninit`.
    let (head, aligned, tail) = unsafe { to.align_to_mut::<MaybeUninit<T>>() };
    let (first, rest) = from.split_at(head.len());
    let (middle, last) = rest.split_at(size_of_val(aligned));
    ends(head, first);
    aligned
        .iter_mut()
        .zip(middle.as_chunks().0)
        .for_each(|(to, from)| store(to.as_mut_ptr(), from));
    ends(tail, last);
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
