//! Divides witnesses into batches, and lets the host finish one batch while the GPU works on the next.

use limbwise_circom::WitnessError;
use limbwise_runtime::map_on_threads;
use parking_lot::{Condvar, Mutex};

use crate::snark::{Error, Outcomes};

/// A batch of this many rows in all fills an H100, so a larger one would only take memory.
const LOG_BATCH_ROWS: u32 = 21;
/// With more proofs in a batch, the host's work on the last batch would outlast the gain.
const MAX_BATCH: usize = 256;
/// A circuit of which fewer fit in a batch fills the GPU by itself.
const MIN_BATCH: usize = 8;
/// One batch is uploaded while another is computed.
const MAX_TURNS: usize = 2;

/// How many proofs use a prover's devices at once.
#[derive(Debug)]
pub(crate) struct Schedule {
    pub(crate) batch_len: usize,
    turns: usize,
    taken: Mutex<usize>,
    returned: Condvar,
}

/// The right to use the devices for one batch.
pub(crate) struct Turn<'a>(&'a Schedule);

/// Returns the most proofs that are worth one batch, if memory is no object.
pub(crate) fn full_batch(log_size: u32) -> usize {
    let fitting = (1usize << LOG_BATCH_ROWS).unbounded_shr(log_size).min(MAX_BATCH);
    if fitting < MIN_BATCH { 1 } else { fitting }
}

impl Schedule {
    /// `room` is the number of proofs for which the devices have memory.
    pub(crate) fn new(log_size: u32, shards: usize, room: usize) -> Self {
        let turns = room.clamp(1, MAX_TURNS);
        let most = if shards == 1 { full_batch(log_size) } else { 1 };
        let (taken, returned) = Default::default();
        Self { batch_len: (room / turns).clamp(1, most), turns, taken, returned }
    }

    /// Returns the most proofs that use the devices at once.
    pub(crate) fn room(&self) -> usize {
        self.turns * self.batch_len
    }

    /// Waits until the devices have room for another batch.
    ///
    /// A thread of rayon's gets no turn and does not wait. The holder of a turn needs those threads,
    /// and may have left a part of its work to this very one.
    pub(crate) fn turn(&self) -> Option<Turn<'_>> {
        rayon::current_thread_index().is_none().then(|| {
            let mut taken = self.taken.lock();
            self.returned.wait_while(&mut taken, |taken| *taken == self.turns);
            *taken += 1;
            Turn(self)
        })
    }

    /// Calls `prove` on batches of the jobs that are `Ok`, and returns the outcome of each job.
    pub(crate) fn run<Job: Sync, Proof: Send>(
        &self,
        jobs: &[Result<Job, WitnessError>],
        prove: impl Fn(&[&Job]) -> Result<Outcomes<Proof>, Error> + Sync,
    ) -> Result<Outcomes<Proof>, Error> {
        let good = Vec::from_iter(jobs.iter().flatten());
        let count = good.len().div_ceil(self.batch_len);
        let batches = Vec::from_iter(good.chunks(good.len().div_ceil(count.max(1)).max(1)));
        let threads = if rayon::current_thread_index().is_some() { 1 } else { self.turns + 1 };
        let outcomes = map_on_threads(&batches, threads, |batch| prove(batch))?;
        let mut proved = outcomes.into_iter().flatten();
        let outcome = |job: &Result<Job, WitnessError>| match job {
            Ok(_) => proved.next().expect("a batch has an outcome for each job"),
            Err(error) => Err(error.clone()),
        };
        Ok(jobs.iter().map(outcome).collect())
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.0.taken.lock() -= 1;
        self.0.returned.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::thread;

    use rayon::prelude::*;

    use super::*;

    #[test]
    fn batches_shrink_with_the_memory_and_the_size_of_the_circuit() {
        let shape = |log_size, shards, room| {
            let Schedule { batch_len, turns, .. } = Schedule::new(log_size, shards, room);
            (batch_len, turns)
        };
        assert_eq!([shape(3, 1, 9999), shape(14, 1, 9999)], [(256, 2), (128, 2)]);
        assert_eq!([shape(14, 1, 11), shape(14, 1, 0)], [(5, 2), (1, 1)]);
        assert_eq!([shape(14, 2, 9999), shape(20, 1, 9999)], [(1, 2); 2]);
    }

    #[test]
    fn outcomes_keep_their_order_and_turns_bound_the_batches_in_flight() {
        let schedule = Schedule::new(3, 1, 6);
        let job = |index| if index % 7 == 3 { Err(WitnessError::Constant) } else { Ok(index) };
        let (jobs, in_flight) = (Vec::from_iter((0..200).map(job)), AtomicUsize::new(0));
        let outcomes = schedule.run(&jobs, |batch| {
            let _turn = schedule.turn();
            assert!(batch.len() <= 3 && in_flight.fetch_add(1, SeqCst) < 2);
            thread::yield_now();
            in_flight.fetch_sub(1, SeqCst);
            Ok(batch.iter().map(|&&index| Ok(index)).collect())
        });
        assert_eq!(outcomes, Ok(jobs));
    }

    #[test]
    fn callers_on_rayons_threads_do_not_deadlock() {
        let schedule = Schedule::new(3, 1, 1);
        let prove = |batch: &[&u32]| {
            let _turn = schedule.turn();
            Ok(vec![Ok((0..1000).into_par_iter().max_by_key(|i| i ^ batch[0]).unwrap())])
        };
        let all =
            (0..64).into_par_iter().flat_map(|job| schedule.run(&[Ok(job), Ok(0)], prove).unwrap());
        assert_eq!(all.count(), 128);
    }
}
