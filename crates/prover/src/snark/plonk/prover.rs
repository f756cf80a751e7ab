//! Loads a PLONK key on GPUs.

use std::borrow::Borrow;
use std::{array, fmt, slice};

use ark_ff::UniformRand;
use limbwise_circom::Witness;
use limbwise_circom::plonk::{Proof, ProvingKey, VerificationKey};
use limbwise_msm::Msm;
use limbwise_ntt::{Batch, Ntt};
use limbwise_runtime::{Device, Variant};
use rand::rngs::OsRng;
use rand::{CryptoRng, RngCore};

use super::constraints::{self, Constraints};
use super::names::{FACTOR, FIRST_ROW, SELECTORS, SIGMAS, X, cosets};
use super::rounds;
use super::signals::{self, Wiring};
use crate::snark::budget::Budget;
use crate::snark::schedule::Schedule;
use crate::snark::{Bases, Curve, Error, Form, Outcomes, PolynomialStore, Precompute, Workload};

/// The most polynomials of size n that are in use at once: the whole quotient, and one coset with
/// its copy during an exchange between devices.
const WORKING: usize = FACTOR + 2;
/// The most polynomials of size n that exist at once. The key has 57 of them, and a proof has the
/// rest.
const LIVE: usize = 90;

/// A PLONK proving key that is resident on GPUs, and proves any number of witnesses. Threads may
/// share it, and take turns on the GPUs as memory requires. Threads of rayon's pools cannot wait for a
/// turn without risking a deadlock, so call [`Self::prove_batch`] instead of proving in a `par_iter`.
///
/// # Examples
///
/// ```
/// use limbwise_host_ref::plonk::verify;
/// use limbwise_prover::Precompute;
/// use limbwise_prover::plonk::Prover;
///
/// # use limbwise_fixtures::{Circuit, CurveName};
/// # let gpu = limbwise_runtime::testing::device();
/// # let circuit = Circuit::example(limbwise_circom::Protocol::Plonk, CurveName::Bn254);
/// # let (key, witness) = circuit.plonk::<ark_bn254::Bn254>();
/// let prover = Prover::new(&gpu, &key, Precompute::None)?;
/// let proof = prover.prove(&witness)?;
/// verify(key.verification_key(), key.public_signals(&witness)?, &proof)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Prover<E: Curve> {
    pub(super) verification_key: VerificationKey<E>,
    witness_len: usize,
    schedule: Schedule,
    /// The circuit's polynomials, in every form that a proof reads.
    pub(super) fixed: PolynomialStore<E::ScalarField>,
    pub(super) wiring: Wiring<E::ScalarField>,
    pub(super) constraints: Constraints<E::ScalarField>,
    pub(super) powers: Bases<E::G1Config>,
}

impl<E: Curve> Prover<E> {
    /// Copies a key to a device, after which the host's copy may be dropped. Precomputation makes
    /// each proof faster, at the cost of device memory and of time in this call.
    ///
    /// The prover fits itself into [`Device::free_memory`], and sizes its batches to what is left.
    ///
    /// # Errors
    ///
    /// [`Error::TestKey`] if proofs under the key would reveal their witnesses, unless [test keys
    /// are allowed](ProvingKey::allowing_test_key). [`Error::DoesNotFit`] if the circuit is too
    /// large for the device, and [`Error::Device`] if the device fails.
    pub fn new(
        device: &Device,
        key: &ProvingKey<E>,
        precompute: Precompute,
    ) -> Result<Self, Error> {
        Self::sharded(slice::from_ref(device), key, precompute)
    }

    /// Loads a key as [`Self::new`] does, and divides each proof among several devices as
    /// [`PolynomialStore::sharded`] does.
    ///
    /// # Errors
    ///
    /// The same as [`Self::new`], and [`Error::Device`] if there are not 1, 2, 4 or 8 devices.
    pub fn sharded(
        devices: &[Device],
        key: &ProvingKey<E>,
        precompute: Precompute,
    ) -> Result<Self, Error> {
        key.check_contributions()?;
        let _span = tracing::info_span!("load").entered();
        let parts = key.parts();
        let log_size = parts.verification_key.log_size;
        let budget = Self::budget(devices, key)?;
        let mut allowance = budget.allowance(precompute)?;
        if let [device] = devices {
            let (witness_len, precompute) = (parts.witness_len, allowance.precompute);
            let workload = Workload { log_size, witness_len, precompute, proofs: 1 };
            device.load_all(&Self::programs(device, workload))?;
        }

        let mut fixed = PolynomialStore::sharded(devices, log_size, E::two_adic_root())?;
        let powers = fixed.bases_within(&parts.powers, &mut allowance)?;
        let polynomials = parts.selectors.iter().chain(&parts.sigmas);
        for (name, coefficients) in SELECTORS.into_iter().chain(SIGMAS).zip(polynomials) {
            fixed.set(name, Form::Coefficients, coefficients)?;
            for form in [Form::Values].into_iter().chain(cosets()) {
                fixed.convert(name, Form::Coefficients, form)?;
            }
        }
        fixed.set_x(X, Form::Values)?;
        for coset in cosets() {
            fixed.set_x(X, coset)?;
            fixed.set_lagrange(FIRST_ROW, coset, 0)?;
        }

        Ok(Self {
            verification_key: parts.verification_key.clone(),
            witness_len: parts.witness_len,
            schedule: budget.schedule(&allowance),
            wiring: Wiring::new(fixed.shards(), key)?,
            constraints: Constraints::new(fixed.shards())?,
            fixed,
            powers,
        })
    }

    /// Returns the memory that a key can use, as
    /// [the Groth16 prover does](crate::groth16::Prover::ample_memory).
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if there are not 1, 2, 4 or 8 devices.
    pub fn ample_memory(
        devices: &[Device],
        key: &ProvingKey<E>,
        precompute: Precompute,
        proofs: usize,
    ) -> Result<usize, Error> {
        Ok(Self::budget(devices, key)?.ample(precompute, proofs))
    }

    fn budget<'a>(devices: &'a [Device], key: &ProvingKey<E>) -> Result<Budget<'a>, Error> {
        let parts = key.parts();
        let budget = Budget::new::<E::ScalarField>(devices, parts.verification_key.log_size)?;
        let budget = Wiring::budget(budget.polynomials(WORKING, LIVE), parts);
        Ok(budget.bases::<E::G1Config>(parts.powers.len()))
    }

    /// Lists the programs of a workload, as
    /// [the Groth16 prover does](crate::groth16::Prover::programs).
    pub fn programs(device: &Device, workload: Workload) -> Vec<Variant> {
        let powers = 1usize.unbounded_shl(workload.log_size) + 6;
        let gates = constraints::program::<E::ScalarField>();
        [
            Ntt::<E::ScalarField>::programs(device, FACTOR.ilog2(), Batch::Columns, 1),
            workload.store_programs::<E::ScalarField>(device),
            Msm::<E::G1Config>::programs(device, powers, workload.batch_len(), workload.precompute),
            vec![
                constraints::Kernels::<E::ScalarField>::variant("", gates),
                signals::Kernels::<E::ScalarField>::variant(
                    "",
                    signals::program::<E::ScalarField>(),
                ),
            ],
        ]
        .concat()
    }

    /// Returns the most witnesses that share their kernel launches. It is 1 for a large circuit.
    pub fn batch_len(&self) -> usize {
        self.schedule.batch_len
    }

    /// Makes a zero-knowledge proof, with blinding from the operating system's generator.
    ///
    /// # Errors
    ///
    /// [`Error::Witness`] if the witness has the wrong length, or fails a gate or a copy
    /// constraint. [`Error::Device`] if a device fails or runs out of memory.
    pub fn prove(&self, witness: &Witness<E>) -> Result<Proof<E>, Error> {
        self.prove_with_rng(witness, &mut OsRng)
    }

    /// Proves as [`Self::prove`] does, and draws the eleven blinding scalars from `rng`. Whoever
    /// knows them may learn the witness.
    ///
    /// # Errors
    ///
    /// The same as [`Self::prove`].
    pub fn prove_with_rng(
        &self,
        witness: &Witness<E>,
        rng: &mut (impl RngCore + CryptoRng),
    ) -> Result<Proof<E>, Error> {
        Ok(self.prove_batch_with_rng(&[witness], rng)?.remove(0)?)
    }

    /// Proves any number of witnesses, with blinding from the operating system's generator. Up to
    /// [`Self::batch_len`] of them share each NTT and MSM. A bad witness fails alone.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if a device fails or runs out of memory.
    pub fn prove_batch(
        &self,
        witnesses: &[impl Borrow<Witness<E>>],
    ) -> Result<Outcomes<Proof<E>>, Error> {
        self.prove_batch_with_rng(witnesses, &mut OsRng)
    }

    /// Proves as [`Self::prove_batch`] does, and draws eleven blinding scalars from `rng` for each
    /// witness of the right length.
    ///
    /// # Errors
    ///
    /// The same as [`Self::prove_batch`].
    pub fn prove_batch_with_rng(
        &self,
        witnesses: &[impl Borrow<Witness<E>>],
        rng: &mut (impl RngCore + CryptoRng),
    ) -> Result<Outcomes<Proof<E>>, Error> {
        let jobs = Vec::from_iter(witnesses.iter().map(|witness| {
            let values = witness.borrow().values_of_len(self.witness_len)?;
            Ok((values, array::from_fn(|_| UniformRand::rand(rng))))
        }));
        self.schedule.run(&jobs, |batch| {
            let (rows, proofs) = (self.fixed.size(), batch.len());
            let _span = tracing::info_span!("plonk", rows, proofs).entered();
            let _turn = self.schedule.turn();
            Ok(rounds::prove(self, batch)?)
        })
    }
}

impl<E: Curve> fmt::Debug for Prover<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prover").field("rows", &self.fixed.size()).finish_non_exhaustive()
    }
}
