//! A key that is loaded on its devices.

use std::{fmt, slice};

use limbwise_witness::{Input, Program};
use rand::rngs::OsRng;
use rand::{CryptoRng, RngCore};

use crate::protocols::Loaded;
use crate::{
    Devices, Error, Precompute, Proof, ProvingKey, PublicSignals, Result, TestKeys, Witness,
};

/// A proving key that is resident on GPUs, or bound to the CPU, and proves any number of witnesses.
///
/// Threads may share a prover. They take turns on the GPUs as memory requires, and one thread verifies
/// its proofs while the next one proves. Threads of rayon's pools take no turns, so call
/// [`Self::prove_batch`] instead of proving in a `par_iter`.
///
/// # Examples
///
/// ```
/// use std::fs::File;
///
/// use limbwise_engine::{DeviceChoice, KeyHeader, Precompute, Prover, ProvingKey, TestKeys};
/// # use limbwise_fixtures::{Circuit, CurveName};
/// # let circuit = Circuit::example(limbwise_circom::Protocol::Groth16, CurveName::Bn254);
/// # let (zkey, wtns) = (circuit.zkey(), circuit.witness());
///
/// let witness = KeyHeader::read(File::open(&zkey)?)?.read_witness(File::open(wtns)?)?;
/// let key = ProvingKey::read(File::open(&zkey)?, TestKeys::Refuse)?;
/// let prover = Prover::new(&key, &DeviceChoice::Cpu.open(None)?, Precompute::None)?;
///
/// let (proof, public) = (prover.prove(&witness)?, key.public_signals(&witness)?);
/// key.verification_key().verify(&public, &proof, TestKeys::Refuse)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Prover {
    key: ProvingKey,
    loaded: Loaded,
}

impl Prover {
    /// Loads a key on the devices. Precomputation makes each GPU proof faster, at the cost of device
    /// memory and of time in this call. It is dropped if it does not fit, and the CPU ignores it.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the circuit is too large for the GPUs, even with host memory beside
    /// them. [`Error::Device`] if there are not 1, 2, 4 or 8 GPUs or the driver refuses a call, and
    /// [`Error::DeviceLost`] after a fault. [`Error::TestKey`] for a PLONK test key that was
    /// converted from a typed key without being allowed.
    pub fn new(key: &ProvingKey, devices: &Devices, precompute: Precompute) -> Result<Self> {
        Ok(Self { key: key.clone(), loaded: key.typed.clone().load(devices, precompute)? })
    }

    /// Returns the number of witnesses that [`Self::prove_batch`] needs to keep the devices busy.
    pub fn batch_len(&self) -> usize {
        self.loaded.batch_len
    }

    /// Makes a zero-knowledge proof with blinding from the operating system, and verifies it.
    ///
    /// # Errors
    ///
    /// [`Error::BadWitness`] if the witness does not satisfy the circuit, and [`Error::BadInput`] if
    /// it is on another curve. [`Error::InvalidProof`] if the proof of a good witness does not
    /// verify. [`Error::OutOfMemory`], [`Error::Device`] or [`Error::DeviceLost`] if a GPU fails.
    pub fn prove(&self, witness: &Witness) -> Result<Proof> {
        self.prove_batch(slice::from_ref(witness))?.remove(0)
    }

    /// Computes the witness of an input, and proves it as [`Self::prove`] does. This is snarkjs'
    /// `fullProve`.
    ///
    /// # Errors
    ///
    /// [`Error::BadSignals`] if the input does not fit the circuit or fails an assertion,
    /// [`Error::WitnessProgram`] if the program fails, and those of [`Self::prove`].
    pub fn full_prove(&self, input: &Input, program: &Program) -> Result<(Proof, PublicSignals)> {
        let witness = self.key.header().witness_from(&program.calculate(input)?)?;
        Ok((self.prove(&witness)?, self.key.public_signals(&witness)?))
    }

    /// Proves any number of witnesses, and verifies the proofs together. On a GPU, up to
    /// [`Self::batch_len`] witnesses share each NTT and MSM. Each gets its proof, or its own
    /// [`Error::BadWitness`], [`Error::BadInput`] or [`Error::InvalidProof`].
    ///
    /// # Errors
    ///
    /// The other errors of [`Self::prove`], which leave no proof at all.
    pub fn prove_batch(&self, witnesses: &[Witness]) -> Result<Vec<Result<Proof>>> {
        let mut outcomes = (self.loaded.prove)(witnesses, &mut OsRng)?;
        if !self.key.typed.verifies_while_proving() {
            self.reject_false_proofs(witnesses, &mut outcomes)?;
        }
        Ok(outcomes)
    }

    fn reject_false_proofs(
        &self,
        witnesses: &[Witness],
        outcomes: &mut [Result<Proof>],
    ) -> Result<()> {
        let proved = witnesses.iter().zip(&*outcomes).filter(|(_, outcome)| outcome.is_ok());
        let public: Vec<_> =
            proved.map(|(witness, _)| self.key.public_signals(witness)).collect::<Result<_>>()?;
        let claims = Vec::from_iter(public.iter().zip(outcomes.iter().flatten()));
        let verdicts = match self.key.verification_key.verify_batch(&claims, TestKeys::Allow) {
            Err(Error::Rejected(cause)) => return Err(Error::InvalidProof(cause)),
            verdicts => verdicts?,
        };
        for (outcome, verdict) in
            outcomes.iter_mut().filter(|outcome| outcome.is_ok()).zip(verdicts)
        {
            if let Err(cause) = verdict {
                *outcome = Err(Error::InvalidProof(cause));
            }
        }
        Ok(())
    }

    /// Makes a proof with blinding from `rng`, for tests and benchmarks. One seed gives the same
    /// proof on all devices, and whoever knows the seed may learn the witness.
    ///
    /// The proof is verified only if that is the one way to detect a bad witness, as it is under a
    /// Groth16 `.zkey`.
    ///
    /// # Errors
    ///
    /// The same as [`Self::prove`], except for [`Error::InvalidProof`].
    pub fn prove_reproducibly(
        &self,
        witness: &Witness,
        rng: &mut (impl RngCore + CryptoRng),
    ) -> Result<Proof> {
        (self.loaded.prove)(slice::from_ref(witness), rng)?.remove(0)
    }
}

impl fmt::Debug for Prover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prover").field("key", &self.key).finish_non_exhaustive()
    }
}
