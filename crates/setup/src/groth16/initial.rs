//! The first key of a circuit, whose γ and δ are 1.

use std::io::Write;

use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::Field;
use limbwise_circom::groth16::{Ceremony, KeyParts, ProvingKey, Reduction, VerificationKey};
use limbwise_circom::ptau::{Powers, Series};
use limbwise_circom::{Error as FileError, R1cs};
use rayon::prelude::*;

use super::hash::Hasher;
use super::{Summary, overrun};
use crate::curve::{Curve, Inputs, Ptau, on_circuit};
use crate::error::InFile;
use crate::{Backend, Input, ReadSeek, Result, kernels, step};

/// snarkjs hashes the H query in blocks of this many points, and never shortens the last block unless
/// it is the only one.
const HASHED_BLOCK: usize = 1 << 14;
/// One parallel task subtracts this many points, which share an inversion.
const TASK: usize = 1 << 10;

pub(super) struct FirstKey<E: Curve> {
    pub(super) key: ProvingKey<E>,
    pub(super) circuit_hash: [u8; 64],
    /// The H query for the quotient's n − 1 coefficients. The hash covers only this form.
    pub(super) monomial_h: Vec<E::G1Affine>,
}

pub(super) fn run(
    backend: &Backend,
    r1cs: &mut dyn ReadSeek,
    ptau: &mut dyn ReadSeek,
    zkey: &mut dyn Write,
) -> Result<Summary> {
    on_circuit!(r1cs, ptau, run_on(backend, zkey))
}

fn run_on<E: Curve>(
    Inputs { circuit, mut ptau }: Inputs<E>,
    backend: &Backend,
    zkey: &mut dyn Write,
) -> Result<Summary> {
    let rows = domain_size(&circuit, &ptau)?;
    kernels::load(backend, &[kernels::sums::<E::G1Config>, kernels::sums::<E::G2Config>])?;
    let FirstKey { key, circuit_hash, .. } = FirstKey::new(backend, circuit, rows, &mut ptau)?;
    let ceremony = Ceremony { circuit_hash, contributions: Vec::new() };
    step!("writing the key");
    key.write_with(zkey, &ceremony)?;
    Ok(Summary::of(&key, ceremony))
}

/// Returns the number of rows in a circuit's key, if the powers of tau are enough for it.
pub(super) fn domain_size<E: Curve>(circuit: &R1cs<E>, ptau: &Ptau<E>) -> Result<usize> {
    let constraints = circuit.matrices()[0].rows();
    let rows = (constraints + circuit.public_len() + 1).next_power_of_two().max(2);
    let max = Powers::<E>::MAX_PREPARED_LOG_SIZE;
    if rows.ilog2() > max {
        let expected = format_args!("at most 2^{max}, with one for each public signal");
        return Err(FileError::invalid("constraints", expected, constraints)).in_file(Input::R1cs);
    }
    ptau.check_prepared_for(rows.ilog2()).in_file(Input::Ptau)?;
    Ok(rows)
}

impl<E: Curve> FirstKey<E> {
    /// `rows` is the circuit's [`domain_size`].
    pub(super) fn new(
        backend: &Backend,
        circuit: R1cs<E>,
        rows: usize,
        ptau: &mut Ptau<E>,
    ) -> Result<Self> {
        let parts = parts(backend, circuit, rows, ptau)?;
        step!("hashing the circuit");
        let mut monomial_h = monomial_h_query::<E>(parts.h.len(), ptau).in_file(Input::Ptau)?;
        let circuit_hash = circuit_hash(&parts, &monomial_h);
        monomial_h.truncate(parts.h.len() - 1);
        Ok(Self { key: ProvingKey::new(parts)?, circuit_hash, monomial_h })
    }
}

/// A signal's polynomial in A, B or C interpolates its column of that matrix. So its value at τ is
/// the product of the column and the Lagrange basis.
fn parts<E: Curve>(
    backend: &Backend,
    circuit: R1cs<E>,
    rows: usize,
    ptau: &mut Ptau<E>,
) -> Result<KeyParts<E>> {
    let (signals, public_len) = (circuit.witness_len(), circuit.public_len());
    let ([mut a, mut b, c], log_size) = (circuit.into_matrices(), rows.ilog2());

    // A row for each public signal makes their polynomials independent, as soundness requires.
    (0..=public_len as u32).for_each(|signal| a.push_row([(signal, Field::ONE)]));
    for matrix in [&mut a, &mut b] {
        (matrix.rows()..rows).for_each(|_| matrix.push_row([]));
    }
    step!("sorting the terms by signal");
    let columns: Vec<_> =
        [&a, &b, &c].par_iter().map(|matrix| matrix.transposed(signals)).collect();
    let (in_a, in_b, in_c) = (&columns[0], &columns[1], &columns[2]);

    let zeros = || rayon::iter::repeat_n(E::G1Affine::zero(), signals).collect::<Vec<_>>();
    let (mut a_query, mut b_query, mut public_bases) = (zeros(), zeros(), zeros());
    let mut basis = |series| ptau.lagrange_g1(series, log_size).in_file(Input::Ptau);
    let plain = basis(Series::Tau)?;
    step!("computing the A and B queries in G1");
    backend.add_product(&mut a_query, in_a, &plain)?;
    backend.add_product(&mut b_query, in_b, &plain)?;
    step!("computing the L query");
    backend.add_product(&mut public_bases, in_c, &{ plain })?;
    backend.add_product(&mut public_bases, in_a, &basis(Series::Beta)?)?;
    backend.add_product(&mut public_bases, in_b, &basis(Series::Alpha)?)?;
    let l_query = public_bases.split_off(public_len + 1);
    public_bases.shrink_to_fit();

    step!("computing the B query in G2");
    let mut b_g2: Vec<_> = rayon::iter::repeat_n(E::G2Affine::zero(), signals).collect();
    backend.add_product(&mut b_g2, in_b, &ptau.lagrange_g2(log_size).in_file(Input::Ptau)?)?;
    drop(columns);

    // The quotient is evaluated at the odd points of the domain of twice the size.
    let finer = ptau.lagrange_g1(Series::Tau, log_size + 1).in_file(Input::Ptau)?;
    let mut first = |series| ptau.powers_g1(series, 0..1).in_file(Input::Ptau);
    let (alpha_g1, beta_g1) = (first(Series::Alpha)?[0], first(Series::Beta)?[0]);
    let (beta_g2, one) = (ptau.beta_g2().in_file(Input::Ptau)?, E::G2Affine::generator());
    Ok(KeyParts {
        verification_key: VerificationKey {
            alpha_g1,
            beta_g2,
            gamma_g2: one,
            delta_g2: one,
            public_bases,
        },
        beta_g1,
        delta_g1: E::G1Affine::generator(),
        matrices: [a, b],
        reduction: Reduction::Snarkjs,
        a: a_query,
        b_g1: b_query,
        b_g2,
        c: l_query,
        h: finer.par_chunks(2).map(|pair| pair[1]).collect(),
    })
}

/// Hashes the key as bellman would store it.
fn circuit_hash<E: Curve>(key: &KeyParts<E>, monomial_h: &[E::G1Affine]) -> [u8; 64] {
    let public = &key.verification_key;
    let hasher = Hasher::default()
        .points(&[public.alpha_g1, key.beta_g1])
        .points(&[public.beta_g2, public.gamma_g2])
        .points(&[key.delta_g1])
        .points(&[public.delta_g2])
        .list(&public.public_bases)
        .count(key.h.len() - 1)
        .points(monomial_h);
    hasher.list(&key.c).list(&key.a).list(&key.b_g1).list(&key.b_g2).finish()
}

/// Returns the points `τ^i (τ^n - 1)` that snarkjs hashes: n − 1 of them, or n in a large circuit.
fn monomial_h_query<E: Curve>(
    rows: usize,
    ptau: &mut Ptau<E>,
) -> Result<Vec<E::G1Affine>, FileError> {
    let len = if rows <= HASHED_BLOCK { rows - 1 } else { rows };
    let overruns = len == 1 << ptau.log_size();
    let powers = ptau.powers_g1(Series::Tau, 0..rows + len - usize::from(overruns))?;
    let (low, high) = powers.split_at(rows);
    let subtract = |(high, low): (&[E::G1Affine], &[E::G1Affine])| {
        E::G1::normalize_batch(&Vec::from_iter(high.iter().zip(low).map(|(&high, low)| high - low)))
    };
    let mut query: Vec<_> =
        high.par_chunks(TASK).zip(low.par_chunks(TASK)).flat_map_iter(subtract).collect();
    if overruns {
        query.push(overrun::difference::<E>(&ptau.bytes_after_tau_g1()?, low[rows - 1]));
    }
    Ok(query)
}
