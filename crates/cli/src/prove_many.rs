//! `limbwise prove-many`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;
use std::{fs, io, thread};

use anyhow::{Context, Result, ensure};
use limbwise_engine::{Error, KeyHeader, Precompute, Prover, ProvingKey, Shortage, TestKeys};

use crate::output::Outputs;
use crate::place::Stream;
use crate::progress::Progress;
use crate::prove::key_and_devices;
use crate::replace::{self, Replaceable};
use crate::{device, input, names, tell, test_key};

/// While one thread proves on a GPU, a second reads the next witness, and a third verifies and
/// writes the last proof.
const WORKERS_PER_DEVICE: usize = 3;
/// Precomputation takes about as much time as it saves in this many proofs.
const MIN_PROOFS_TO_PRECOMPUTE: usize = 64;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A Groth16 or PLONK key of snarkjs
    #[arg(value_name = "CIRCUIT.zkey")]
    key: PathBuf,
    /// The folder for NAME.proof.json and NAME.public.json of each NAME.wtns
    #[arg(value_name = "OUT_DIR")]
    folder: PathBuf,
    /// The witnesses. One may be - for standard input
    #[arg(value_name = "WITNESS.wtns", required = true)]
    witnesses: Vec<PathBuf>,
    #[command(flatten)]
    devices: device::Options,
    #[command(flatten)]
    test_key: test_key::Options,
}

/// Records that a GPU has failed. Its workers must stop: a broken GPU fails at once, so they would
/// use up the witnesses that the other GPUs could prove.
#[derive(Default)]
struct Health {
    broken: AtomicBool,
}

struct Batch<'a> {
    arguments: &'a Arguments,
    key: ProvingKey,
    header: KeyHeader,
    names: Vec<OsString>,
    progress: Progress,
    taken: AtomicUsize,
    proved: AtomicUsize,
    /// The first error in writing the list of proofs to stdout.
    unlisted: OnceLock<io::Error>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let from_stdin = arguments.witnesses.iter().filter(|path| input::is_dash(path)).count();
    ensure!(from_stdin <= 1, "only one witness can come from standard input");
    let Arguments { key, folder, witnesses, devices, test_key } = arguments;
    let header = input::key_header(key)?;
    let is_misplaced = folder.is_file() || folder.extension().is_some_and(|end| end == "wtns");
    ensure!(
        !is_misplaced,
        "{}: expected a folder for the proofs, before the witnesses",
        folder.display()
    );
    check_one_line(folder)?;
    let usable = fs::create_dir_all(folder).and_then(|()| replace::writable_folder(folder));
    usable.with_context(|| format!("cannot write in {}", folder.display()))?;

    let (progress, total) = (Progress::start(), witnesses.len());
    let (key, devices) = key_and_devices(key, *test_key, devices, &progress)?;
    let devices = devices.split();
    let many = total >= MIN_PROOFS_TO_PRECOMPUTE * devices.len();
    let precompute = if many { Precompute::AllWindows } else { Precompute::None };
    let load = |device| Ok((Prover::new(&key, device, precompute)?, Health::default()));
    let provers: Vec<_> = devices.iter().take(total).map(load).collect::<Result<_>>()?;

    progress.count_to(total);
    let (names, start) = (names::distinct(witnesses), Instant::now());
    let (taken, proved, unlisted) = Default::default();
    let batch = Batch { arguments, key, header, names, progress, taken, proved, unlisted };
    thread::scope(|scope| {
        for (prover, health) in provers.iter().cycle().take(provers.len() * WORKERS_PER_DEVICE) {
            scope.spawn(|| batch.work_on(prover, health));
        }
    });

    let Batch { progress, taken, proved, unlisted, .. } = batch;
    let (proved, seconds) = (proved.into_inner(), start.elapsed().as_secs_f64());
    drop(progress);
    for path in witnesses.iter().skip(taken.into_inner()) {
        tell(format_args!("error: {}: every device has failed", input::name(path)));
    }
    let rate = proved as f64 / seconds;
    tell(format_args!("Proved {proved} of {total} in {seconds:.1} s: {rate:.2} a second."));
    let listed = unlisted.into_inner().map_or(Ok(()), Err);
    listed.context("cannot write the list of proofs to standard output")?;
    ensure!(proved == total, "no proof for {} of the witnesses", total - proved);
    Ok(())
}

/// Refuses a path with a line break, which would put two false lines in the list of proofs.
fn check_one_line(path: &Path) -> Result<()> {
    let has_break = path.as_os_str().as_encoded_bytes().contains(&b'\n');
    ensure!(!has_break, "{path:?}: a name with a line break cannot be listed; rename it");
    Ok(())
}

impl Batch<'_> {
    fn work_on(&self, prover: &Prover, health: &Health) {
        while !health.broken.load(Relaxed) {
            let index = self.taken.fetch_add(1, Relaxed);
            let Some(witness) = self.arguments.witnesses.get(index) else { return };
            let outcome = self.prove(prover, witness, &self.names[index]);
            let outcome = outcome.inspect_err(|error| health.note(error));
            self.progress.suspend(|| match &outcome {
                Ok(proof) => self.list(witness, proof),
                Err(error) => tell(format_args!("error: {error:#}")),
            });
            self.proved.fetch_add(outcome.is_ok().into(), Relaxed);
            self.progress.advance();
        }
    }

    /// Prints `WITNESS -> PROOF` with the paths' own bytes, which need not be UTF-8.
    fn list(&self, witness: &Path, proof: &Path) {
        let [witness, proof] = [witness, proof].map(|path| path.as_os_str().as_encoded_bytes());
        if let Err(error) = Stream::Stdout.write(&[witness, b" -> ", proof, b"\n"].concat()) {
            self.unlisted.get_or_init(|| error);
        }
    }

    /// Proves one witness, writes its outputs, and returns the path of the proof.
    fn prove(&self, prover: &Prover, path: &Path, name: &OsStr) -> Result<PathBuf> {
        check_one_line(path)?;
        let witness = input::witness(path, &self.header)?;
        let [proof_path, public_path] = [".proof.json", ".public.json"]
            .map(|end| self.arguments.folder.join([name, end.as_ref()].join(OsStr::new(""))));
        let prove_and_write = || {
            check_one_line(&proof_path)?;
            let (key, public) = (self.key.verification_key(), self.key.public_signals(&witness)?);
            // Another run may have used this name for another witness, or another circuit.
            let verifies = |json: &[u8]| {
                key.read_proof(json)
                    .and_then(|proof| key.verify(&public, &proof, TestKeys::Allow))
                    .is_ok()
            };
            let is_equal =
                |json: &[u8]| key.read_public_signals(json).is_ok_and(|found| found == public);
            let refusal = "it is of another circuit or other public signals; \
                           move it, or choose another folder";
            let outputs = Outputs::check(
                (&proof_path, Replaceable::by_contents(&verifies, refusal)),
                (&public_path, Replaceable::by_contents(&is_equal, refusal)),
            )?;
            outputs.write(&prover.prove(&witness)?.to_json(), &public.to_json())
        };
        prove_and_write().with_context(|| input::name(path)).map(|()| proof_path)
    }
}

impl Health {
    /// Marks the GPU as broken after a device error. Every witness needs the same resources, so the
    /// error would repeat.
    fn note(&self, error: &anyhow::Error) {
        let failed = matches!(
            error.downcast_ref(),
            Some(
                Error::OutOfMemory(Shortage::Proving(_)) | Error::DeviceLost(_) | Error::Device(_)
            )
        );
        self.broken.fetch_or(failed, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use limbwise_circom::WitnessError;

    use super::*;

    #[test]
    fn a_full_gpu_is_marked_broken_and_a_bad_witness_marks_none() {
        let health = Health::default();
        let note = |error: Error| health.note(&anyhow::Error::from(error).context("a.wtns"));
        note(WitnessError::Unsatisfied.into());
        assert!(!health.broken.load(Relaxed));
        note(limbwise_runtime::Error::out_of_memory(1, 0).into());
        assert!(health.broken.load(Relaxed));
    }
}
