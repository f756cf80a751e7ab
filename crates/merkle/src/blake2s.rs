//! stwo's two Blake2s hashers.
#![expect(unsafe_code, reason = "hashers supply device code")]

use limbwise_field_cuda::{Element, M31};
use limbwise_runtime::{Source, source};

use crate::{DeviceType, Hasher, Injection, ProofOfWork, stwo};

/// stwo tries only the nonces whose low word has at most this many bits.
const LOW_NONCE_BITS: u32 = 20;

/// Blake2s-256 ([RFC 7693](https://www.rfc-editor.org/rfc/rfc7693)), as stwo uses it. It hashes a
/// row's little-endian words, or two digests, with no prefix.
#[derive(Clone, Copy, Debug, Default)]
pub struct Blake2s;

/// [`Blake2s`], with each word of a digest reduced modulo 2^31 − 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Blake2sM31;

/// The header of the rounds, which BLAKE3 has too.
pub(crate) const ROUNDS: Source = source!("blake.cuh" in "limbwise");

macro_rules! blake2s {
    ($($hash:ty: $name:literal;)*) => {$(
        // SAFETY: `blake2s.cuh` only computes on its arguments.
        unsafe impl Hasher for $hash {
            type Field = M31;
            type Output = [u8; 32];

            fn device_type(&self) -> DeviceType {
                let files = [source!("blake2s.cuh" in "limbwise"), ROUNDS, stwo::NONCE_HEADER];
                let headers = M31::headers().include(files);
                DeviceType { name: $name.into(), header: "limbwise/blake2s.cuh", headers }
            }

            fn rate(&self) -> usize {
                16
            }

            fn state_bytes(&self) -> usize {
                32
            }

            fn injection(&self) -> Injection {
                Injection::Concatenate
            }

            fn log_lift_group(&self) -> u32 {
                stwo::LOG_LIFT_GROUP
            }
        }

        // SAFETY: `blake2s.cuh` only computes on its arguments.
        unsafe impl ProofOfWork for $hash {
            type Seed = [u8; 32];

            fn work_type(&self) -> DeviceType {
                self.device_type()
            }

            fn parameter(&self) -> u32 {
                LOW_NONCE_BITS
            }

            fn nonce(&self, candidate: u64) -> u64 {
                stwo::nonce(candidate, LOW_NONCE_BITS)
            }
        }
    )*};
}

blake2s! {
    Blake2s: "Blake2s<false>";
    Blake2sM31: "Blake2s<true>";
}
