//! A key that is loaded on its devices.

use std::fmt;

use parking_lot::Mutex;
use rand::rngs::OsRng;
use rand::{CryptoRng, RngCore};

use crate::protocols::ProveFn;
use crate::{Devices, Error, Precompute, Proof, ProvingKey, Result, TestKeys, Witness};

/// A proving key that is resident on GPUs, or bound to the CPU, and proves any number of witnesses.
///
/// Threads may share a prover. Device memory is budgeted for one proof at a time, so they take turns
/// on the devices, and one thread verifies its proof while the next one proves.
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
    prove: Box<ProveFn>,
    /// A thread holds this lock while its proof uses the devices.
    device_lock: Mutex<()>,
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
        let prove = key.typed.clone().load(devices, precompute)?;
        Ok(Self { key: key.clone(), prove, device_lock: Mutex::default() })
    }

    /// Makes a zero-knowledge proof with blinding from the operating system, and verifies it.
    ///
    /// # Errors
    ///
    /// [`Error::BadWitness`] if the witness does not satisfy the circuit, and [`Error::BadInput`] if
    /// it is on another curve. [`Error::InvalidProof`] if the proof of a good witness does not
    /// verify. [`Error::OutOfMemory`], [`Error::Device`] or [`Error::DeviceLost`] if a GPU fails.
    pub fn prove(&self, witness: &Witness) -> Result<Proof> {
        let proof = self.prove_reproducibly(witness, &mut OsRng)?;
        if self.key.typed.verifies_while_proving() {
            return Ok(proof);
        }
        let public = self.key.public_signals(witness)?;
        match self.key.verification_key.verify(&public, &proof, TestKeys::Allow) {
            Err(Error::Rejected(cause)) => Err(Error::InvalidProof(cause)),
            verdict => verdict.map(|()| proof),
        }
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
        (self.prove)(witness, rng, &self.device_lock)
    }
}

impl fmt::Debug for Prover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prover").field("key", &self.key).finish_non_exhaustive()
    }
}
