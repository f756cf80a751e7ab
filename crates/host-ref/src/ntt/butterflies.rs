//! The network of butterflies of Cooley and Tukey (1965), on field elements or on points.
//!
//! A block is a polynomial modulo `X^2h - t²`, and its butterflies split it into its remainders
//! modulo `X^h - t` and `X^h + t`. So a whole block shares the one twiddle factor t.

use ark_ff::Field;
use rayon::prelude::*;

use crate::vector;

/// Returns the twiddle factor of each block of a layer: the first `size / 2` powers of `root`, in
/// bit-reversed order. The table of a smaller transform is a prefix of this one.
///
/// # Panics
///
/// Unless `size` is a power of two, and the order of `root`.
pub(crate) fn twiddles<F: Field>(size: usize, root: F) -> Vec<F> {
    assert!(size.is_power_of_two(), "{size} is not a power of two");
    let primitive = match size {
        1 => root == F::ONE,
        _ => root.pow([size as u64 / 2]) == -F::ONE,
    };
    assert!(primitive, "{root} does not have order {size}");

    let mut table = vec![F::ONE];
    while table.len() < size / 2 {
        let len = table.len();
        table.extend_from_within(..);
        vector::mul_constant(&mut table[len..], root.pow([(size / 4 / len) as u64]));
    }
    table
}

/// Transforms `values`, and leaves the result in bit-reversed order.
///
/// `apply` replaces each pair of a low and a high value by `low ± twiddle * high`, where a twiddle
/// factor of `None` is 1. A parallel task has at least `grain` butterflies.
pub(crate) fn butterflies<T: Send, F: Sync>(
    values: &mut [T],
    twiddles: &[F],
    grain: usize,
    apply: &(impl Fn(&mut [T], &mut [T], Option<&F>) + Sync),
) {
    let apply = |low: &mut [T], high: &mut [T], block: usize| {
        apply(low, high, (block > 0).then(|| &twiddles[block]));
    };
    split(values, 0, grain, &apply);
}

/// Works depth first, so that a block stays in the cache once it fits there.
fn split<T: Send>(
    values: &mut [T],
    block: usize,
    grain: usize,
    apply: &(impl Fn(&mut [T], &mut [T], usize) + Sync),
) {
    let size = values.len();
    if size <= grain {
        for layer in 0..size.ilog2() {
            for (index, values) in values.chunks_exact_mut(size >> layer).enumerate() {
                let (low, high) = values.split_at_mut(values.len() / 2);
                apply(low, high, (block << layer) + index);
            }
        }
        return;
    }
    let (low, high) = values.split_at_mut(size / 2);
    let runs = low.par_chunks_mut(grain).zip(high.par_chunks_mut(grain));
    runs.for_each(|(low, high)| apply(low, high, block));
    rayon::join(
        || split(low, 2 * block, grain, apply),
        || split(high, 2 * block + 1, grain, apply),
    );
}
