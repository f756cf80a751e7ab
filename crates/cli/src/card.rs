//! Where proofs are made, and how each protocol comes to a verified one.

use anyhow::{Context, Result};
use limbwise_circom::{TestKey, Witness};
use limbwise_host_ref as host;
use limbwise_prover::{Curve, Precompute};
use limbwise_runtime::Device;
use parking_lot::Mutex;
use rand::rngs::OsRng;

use crate::system::{Groth16, Plonk, System};
use crate::test_key;

/// Devices with a key on them, or the CPU.
pub(crate) struct Card<S: System> {
    prover: Option<S::Prover>,
    /// A prover's memory is budgeted for one proof at a time. Verification needs none of it.
    turn: Mutex<()>,
}

impl<S: System> Card<S> {
    /// No devices at all is the CPU.
    pub(crate) fn load(devices: &[Device], key: &S::Key, precompute: Precompute) -> Result<Self> {
        let prover = (!devices.is_empty()).then(|| S::load(devices, key, precompute));
        Ok(Self { prover: prover.transpose()?, turn: Mutex::default() })
    }

    fn in_turn<T>(&self, work: impl FnOnce() -> T) -> T {
        let _turn = self.turn.lock();
        work()
    }
}

pub(crate) trait Proving: System + Sized {
    /// Refuses a key under which a proof would reveal its witness.
    fn admit(key: Self::Key, options: test_key::Options) -> Result<Self::Key, TestKey>;
    /// A proof that has been verified, once.
    fn prove(
        card: &Card<Self>,
        key: &Self::Key,
        witness: &Witness<Self::Curve>,
    ) -> Result<Self::Proof>;
}

impl<E: Curve> Proving for Groth16<E> {
    /// The blinding hides a witness from those who know the set-up's secrets too.
    fn admit(key: Self::Key, _: test_key::Options) -> Result<Self::Key, TestKey> {
        Ok(key)
    }

    fn prove(card: &Card<Self>, key: &Self::Key, witness: &Witness<E>) -> Result<Self::Proof> {
        Ok(match &card.prover {
            Some(gpu) => card.in_turn(|| gpu.prove_unverified(witness, &mut OsRng))?.verify()?,
            None => card.in_turn(|| host::groth16::prove(key, witness))?,
        })
    }
}

impl<E: Curve> Proving for Plonk<E> {
    fn admit(key: Self::Key, options: test_key::Options) -> Result<Self::Key, TestKey> {
        let key = if options.allow_test_key { key.allowing_test_key() } else { key };
        key.check_contributions().map(|()| key)
    }

    fn prove(card: &Card<Self>, key: &Self::Key, witness: &Witness<E>) -> Result<Self::Proof> {
        let proof = match &card.prover {
            Some(gpu) => card.in_turn(|| gpu.prove(witness))?,
            None => card.in_turn(|| host::plonk::prove(key, witness))?,
        };
        Self::verify(key.verification_key(), key.public_signals(witness)?, &proof).context(
            "the new proof does not verify, so the key is damaged, or the device miscomputed",
        )?;
        Ok(proof)
    }
}
