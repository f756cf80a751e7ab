//! Proof of work.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Error, Launch, Result};
use tracing::debug_span;

use crate::{Hash, Merkle, THREADS};

/// A launch tries four times the expected number of candidates, up to 2^26.
const MOST_LOG_BATCH: u32 = 26;

impl<H: Hash> Merkle<H> {
    /// A nonce for which the hash of `seed` and the nonce ends in `bits` zeros, at most 32.
    ///
    /// Blake2s takes the nonce as eight little-endian bytes, and the zeros are the low bits of the
    /// digest's first word. Poseidon takes it as a felt. The result is that of stwo's `SimdBackend`:
    /// the least such nonce whose low word is below 2^20, or 2^14 for Poseidon.
    pub fn grind(&self, seed: H::Digest, bits: u32) -> Result<u64> {
        let _span = debug_span!("grind", bits).entered();
        if bits > u32::BITS {
            return Err(Error::invalid("bits of proof of work", "at most 32", bits));
        }
        let (zeros_mask, low_bits) = (((1u64 << bits) - 1) as u32, H::LOW_NONCE_BITS);
        let batch = 1 << MOST_LOG_BATCH.min(bits + 2);
        let launch = Launch::covering(&self.device, batch, THREADS.min(batch));
        let (mut least, mut first) = (self.device.upload(&[u32::MAX])?, 0);
        loop {
            // SAFETY: the kernel touches one word.
            unsafe { self.kernels.grind(launch, &mut least, seed, first, low_bits, zeros_mask)? };
            match least.download()?[0] {
                u32::MAX => first += batch as u64,
                thread => {
                    let candidate = first + u64::from(thread);
                    return Ok(((candidate >> low_bits) << 32) | (candidate % (1 << low_bits)));
                }
            }
        }
    }
}
