//! Times stwo-cairo with all that it can keep between proofs.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use limbwise_cairo::{CairoProof, ProverInput, ProverParameters};
use stwo::core::poly::circle::CanonicCoset;
use stwo::core::utils::MaybeOwned;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleHasher;
use stwo::prover::CommitmentTreeProver;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::mempool::BaseColumnPool;
use stwo::prover::poly::circle::PolyOps;
use stwo_cairo_prover::prover::prove_cairo_with_precompute;
use stwo_cairo_prover::witness::preprocessed_trace::gen_trace;

use crate::programs::SMALL;
use crate::{Channel, median};

pub(crate) const NAME: &str = "stwo-cairo 1.3.0";

const RUNS: usize = 3;
const LOG_TWIDDLES: u32 = 25;

/// Returns the better median of storing the coefficients and of dropping them, with its proof.
pub(crate) fn prove(input: &ProverInput) -> Result<(Duration, CairoProof<Blake2sMerkleHasher>)> {
    let twiddles = SimdBackend::precompute_twiddles(CanonicCoset::new(LOG_TWIDDLES).half_coset());
    let (trace, pool) =
        (Arc::new(SMALL.preprocessed_trace.to_preprocessed_trace()), BaseColumnPool::new());
    let [dropped, stored] = [false, true].map(|stored| {
        let polys = SimdBackend::interpolate_columns(gen_trace(trace.clone()), &twiddles);
        let log_blowup = SMALL.pcs_config.fri_config.log_blowup_factor;
        let tree = CommitmentTreeProver::<_, Channel>::new(
            polys, log_blowup, &twiddles, stored, None, &pool,
        );
        let parameters = ProverParameters { store_polynomials_coefficients: stored, ..SMALL };
        median(
            RUNS,
            || input.clone(),
            |input| {
                let tree = MaybeOwned::Borrowed(&tree);
                Ok(prove_cairo_with_precompute(
                    &pool,
                    &twiddles,
                    trace.clone(),
                    tree,
                    input,
                    parameters,
                )?)
            },
        )
    });
    Ok(std::cmp::min_by_key(dropped?, stored?, |&(time, _)| time))
}
