//! Phase 2 of the trusted set-up for Groth16, which each circuit needs for itself.
//!
//! [`setup`] makes a key whose secret δ is 1, so anyone can forge proofs under it. Each contribution
//! multiplies δ by a secret of its own, and the key is sound if one contributor has forgotten theirs.
//! The protocol is from Bowe, Gabizon and Miers, "Scalable Multi-party Computation for zk-SNARK
//! Parameters in the Random Beacon Model" (2017, <https://eprint.iacr.org/2017/1050>).

mod contribute;
mod hash;
mod initial;
mod overrun;
mod sampling;
mod summary;
mod verify;
mod wipe;

use std::io::{Read, Seek, Write};

pub use limbwise_circom::groth16::{Beacon, Name};
pub use summary::{Contribution, Summary};
pub use verify::Rejection;

use self::contribute::Source;
#[cfg(doc)]
use crate::Error;
use crate::{Backend, Result};

/// Makes a circuit's first key, as `snarkjs groth16 setup` does, with the same bytes. **The key is not
/// safe to use until it has had a [contribution](contribute()).**
///
/// # Errors
///
/// [`Error::BadInput`] if a file is damaged, the circuit has custom gates, or the powers of tau are
/// too few, not prepared or on another curve. That is found before any output is written.
/// [`Error::Write`] or [`Error::Device`] if the writer or the GPU fails.
pub fn setup(
    backend: &Backend,
    mut r1cs: impl Read + Seek,
    mut ptau: impl Read + Seek,
    mut zkey: impl Write,
) -> Result<Summary> {
    initial::run(backend, &mut r1cs, &mut ptau, &mut zkey)
}

/// Adds a contribution to a key, as `snarkjs zkey contribute` does.
///
/// The secret comes from the operating system, mixed with `entropy`, which may be empty. It is wiped
/// from host and device memory before the new key is written. The old key is checked to be well
/// formed, but only [`verify()`] checks that it belongs to its circuit.
///
/// # Errors
///
/// [`Error::BadInput`] if the old key is damaged or not for Groth16, and [`Error::System`] if there
/// is no randomness. [`Error::Write`] or [`Error::Device`] if the writer or the GPU fails.
pub fn contribute(
    backend: &Backend,
    mut old: impl Read + Seek,
    mut new: impl Write,
    name: Name,
    entropy: &[u8],
) -> Result<Summary> {
    contribute::run(backend, &mut old, &mut new, name, Source::Random { entropy })
}

/// Adds a contribution whose secret anyone can derive from a public random value, as `snarkjs zkey
/// beacon` does, with the same bytes. A beacon ends a ceremony, and adds no secrecy.
///
/// # Errors
///
/// The same as [`contribute()`].
pub fn beacon(
    backend: &Backend,
    mut old: impl Read + Seek,
    mut new: impl Write,
    name: Name,
    beacon: Beacon,
) -> Result<Summary> {
    contribute::run(backend, &mut old, &mut new, name, Source::Beacon(beacon))
}

/// Checks that a key follows from its circuit, the powers of tau and the contributions that it lists,
/// as `snarkjs zkey verify` does. A key with no contribution passes, with [`Summary::test_key`] set.
///
/// Verification repeats the work of [`setup`], and each beacon's rounds of SHA-256, of which there may
/// be 2^63.
///
/// # Errors
///
/// [`Error::Rejected`] if the key does not follow, or has a point outside its group. Otherwise the
/// same as [`setup`].
pub fn verify(
    backend: &Backend,
    mut r1cs: impl Read + Seek,
    mut ptau: impl Read + Seek,
    mut zkey: impl Read + Seek,
) -> Result<Summary> {
    verify::run(backend, &mut r1cs, &mut ptau, &mut zkey)
}
