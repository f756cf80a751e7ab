//! Upstream's verifier, with the two checks that it leaves to its caller.

use cairo_air::utils::{VerificationOutput, get_verification_output};
use cairo_air::verifier::verify_cairo_ex;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::backend::simd::SimdBackend;
use stwo_cairo_prover::witness::preprocessed_trace::generate_preprocessed_commitment_root;

use crate::error::guarded;
use crate::{
    CairoChannel, CairoProofForRustVerifier, ChannelHash, Error, PreProcessedTraceVariant,
    ProverParameters, Result, parameters,
};

/// Verifies a proof on the CPU, and returns the hash of its program and the program's output. The
/// caller must still compare that hash with the one that it expects.
///
/// Upstream's `verify_cairo` believes what a proof says about its own security level and about the
/// root of the preprocessed tree. This function requires the `pcs_config` of `parameters`, and the true
/// root of whichever preprocessed trace the proof names. At a blow-up of 2 without lifting, the roots
/// are constants. Any other root is computed, which takes up to minutes.
///
/// # Errors
///
/// [`Error::Rejected`] for a false proof, and [`Error::BadParameters`] as in
/// [`Prover::new`](crate::Prover::new).
pub fn verify<MC: CairoChannel>(
    proof: CairoProofForRustVerifier<MC::H>,
    parameters: &ProverParameters,
) -> Result<VerificationOutput>
where
    SimdBackend: BackendForChannel<MC>,
{
    let (config, variant) = (parameters.pcs_config, proof.preprocessed_trace_variant);
    if proof.stark_proof.config != config {
        let found = proof.stark_proof.config;
        return Err(Error::Rejected(format!(
            "it has {found:?}, but the parameters have {config:?}"
        )));
    }
    parameters::check::<MC>(&ProverParameters { preprocessed_trace: variant, ..*parameters })?;
    let true_root = match (config.fri_config.log_blowup_factor, config.lifting_log_size) {
        (1, None) => usual_root(MC::HASH, variant).to_owned(),
        (log_blowup, lifting) => {
            generate_preprocessed_commitment_root::<MC>(log_blowup, variant, lifting).to_string()
        }
    };
    let root = proof.stark_proof.commitments.first().map(ToString::to_string).unwrap_or_default();
    if root != true_root {
        return Err(Error::Rejected(format!("{root:?} is not the root of {variant:?}")));
    }

    let public_memory = proof.claim.public_data.public_memory.clone();
    let include_all = parameters.include_all_preprocessed_columns;
    guarded(Error::Rejected, || verify_cairo_ex::<MC>(proof, include_all))?
        .map_err(|error| Error::Rejected(error.to_string()))?;
    guarded(Error::Rejected, || get_verification_output(&public_memory))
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
