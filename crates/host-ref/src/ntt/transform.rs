//! The NTT of size n on W lanes, by the four-step method of Bailey, "FFTs in External or
//! Hierarchical Memory" (1990).
//!
//! Lane l transforms the n / W inputs whose index is l modulo W. Transforms of size W across the
//! lanes then join the results, and write them in natural order.

use ark_ff::Field;
use rayon::prelude::*;

use super::{butterflies, reversed, twiddles};
use crate::lanes::{Lanes, Transpose};

/// A parallel task covers this many rows of W elements.
const GRAIN: usize = 256;

/// The order in which a transform reads its input.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    Natural,
    /// Input i comes from index -i modulo n, which has the effect of inverting the root.
    Negated,
}

/// An NTT of one size, on any number of lanes.
pub(crate) trait Transform<F>: Send {
    /// Multiplies input i by `first * ratio^i`, and transforms the products.
    fn run(&mut self, values: &mut [F], order: Order, first: F, ratio: F);
}

/// The type of [`new_transform`].
pub(crate) type NewTransform<F> = fn(usize, F) -> Option<Box<dyn Transform<F>>>;

struct OnLanes<L: Lanes> {
    root: L::Element,
    twiddles: Vec<L::Element>,
    rows: Vec<L>,
}

/// Prepares a transform, unless it is too small for the lanes of `L`.
pub(crate) fn new_transform<L: Transpose>(
    size: usize,
    root: L::Element,
) -> Option<Box<dyn Transform<L::Element>>> {
    assert!(size.is_power_of_two(), "{size} is not a power of two");
    if size < L::WIDTH * L::WIDTH {
        return None;
    }
    let len = size / L::WIDTH;
    let twiddles = twiddles(len, root.pow([L::WIDTH as u64]));
    let rows = rayon::iter::repeat_n(L::splat(&root), len).with_min_len(GRAIN).collect();
    Some(Box::new(OnLanes::<L> { root, twiddles, rows }))
}

impl<L: Transpose> Transform<L::Element> for OnLanes<L> {
    fn run(
        &mut self,
        values: &mut [L::Element],
        order: Order,
        first: L::Element,
        ratio: L::Element,
    ) {
        assert_eq!(values.len(), self.rows.len() * L::WIDTH, "the size of the plan");
        self.load(values, order, first, ratio);
        butterflies(&mut self.rows, &self.twiddles, GRAIN, &apply);
        self.join_lanes(values);
    }
}

impl<L: Transpose> OnLanes<L> {
    fn load(&mut self, values: &[L::Element], order: Order, first: L::Element, ratio: L::Element) {
        let input = |index: usize| match order {
            Order::Natural => &values[index],
            Order::Negated => &values[index.wrapping_neg() & (values.len() - 1)],
        };
        let is_scaled = [first, ratio].map(|factor| factor != Field::ONE);
        self.rows.par_chunks_mut(GRAIN).enumerate().for_each(|(task, rows)| {
            let start = task * GRAIN * L::WIDTH;
            L::vectorized(
                #[inline(always)]
                || {
                    let (mut factors, step) = powers::<L>(first, ratio, start);
                    for (row, index) in rows.iter_mut().zip((start..).step_by(L::WIDTH)) {
                        *row = L::load(|lane| input(index + lane));
                        if is_scaled != [false; 2] {
                            *row = *row * factors;
                        }
                        if is_scaled[1] {
                            factors = factors * step;
                        }
                    }
                },
            );
        });
    }

    /// Output `k + j n / W` is entry j of the transform of the W values `root^(l k) * lane_l[k]`.
    fn join_lanes(&self, values: &mut [L::Element]) {
        let len = self.rows.len();
        let mut tasks = Vec::from_iter((0..len.div_ceil(GRAIN)).map(|_| Vec::new()));
        for (index, run) in values.chunks_mut(GRAIN.min(len)).enumerate() {
            tasks[index % len.div_ceil(GRAIN)].push(run);
        }
        tasks.into_par_iter().enumerate().for_each(|(task, mut outputs)| {
            L::vectorized(
                #[inline(always)]
                || self.join_rows(task * GRAIN, &mut outputs),
            );
        });
    }

    /// Computes a run of outputs from k = `start` for each j, with W values of k at a time.
    #[inline(always)]
    fn join_rows(&self, start: usize, outputs: &mut [&mut [L::Element]]) {
        let row = |k: usize| self.rows[reversed(k, self.rows.len())];
        if L::WIDTH == 1 {
            let places = outputs[0].chunks_mut(1).zip(start..);
            return places.for_each(|(place, k)| row(k).store(place, |value| value));
        }
        let (mut roots, step) = powers::<L>(Field::ONE, self.root, start);
        let mut square = vec![roots; L::WIDTH];
        for offset in (0..outputs[0].len()).step_by(L::WIDTH) {
            for (index, place) in square.iter_mut().enumerate() {
                *place = row(start + offset + index);
            }
            L::transpose(&mut square);
            let mut power = roots;
            for lane in &mut square[1..] {
                (*lane, power) = (*lane * power, power * roots);
            }
            butterflies(&mut square, &self.twiddles, L::WIDTH, &apply);
            for (j, output) in outputs.iter_mut().enumerate() {
                let places = &mut output[offset..][..L::WIDTH];
                square[reversed(j, L::WIDTH)].store(places, |value| value);
            }
            roots = roots * step;
        }
    }
}

/// Returns `first * ratio^(start + l)` in lane l, and the factor that leads to the next W powers.
#[inline(always)]
fn powers<L: Lanes>(first: L::Element, ratio: L::Element, start: usize) -> (L, L) {
    let mut terms = vec![first * ratio.pow([start as u64])];
    (1..L::WIDTH).for_each(|lane| terms.push(terms[lane - 1] * ratio));
    (L::load(|lane| &terms[lane]), L::splat(&ratio.pow([L::WIDTH as u64])))
}

#[inline(always)]
fn apply<L: Lanes>(low: &mut [L], high: &mut [L], twiddle: Option<&L::Element>) {
    L::vectorized(
        #[inline(always)]
        || {
            let factor = L::splat(twiddle.unwrap_or(&Field::ONE));
            for (low, high) in low.iter_mut().zip(high) {
                let product = if twiddle.is_some() { *high * factor } else { *high };
                (*low, *high) = (*low + product, *low - product);
            }
        },
    );
}
