//! Checks a key against the first key of its circuit, and against its contributions.

use ark_ec::AffineRepr;
use ark_ff::{AdditiveGroup, Field, Zero};
use limbwise_circom::Error as FileError;
use limbwise_circom::groth16::{Ceremony, Contribution, KeyParts, ProvingKey};
use limbwise_host_ref::vector;
use rand::{Rng, thread_rng};
use rayon::prelude::*;

use super::hash::Hasher;
use super::initial::{FirstKey, domain_size};
use super::sampling::Sampler;
use super::{Summary, contribute};
use crate::curve::{Curve, Inputs, on_circuit};
use crate::{Backend, Error, Input, ReadSeek, Result, kernels, step};

/// Why a key does not follow from its circuit, the powers of tau and its contributions.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// A value of the key is outside its field or group, or the file encodes the key in another
    /// way than snarkjs does.
    #[error(transparent)]
    Malformed(FileError),

    /// A contribution is false.
    #[error("contribution {number} is false: {fault}")]
    #[non_exhaustive]
    Contribution {
        /// The first false contribution, counting from 1.
        number: usize,
        /// What is wrong with the contribution.
        fault: &'static str,
    },

    /// The key is for another circuit, or from other powers of tau.
    #[error("its circuit hash differs, so it is for another circuit or other powers of tau")]
    OtherCircuit,

    /// A part of the key has been changed in another way than by its contributions.
    #[error("{part} does not follow from the circuit and the contributions")]
    #[non_exhaustive]
    Changed {
        /// The name of the part.
        part: &'static str,
    },
}

pub(super) fn run(
    backend: &Backend,
    r1cs: &mut dyn ReadSeek,
    ptau: &mut dyn ReadSeek,
    zkey: &mut dyn ReadSeek,
) -> Result<Summary> {
    on_circuit!(r1cs, ptau, run_on(backend, zkey))
}

fn run_on<E: Curve>(
    Inputs { circuit, mut ptau }: Inputs<E>,
    backend: &Backend,
    zkey: &mut dyn ReadSeek,
) -> Result<Summary> {
    let rows = domain_size(&circuit, &ptau)?;
    let [sums_g1, sums_g2] = [kernels::sums::<E::G1Config>, kernels::sums::<E::G2Config>];
    kernels::load(
        backend,
        &[sums_g1, sums_g2, kernels::msm::<E::G1Config>, kernels::ntt::<E::ScalarField>],
    )?;
    let (key, ceremony) = contribute::read_key::<E>(backend, zkey).map_err(classify)?;
    ProvingKey::<E>::check_encoding(zkey).map_err(|source| match source {
        FileError::Invalid { .. } => Rejection::Malformed(source).into(),
        _ => Error::BadInput { file: Input::Zkey, source },
    })?;
    step!("checking the contributions");
    let delta_g1 = check_chain(&ceremony)?;

    let first = FirstKey::new(backend, circuit, rows, &mut ptau)?;
    if first.circuit_hash != ceremony.circuit_hash {
        return Err(Rejection::OtherCircuit.into());
    }
    step!("comparing the keys");
    check_fixed_parts(first.key.parts(), key.parts(), delta_g1)?;
    check_scaled_parts(backend, &first, key.parts())?;

    // A beacon can take very long, so it is derived only for a key that passes all other checks.
    for (number, Contribution { beacon, pair_g1, .. }) in (1..).zip(&ceremony.contributions) {
        let Some(beacon) = beacon else { continue };
        step!("deriving a beacon by 2^{} hashes", beacon.log_iterations());
        if Sampler::of_beacon(beacon).secret_and_pair::<E>().1 != *pair_g1 {
            let fault = "its secret is not that of its beacon";
            return Err(Rejection::Contribution { number, fault }.into());
        }
    }
    Ok(Summary::of(&key, ceremony))
}

fn classify(error: Error) -> Error {
    match error {
        Error::BadInput { source, .. } if source.is_outside_field_or_group() => {
            Rejection::Malformed(source).into()
        }
        other => other,
    }
}

/// Returns whether the second point of each pair is the same multiple of the first.
fn same_ratio<E: Curve>([a, xa]: [E::G1Affine; 2], [b, xb]: [E::G2Affine; 2]) -> bool {
    E::multi_pairing([a, -xa], [xb, b]).is_zero()
}

/// Checks that each contributor knew the factor by which δ changed, and returns the last δ.
fn check_chain<E: Curve>(ceremony: &Ceremony<E>) -> Result<E::G1Affine, Rejection> {
    let mut history = Hasher::default().bytes(&ceremony.circuit_hash);
    let (mut delta, mut links) = (E::G1Affine::generator(), Vec::new());
    for contribution in &ceremony.contributions {
        links.push((history.clone(), delta, contribution));
        (history, delta) = (history.contribution(contribution), contribution.delta_g1);
    }
    let false_link = links.into_par_iter().enumerate().find_map_first(|(index, link)| {
        let (history, before, Contribution { delta_g1, pair_g1, response_g2, transcript, .. }) =
            link;
        let pair_g2 = [Sampler::new(transcript).point(), *response_g2];
        let fault = if history.points(pair_g1).finish() != *transcript {
            "its transcript is not the hash of what came before"
        } else if !same_ratio::<E>(*pair_g1, pair_g2) {
            "its proof of knowledge fails"
        } else if !same_ratio::<E>([before, *delta_g1], pair_g2) {
            "it changes delta by another factor than its secret"
        } else {
            return None;
        };
        Some(Rejection::Contribution { number: index + 1, fault })
    });
    false_link.map_or(Ok(delta), Err)
}

fn check_fixed_parts<E: Curve>(
    first: &KeyParts<E>,
    key: &KeyParts<E>,
    delta_g1: E::G1Affine,
) -> Result<(), Rejection> {
    let (first_public, public) = (&first.verification_key, &key.verification_key);
    let deltas =
        ([E::G1Affine::generator(), delta_g1], [E::G2Affine::generator(), public.delta_g2]);
    let checks = [
        ("alpha", first_public.alpha_g1 == public.alpha_g1),
        ("beta", first.beta_g1 == key.beta_g1 && first_public.beta_g2 == public.beta_g2),
        ("gamma", first_public.gamma_g2 == public.gamma_g2),
        ("delta", key.delta_g1 == delta_g1 && same_ratio::<E>(deltas.0, deltas.1)),
        ("IC", first_public.public_bases == public.public_bases),
        // Equal matrices have as many rows, so the H queries are then equally long.
        ("the list of coefficients", first.matrices == key.matrices),
        ("the A query", first.a == key.a),
        ("the B query in G1", first.b_g1 == key.b_g1),
        ("the B query in G2", first.b_g2 == key.b_g2),
    ];
    checks
        .iter()
        .find(|(_, holds)| !holds)
        .map_or(Ok(()), |&(part, _)| Err(Rejection::Changed { part }))
}

/// Checks that the L and H queries have been divided by δ, on one random combination of each. A wrong
/// query passes with a probability of 2^-128.
fn check_scaled_parts<E: Curve>(
    backend: &Backend,
    first: &FirstKey<E>,
    key: &KeyParts<E>,
) -> Result<()> {
    let weights = |len: usize| -> Vec<E::ScalarField> {
        (0..len).into_par_iter().map_init(thread_rng, |rng, _| rng.r#gen::<u128>().into()).collect()
    };
    let (of_l, quotient) = (weights(key.c.len()), weights(first.monomial_h.len()));
    // H takes the values of the quotient times X^n - 1 at the odd powers of a root of order 2n,
    // where that factor is -2. Keys that have been through bellman's format are right only for such
    // values.
    let finer_root = E::root_of_unity(key.h.len().ilog2() + 1).expect("a key's domain exists");
    let mut values = [&quotient[..], &[E::ScalarField::ZERO]].concat();
    vector::mul_powers(&mut values, -E::ScalarField::from(2u8), finer_root);
    backend.ntt(&mut values, finer_root.square())?;

    let combine = |bases, weights| backend.msms(bases, [weights]).map(|[sum]| sum);
    let delta = [E::G2Affine::generator(), key.verification_key.delta_g2];
    for (part, before, after) in [
        ("the L query", combine(&first.key.parts().c, &of_l)?, combine(&key.c, &of_l)?),
        ("the H query", combine(&first.monomial_h, &quotient)?, combine(&key.h, &values)?),
    ] {
        if !same_ratio::<E>([after, before], delta) {
            return Err(Rejection::Changed { part }.into());
        }
    }
    Ok(())
}
