//! Keccak and BLAKE3 on the bytes of field elements, as in Plonky3's `SerializingHasher`.
//!
//! The bytes of an element are those of its stored word, which is the Montgomery form in a 31-bit field.
#![expect(unsafe_code, reason = "hashers supply device code")]

use std::marker::PhantomData;

use limbwise_field_cuda::Field;
use limbwise_runtime::{Source, source};

use crate::{DeviceType, Hasher, ProofOfWork, blake2s};

const KECCAK: Source = source!("keccak.cuh" in "limbwise");
const KECCAK_BLOCK_BYTES: usize = 136;
const KECCAK_STATE_BYTES: usize = 200;

const BLAKE3: Source = source!("blake3.cuh" in "limbwise");
const BLAKE3_BLOCK_BYTES: usize = 64;
const BLAKE3_CHUNK_BYTES: usize = 1024;
/// The height of the tree over a row's chunks. A state has one digest for each level, and one more.
const BLAKE3_DEPTH: usize = 10;

/// The Keccak hasher of Plonky3's examples, over a one-word field: `PaddingFreeSponge<KeccakF, 25, 17,
/// 4>` hashes both rows and pairs of digests.
///
/// The sponge has no padding, so **a digest does not bind the length of its row**.
///
/// # Examples
///
/// ```
/// use limbwise_merkle::field_cuda::KoalaBear;
/// use limbwise_merkle::{Keccak, Merkle};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let column = gpu.upload(&[1, 2, 3, 4].map(KoalaBear::from))?;
/// let tree = Merkle::with_hasher(&gpu, Keccak::default())?.commit_mixed(&[column.view()])?;
/// let root: [u64; 4] = tree.root()?;
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Keccak<F>(PhantomData<F>);

/// Ethereum's Keccak-256 over a one-word field, which is Plonky3's `Keccak256Hash`.
///
/// Its proof of work is that of Plonky3's `SerializingChallenger32` or `SerializingChallenger64`. The
/// seed is the challenger's last digest, and a nonce is a field element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Keccak256<F>(PhantomData<F>);

/// BLAKE3 over a one-word field, on rows of up to 1 MiB. Its proof of work is like [`Keccak256`]'s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Blake3<F>(PhantomData<F>);

fn device_type<F: Field>(name: impl Into<String>, header: &'static str) -> DeviceType {
    const { assert!(F::IS_WORD, "the field must be a Monty31 or Goldilocks") };
    let files = [source!("serialized.cuh" in "limbwise"), KECCAK, BLAKE3, blake2s::ROUNDS];
    DeviceType { name: name.into(), header, headers: F::headers().include(files) }
}

macro_rules! keccak {
    ($($hasher:ident: $name:literal, $digest:ty;)*) => {$(
        // SAFETY: `keccak.cuh` only computes on its arguments and its round constants.
        unsafe impl<F: Field> Hasher for $hasher<F> {
            type Field = F;
            type Output = $digest;

            fn device_type(&self) -> DeviceType {
                device_type::<F>($name, "limbwise/keccak.cuh")
            }

            fn rate(&self) -> usize {
                KECCAK_BLOCK_BYTES / size_of::<F>()
            }

            fn state_bytes(&self) -> usize {
                KECCAK_STATE_BYTES
            }
        }
    )*};
}

keccak! {
    Keccak: "Keccak<false>", [u64; 4];
    Keccak256: "Keccak<true>", [u8; 32];
}

// SAFETY: `blake3.cuh` only computes on its arguments, and reduces each index of a subtree to their
// number.
unsafe impl<F: Field> Hasher for Blake3<F> {
    type Field = F;
    type Output = [u8; 32];

    fn device_type(&self) -> DeviceType {
        device_type::<F>(format!("Blake3<{BLAKE3_DEPTH}>"), "limbwise/blake3.cuh")
    }

    fn rate(&self) -> usize {
        BLAKE3_BLOCK_BYTES / size_of::<F>()
    }

    fn state_bytes(&self) -> usize {
        size_of::<Self::Output>() * (1 + BLAKE3_DEPTH)
    }

    fn max_columns(&self) -> usize {
        (BLAKE3_CHUNK_BYTES << BLAKE3_DEPTH) / size_of::<F>()
    }
}

macro_rules! proof_of_work {
    ($($hasher:ident)*) => {$(
        // SAFETY: `work` hashes one block, as the hasher's `compress` does.
        unsafe impl<F: Field> ProofOfWork for $hasher<F> {
            type Seed = [u8; 32];

            fn work_type(&self) -> DeviceType {
                self.device_type()
            }

            fn max_candidate(&self) -> u64 {
                F::MODULUS.as_ref()[0] - 1
            }
        }
    )*};
}

proof_of_work!(Keccak256 Blake3);
