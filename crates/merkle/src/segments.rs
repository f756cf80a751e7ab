//! Poseidon hashes of many inputs at once.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::{M31, Stark252};
use limbwise_runtime::{Device, Error, Launch, Program, Result, View, ViewMut, kernels, source};

use crate::Poseidon252;
use crate::hash::Sealed;

/// Small, so that few inputs still spread over the card.
const THREADS: usize = 64;

kernels! {
    pub(crate) struct Kernels {
        fn hash_pairs(digests: *mut Stark252, x: *const Stark252, y: *const Stark252, count: u64);
        fn hash_many(digests: *mut Stark252, felts: *const Stark252, starts: *const u64, count: u64);
        fn hash_chained(
            digests: *mut Stark252,
            felts: *const Stark252,
            words: *const M31,
            packed: u32,
            starts: *const u64,
            chunk: u64,
            count: u64,
        );
    }
}

pub(crate) fn program() -> Program {
    Program::new(source!("segments.cu")).with(Poseidon252::headers()).define("THREADS", THREADS)
}

/// The input of [`Poseidon::hash_chained`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Message<'a> {
    /// Felts, as they are.
    Felts(View<'a, Stark252>),
    /// M31 values. Within a segment, each seven make a felt, the first lowest, in base 2^31.
    ///
    /// There is no length tag, so **this does not bind trailing zeros**: segments that differ only
    /// by zeros at the end of their last felt have the same digest. Commit to the length as well
    /// unless it is fixed.
    Packed(View<'a, M31>),
}

/// Starknet's Poseidon hashes, equal to those of `starknet-crypto`, of many inputs at once.
///
/// Segments lie end to end, and their `lengths` add up to the input's. Each is hashed by one
/// thread, so speed comes from their number. Work is queued on the stream of the digests.
#[derive(Clone, Debug)]
pub struct Poseidon(Kernels);

impl Poseidon {
    /// Compiles the kernels for a device, or finds them in the cache.
    pub fn new(device: &Device) -> Result<Self> {
        Kernels::load(device, &program()).map(Self)
    }

    /// `digests[i] = hash(x[i], y[i])`.
    pub fn hash<'a>(
        &self,
        digests: impl Into<ViewMut<'a, Stark252>>,
        x: impl Into<View<'a, Stark252>>,
        y: impl Into<View<'a, Stark252>>,
    ) -> Result<()> {
        let ((launch, digests, count), x, y) = (over(digests), x.into(), y.into());
        Error::check_len("first felts of the pairs", digests.len(), x.len())?;
        Error::check_len("second felts of the pairs", digests.len(), y.len())?;
        // SAFETY: all three views have `count` elements.
        unsafe { self.0.hash_pairs(launch, digests, x, y, count) }
    }

    /// `hash_many` of each segment.
    pub fn hash_many<'a>(
        &self,
        digests: impl Into<ViewMut<'a, Stark252>>,
        felts: impl Into<View<'a, Stark252>>,
        lengths: &[usize],
    ) -> Result<()> {
        let ((launch, digests, count), felts) = (over(digests), felts.into());
        let starts = starts(lengths, digests.len(), felts.len())?;
        // SAFETY: there is a segment within the felts for each digest.
        unsafe { self.0.hash_many(launch, digests, felts, &starts[..], count) }
    }

    /// For each segment, starts from `h = 0` and sets `h = hash_many([h] ++ chunk)` for each chunk
    /// of `chunk` felts. The last chunk may be shorter, and an empty segment gives 0.
    pub fn hash_chained<'a>(
        &self,
        digests: impl Into<ViewMut<'a, Stark252>>,
        message: Message,
        lengths: &[usize],
        chunk: usize,
    ) -> Result<()> {
        if chunk == 0 {
            return Err(Error::invalid("chunk size", "at least 1 felt", 0));
        }
        let (launch, digests, count) = over(digests);
        let (felts, words, len) = match message {
            Message::Felts(felts) => (Some(felts), None, felts.len()),
            Message::Packed(words) => (None, Some(words), words.len()),
        };
        let (starts, packed) = (starts(lengths, digests.len(), len)?, u32::from(words.is_some()));
        // SAFETY: there is a segment within the message for each digest.
        unsafe {
            self.0.hash_chained(
                launch,
                digests,
                felts,
                words,
                packed,
                &starts[..],
                chunk as u64,
                count,
            )
        }
    }
}

fn over<'a>(digests: impl Into<ViewMut<'a, Stark252>>) -> (Launch<'a>, ViewMut<'a, Stark252>, u64) {
    let digests = digests.into();
    let count = digests.len();
    (Launch::covering(digests.device(), count, THREADS), digests, count as u64)
}

/// Where each segment starts, and then where the last ends.
fn starts(lengths: &[usize], digests: usize, elements: usize) -> Result<Vec<u64>> {
    Error::check_len("list of segment lengths", digests, lengths.len())?;
    let mut end = 0usize;
    let ends = lengths.iter().map(|&len| {
        end = end.saturating_add(len);
        end as u64
    });
    let starts = std::iter::once(0).chain(ends).collect();
    Error::check_len("sum of the segment lengths", elements, end).map(|()| starts)
}
