//! `limbwise prove-many`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use limbwise_circom::{KeyKind, Witness, public_from_json, public_to_json};
use limbwise_prover::Precompute;
use parking_lot::Mutex;

use crate::output::{self, Output};
use crate::progress::Progress;
use crate::prove::key_and_devices;
use crate::system::{Signals, System, for_kind};
use crate::{device, input, names, tell};

/// While one has the card, another reads its witness, and a third verifies and writes its proof.
const WORKERS_PER_CARD: usize = 3;
/// Precomputation costs about what this many proofs save by it.
const WORTH_PRECOMPUTING: usize = 64;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A Groth16 or PLONK key of snarkjs
    #[arg(value_name = "CIRCUIT.zkey")]
    key: PathBuf,
    /// The folder for NAME.proof.json and NAME.public.json of each NAME.wtns
    #[arg(value_name = "OUT_DIR")]
    folder: PathBuf,
    /// The witnesses
    #[arg(value_name = "WITNESS.wtns", required = true)]
    witnesses: Vec<PathBuf>,
    #[command(flatten)]
    devices: device::Options,
}

/// A device with the key on it, or the CPU. It makes one proof at a time.
struct Card<S: System> {
    prover: Mutex<Option<S::Prover>>,
    /// A broken card would fail at once, and so take the witnesses of all the others.
    broken: AtomicBool,
}

struct Batch<'a, S: System> {
    arguments: &'a Arguments,
    key: S::Key,
    names: Vec<String>,
    progress: Progress,
    taken: AtomicUsize,
    proved: AtomicUsize,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    for_kind!(input::binary(&arguments.key, KeyKind::of_zkey)?, prove_all(arguments))
}

fn prove_all<S: System>(arguments: &Arguments) -> Result<()> {
    let Arguments { key, folder, witnesses, devices } = arguments;
    let is_misplaced = folder.is_file() || folder.extension().is_some_and(|end| end == "wtns");
    ensure!(
        !is_misplaced,
        "{}: expected a folder for the proofs, before the witnesses",
        folder.display()
    );
    let usable = fs::create_dir_all(folder).and_then(|()| output::writable_folder(folder));
    usable.with_context(|| format!("cannot write in {}", folder.display()))?;

    let (progress, total) = (Progress::start(), witnesses.len());
    let (key, devices) = key_and_devices::<S>(key, devices, &progress)?;
    let many = total >= WORTH_PRECOMPUTING * devices.len();
    let precompute = if many { Precompute::AllWindows } else { Precompute::None };
    let card = |devices: &[_]| {
        Ok(Card::<S> { prover: S::load(devices, &key, precompute)?.into(), broken: false.into() })
    };
    let cards: Vec<_> = match devices.len() {
        0 => vec![card(&[])?],
        _ => devices.chunks(1).take(total).map(card).collect::<Result<_>>()?,
    };

    progress.count_to(total);
    let (names, start) = (names::distinct(witnesses), Instant::now());
    let batch = Batch { arguments, key, names, progress, taken: 0.into(), proved: 0.into() };
    thread::scope(|scope| {
        for card in cards.iter().cycle().take(cards.len() * WORKERS_PER_CARD) {
            scope.spawn(|| batch.work_on(card));
        }
    });

    let (proved, seconds) = (batch.proved.load(Relaxed), start.elapsed().as_secs_f64());
    let untried = witnesses.iter().skip(batch.taken.load(Relaxed));
    drop(batch);
    untried
        .for_each(|path| tell(format_args!("error: {}: every device has failed", path.display())));
    let rate = proved as f64 / seconds;
    tell(format_args!("Proved {proved} of {total} in {seconds:.1} s: {rate:.2} a second."));
    ensure!(proved == total, "no proof for {} of the witnesses", total - proved);
    Ok(())
}

impl<S: System> Batch<'_, S> {
    fn work_on(&self, card: &Card<S>) {
        while !card.broken.load(Relaxed) {
            let index = self.taken.fetch_add(1, Relaxed);
            let Some(witness) = self.arguments.witnesses.get(index) else { return };
            let outcome = self.prove(card, witness, &self.names[index]);
            self.progress.aside(|| match &outcome {
                // The files are the result, whether or not anyone reads this.
                Ok(proof) => {
                    _ = writeln!(io::stdout(), "{} -> {}", witness.display(), proof.display())
                }
                Err(error) => tell(format_args!("error: {error:#}")),
            });
            self.proved.fetch_add(outcome.is_ok().into(), Relaxed);
            self.progress.advance();
        }
    }

    /// The path of the proof.
    fn prove(&self, card: &Card<S>, path: &Path, name: &str) -> Result<PathBuf> {
        let witness = input::binary(path, Witness::read)?;
        let [proof_path, public_path] = ["proof", "public"]
            .map(|kind| self.arguments.folder.join(format!("{name}.{kind}.json")));
        let prove_and_write = || {
            let public = S::public_signals(&self.key, &witness)?;
            let proof_file = Output::check(&proof_path, &[&public_path])?;
            let public_file = Output::check(&public_path, &[])?;
            self.check_same_statement(&proof_path, &public_path, public)?;

            let proof = S::prove(card.prover.lock().as_ref(), &self.key, &witness);
            let proof = proof.inspect_err(|error| card.note(error))?;
            let proof = S::verified_json(&self.key, public, &proof)?;
            output::write_both([(&public_file, &public_to_json(public)), (&proof_file, &proof)])
        };
        prove_and_write().with_context(|| path.display().to_string()).map(|()| proof_path)
    }

    /// An earlier run may have left another witness's files under this name, or another circuit's.
    fn check_same_statement(
        &self,
        proof: &Path,
        signals: &Path,
        public: &Signals<S>,
    ) -> Result<()> {
        let is_equal = |earlier: Vec<_>| Signals::<S>::eq(&earlier, public);
        let verifies = |earlier| S::verified_json(&self.key, public, &earlier).is_ok();
        for (path, is_same) in [
            (signals, input::json(signals, public_from_json).is_ok_and(is_equal)),
            (proof, input::json(proof, S::read_proof).is_ok_and(verifies)),
        ] {
            ensure!(
                is_same || !path.exists(),
                "{} is of another circuit or other public signals; move it, or choose another folder",
                path.display()
            );
        }
        Ok(())
    }
}

impl<S: System> Card<S> {
    /// Every witness asks the same of a card, so its failure would come again.
    fn note(&self, error: &anyhow::Error) {
        let failed = matches!(error.downcast_ref(), Some(limbwise_prover::Error::Device(_)));
        self.broken.fetch_or(failed, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use limbwise_circom::WitnessError;
    use limbwise_prover::Error;

    use super::*;
    use crate::system::Groth16;

    #[test]
    fn a_full_card_is_retired_and_a_bad_witness_retires_none() {
        let card = Card::<Groth16<ark_bn254::Bn254>> { prover: None.into(), broken: false.into() };
        card.note(&Error::from(WitnessError::Constant).into());
        assert!(!card.broken.load(Relaxed));
        card.note(&Error::from(limbwise_runtime::Error::out_of_memory(1, 0)).into());
        assert!(card.broken.load(Relaxed));
    }
}
