//! The radix-2 number-theoretic transform, with input and output in natural order.
//!
//! A domain of size n is the coset `shift * <root>`, whose point `i` is `shift * root^i`. The root
//! is a parameter because libraries disagree on it.
//!
//! Every transform panics unless n is a power of two and `root` has order exactly n.

use std::ops::{Add, Mul, Sub};

use ark_ff::Field;
use rayon::prelude::*;

use crate::{CHUNK, polynomial, vector};

/// Turns the coefficients of a polynomial into its values on the domain.
pub fn forward<F: Field>(values: &mut [F], root: F, shift: F) {
    vector::mul_powers(values, F::ONE, shift);
    transform(values, root, CHUNK);
}

/// Turns the values of a polynomial on the domain into its coefficients.
///
/// # Panics
///
/// If `shift` is zero.
pub fn inverse<F: Field>(values: &mut [F], root: F, shift: F) {
    let invert = |x: F| x.inverse().expect("size, root and shift are not zero");
    transform(values, invert(root), CHUNK);
    let size = F::from(values.len() as u64);
    vector::mul_powers(values, invert(size), invert(shift));
}

/// The low-degree extension: takes a polynomial's evaluations on one domain, and returns those on
/// another domain of size `2^big_log_size`.
pub fn extend<F: Field>(
    values: &[F],
    root: F,
    shift: F,
    big_log_size: u32,
    big_root: F,
    big_shift: F,
) -> Vec<F> {
    let mut coefficients = values.to_vec();
    inverse(&mut coefficients, root, shift);
    polynomial::values_on_coset(&coefficients, big_log_size, big_root, big_shift)
}

/// Applies the bit-reversal permutation.
///
/// # Panics
///
/// If the length is not a power of two.
pub fn bit_reverse<T>(values: &mut [T]) {
    let size = values.len();
    assert!(size.is_power_of_two(), "{size} is not a power of two");
    for index in 1..size {
        let reversed = index.reverse_bits() >> (usize::BITS - size.ilog2());
        if index < reversed {
            values.swap(index, reversed);
        }
    }
}

/// The decimation-in-time FFT of Cooley and Tukey (1965), on field elements or on points. A
/// parallel task has at least `grain` butterflies.
pub(crate) fn transform<F: Field, T>(values: &mut [T], root: F, grain: usize)
where
    T: Copy + Send + Add<Output = T> + Sub<Output = T> + Mul<F, Output = T>,
{
    bit_reverse(values);
    let size = values.len();
    let primitive = match size {
        1 => root == F::ONE,
        _ => root.pow([size as u64 / 2]) == -F::ONE,
    };
    assert!(primitive, "{root} does not have order {size}");

    let twiddles = vector::powers(F::ONE, root, size / 2);

    for half in (0..size.ilog2()).map(|layer| 1 << layer) {
        let stride = size / (2 * half);
        let butterfly = |(index, (low, high)): (usize, (&mut T, &mut T))| {
            let product = *high * twiddles[index * stride];
            (*low, *high) = (*low + product, *low - product);
        };
        // Early layers have many small blocks, and late ones a few large blocks.
        let blocks = values.par_chunks_mut(2 * half);
        blocks.with_min_len(grain.div_ceil(half)).for_each(|block| {
            let (low, high) = block.split_at_mut(half);
            if half <= grain {
                low.iter_mut().zip(high).enumerate().for_each(butterfly);
            } else {
                low.par_iter_mut().zip(high).enumerate().for_each(butterfly);
            }
        });
    }
}
