//! Multi-scalar multiplication (MSM) by Pippenger's bucket method, with signed digits and batched
//! affine additions.
//!
//! See N. Pippenger, "On the evaluation of powers and related problems", 1976.

mod affine;
mod buckets;
mod digits;
mod schedule;

use std::hint::select_unpredictable;
use std::ops::{Range, RangeInclusive};

use ark_ec::AffineRepr;
use ark_ec::short_weierstrass::{Affine, Projective, SWCurveConfig};
use ark_ff::AdditiveGroup;
use rayon::prelude::*;

pub(crate) use affine::{AddPairs, add_pairs};
use buckets::Buckets;
use digits::{Digits, bit_len};
use schedule::Schedule;

/// The terms are prepared in blocks of this many.
const BLOCK: usize = 1 << 10;

/// Terms are grouped by the bits in their scalars, and each class gets windows of its own. So the
/// bits and bytes of a witness are not scanned again for each window of its few long values.
const CLASSES: [RangeInclusive<u16>; 3] = [1..=8, 9..=128, 129..=u16::MAX];

/// Consecutive terms of an MSM.
struct Block<'a, C: SWCurveConfig> {
    bases: &'a [Affine<C>],
    scalars: &'a [C::ScalarField],
    /// The bits in each scalar, or 0 if the term adds nothing.
    bit_lens: Vec<u16>,
}

/// Returns the sum of `scalars[i] * bases[i]`, on any short-Weierstrass curve. The bases must be in
/// the subgroup of prime order.
///
/// The time depends on the scalars: zeros and bases at infinity are skipped, and a small scalar or
/// the negation of one costs a single addition.
///
/// # Panics
///
/// Panics if the two lengths differ.
pub fn msm<C: SWCurveConfig>(bases: &[Affine<C>], scalars: &[C::ScalarField]) -> Projective<C> {
    assert_eq!(bases.len(), scalars.len(), "one scalar for each base");
    let blocks = map(bases.len().div_ceil(BLOCK), &|index| {
        let range = index * BLOCK..bases.len().min((index + 1) * BLOCK);
        let (bases, scalars) = (&bases[range.clone()], &scalars[range]);
        let bits = |(base, k): (&Affine<C>, _)| if base.is_zero() { 0 } else { bit_len(k) };
        Block { bases, scalars, bit_lens: bases.iter().zip(scalars).map(bits).collect() }
    });
    map(CLASSES.len(), &|class| class_sum(&blocks, &CLASSES[class])).into_iter().sum()
}

/// Returns the sum of the terms whose scalars have a length in `class`.
fn class_sum<C: SWCurveConfig>(blocks: &[Block<C>], class: &RangeInclusive<u16>) -> Projective<C> {
    let lens = blocks.iter().flat_map(|block| &block.bit_lens).filter(|len| class.contains(len));
    let (terms, bits) = lens.fold((0, 0), |(terms, bits), &len| (terms + 1, len.max(bits)));
    if terms == 0 {
        return Projective::ZERO;
    }
    let Schedule { width, windows, windows_per_task, parts } =
        Schedule::new(terms, bits.into(), rayon::current_num_threads());
    let digits = map(blocks.len(), &|index| {
        let Block { scalars, bit_lens, .. } = &blocks[index];
        let terms = (0..).zip(bit_lens).filter(|(_, len)| class.contains(len));
        Digits::new(scalars, terms.map(|(term, _)| term).collect(), width, windows)
    });

    let sums = map(windows.div_ceil(windows_per_task) * parts, &|task| {
        let (first, part) = (task / parts * windows_per_task, task % parts);
        // Parts take blocks in turn, because the scalars of one class often lie together.
        let blocks = blocks.iter().zip(&digits).skip(part).step_by(parts);
        windows_sum(blocks, first..windows.min(first + windows_per_task), width)
    });
    let groups = sums.chunks(parts).map(|parts| parts.iter().sum());
    horner(groups, width * windows_per_task)
}

/// Returns the sum of the terms with only their digits in `windows`, shifted down to the first.
fn windows_sum<'a, C: SWCurveConfig>(
    blocks: impl Iterator<Item = (&'a Block<'a, C>, &'a Digits)> + Clone,
    windows: Range<usize>,
    width: usize,
) -> Projective<C> {
    let terms: usize = blocks.clone().map(|(_, digits)| digits.terms.len()).sum();
    let mut buckets = Buckets::new(windows.len() << (width - 1), windows.len() * terms);
    for (block, digits) in blocks {
        for (index, window) in windows.clone().enumerate() {
            for (&term, &digit) in digits.terms.iter().zip(digits.window(window)) {
                if digit != 0 {
                    let bucket = (index << (width - 1)) + usize::from(digit.unsigned_abs()) - 1;
                    let base = &block.bases[usize::from(term)];
                    buckets.add(bucket, select_unpredictable(digit < 0, &-*base, base));
                }
            }
        }
    }
    horner(buckets.weighted_sums(width - 1).into_iter(), width)
}

/// Returns the sum of `2^(i * bits) * points[i]`.
fn horner<C: SWCurveConfig>(
    points: impl DoubleEndedIterator<Item = Projective<C>>,
    bits: usize,
) -> Projective<C> {
    points.rfold(Projective::ZERO, |high, point| shifted(high, bits) + point)
}

fn shifted<C: SWCurveConfig>(point: Projective<C>, bits: usize) -> Projective<C> {
    (0..bits).fold(point, |point, _| point.double())
}

/// Runs each task as a job of its own. A `dyn` task keeps rayon's code from being compiled again
/// for each caller.
fn map<T: Send>(tasks: usize, task: &(dyn Fn(usize) -> T + Sync)) -> Vec<T> {
    (0..tasks).into_par_iter().with_max_len(1).map(task).collect()
}
