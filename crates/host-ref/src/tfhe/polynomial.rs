//! Polynomials modulo X^N + 1, where N is a power of two.

use std::f64::consts::PI;

use super::torus::{Word, add_multiple, multiply_add, negated};

/// Up to this size, schoolbook multiplication is faster than Karatsuba's.
const SCHOOLBOOK: usize = 64;

/// Returns `X^power * p`. A negative power divides.
pub fn mul_monomial<W: Word>(p: &[W], power: i128) -> Vec<W> {
    let (size, mut product) = (p.len(), p.to_vec());
    for (index, coefficient) in p.iter().enumerate() {
        let to = (index as i128 + power).rem_euclid(2 * size as i128) as usize;
        product[to % size] = if to < size { *coefficient } else { negated(*coefficient) };
    }
    product
}

/// Returns `(X^power - 1) * p`.
pub fn mul_monomial_minus_one<W: Word>(p: &[W], power: i128) -> Vec<W> {
    add_multiple(&mul_monomial(p, power), -1, p)
}

/// Returns the exact negacyclic product, by Karatsuba's algorithm.
pub fn multiply<W: Word>(a: &[W], b: &[W]) -> Vec<W> {
    assert_eq!(a.len(), b.len());
    let whole = unreduced_product(a, b);
    let (low, high) = whole.split_at(a.len());
    add_multiple(low, -1, high)
}

/// Multiplies without reducing modulo X^N + 1. The result has 2N coefficients, of which the last is
/// zero.
fn unreduced_product<W: Word>(a: &[W], b: &[W]) -> Vec<W> {
    let (half, mut product) = (a.len() / 2, vec![W::wrap(0); 2 * a.len()]);
    let mut add = |start: usize, factor: W, terms: &[W]| {
        for (sum, term) in product[start..].iter_mut().zip(terms) {
            *sum = multiply_add(factor, *term, *sum);
        }
    };
    if a.len() <= SCHOOLBOOK {
        a.iter().enumerate().for_each(|(index, &factor)| add(index, factor, b));
        return product;
    }
    let ((a0, a1), (b0, b1)) = (a.split_at(half), b.split_at(half));
    add(half, W::wrap(1), &unreduced_product(&add_multiple(a0, 1, a1), &add_multiple(b0, 1, b1)));
    for (start, outer) in [(0, unreduced_product(a0, b0)), (2 * half, unreduced_product(a1, b1))] {
        add(start, W::wrap(1), &outer);
        add(half, W::wrap(-1), &outer);
    }
    product
}

/// Evaluates a polynomial with signed coefficients at exp(iπ(4k + 1) / N), which gives entry k of
/// its negacyclic FFT.
pub fn spectrum_at<W: Word>(p: &[W], k: usize) -> [f64; 2] {
    p.iter().enumerate().fold([0.0; 2], |[re, im], (index, coefficient)| {
        let turns = index * (4 * k + 1) % (2 * p.len());
        let (sin, cos) = (PI * turns as f64 / p.len() as f64).sin_cos();
        [re + cos * coefficient.signed() as f64, im + sin * coefficient.signed() as f64]
    })
}
