//! Multilinear polynomials as their values on the hypercube, and the layers and sums of GKR.
//!
//! The first variable is the top bit of an index. A gate takes two neighbouring values.

use ark_ff::Field;

/// `scale · eq(x, y)` for each `x` of the hypercube.
pub fn eq_table<F: Field>(y: &[F], scale: F) -> Vec<F> {
    y.iter().fold(vec![scale], |table, &y| {
        table.into_iter().flat_map(|entry| [entry * (F::ONE - y), entry * y]).collect()
    })
}

/// The polynomial in the other variables that is left when the first is `to`.
pub fn fix_first_variable<F: Field>(values: &[F], to: F) -> Vec<F> {
    let (at_zero, at_one) = values.split_at(values.len() / 2);
    at_zero.iter().zip(at_one).map(|(&a, &b)| a + to * (b - a)).collect()
}

/// The next layer of a grand product.
pub fn multiply_pairs<F: Field>(factors: &[F]) -> Vec<F> {
    factors.as_chunks().0.iter().map(|&[a, b]| a * b).collect()
}

/// The numerators and the denominators of the next layer of a logup sum.
pub fn add_pairs<F: Field>(numerators: &[F], denominators: &[F]) -> [Vec<F>; 2] {
    let pairs = numerators.as_chunks().0.iter().zip(denominators.as_chunks().0);
    [pairs.map(|(&[a, b], &[c, d])| a * d + b * c).collect(), multiply_pairs(denominators)]
}

/// The sums of `eq[i]` times product `i`, with the factors' first variable at 0 and at 2.
pub fn product_round_sums<F: Field>(factors: &[F], eq: &[F]) -> [F; 2] {
    at_zero_and_two(|to| inner_product(eq, &multiply_pairs(&fix_first_variable(factors, to))))
}

/// The same for a logup sum, whose gate is its numerator plus `lambda` times its denominator.
pub fn logup_round_sums<F: Field>(
    numerators: &[F],
    denominators: &[F],
    lambda: F,
    eq: &[F],
) -> [F; 2] {
    at_zero_and_two(|to| {
        let [above, below] =
            add_pairs(&fix_first_variable(numerators, to), &fix_first_variable(denominators, to));
        inner_product(eq, &above) + lambda * inner_product(eq, &below)
    })
}

fn at_zero_and_two<F: Field>(sum: impl Fn(F) -> F) -> [F; 2] {
    [F::ZERO, F::ONE.double()].map(sum)
}

fn inner_product<F: Field>(a: &[F], b: &[F]) -> F {
    a.iter().zip(b).map(|(&a, b)| a * b).sum()
}
