//! Proves a component that is no `FrameworkComponent`. Like stwo's MLE evaluation, it reads a column
//! that is never committed, because the verifier can evaluate it anywhere.

use anyhow::Result;
use limbwise_stwo::{Evaluation, Gpu, GpuBackend, add_constraint_quotients, prove};
use stwo::core::air::Component;
use stwo::core::air::accumulation::PointEvaluationAccumulator;
use stwo::core::channel::Blake2sChannel;
use stwo::core::circle::CirclePoint;
use stwo::core::constraints::coset_vanishing;
use stwo::core::fields::FieldExpOps;
use stwo::core::fields::m31::M31;
use stwo::core::fields::qm31::QM31;
use stwo::core::fri::FriConfig;
use stwo::core::pcs::{CommitmentSchemeVerifier, PcsConfig, TreeVec};
use stwo::core::poly::circle::CanonicCoset;
use stwo::core::utils::bit_reverse_index;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleChannel;
use stwo::core::verifier::verify;
use stwo::prover::poly::circle::PolyOps;
use stwo::prover::{CommitmentSchemeProver, ComponentProver, DomainEvaluationAccumulator, Trace};
use stwo_constraint_framework::{EvalAtRow, FrameworkEval, PointEvaluator};

const LOG_SIZE: u32 = 6;

/// The one main column is the cube of the x coordinate of each row's point.
struct Cubes;

impl FrameworkEval for Cubes {
    fn log_size(&self) -> u32 {
        LOG_SIZE
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        LOG_SIZE + 1
    }

    fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
        // Trees 0 and 1 are committed, so the uncommitted columns are read as tree 2.
        let (cube, [x]) = (eval.next_trace_mask(), eval.next_interaction_mask(2, [0]));
        eval.add_constraint(x.clone() * x.clone() * x - cube);
        eval
    }
}

/// Only the prover has the column of x coordinates.
struct CubesComponent(Vec<Evaluation>);

impl ComponentProver<GpuBackend> for CubesComponent {
    fn evaluate_constraint_quotients_on_domain(
        &self,
        trace: &Trace<'_, GpuBackend>,
        accumulator: &mut DomainEvaluationAccumulator<GpuBackend>,
    ) {
        let (committed, no_sum) = ([vec![], vec![trace.polys[1][0]]], QM31::default());
        add_constraint_quotients(&Cubes, no_sum, 1, &committed, &self.0, accumulator);
    }
}

// The verifier's side is the same on every backend.
impl Component for CubesComponent {
    fn n_constraints(&self) -> usize {
        1
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        Cubes.max_constraint_log_degree_bound()
    }

    fn trace_log_degree_bounds(&self) -> TreeVec<Vec<u32>> {
        TreeVec(vec![vec![], vec![LOG_SIZE]])
    }

    fn mask_points(
        &self,
        point: CirclePoint<QM31>,
        _: u32,
    ) -> TreeVec<Vec<Vec<CirclePoint<QM31>>>> {
        TreeVec(vec![vec![], vec![vec![point]]])
    }

    fn preprocessed_column_indices(&self) -> Vec<usize> {
        Vec::new()
    }

    fn evaluate_constraint_quotients_at_point(
        &self,
        point: CirclePoint<QM31>,
        mask: &TreeVec<Vec<Vec<QM31>>>,
        accumulator: &mut PointEvaluationAccumulator,
        log_lifted: u32,
    ) {
        let x = vec![point.repeated_double(log_lifted - LOG_SIZE).x];
        let mask = TreeVec(vec![vec![], vec![&mask[1][0]], vec![&x]]);
        let inverse = coset_vanishing(CanonicCoset::new(log_lifted).coset, point).inverse();
        Cubes.evaluate(PointEvaluator::new(mask, accumulator, inverse, LOG_SIZE, QM31::default()));
    }
}

/// Proves and verifies that `x^exponent` is a cube of x, which holds for an exponent of 3.
pub(crate) fn prove_and_verify(gpu: &Gpu, exponent: u128) -> Result<()> {
    let domain = CanonicCoset::new(LOG_SIZE).circle_domain();
    let power = |exponent| -> Vec<M31> {
        let point = |row| domain.at(bit_reverse_index(row, LOG_SIZE));
        (0..domain.size()).map(|row| point(row).x.pow(exponent)).collect()
    };
    let (trace, component) =
        (gpu.upload_slices(&[power(exponent)])?, CubesComponent(gpu.upload_slices(&[power(1)])?));

    let fri_config = FriConfig::new(0, 1, 90, 1);
    let config = PcsConfig { pow_bits: 10, fri_config, lifting_log_size: None };
    let proof = gpu.run(|| {
        let twiddles =
            GpuBackend::precompute_twiddles(CanonicCoset::new(LOG_SIZE + 1).half_coset());
        let mut scheme = CommitmentSchemeProver::<_, Blake2sMerkleChannel>::new(config, &twiddles);
        let channel = &mut Blake2sChannel::default();
        for columns in [Vec::new(), trace] {
            let mut tree = scheme.tree_builder();
            tree.extend_evals(columns);
            tree.commit(channel);
        }
        prove(&[&component], channel, scheme)
    })??;

    let (channel, mut scheme) = (
        &mut Blake2sChannel::default(),
        CommitmentSchemeVerifier::<Blake2sMerkleChannel>::new(config),
    );
    for (&root, sizes) in proof.commitments.iter().zip(component.trace_log_degree_bounds().iter()) {
        scheme.commit(root, sizes, channel);
    }
    Ok(verify(&[&CubesComponent(Vec::new())], channel, &mut scheme, proof)?)
}

fn main() -> Result<()> {
    prove_and_verify(&Gpu::open(0)?, 3)?;
    println!("the proof is accepted");
    Ok(())
}
