//! The proof of work of Plonky3's `DuplexChallenger` on Poseidon2.

use limbwise_field_cuda::Field;
use limbwise_runtime::{Error, Result, source};

use crate::{DeviceType, Poseidon2, ProofOfWork};

/// A [`ProofOfWork`] for a duplex sponge of `WIDTH` elements, whose nonces are field elements.
///
/// A seed is `[state, step]`. The search permutes `state + nonce · step`, and tests the low bits of
/// the last element of the rate, which a `DuplexChallenger` samples first. So `step` has a one where
/// the nonce is absorbed, and zeros elsewhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Poseidon2Work<F, const WIDTH: usize> {
    sponge: Poseidon2<F>,
    rate: usize,
}

impl<F: Field, const WIDTH: usize> Poseidon2Work<F, WIDTH> {
    /// Makes the puzzle of a sponge that absorbs `rate` elements at a time.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the permutation has `WIDTH` elements, and `rate` is from 1 to below
    /// that.
    pub fn new(sponge: Poseidon2<F>, rate: usize) -> Result<Self> {
        Error::check_len("state of a sponge", WIDTH, sponge.width())?;
        Error::check_range("rate of a sponge", 1..=WIDTH - 1, rate)?;
        Ok(Self { sponge, rate })
    }
}

#[expect(unsafe_code, reason = "puzzles supply device code")]
// SAFETY: the device code only computes on its arguments and its round constants. `new` has checked
// that the sampled element lies in the state.
unsafe impl<F: Field, const WIDTH: usize> ProofOfWork for Poseidon2Work<F, WIDTH> {
    type Seed = [[F; WIDTH]; 2];

    fn work_type(&self) -> DeviceType {
        let DeviceType { name, headers, .. } = self.sponge.device_type();
        DeviceType {
            name: format!("Poseidon2Work<{name}, {}>", self.rate - 1),
            header: "limbwise/poseidon2_work.cuh",
            headers: headers.include([source!("poseidon2_work.cuh" in "limbwise")]),
        }
    }

    fn max_candidate(&self) -> u64 {
        F::MODULUS.as_ref()[0] - 1
    }
}
