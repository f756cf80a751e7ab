//! Loads a Groth16 key on GPUs, and proves with it.

use std::borrow::Borrow;
use std::{fmt, slice};

use ark_ec::AffineRepr;
use limbwise_circom::groth16::{Proof, ProvingKey};
use limbwise_circom::{Witness, WitnessError};
use limbwise_host_ref::groth16::{Blinding, PreparedKey, Sums};
use limbwise_msm::Msm;
use limbwise_runtime::{Device, Variant};
use rand::rngs::OsRng;
use rand::{CryptoRng, RngCore};
use rayon::iter::repeat_n;
use rayon::prelude::*;
use tracing::info_span;

use super::matrices::{self, Matrices};
use super::sums::{LIVE, PendingSums, Queries, WORKING};
use crate::snark::budget::Budget;
use crate::snark::schedule::Schedule;
use crate::snark::{Curve, Error, Form, Outcomes, PolynomialStore, Precompute, Workload};

/// With fewer rows in a batch, the GPU has ended by the time that the host has blinded A and B.
const MIN_ROWS_TO_PAIR_AHEAD: usize = 1 << 16;

/// A Groth16 proving key that is resident on GPUs, and proves any number of witnesses. Threads may
/// share it, and take turns on the GPUs as memory requires. Threads of rayon's pools cannot wait for a
/// turn without risking a deadlock, so call [`Self::prove_batch`] instead of proving in a `par_iter`.
///
/// # Examples
///
/// ```
/// use limbwise_host_ref::groth16::verify;
/// use limbwise_prover::Precompute;
/// use limbwise_prover::groth16::Prover;
///
/// # let gpu = limbwise_runtime::testing::device();
/// # let circuit = limbwise_fixtures::ArkworksCircuit::<ark_bn254::Bn254>::new(1);
/// # let (key, witness) = (circuit.converted(), circuit.witness);
/// let prover = Prover::new(&gpu, &key, Precompute::None)?;
/// let proof = prover.prove(&witness)?;
/// verify(key.verification_key(), key.public_signals(&witness)?, &proof)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Prover<E: Curve> {
    queries: Queries<E>,
    schedule: Schedule,
    witness_len: usize,
    first_private: usize,
    prepared: PreparedKey<E>,
}

/// A witness of the right shape, and the blinding of its proof.
type Job<'a, E> = (&'a [<E as ark_ec::pairing::Pairing>::ScalarField], Blinding<E>);

impl<E: Curve> Prover<E> {
    /// Copies a key to a device, after which the host's copy may be dropped. Precomputation makes
    /// each proof faster, at the cost of device memory and of time in this call.
    ///
    /// The prover fits itself into [`Device::free_memory`], and sizes its batches to what is left.
    ///
    /// # Errors
    ///
    /// [`Error::DoesNotFit`] if the circuit is too large for the device, and [`Error::Device`] if
    /// the device fails.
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
        let _span = info_span!("load").entered();
        let (parts, log_size, witness_len) = (key.parts(), key.log_size(), key.witness_len());
        let budget = Self::budget(devices, key)?;
        let allowance = &mut budget.allowance(precompute)?;
        if let [device] = devices {
            let precompute = allowance.precompute;
            let workload = Workload { log_size, witness_len, precompute, proofs: 1 };
            device.load_all(&Self::programs(device, workload))?;
        }

        let (root, coset) = match parts.reduction.c() {
            None => (E::two_adic_root(), Form::Midpoints),
            Some(_) => {
                (ark_ff::FftField::TWO_ADIC_ROOT_OF_UNITY, Form::Coset { factor: 1, index: 0 })
            }
        };
        let store = PolynomialStore::sharded(devices, log_size, root)?;
        let first_private = key.verification_key().public_bases.len();
        let padding = repeat_n(E::G1Affine::zero(), first_private);
        let c: Vec<_> = padding.chain(parts.c.par_iter().copied()).collect();
        let queries = Queries {
            b: store.bases_within(&parts.b_g2, allowance)?,
            a: store.bases_within(&parts.a, allowance)?,
            c: store.bases_within(&c, allowance)?,
            h: store.bases_within(&parts.h, allowance)?,
            matrices: Matrices::new(store.shards(), key)?,
            coset,
            store,
        };
        Ok(Self {
            queries,
            schedule: budget.schedule(allowance),
            witness_len,
            first_private,
            prepared: PreparedKey::new(key),
        })
    }

    /// Returns the free memory that each device needs for a key to load with no fallback, and for
    /// `proofs` proofs to run at once. A caller that keeps several keys can make that room first.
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
        let (budget, len) =
            (Budget::new::<E::ScalarField>(devices, key.log_size())?, key.witness_len());
        let budget = Matrices::budget(budget.polynomials(WORKING, LIVE), key);
        let in_g1 = [len, len, key.parts().h.len()].into_iter();
        Ok(in_g1.fold(budget.bases::<E::G2Config>(len), Budget::bases::<E::G1Config>))
    }

    /// Lists the programs of a workload, for [`Device::load_all`]. They can then be loaded while the
    /// key is being read, or be compiled into the kernel cache ahead of time.
    pub fn programs(device: &Device, workload: Workload) -> Vec<Variant> {
        let Workload { log_size, witness_len, precompute, .. } = workload;
        let (count, rows) = (workload.batch_len(), 1usize.unbounded_shl(log_size));
        let products = matrices::program::<E::ScalarField>();
        [
            Msm::<E::G2Config>::programs(device, witness_len, count, precompute),
            workload.store_programs::<E::ScalarField>(device),
            Msm::<E::G1Config>::programs(device, witness_len.max(rows), count, precompute),
            vec![matrices::Kernels::<E::ScalarField>::variant("", products)],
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
    /// [`Error::Witness`] if the witness does not satisfy the circuit. A `.zkey` has no matrix C to
    /// check that with, so under such a key the proof is verified on the host before it is
    /// returned. [`Error::Device`] if a device fails or runs out of memory.
    pub fn prove(&self, witness: &Witness<E>) -> Result<Proof<E>, Error> {
        self.prove_with_rng(witness, &mut OsRng)
    }

    /// Proves as [`Self::prove`] does, and draws the [`Blinding`] from `rng`. Whoever knows it may
    /// learn about the witness.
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
    /// [`Self::batch_len`] of them share each NTT, MSM and pairing check, and the host finishes one
    /// such batch while the GPU computes the next. A bad witness fails alone.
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

    /// Proves as [`Self::prove_batch`] does. The proofs are those of [`Self::prove_with_rng`], called
    /// on each witness in turn.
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
            Ok((witness.borrow().values_for_groth16(self.witness_len)?, Blinding::draw(rng)))
        }));
        self.schedule.run(&jobs, |batch| self.prove_together(batch))
    }

    fn prove_together(&self, batch: &[&Job<E>]) -> Result<Outcomes<Proof<E>>, Error> {
        let (rows, proofs) = (self.queries.store.size(), batch.len());
        let _span = info_span!("groth16", rows, proofs).entered();
        let witnesses = Vec::from_iter(batch.iter().map(|job| job.0));
        let public = Vec::from_iter(witnesses.iter().map(|values| &values[1..self.first_private]));
        // Other cores pair the public signals, while this one is busy with launches.
        let mut statements = None;
        let (a, b, c, failing_rows) = rayon::in_place_scope(|scope| {
            scope.spawn(|_| statements = Some(self.prepared.statements(public)));
            let _turn = self.schedule.turn();
            let PendingSums { b, a, c, failing_rows } = self.queries.queue(&witnesses)?;
            let b = b.wait()?;
            Ok::<_, Error>((a.wait()?, b, c, failing_rows))
        })?;

        // The GPU is still at work on C and H, while the host blinds A and B.
        let each = a.into_iter().zip(b).zip(batch);
        let sums = Vec::from_iter(each.map(|((a, b), (_, blinding))| Sums { a, b, blinding }));
        let mut unfinished = statements.expect("the scope has waited for them").blind(&sums);
        if rows * proofs >= MIN_ROWS_TO_PAIR_AHEAD {
            unfinished = unfinished.pair_ahead();
        }
        let outcomes = unfinished.finish(&c.wait()?).into_iter().zip(failing_rows);
        let named = |(outcome, row): (_, Option<usize>)| {
            row.map_or(outcome, |row| Err(WitnessError::constraint(row)))
        };
        Ok(outcomes.map(named).collect())
    }
}

impl<E: Curve> fmt::Debug for Prover<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prover").field("rows", &self.queries.store.size()).finish_non_exhaustive()
    }
}
