//! The protocol of stwo's `prove`, reordered for a GPU.
//!
//! stwo asks its backend for one out-of-domain value and one Merkle node at a time. This driver
//! fetches all out-of-domain values in one transfer, and all openings in another. The host checks
//! the constraints at the out-of-domain point while the GPU computes the DEEP quotient.
//!
//! Haböck, Levit and Papini, "Circle STARKs" (2024).

mod auxiliary;
mod checks;
mod fri;
mod openings;
mod samples;

use limbwise_prover::stark::{Lifting, Openings};
use stwo::core::channel::{Channel, MerkleChannel};
use stwo::core::circle::CirclePoint;
use stwo::core::fields::qm31::{SECURE_EXTENSION_DEGREE, SecureField};
use stwo::core::pcs::TreeVec;
use stwo::core::pcs::quotients::{CommitmentSchemeProof, CommitmentSchemeProofAux};
use stwo::core::proof::{ExtendedStarkProof, StarkProof};
use stwo::core::proof_of_work::GrindOps;
use stwo::core::queries::{Queries, draw_queries};
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::pcs::quotient_ops::compute_fri_quotients;
use stwo::prover::{CommitmentSchemeProver, ComponentProver, ComponentProvers, ProvingError};
use stwo_constraint_framework::PREPROCESSED_TRACE_IDX;
use tracing::debug_span;

use self::auxiliary::AuxTickets;
use self::openings::TreeTickets;
use crate::failure::or_fail;
use crate::{Cell, Gpu, GpuBackend};

type Digest<MC> = <<MC as MerkleChannel>::H as MerkleHasherLifted>::Hash;

/// A faster replacement for stwo's `prove`. It returns the same proof, and leaves the channel in
/// the same state. The crate's documentation has a whole example.
///
/// Call it within [`Gpu::run`]. It frees the scheme's columns, rather than return them to stwo's
/// pool.
///
/// # Errors
///
/// [`ProvingError::ConstraintsNotSatisfied`] if the trace breaks a constraint. Every other failure
/// is the error of [`Gpu::run`]: a full GPU, a failed GPU, or input that the protocol does not
/// allow, such as trace trees of different heights.
pub fn prove<MC>(
    components: &[&dyn ComponentProver<GpuBackend>],
    channel: &mut MC::C,
    scheme: CommitmentSchemeProver<'_, GpuBackend, MC>,
) -> Result<StarkProof<MC::H>, ProvingError>
where
    MC: MerkleChannel<H: MerkleHasherLifted<Hash: Cell>>,
    GpuBackend: BackendForChannel<MC>,
{
    prove_with(components, channel, scheme, false, false).map(|(proof, _)| proof)
}

/// Like [`prove`], for stwo's `prove_ex`, whose proof comes with auxiliary data for other verifiers.
///
/// # Errors
///
/// Those of [`prove`].
pub fn prove_ex<MC>(
    components: &[&dyn ComponentProver<GpuBackend>],
    channel: &mut MC::C,
    scheme: CommitmentSchemeProver<'_, GpuBackend, MC>,
    include_all_preprocessed_columns: bool,
) -> Result<ExtendedStarkProof<MC::H>, ProvingError>
where
    MC: MerkleChannel<H: MerkleHasherLifted<Hash: Cell>>,
    GpuBackend: BackendForChannel<MC>,
{
    let include_all = include_all_preprocessed_columns;
    let (proof, aux) = prove_with(components, channel, scheme, include_all, true)?;
    Ok(ExtendedStarkProof { proof, aux: aux.expect("the auxiliary data was asked for") })
}

type Proved<H> = (StarkProof<H>, Option<CommitmentSchemeProofAux<H>>);

fn prove_with<MC>(
    components: &[&dyn ComponentProver<GpuBackend>],
    channel: &mut MC::C,
    mut scheme: CommitmentSchemeProver<'_, GpuBackend, MC>,
    include_all_preprocessed: bool,
    with_aux: bool,
) -> Result<Proved<MC::H>, ProvingError>
where
    MC: MerkleChannel<H: MerkleHasherLifted<Hash: Cell>>,
    GpuBackend: BackendForChannel<MC>,
{
    let _span = debug_span!("prove").entered();
    or_fail(checks::inputs(components, &scheme));
    let n_preprocessed_columns = scheme.trees[PREPROCESSED_TRACE_IDX].polynomials.len();
    let provers = ComponentProvers { components: components.to_vec(), n_preprocessed_columns };
    let (config, twiddles) = (scheme.config, scheme.twiddles);
    let log_blowup = config.fri_config.log_blowup_factor;

    let weight = channel.draw_secure_felt();
    let (low, high) = provers
        .compute_composition_polynomial(weight, &scheme.trace(), twiddles, log_blowup)
        .split_at_mid();
    let mut tree = scheme.tree_builder();
    tree.extend_polys([low, high].into_iter().flat_map(|half| half.into_coordinate_polys()));
    tree.commit(channel);
    let log_size = or_fail(checks::lifted_log_size(&scheme));
    let (log_degree, columns) = (log_size - log_blowup, scheme.evaluations());
    let gpu = &Gpu::near(columns[columns.len() - 1][0].gpu(), |gpu| Ok(gpu.clone()));

    let (point, airs) = (CirclePoint::get_random_point(channel), provers.components());
    let mut masks = airs.mask_points(point, log_degree, include_all_preprocessed);
    masks.push(vec![vec![point]; 2 * SECURE_EXTENSION_DEGREE]);
    let samples = or_fail(samples::evaluate(gpu, &scheme.polynomials(), masks, log_size));
    let sampled_values: TreeVec<Vec<Vec<_>>> =
        samples.as_cols_ref().map_cols(|column| column.iter().map(|sample| sample.value).collect());
    channel.mix_felts(&sampled_values.clone().flatten_cols());

    let alpha = channel.draw_secure_felt();
    let quotients =
        compute_fri_quotients(&columns, &samples, alpha, log_size, twiddles, log_blowup);
    if joined_halves(&sampled_values[sampled_values.len() - 1], point, log_degree)
        != airs.eval_composition_polynomial_at_point(point, &sampled_values, weight, log_degree)
    {
        return Err(ProvingError::ConstraintsNotSatisfied);
    }
    let fri = or_fail(fri::commit::<MC>(channel, config.fri_config, quotients, twiddles));

    let proof_of_work = GpuBackend::grind(channel, config.pow_bits);
    channel.mix_u64(proof_of_work);
    let unsorted = draw_queries(channel, log_size, config.fri_config.n_queries);
    let queries = Queries::new(&unsorted, log_size);

    let _span = debug_span!("openings").entered();
    let mut openings = or_fail(Openings::new(&queries, log_size, Lifting::Pairs));
    let trees = Vec::from_iter(scheme.trees.iter().zip(&*columns).map(|(tree, columns)| {
        let layers = &tree.commitment.layers;
        or_fail(TreeTickets::<Digest<MC>>::request(gpu, &mut openings, layers, columns))
    }));
    let fri_tickets = or_fail(fri.request(gpu, &mut openings));
    let aux_tickets = with_aux.then(|| {
        let trees = scheme.trees.iter().map(|tree| &tree.commitment.layers[..]);
        or_fail(AuxTickets::<Digest<MC>>::request(gpu, &mut openings, trees, fri.layers()))
    });
    let opened = or_fail(openings.download(&gpu.0.gather));
    let aux = aux_tickets.map(|tickets| or_fail(tickets.take(&opened, unsorted)));
    let (commitments, queried_values, decommitments) =
        trees.into_iter().map(|tree| or_fail(tree.take::<MC::H>(&opened))).collect();
    let proof = CommitmentSchemeProof {
        config,
        commitments: TreeVec(commitments),
        sampled_values,
        decommitments: TreeVec(decommitments),
        queried_values: TreeVec(queried_values),
        proof_of_work,
        fri_proof: or_fail(fri.into_proof(fri_tickets, &opened)),
    };
    Ok((StarkProof(proof), aux))
}

/// Computes the composition polynomial's value at the point, from the values of the coordinate
/// polynomials of its two halves.
fn joined_halves(
    coordinates: &[Vec<SecureField>],
    point: CirclePoint<SecureField>,
    log_degree: u32,
) -> SecureField {
    let half = |first: usize| {
        SecureField::from_partial_evals(std::array::from_fn(|k| coordinates[first + k][0]))
    };
    half(0) + point.repeated_double(log_degree - 1).x * half(SECURE_EXTENSION_DEGREE)
}
