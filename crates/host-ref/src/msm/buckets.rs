//! Buckets of affine points, whose additions are put off until a batch of them is due.
//!
//! A bucket holds at most one point. A second point takes the first out, and the two wait in a
//! queue. Their sum goes back to the bucket like any other point. So no addition of a batch depends
//! on another, and the batches stay full even if all points go to one bucket.

use std::mem;

use ark_ec::short_weierstrass::{Affine, Bucket as Xyzz, Projective, SWCurveConfig};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::AdditiveGroup;

use super::{AddPairs, add_pairs};
use crate::lanes;

/// Up to this many additions share an inversion. Their points fit in the L2 cache beside the buckets.
const MAX_BATCH: usize = 1024;

pub(super) struct Buckets<C: SWCurveConfig> {
    points: Vec<Affine<C>>,
    is_full: Vec<bool>,
    queue: Queue<C>,
    /// The queue that is not being filled, kept for its memory.
    spare: Queue<C>,
    add_pairs: AddPairs<C>,
}

/// The additions that are due, each with the bucket of its sum.
struct Queue<C: SWCurveConfig> {
    /// Only the first `len` pairs are due. The rest is room to write to.
    pairs: Vec<[Affine<C>; 2]>,
    buckets: Vec<usize>,
    len: usize,
    doubles: Vec<(Projective<C>, usize)>,
}

impl<C: SWCurveConfig> Queue<C> {
    fn new(capacity: usize) -> Self {
        let pairs = vec![[Affine::identity(); 2]; capacity];
        Self { pairs, buckets: vec![0; capacity], len: 0, doubles: Vec::new() }
    }

    fn additions(&self) -> usize {
        self.len + self.doubles.len()
    }
}

impl<C: SWCurveConfig> Buckets<C> {
    /// Makes `len` empty buckets, with batches that suit about that many `points` in all.
    pub(super) fn new(len: usize, points: usize) -> Self {
        let batch = (points / 2).clamp(1, MAX_BATCH);
        Self {
            points: vec![Affine::identity(); len],
            is_full: vec![false; len],
            queue: Queue::new(batch),
            spare: Queue::new(batch),
            add_pairs: lanes::kernel().unwrap_or(add_pairs::<C, C::BaseField>),
        }
    }

    /// Adds a finite point to a bucket.
    #[inline(always)]
    pub(super) fn add(&mut self, bucket: usize, point: &Affine<C>) {
        self.put(bucket, point);
        while self.queue.additions() == self.queue.pairs.len() {
            self.run_queue();
        }
    }

    /// Splits the buckets into windows of `2^log_len`, and returns for each the sum of its buckets
    /// times 1, 2, 3 and so on.
    ///
    /// With a window written as a matrix, a bucket's weight is a multiple of its row plus its
    /// column. So the sums of the rows and columns, which are batched too, leave little to weight.
    pub(super) fn weighted_sums(mut self, log_len: usize) -> Vec<Projective<C>> {
        let log_columns = log_len / 2;
        let (rows, columns) = (1 << (log_len - log_columns), 1 << log_columns);
        let buckets = self.take(self.points.len() / (rows * columns) * (rows + columns));
        for (index, point) in buckets.iter().enumerate().filter(|(_, point)| !point.is_zero()) {
            let window = (index >> log_len) * (rows + columns);
            let (row, column) = (index >> log_columns & (rows - 1), index & (columns - 1));
            self.add(window + column, point);
            if row > 0 {
                self.add(window + columns + row, point);
            }
        }
        let window_sum = |sums: &[Affine<C>]| {
            super::shifted(running_sums(&sums[columns + 1..]), log_columns)
                + running_sums(&sums[..columns])
        };
        self.take(0).chunks(rows + columns).map(window_sum).collect()
    }

    /// Returns the sum in each bucket, and leaves `len` empty buckets.
    fn take(&mut self, len: usize) -> Vec<Affine<C>> {
        while self.queue.additions() > 0 {
            self.run_queue();
        }
        let mut sums = mem::replace(&mut self.points, vec![Affine::identity(); len]);
        let is_full = mem::replace(&mut self.is_full, vec![false; len]);
        let empty = sums.iter_mut().zip(is_full).filter(|(_, is_full)| !is_full);
        empty.for_each(|(sum, _)| *sum = Affine::identity());
        sums
    }

    /// No branch predicts whether a bucket is full. So the pair is always written, and counted only
    /// if it is.
    #[inline(always)]
    fn put(&mut self, bucket: usize, point: &Affine<C>) {
        let (held, queue) = (&mut self.points[bucket], &mut self.queue);
        let was_full = self.is_full[bucket];
        self.is_full[bucket] = !was_full;
        if held.x == point.x && was_full {
            // Opposite points cancel, and equal ones need the formula for doubling.
            if held.y == point.y {
                queue.doubles.push((point.into_group().double(), bucket));
            }
            return;
        }
        let pair = &mut queue.pairs[queue.len];
        (pair[0], pair[1], queue.buckets[queue.len]) = (*held, *point, bucket);
        queue.len += usize::from(was_full);
        *held = *point;
    }

    /// Does the additions that are due. Each sum queues at most one more, so the new queue has room.
    fn run_queue(&mut self) {
        mem::swap(&mut self.queue, &mut self.spare);
        let mut due = mem::replace(&mut self.spare, Queue::new(0));
        let pairs = &mut due.pairs[..mem::take(&mut due.len)];
        (self.add_pairs)(pairs);
        for ([sum, _], &bucket) in pairs.iter().zip(&due.buckets) {
            self.put(bucket, sum);
        }
        if !due.doubles.is_empty() {
            let (doubles, buckets): (Vec<_>, Vec<_>) = due.doubles.drain(..).unzip();
            let doubles = Projective::normalize_batch(&doubles).into_iter().zip(buckets);
            doubles.filter(|(sum, _)| !sum.is_zero()).for_each(|(sum, at)| self.put(at, &sum));
        }
        self.spare = due;
    }
}

/// Returns the sum of `(i + 1) * points[i]`, as point i is part of i + 1 suffix sums.
fn running_sums<C: SWCurveConfig>(points: &[Affine<C>]) -> Projective<C> {
    let (mut suffix, mut total) = (Xyzz::<C>::ZERO, Xyzz::ZERO);
    for point in points.iter().rev() {
        suffix += point;
        total += &suffix;
    }
    total.into()
}
