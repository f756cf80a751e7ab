//! Upstream's verifier, with the checks that it leaves to its caller.

use std::sync::Arc;

use cairo_air::verifier::verify_cairo_ex;
use stwo::core::pcs::PcsConfig;
use stwo::core::poly::circle::CanonicCoset;
use stwo::prover::CommitmentTreeProver;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::mempool::BaseColumnPool;
use stwo::prover::poly::circle::PolyOps;
use stwo_cairo_prover::witness::preprocessed_trace::gen_trace;

use crate::error::guarded;
use crate::{
    CairoChannel, CairoProofForRustVerifier, ChannelHash, Error, PreProcessedTraceVariant,
    ProverParameters, Result, Statement, parameters,
};

/// Verifies a proof on the CPU, and returns what it shows. The caller must still compare the
/// statement's program with the one that it expects.
///
/// Upstream's `verify_cairo` believes what a proof says about its own security level and about the
/// root of the preprocessed tree, and does not tie the output to the output segment. This function
/// requires the `pcs_config` of `parameters`, the true root of whichever preprocessed trace the proof
/// names, and the whole output. At a blow-up of 2 without lifting, the roots are constants. Any other
/// root is computed, which takes up to minutes.
///
/// # Errors
///
/// [`Error::Rejected`] for a false proof, and [`Error::BadParameters`] as in
/// [`Prover::new`](crate::Prover::new).
pub fn verify<MC: CairoChannel>(
    proof: CairoProofForRustVerifier<MC::H>,
    parameters: &ProverParameters,
) -> Result<Statement>
where
    SimdBackend: BackendForChannel<MC>,
{
    let (config, variant) = (parameters.pcs_config, proof.preprocessed_trace_variant);
    let parameters = ProverParameters { preprocessed_trace: variant, ..*parameters };
    parameters::check::<MC>(&parameters)?;
    verify_with_root::<MC>(proof, &parameters, || {
        match (config.fri_config.log_blowup_factor, config.lifting_log_size) {
            (1, None) => usual_root(MC::HASH, variant).to_owned(),
            _ => computed_root::<MC>(config, variant),
        }
    })
}

/// `true_root` prints the root of the preprocessed tree of `parameters`.
pub(crate) fn verify_with_root<MC: CairoChannel>(
    proof: CairoProofForRustVerifier<MC::H>,
    parameters: &ProverParameters,
    true_root: impl FnOnce() -> String,
) -> Result<Statement> {
    let found = (proof.stark_proof.config, proof.preprocessed_trace_variant);
    let expected = (parameters.pcs_config, parameters.preprocessed_trace);
    if found != expected {
        return Err(Error::Rejected(format!(
            "it has {found:?}, but the parameters have {expected:?}"
        )));
    }
    let statement = Statement::of(&proof.claim.public_data);
    let statement = statement.map_err(|fault| Error::Rejected(fault.to_owned()))?;
    let root = proof.stark_proof.commitments.first().map(ToString::to_string).unwrap_or_default();
    if root != true_root() {
        return Err(Error::Rejected(format!("{root:?} is not the root of {:?}", expected.1)));
    }
    let include_all = parameters.include_all_preprocessed_columns;
    guarded(Error::Rejected, || verify_cairo_ex::<MC>(proof, include_all))?
        .map_err(|error| Error::Rejected(error.to_string()))?;
    Ok(statement)
}

/// Upstream's function for this takes twiddles for the lifted size, which the circle may lack.
fn computed_root<MC: CairoChannel>(config: PcsConfig, variant: PreProcessedTraceVariant) -> String
where
    SimdBackend: BackendForChannel<MC>,
{
    let (log_blowup, lifting) = (config.fri_config.log_blowup_factor, config.lifting_log_size);
    let extended = CanonicCoset::new(variant.max_log_trace_size() + log_blowup);
    let (twiddles, pool) =
        (SimdBackend::precompute_twiddles(extended.half_coset()), BaseColumnPool::new());
    let polys = SimdBackend::interpolate_columns(
        gen_trace(Arc::new(variant.to_preprocessed_trace())),
        &twiddles,
    );
    let tree =
        CommitmentTreeProver::<_, MC>::new(polys, log_blowup, &twiddles, false, lifting, &pool);
    tree.commitment.root().to_string()
}

/// The root of a preprocessed tree at a blow-up of 2 without lifting, as its type prints it.
fn usual_root(channel: ChannelHash, variant: PreProcessedTraceVariant) -> &'static str {
    use ChannelHash::{Blake2s, Blake2sM31, Poseidon252};
    use PreProcessedTraceVariant::{Canonical, CanonicalSmall, CanonicalWithoutPedersen};
    match (channel, variant) {
        (Blake2s, Canonical) => "a98e22423bf5d235981f0b36d939ae56ef3be2751c58b032b2831e6e24ba0364",
        (Blake2s, CanonicalWithoutPedersen) => {
            "4f36cc05752d9c55aa77938952c96e1b437b62edac6ff063ffea661c5a3f14a6"
        }
        (Blake2s, CanonicalSmall) => {
            "068d1166c9f9f0ec247641ca391ee8396170e69343dfcacc632f9638670d2bec"
        }
        (Blake2sM31, Canonical) => {
            "5b49002997ffac06c63a9616f701687e8cc3eb55726b0c08a494312826d54c0a"
        }
        (Blake2sM31, CanonicalWithoutPedersen) => {
            "f39f017ea305963c5c8a0e5eddf8c061cd14a4723065d732831c352c871fec58"
        }
        (Blake2sM31, CanonicalSmall) => {
            "bfaf9a4ec4375775fdf1164133e5b40e5c7bd02d0316416ac4013d61dedbf358"
        }
        (Poseidon252, Canonical) => {
            "1064825013228926985662652367467608388539274946470386177556589947205334736516"
        }
        (Poseidon252, CanonicalWithoutPedersen) => {
            "56282378102226498694171136561137290952633425603370291842332190527872474336"
        }
        (Poseidon252, CanonicalSmall) => {
            "2634446733829112408723188588979616128765661326699798105575897309203360356546"
        }
    }
}
