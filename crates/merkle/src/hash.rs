//! The hash functions of trees.

use std::fmt::Debug;

use ark_ff::BigInt;
use limbwise_field_cuda::{Element, M31, Stark252};
use limbwise_runtime::{Headers, Plain, source};

use crate::hades;

/// A hash function for [`Merkle`](crate::Merkle). Each hashes rows and nodes as stwo does.
pub trait Hash: Sealed<Self::Digest> + Clone + Debug + Send + Sync + 'static {
    /// A node of a tree.
    type Digest: Plain + Debug + Eq;
}

/// Blake2s of a row's little-endian words, or of two digests, with no prefix.
#[derive(Clone, Copy, Debug)]
pub struct Blake2s;

/// [`Blake2s`], with each word of a digest reduced modulo 2^31 − 1.
#[derive(Clone, Copy, Debug)]
pub struct Blake2sM31;

/// Starknet's Poseidon: `hash` of two digests, and `hash_many` of a row. Eight values make a felt,
/// the first highest, in base 2^31; a last felt of fewer has their count times 2^248 added.
#[derive(Clone, Copy, Debug)]
pub struct Poseidon252;

/// Every digest has this many.
pub(crate) const DIGEST_WORDS: usize = 8;

/// How the layers of a tree are dealt to launches.
pub struct Grid {
    pub(crate) threads: usize,
    /// Up to this log size a layer leaves the card idle, so a launch climbs as far as a block can.
    pub(crate) crowded_above: u32,
    /// The layers of a launch on larger ones.
    pub(crate) crowded_levels: u32,
}

/// What `tree.cu` needs to know of a hash.
pub trait Sealed<Digest> {
    /// The size of a hasher on the device, in digests.
    const STATE: usize;
    /// stwo's `SimdBackend` only tries nonces whose low word has this many bits.
    const LOW_NONCE_BITS: u32;
    const GRID: Grid;

    fn headers() -> Headers;
    fn digest(words: &[u32]) -> Digest;
}

macro_rules! blake2s {
    ($($hash:ty: $hasher:literal;)*) => {$(
        impl Hash for $hash {
            type Digest = [u8; 32];
        }

        impl Sealed<[u8; 32]> for $hash {
            const STATE: usize = 1;
            const LOW_NONCE_BITS: u32 = 20;
            /// Four layers are as far as a block climbs with whole warps.
            const GRID: Grid = Grid { threads: 256, crowded_above: 16, crowded_levels: 4 };

            fn headers() -> Headers {
                M31::headers()
                    .include([source!("blake2s.cuh" in "limbwise")])
                    .define("HASHER_HEADER", r#""limbwise/blake2s.cuh""#)
                    .define("HASHER", $hasher)
            }

            fn digest(words: &[u32]) -> [u8; 32] {
                std::array::from_fn(|byte| words[byte / 4].to_le_bytes()[byte % 4])
            }
        }
    )*};
}
blake2s! {
    Blake2s: "Blake2s<false>";
    Blake2sM31: "Blake2s<true>";
}

impl Hash for Poseidon252 {
    type Digest = Stark252;
}

impl Sealed<Stark252> for Poseidon252 {
    const STATE: usize = 3;
    const LOW_NONCE_BITS: u32 = 14;
    /// A hash takes far longer than a launch, and longer still if warps share a scheduler.
    const GRID: Grid = Grid { threads: 128, crowded_above: 14, crowded_levels: 1 };

    fn headers() -> Headers {
        hades::with_constants(Stark252::headers())
            .include([source!("poseidon252.cuh" in "limbwise")])
            .define("HASHER_HEADER", r#""limbwise/poseidon252.cuh""#)
            .define("HASHER", "Poseidon252")
    }

    fn digest(words: &[u32]) -> Stark252 {
        let limb = |i: usize| u64::from(words[2 * i]) | u64::from(words[2 * i + 1]) << 32;
        Stark252::new_unchecked(BigInt(std::array::from_fn(limb)))
    }
}
