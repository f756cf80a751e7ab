//! The width of an MSM's windows, and its division into parallel tasks.

/// Wider digits would not fit an `i16`, nor their buckets the L2 cache.
const MAX_WIDTH: usize = 15;

/// The cost of a bucket, in batched additions. It takes two, and saves one on its first point.
const BUCKET_COST: f64 = 1.5;

/// The cost of weighting the sum of one row or column of buckets, in batched additions.
const WEIGHTING_COST: f64 = 12.0;

/// The cost of a task's last batches, which are nearly empty, in batched additions.
const TASK_COST: f64 = 1000.0;

/// A task takes several windows if one has fewer additions than this.
const MIN_ADDITIONS: usize = 1 << 13;

/// Each task adds one part of the terms into the buckets of a few windows.
#[derive(Clone, Copy)]
pub(super) struct Schedule {
    /// The bits in a digit.
    pub(super) width: usize,
    pub(super) windows: usize,
    pub(super) windows_per_task: usize,
    pub(super) parts: usize,
}

impl Schedule {
    /// Returns the schedule that should end soonest, for `terms` scalars of up to `bits` bits.
    pub(super) fn new(terms: usize, bits: usize, threads: usize) -> Self {
        let candidate = |width: usize, parts: usize| {
            // The last digit needs a spare bit for the carry of the one before.
            let windows = (bits + 1).div_ceil(width);
            let windows_per_task = (MIN_ADDITIONS * parts / terms).clamp(1, windows);
            Self { width, windows, windows_per_task, parts }
        };
        let parts = || (0..=(terms / MIN_ADDITIONS).max(1).ilog2()).map(|log| 1 << log);
        let all = (2..=MAX_WIDTH).flat_map(|width| parts().map(move |n| candidate(width, n)));
        let time = |schedule: &Self| schedule.time(terms as f64, threads as f64);
        all.min_by(|a, b| time(a).total_cmp(&time(b))).expect("there are candidates")
    }

    /// Estimates the time as an even share of all tasks, plus the wait for the last one.
    fn time(&self, terms: f64, threads: f64) -> f64 {
        let buckets = f64::from(1 << (self.width - 1));
        let weighting = BUCKET_COST * buckets + WEIGHTING_COST * 2.0 * buckets.sqrt();
        let per_task = self.windows_per_task as f64;
        let task = per_task * (terms / self.parts as f64 + weighting) + TASK_COST;
        let tasks = (self.windows * self.parts) as f64 / per_task;
        task * (tasks + (threads - 1.0) / 2.0) / threads
    }
}
