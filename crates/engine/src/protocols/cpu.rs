//! Runs a CPU prover on a batch of witnesses.

use limbwise_circom::WitnessError;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rayon::prelude::*;

use super::SecureRng;

/// The proofs that run side by side have this many rows in all, which bounds their memory.
const LOG_BATCH_ROWS: u32 = 20;

/// One proof of a small circuit cannot keep every core busy, so several run side by side.
pub(super) fn batch_len(log_size: u32) -> usize {
    (1usize << LOG_BATCH_ROWS).unbounded_shr(log_size).clamp(1, rayon::current_num_threads())
}

/// A lone witness is blinded from `rng` itself, so that its proof equals a GPU's. Each of several gets
/// a generator of its own.
pub(super) fn prove_batch<W: Sync, Proof: Send>(
    witnesses: &[W],
    rng: &mut dyn SecureRng,
    batch_len: usize,
    prove: impl Fn(&W, &mut dyn SecureRng) -> Result<Proof, WitnessError> + Sync,
) -> Vec<Result<Proof, WitnessError>> {
    if let [witness] = witnesses {
        return vec![prove(witness, rng)];
    }
    let mut outcomes = Vec::new();
    for batch in witnesses.chunks(batch_len) {
        let own = batch.iter().map(|witness| (witness, StdRng::from_seed(rand::Rng::r#gen(rng))));
        let jobs = Vec::from_iter(own).into_par_iter();
        outcomes.par_extend(jobs.map(|(witness, mut rng)| prove(witness, &mut rng)));
    }
    outcomes
}
