//! Keccak and BLAKE3 on the bytes of field elements, as in Plonky3's `SerializingHasher`.

use std::array;
use std::marker::PhantomData;

use ark_ff::PrimeField;
use tiny_keccak::Hasher as _;

use super::Hasher;

/// A Keccak sponge with no padding, whose blocks of 17 lanes overwrite the state. `F` is a one-word
/// field.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keccak<F>(PhantomData<F>);

/// Ethereum's Keccak-256, over a one-word field.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keccak256<F>(PhantomData<F>);

/// BLAKE3, over a one-word field.
#[derive(Clone, Copy, Debug, Default)]
pub struct Blake3<F>(PhantomData<F>);

/// Returns the stored word of each element, which is the Montgomery form in a 31-bit field.
fn bytes<F: PrimeField>(row: &[F]) -> Vec<u8> {
    let radix = F::from(if size_of::<F>() == 4 { 1u64 << 32 } else { 1 });
    let word = |&element: &F| (element * radix).into_bigint().as_ref()[0].to_le_bytes();
    row.iter().flat_map(|element| word(element).into_iter().take(size_of::<F>())).collect()
}

fn keccak_sponge(message: &[u8]) -> [u8; 32] {
    let mut state = [0u64; 25];
    for block in message.chunks(17 * 8) {
        for (lane, bytes) in state.iter_mut().zip(block.chunks(8)) {
            *lane = bytes.iter().rev().fold(0, |lane, &byte| lane << 8 | u64::from(byte));
        }
        tiny_keccak::keccakf(&mut state);
    }
    array::from_fn(|i| state[i / 8].to_le_bytes()[i % 8])
}

fn keccak256(message: &[u8]) -> [u8; 32] {
    let (mut hasher, mut digest) = (tiny_keccak::Keccak::v256(), [0; 32]);
    hasher.update(message);
    hasher.finalize(&mut digest);
    digest
}

fn blake3(message: &[u8]) -> [u8; 32] {
    blake3::hash(message).into()
}

fn node<F: PrimeField>(
    hash: fn(&[u8]) -> [u8; 32],
    children: Option<[[u8; 32]; 2]>,
    row: &[F],
) -> [u8; 32] {
    let compress = |pair: [[u8; 32]; 2]| hash(pair.as_flattened());
    super::inject(children, row, |row| hash(&bytes(row)), compress)
}

impl<F: PrimeField> Hasher for Keccak<F> {
    type Field = F;
    type Output = [u64; 4];

    fn hash_node(&self, children: Option<[[u64; 4]; 2]>, row: &[F]) -> [u64; 4] {
        let to_bytes = |lanes: [u64; 4]| array::from_fn(|i| lanes[i / 8].to_le_bytes()[i % 8]);
        let digest = node(keccak_sponge, children.map(|pair| pair.map(to_bytes)), row);
        array::from_fn(|i| u64::from_le_bytes(digest.as_chunks().0[i]))
    }
}

macro_rules! byte_hashes {
    ($($hasher:ident: $hash:ident;)*) => {$(
        impl<F: PrimeField> Hasher for $hasher<F> {
            type Field = F;
            type Output = [u8; 32];

            fn hash_node(&self, children: Option<[[u8; 32]; 2]>, row: &[F]) -> [u8; 32] {
                node($hash, children, row)
            }
        }

        impl<F: PrimeField> $hasher<F> {
            /// Returns the least nonce that Plonky3's serializing challengers accept for `bits` bits
            /// of work, up to 32, when their last digest is `seed`.
            pub fn grind(&self, seed: [u8; 32], bits: u32) -> u64 {
                let succeeds = |&nonce: &u64| {
                    let digest = $hash(&[&seed[..], &bytes(&[F::from(nonce)])].concat());
                    u32::from_be_bytes(digest.as_chunks().0[7]).trailing_zeros() >= bits
                };
                (0..).find(succeeds).expect("the candidates do not end")
            }
        }
    )*};
}

byte_hashes! {
    Keccak256: keccak256;
    Blake3: blake3;
}
