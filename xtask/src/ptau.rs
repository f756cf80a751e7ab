//! Powers of tau from a secret that everyone knows: for tests only. snarkjs takes minutes to make
//! and prepare such a file, and its set-ups read only these parts of it.

use std::io;
use std::iter::successors;
use std::path::Path;

use ark_ec::PrimeGroup;
use ark_ec::scalar_mul::ScalarMul;
use ark_ff::{Field, batch_inversion};
use limbwise_circom::Curve;
use limbwise_fixtures::{container, uniform};

/// Whether the secrets look random, or are all 1, as `snarkjs powersoftau new` leaves them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Contributions {
    One,
    None,
}

pub(crate) fn write<E: Curve>(
    path: &Path,
    log_size: u32,
    contributions: Contributions,
) -> io::Result<()> {
    let [tau, alpha, beta] = match contributions {
        Contributions::One => uniform::<E::ScalarField>(2019, 3).try_into().expect("three secrets"),
        Contributions::None => [Field::ONE; 3],
    };
    let g1 = |scalars: &[_]| container::points(&E::G1::generator().batch_mul(scalars));
    let g2 = |scalars: &[_]| container::points(&E::G2::generator().batch_mul(scalars));
    let lagrange = |last, factor: E::ScalarField| -> Vec<_> {
        (0..=last)
            .flat_map(|log| lagrange_values::<E>(log, tau))
            .map(|value| value * factor)
            .collect()
    };
    let header = [container::modulus::<E::BaseField>(), container::words([log_size; 2])];
    let sections = [
        (1, header.concat()),
        (2, g1(&powers(tau, (2 << log_size) - 1))),
        (3, g2(&powers(tau, 2))),
        (4, g1(&[alpha])),
        (5, g1(&[beta])),
        (6, g2(&[beta])),
        (12, g1(&lagrange(log_size + 1, Field::ONE))),
        (13, g2(&lagrange(log_size, Field::ONE))),
        (14, g1(&lagrange(log_size, alpha))),
        (15, g1(&lagrange(log_size, beta))),
    ];
    container::write(path, b"ptau", 1, &sections)
}

fn powers<F: Field>(base: F, len: usize) -> Vec<F> {
    successors(Some(F::ONE), |power| Some(*power * base)).take(len).collect()
}

/// `L_i(tau) = w^i (tau^n - 1) / (n (tau - w^i))` on snarkjs' domain, or 1 if tau is w^i.
fn lagrange_values<E: Curve>(log_size: u32, tau: E::ScalarField) -> Vec<E::ScalarField> {
    let size = 1u64 << log_size;
    let rows = powers(E::root_of_unity(log_size).expect("a small domain"), size as usize);
    let mut inverses: Vec<_> =
        rows.iter().map(|row| (tau - row) * E::ScalarField::from(size)).collect();
    batch_inversion(&mut inverses);
    let vanishing = tau.pow([size]) - E::ScalarField::ONE;
    let value = |(row, inverse)| if row == tau { Field::ONE } else { row * vanishing * inverse };
    rows.into_iter().zip(inverses).map(value).collect()
}
