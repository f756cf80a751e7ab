//! Proves one statement with both provers.

use limbwise_plonky3::{Config, Hashes, Poseidon2, Privacy, Prover, ProverData, StockConfig};
use limbwise_plonky3::{
    Result, TraceField, prove_batch, prove_with_preprocessed, setup_preprocessed,
};
use limbwise_plonky3_airs::{Lookups, Seeded, Shape, WithLookups};
use limbwise_runtime::testing;
use p3_air::symbolic::SymbolicExpressionExt;
use p3_batch_stark::{BatchProof, StarkInstance, verify_batch};
use p3_field::Algebra;
use p3_fri::FriParameters;
use p3_koala_bear::KoalaBear;
use p3_matrix::dense::RowMajorMatrix;
use p3_uni_stark::{Proof, verify_with_preprocessed};
use rand::Rng;
use serde::Serialize;

pub(crate) type Challenge<H> = <<H as Hashes>::Val as TraceField>::Challenge;
pub(crate) type Usual = Poseidon2<KoalaBear>;

/// Has every feature, at a degree that a blow-up of 2 covers.
pub(crate) const fn full(log_height: usize) -> Shape {
    Shape {
        log_height,
        results: 3,
        degree: 3,
        preprocessed: 2,
        periodic: 2,
        has_boundaries: true,
        reads_next: true,
        lookups: Lookups::EveryKind,
    }
}

/// Grinds at every place.
pub(crate) fn config<H: Hashes>(hashes: H) -> Config<H> {
    let fri = FriParameters {
        log_blowup: 1,
        num_queries: 3,
        batch_proof_of_work_bits: 3,
        ..FriParameters::new_testing((), 0)
    };
    Config { lookup_proof_of_work_bits: 2, ood_proof_of_work_bits: 4, ..Config::new(hashes, fri) }
}

pub(crate) fn usual() -> Config<Usual> {
    config(Poseidon2::with_default_constants().unwrap())
}

/// Draws parameters that allow traces of `2^min_log_height` rows.
pub(crate) fn random_config<H: Hashes>(
    hashes: H,
    min_log_height: usize,
    rng: &mut impl Rng,
) -> Config<H> {
    let [batch, commit, query, lookup, ood] = [(); 5].map(|()| rng.gen_range(0..3) * 2);
    let fri = FriParameters {
        log_blowup: rng.gen_range(1..=3),
        log_final_poly_len: rng.gen_range(0..min_log_height.max(1)),
        max_log_arity: rng.gen_range(1..=6),
        num_queries: rng.gen_range(1..=4),
        batch_proof_of_work_bits: batch,
        commit_proof_of_work_bits: commit,
        query_proof_of_work_bits: query,
        mmcs: (),
    };
    Config {
        cap_height: rng.gen_range(0..=4),
        lookup_proof_of_work_bits: lookup,
        ood_proof_of_work_bits: ood,
        ..Config::new(hashes, fri)
    }
}

pub(crate) fn prover<H: Hashes, P: Privacy<H>>(config: &Config<H, P>) -> Prover<H, P> {
    Prover::new(&testing::device(), config).unwrap()
}

/// Compares the serialised forms, and names the first part that differs.
#[track_caller]
pub(crate) fn assert_same(ours: &impl Serialize, theirs: &impl Serialize) {
    let [ours, theirs] =
        [serde_json::to_string(ours), serde_json::to_string(theirs)].map(|json| json.unwrap());
    if ours != theirs {
        let at = ours.bytes().zip(theirs.bytes()).take_while(|(a, b)| a == b).count();
        let name = ours[..at].rsplit('"').skip(1).step_by(2).find(|&name| !name.starts_with('_'));
        panic!("the proofs differ at byte {at}, after {name:?}");
    }
}

/// Returns the device's proof, which Plonky3 has verified.
pub(crate) fn verified<H: Hashes, P: Privacy<H>>(
    prover: &Prover<H, P>,
    air: &Seeded,
) -> Result<Proof<StockConfig<H, P>>>
where
    SymbolicExpressionExt<H::Val, Challenge<H>>: Algebra<Challenge<H>>,
{
    let (preprocessed, key) = setup_preprocessed(prover, air, air.shape.log_height)?.unzip();
    let values = air.public_values();
    let proof = prove_with_preprocessed(prover, air, &air.trace(), &values, preprocessed.as_ref())?;
    verify_with_preprocessed(&prover.config().stock(), air, &proof, &values, key.as_ref()).unwrap();
    Ok(proof)
}

pub(crate) fn check<H: Hashes>(config: &Config<H>, air: &Seeded) -> Result<()>
where
    SymbolicExpressionExt<H::Val, Challenge<H>>: Algebra<Challenge<H>>,
{
    let (stock, values) = (config.stock(), air.public_values());
    let setup = p3_uni_stark::setup_preprocessed(&stock, air, air.shape.log_height).unwrap();
    let preprocessed = setup.as_ref().map(|setup| &setup.0);
    let theirs =
        p3_uni_stark::prove_with_preprocessed(&stock, air, air.trace(), &values, preprocessed);
    assert_same(&verified(&prover(config), air)?, &theirs.unwrap());
    Ok(())
}

/// Some AIRs with their traces.
pub(crate) struct Batch<F> {
    pub(crate) airs: Vec<WithLookups>,
    pub(crate) traces: Vec<RowMajorMatrix<F>>,
}

impl<F: TraceField> Batch<F> {
    pub(crate) fn new(airs: Vec<WithLookups>) -> Self {
        Self { traces: airs.iter().map(|air| air.0.trace()).collect(), airs }
    }

    pub(crate) fn log_heights(&self) -> Vec<usize> {
        self.airs.iter().map(|air| air.0.shape.log_height).collect()
    }

    pub(crate) fn instances<H: Hashes<Val = F>, P: Privacy<H>>(
        &self,
        _: &Config<H, P>,
    ) -> Vec<StarkInstance<'_, StockConfig<H, P>, WithLookups>> {
        let instances = self.airs.iter().zip(&self.traces);
        instances
            .map(|(air, trace)| StarkInstance { air, trace, public_values: air.0.public_values() })
            .collect()
    }
}

impl<F: TraceField> Batch<F>
where
    SymbolicExpressionExt<F, F::Challenge>: Algebra<F::Challenge>,
{
    pub(crate) fn prove<H: Hashes<Val = F>, P: Privacy<H>>(
        &self,
        prover: &Prover<H, P>,
    ) -> Result<BatchProof<StockConfig<H, P>>> {
        let data = ProverData::new(prover, &self.airs, &self.log_heights())?;
        prove_batch(prover, &self.instances(prover.config()), &data)
    }

    /// Returns the device's proof, which Plonky3 has verified.
    pub(crate) fn verified<H: Hashes<Val = F>, P: Privacy<H>>(
        &self,
        prover: &Prover<H, P>,
        budget: usize,
    ) -> Result<BatchProof<StockConfig<H, P>>> {
        let budgets = vec![budget; self.airs.len()];
        let data =
            ProverData::with_lookup_budgets(prover, &self.airs, &self.log_heights(), &budgets)?;
        let proof = prove_batch(prover, &self.instances(prover.config()), &data)?;
        let values = Vec::from_iter(self.airs.iter().map(|air| air.0.public_values()));
        verify_batch(&prover.config().stock(), &self.airs, &proof, &values, data.common()).unwrap();
        Ok(proof)
    }
}

/// Checks a batch. It is a macro, because Plonky3's prover has bounds that only concrete types meet.
macro_rules! check_batch {
    ($config:expr, $airs:expr, $budget:expr) => {{
        let (config, batch, budget) = ($config, $crate::compare::Batch::new($airs), $budget);
        let (stock, budgets) = (config.stock(), vec![budget; batch.airs.len()]);
        let data = p3_batch_stark::ProverData::from_airs_and_degrees_with_lookup_budgets(
            &stock,
            &batch.airs,
            &batch.log_heights(),
            &budgets,
            config.fri.log_blowup,
        );
        let instances = batch.instances(&config);
        let theirs = p3_batch_stark::prove_batch(&stock, &instances, &data.unwrap()).unwrap();
        let ours = batch.verified(&$crate::compare::prover(&config), budget)?;
        $crate::compare::assert_same(&ours, &theirs);
    }};
}
pub(crate) use check_batch;
