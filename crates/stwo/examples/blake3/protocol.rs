//! What the provers and the verifier of the hashes share, and the verifier.

use stwo::core::air::Component;
use stwo::core::channel::{Blake2sChannel, Channel};
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::{CommitmentSchemeVerifier, PcsConfig, TreeVec};
use stwo::core::poly::circle::CanonicCoset;
use stwo::core::proof::StarkProof;
use stwo::core::vcs::blake2_hash::Blake2sHash;
use stwo::core::vcs_lifted::blake2_merkle::{Blake2sMerkleChannel, Blake2sMerkleHasher};
use stwo::core::verifier;
use stwo::prover::CommitmentSchemeProver;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::poly::circle::{CircleEvaluation, PolyOps};
use stwo_constraint_framework::{FrameworkComponent, TraceLocationAllocator};

use super::air::{Hashes, TABLE_LOG_SIZE, Xor, XorTable};

/// The channel of the proofs.
pub type MerkleChannel = Blake2sMerkleChannel;

/// The claimed sum of the hashes' lookups, and the STARK. The table's sum is the negation.
pub type Proof = (QM31, StarkProof<Blake2sMerkleHasher>);

/// Lays out the two components, with their claimed sums.
pub fn components(
    log_size: u32,
    xor: Xor,
    sums: [QM31; 2],
) -> (FrameworkComponent<Hashes>, FrameworkComponent<XorTable>) {
    let places = &mut TraceLocationAllocator::new_with_preprocessed_columns(&XorTable::ids());
    let hashes = FrameworkComponent::new(places, Hashes { log_size, xor: xor.clone() }, sums[0]);
    (hashes, FrameworkComponent::new(places, XorTable(xor), sums[1]))
}

/// Whether the proof shows a trace of `2^log_size` hashes.
pub fn verify(log_size: u32, config: PcsConfig, (sum, stark): Proof) -> bool {
    // LogUp is sound only for fewer lookups than the prime, and a row has 1,216.
    if !(1..=20).contains(&log_size) || stark.commitments.len() != 4 {
        return false;
    }
    let (hashes, table) = components(log_size, Xor::dummy(), [sum, -sum]);
    let sizes = [hashes.trace_log_degree_bounds(), table.trace_log_degree_bounds()];
    let sizes = TreeVec::concat_cols(sizes.into_iter());

    let (channel, mut scheme) =
        (&mut Blake2sChannel::default(), CommitmentSchemeVerifier::<MerkleChannel>::new(config));
    channel.mix_u64(log_size.into());
    scheme.commit(table_root(config), &sizes[0], channel);
    scheme.commit(stark.commitments[1], &sizes[1], channel);
    let (hashes, table) = components(log_size, Xor::draw(channel), [sum, -sum]);
    channel.mix_felts(&[sum, -sum]);
    scheme.commit(stark.commitments[2], &sizes[2], channel);
    verifier::verify(&[&hashes, &table], channel, &mut scheme, stark).is_ok()
}

/// A verifier must not take the root of the table from the proof.
fn table_root(config: PcsConfig) -> Blake2sHash {
    let extended = CanonicCoset::new(TABLE_LOG_SIZE + config.fri_config.log_blowup_factor);
    let twiddles = SimdBackend::precompute_twiddles(extended.half_coset());
    let mut scheme = CommitmentSchemeProver::<_, MerkleChannel>::new(config, &twiddles);
    let (mut tree, domain) =
        (scheme.tree_builder(), CanonicCoset::new(TABLE_LOG_SIZE).circle_domain());
    let columns = XorTable::columns()
        .map(|values| CircleEvaluation::new(domain, values.into_iter().collect()));
    tree.extend_evals(columns.into());
    tree.commit(&mut Blake2sChannel::default());
    scheme.roots()[0]
}
