//! The radix-2 number-theoretic transform, with input and output in natural order.
//!
//! A domain of size n is the coset `shift * <root>`, whose point `i` is `shift * root^i`. The root
//! is a parameter because libraries disagree on it.
//!
//! Every transform panics unless n is a power of two and `root` has order exactly n.

mod butterflies;
mod transform;

use ark_ff::Field;

use crate::{lanes, polynomial, vector};
pub(crate) use butterflies::{butterflies, twiddles};
pub(crate) use transform::{NewTransform, new_transform};
use transform::{Order, Transform};

/// The twiddle factors and the working memory for any number of transforms of one size.
pub(crate) struct Plan<F>(Box<dyn Transform<F>>);

impl<F: Field> Plan<F> {
    pub(crate) fn new(size: usize, root: F) -> Self {
        let on_lanes = lanes::kernel::<NewTransform<F>>().and_then(|new| new(size, root));
        Self(on_lanes.or_else(|| new_transform::<F>(size, root)).expect("one lane fits any size"))
    }

    /// Does what [`forward`] does.
    pub(crate) fn forward(&mut self, values: &mut [F], shift: F) {
        self.0.run(values, Order::Natural, F::ONE, shift);
    }

    /// Does what [`inverse`] does.
    pub(crate) fn inverse(&mut self, values: &mut [F], shift: F) {
        let invert = |x: F| x.inverse().expect("size and shift are not zero");
        self.0.run(values, Order::Negated, invert(F::from(values.len() as u64)), F::ONE);
        if shift != F::ONE {
            vector::mul_powers(values, F::ONE, invert(shift));
        }
    }
}

/// Turns the coefficients of a polynomial into its values on the domain.
pub fn forward<F: Field>(values: &mut [F], root: F, shift: F) {
    Plan::new(values.len(), root).forward(values, shift);
}

/// Turns the values of a polynomial on the domain into its coefficients.
///
/// # Panics
///
/// If `shift` is zero.
pub fn inverse<F: Field>(values: &mut [F], root: F, shift: F) {
    Plan::new(values.len(), root).inverse(values, shift);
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
        let reversed = reversed(index, size);
        if index < reversed {
            values.swap(index, reversed);
        }
    }
}

/// Reverses the bits of an index below `size`, which is a power of two.
fn reversed(index: usize, size: usize) -> usize {
    index.reverse_bits().unbounded_shr(usize::BITS - size.ilog2())
}
