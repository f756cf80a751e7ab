//! The hashes that take field elements as bytes.

use std::marker::PhantomData;

use limbwise_merkle as device;
use p3_challenger::{CanFinalizeDigest, HashChallenger};
use p3_challenger::{SerializingChallenger32, SerializingChallenger64};
use p3_keccak::{Keccak256Hash, KeccakF, VECTOR_LEN};
use p3_merkle_tree::{MerkleTreeHidingMmcs, MerkleTreeMmcs, PrunedMerklePaths};
use p3_symmetric::{CompressionFunctionFromHasher, PaddingFreeSponge, SerializingHasher};
use rand10::rngs::StdRng;

use super::{Hashes, Native};

/// The Keccak hashes of Plonky3's examples. Trees use `PaddingFreeSponge<KeccakF, 25, 17, 4>`, and the
/// challenger uses `Keccak256Hash`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keccak<F>(PhantomData<F>);

/// Ethereum's Keccak-256, which is `Keccak256Hash`, for the trees and for the challenger.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keccak256<F>(PhantomData<F>);

/// BLAKE3, for the trees and for the challenger.
#[derive(Clone, Copy, Debug, Default)]
pub struct Blake3<F>(PhantomData<F>);

type KeccakSponge = PaddingFreeSponge<KeccakF, 25, 17, 4>;

macro_rules! hashes {
    ($($field:ty: $challenger:ident;)*) => {$(
        hashes!(
            Keccak<$field>, [u64; 4], ([$field; VECTOR_LEN], [u64; VECTOR_LEN]),
            tree: KeccakSponge = KeccakSponge::new(KeccakF),
            challenger: $challenger<Keccak256Hash> = Keccak256
        );
        hashes!(
            Keccak256<$field>, [u8; 32], ($field, u8),
            tree: Keccak256Hash = Keccak256Hash,
            challenger: $challenger<Keccak256Hash> = Keccak256
        );
        hashes!(
            Blake3<$field>, [u8; 32], ($field, u8),
            tree: p3_blake3::Blake3 = p3_blake3::Blake3,
            challenger: $challenger<p3_blake3::Blake3> = Blake3
        );
    )*};
    (
        $name:ident<$field:ty>, [$word:ty; $words:literal], ($packed:ty, $packed_word:ty),
        tree: $hash:ty = $new:expr,
        challenger: $challenger:ident<$bytes:path> = $work:ident
    ) => {
        impl Hashes for $name<$field> {
            type Val = $field;
            type Digest = [$word; $words];
            type Paths = PrunedMerklePaths<$word, $words>;
            type Mmcs = MerkleTreeMmcs<
                $packed,
                $packed_word,
                SerializingHasher<$hash>,
                CompressionFunctionFromHasher<$hash, 2, $words>,
                2,
                $words,
            >;
            type SaltedMmcs<const SALT: usize> = MerkleTreeHidingMmcs<
                $packed,
                $packed_word,
                SerializingHasher<$hash>,
                CompressionFunctionFromHasher<$hash, 2, $words>,
                StdRng,
                2,
                $words,
                SALT,
            >;
            type Challenger = $challenger<$field, HashChallenger<u8, $bytes, 32>>;
            type Hasher = device::$name<Native<Self>>;
            type Work = device::$work<Native<Self>>;

            fn mmcs(&self, cap_height: usize) -> Self::Mmcs {
                let compression = CompressionFunctionFromHasher::new($new);
                MerkleTreeMmcs::new(SerializingHasher::new($new), compression, cap_height)
            }

            fn salted_mmcs<const SALT: usize>(
                &self,
                cap_height: usize,
                rng: StdRng,
            ) -> Self::SaltedMmcs<SALT> {
                let compression = CompressionFunctionFromHasher::new($new);
                MerkleTreeHidingMmcs::new(SerializingHasher::new($new), compression, cap_height, rng)
            }

            fn challenger(&self) -> Self::Challenger {
                $challenger::from_hasher(Vec::new(), $bytes)
            }

            fn hasher(&self) -> Self::Hasher {
                Default::default()
            }

            fn work(&self) -> Self::Work {
                Default::default()
            }

            fn seed(challenger: &Self::Challenger) -> [u8; 32] {
                challenger.clone().finalize()
            }

            fn paths(sibling_hashes: Vec<Self::Digest>) -> Self::Paths {
                PrunedMerklePaths { sibling_hashes }
            }
        }
    };
}

hashes! {
    p3_koala_bear::KoalaBear: SerializingChallenger32;
    p3_baby_bear::BabyBear: SerializingChallenger32;
    p3_goldilocks::Goldilocks: SerializingChallenger64;
}
