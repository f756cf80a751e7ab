//! A proving key of any protocol and curve, in host memory.

use std::fmt;
use std::io::{Read, Seek};
use std::sync::Arc;

use limbwise_circom::KeyKind;

use crate::protocols::{AnyProvingKey, Readers};
use crate::{Devices, KeyHeader, Precompute, PublicSignals, Result, VerificationKey, Witness};

/// What to do with a key whose trusted set-up has had no contribution. Anyone can forge proofs under
/// such a key, and a PLONK proof under it reveals its witness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestKeys {
    /// Fail with [`Error::TestKey`](crate::Error::TestKey).
    Refuse,
    /// Use the key. This is for tests only.
    Allow,
}

/// A Groth16 or PLONK proving key on any curve. Clones share one copy of the key.
///
/// Read one from a `.zkey`, or convert a typed key of [`circom`](crate::circom) with `From`. The
/// example on [`Prover`](crate::Prover) proves with it.
#[derive(Clone)]
pub struct ProvingKey {
    pub(crate) typed: Arc<dyn AnyProvingKey>,
    pub(crate) verification_key: VerificationKey,
}

impl ProvingKey {
    /// Reads and checks a `.zkey`.
    ///
    /// # Errors
    ///
    /// [`Error::BadInput`](crate::Error::BadInput) if the file is malformed or not supported, and
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the key does not fit in host memory.
    ///
    /// [`Error::TestKey`](crate::Error::TestKey) if `test_keys` refuses a PLONK key. A Groth16 key
    /// is not refused, because its blinding hides a witness even from those who know the secrets.
    pub fn read(mut zkey: impl Read + Seek, test_keys: TestKeys) -> Result<Self> {
        (Readers::of(KeyKind::of_zkey(&mut zkey)?)?.proving_key)(&mut zkey, test_keys)
    }

    /// Returns the key's protocol, curve and size.
    pub fn header(&self) -> KeyHeader {
        self.typed.header()
    }

    /// Returns the key that verifies this key's proofs.
    pub fn verification_key(&self) -> &VerificationKey {
        &self.verification_key
    }

    /// Returns the public signals of a witness.
    ///
    /// # Errors
    ///
    /// [`Error::BadInput`](crate::Error::BadInput) if the witness is on another curve.
    /// [`Error::BadWitness`](crate::Error::BadWitness) if it has the wrong length, or if the key is
    /// for Groth16 and the witness does not start with 1.
    pub fn public_signals(&self, witness: &Witness) -> Result<PublicSignals> {
        self.typed.public_signals(witness)
    }

    /// Returns whether the devices have the free memory to hold this key at full speed, with `proofs`
    /// proofs running at once. With less, a [`Prover`](crate::Prover) is slower or does not fit, so a
    /// caller that keeps several provers would drop one first. The proofs beyond the first may claim
    /// only half of a device, so that small keys can share a small one. The CPU always has room.
    ///
    /// # Errors
    ///
    /// [`Error::Device`](crate::Error::Device) if there are not 1, 2, 4 or 8 GPUs, and
    /// [`Error::DeviceLost`](crate::Error::DeviceLost) after a fault.
    pub fn has_room_on(
        &self,
        devices: &Devices,
        precompute: Precompute,
        proofs: usize,
    ) -> Result<bool> {
        let Devices::Gpus(gpus) = devices else { return Ok(true) };
        let ample = |proofs| self.typed.ample_memory(gpus, precompute, proofs);
        let (for_one, for_all) = (ample(1)?, ample(proofs)?);
        gpus.iter().try_fold(true, |fits, gpu| {
            let (free, used) = (gpu.free_memory()?, gpu.counters()?.memory_in_use);
            Ok(fits && free >= for_all.min(for_one + (free + used) / 2))
        })
    }
}

impl fmt::Debug for ProvingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.typed.fmt(f)
    }
}
