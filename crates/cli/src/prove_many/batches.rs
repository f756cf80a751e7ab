//! Gathers the witnesses of `prove-many` into batches, and proves them on each device.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, anyhow};
use limbwise_engine::{Error, Prover, ProvingKey, Witness};
use parking_lot::Mutex;

use super::{Item, Proved};
use crate::input;

/// While one thread's batch is on a GPU, a second thread uploads the next, and a third verifies the last.
const THREADS_PER_DEVICE: usize = 3;
/// A batch that is not full is proved once no witness has come for this long.
const MAX_WAIT: Duration = Duration::from_millis(50);

pub(super) struct Batches<'a> {
    /// The witnesses, and whether each index has been taken from them.
    queue: Mutex<(Receiver<Item<Witness>>, Vec<bool>)>,
    files: &'a [PathBuf],
    key: &'a ProvingKey,
    /// One device's share of the witnesses.
    max_len: usize,
}

impl<'a> Batches<'a> {
    pub(super) fn new(
        witnesses: Receiver<Item<Witness>>,
        files: &'a [PathBuf],
        key: &'a ProvingKey,
        max_len: usize,
    ) -> Self {
        Self { queue: Mutex::new((witnesses, vec![false; files.len()])), files, key, max_len }
    }

    /// Returns the indices that are left once every device has failed.
    pub(super) fn prove_on(self, provers: &[Prover], proved: &Sender<Proved>) -> Vec<usize> {
        let broken = Vec::from_iter(provers.iter().map(|_| AtomicBool::new(false)));
        thread::scope(|scope| {
            for (prover, is_broken) in provers.iter().zip(&broken) {
                for _ in 0..THREADS_PER_DEVICE {
                    scope.spawn(|| self.work_on(prover, is_broken, proved));
                }
            }
        });
        let (_, is_taken) = self.queue.into_inner();
        (0..is_taken.len()).filter(|&index| !is_taken[index]).collect()
    }

    /// A device that fails one batch would fail the next at once, and so use up the witnesses that the
    /// other devices could prove. Its threads therefore stop.
    fn work_on(&self, prover: &Prover, is_broken: &AtomicBool, proved: &Sender<Proved>) {
        while let Some((indices, witnesses)) = self.next(prover.batch_len(), is_broken, proved) {
            let outcomes = prover.prove_batch(&witnesses).map_err(anyhow::Error::from);
            is_broken.fetch_or(outcomes.is_err(), Relaxed);
            let outcomes: Vec<_> = match outcomes {
                Ok(each) => each.into_iter().map(|outcome| Ok(outcome?)).collect(),
                Err(error) => indices.iter().map(|_| Err(anyhow!("{error:#}"))).collect(),
            };
            for ((index, witness), outcome) in indices.into_iter().zip(&witnesses).zip(outcomes) {
                let public = || self.key.public_signals(witness).map_err(Error::into);
                let both = outcome.and_then(|proof| public().map(|public| (proof, public)));
                _ = proved.send((index, both.with_context(|| input::name(&self.files[index]))));
            }
        }
    }

    /// Takes a batch, and passes on each file that gave no witness.
    fn next(
        &self,
        len: usize,
        is_broken: &AtomicBool,
        proved: &Sender<Proved>,
    ) -> Option<(Vec<usize>, Vec<Witness>)> {
        let (queue, is_taken) = &mut *self.queue.lock();
        let mut batch = Vec::new();
        while batch.len() < len.min(self.max_len) && !is_broken.load(Relaxed) {
            let next = if batch.is_empty() {
                queue.recv().ok()
            } else {
                queue.recv_timeout(MAX_WAIT).ok()
            };
            let Some((index, witness)) = next else { break };
            is_taken[index] = true;
            match witness {
                Ok(witness) => batch.push((index, witness)),
                Err(error) => _ = proved.send((index, Err(error))),
            }
        }
        (!batch.is_empty()).then(|| batch.into_iter().unzip())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, mpsc};

    use ark_bn254::Bn254;
    use limbwise_engine::{Devices, Precompute};
    use limbwise_fixtures::ArkworksCircuit;
    use limbwise_runtime::testing;

    use super::*;

    #[test]
    fn a_full_gpu_stops_taking_witnesses_and_a_bad_witness_stops_nothing() {
        let circuit = ArkworksCircuit::<Bn254>::new(1);
        let (key, gpu) =
            (ProvingKey::from(Arc::new(circuit.converted())), testing::private_device());
        let load = |devices| [Prover::new(&key, &devices, Precompute::None).unwrap()];
        let (on_cpu, on_gpu) =
            (load(Devices::Cpu { reason: None }), load(Devices::Gpus(vec![gpu.clone()])));
        gpu.set_memory_limit(Some(0));

        let files = vec![PathBuf::from("a.wtns"); 9];
        let short = Witness::from(Arc::new(limbwise_circom::Witness::<Bn254>::new(Vec::new())));
        let good = Witness::from(Arc::new(circuit.witness));
        let run = |provers: &[Prover], witness: &Witness| {
            let ((sender, witnesses), (proved, outcomes)) = (mpsc::channel(), mpsc::channel());
            (0..files.len()).for_each(|index| sender.send((index, Ok(witness.clone()))).unwrap());
            drop(sender);
            let left = Batches::new(witnesses, &files, &key, 1).prove_on(provers, &proved);
            (outcomes.try_iter().filter(|(_, outcome)| outcome.is_err()).count(), left.len())
        };
        assert_eq!(run(&on_cpu, &short), (9, 0));
        let (failed, left) = run(&on_gpu, &good);
        assert!(failed <= THREADS_PER_DEVICE && failed + left == 9, "{failed} and {left}");
    }
}
