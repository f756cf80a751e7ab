//! Writes each proof of `prove-many` with its public signals, and lists it or reports its error.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::Receiver;
use std::{io, iter, thread};

use anyhow::{Context, Result, ensure};
use limbwise_engine::{Proof, PublicSignals, TestKeys, VerificationKey};
use parking_lot::Mutex;

use super::{Proved, cores, names};
use crate::output::Outputs;
use crate::place::Stream;
use crate::progress::Progress;
use crate::replace::Replaceable;
use crate::{input, tell};

/// A writer mostly waits for the disk to sync, so even few cores can run many.
const MIN_THREADS: usize = 16;

pub(super) struct Writer<'a> {
    folder: &'a Path,
    files: &'a [PathBuf],
    names: Vec<OsString>,
    key: &'a VerificationKey,
    progress: &'a Progress,
    written: AtomicUsize,
    /// The first error in writing the list of proofs to stdout.
    unlisted: OnceLock<io::Error>,
}

/// Refuses a path with a line break, which would put two false lines in the list of proofs.
pub(super) fn check_one_line(path: &Path) -> Result<()> {
    let has_break = path.as_os_str().as_encoded_bytes().contains(&b'\n');
    ensure!(!has_break, "{path:?}: a name with a line break cannot be listed; rename it");
    Ok(())
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        folder: &'a Path,
        files: &'a [PathBuf],
        key: &'a VerificationKey,
        progress: &'a Progress,
    ) -> Self {
        let (written, unlisted) = Default::default();
        Self { folder, files, names: names::distinct(files), key, progress, written, unlisted }
    }

    pub(super) fn write_all(&self, proofs: Receiver<Proved>) {
        let proofs = Mutex::new(proofs);
        let work = || iter::from_fn(|| proofs.lock().recv().ok()).for_each(|one| self.report(one));
        thread::scope(|scope| {
            for _ in 0..cores().max(MIN_THREADS).min(self.files.len()) {
                scope.spawn(work);
            }
        });
    }

    /// Returns the number of proofs that were written, and whether all could be listed.
    pub(super) fn finish(self) -> (usize, io::Result<()>) {
        (self.written.into_inner(), self.unlisted.into_inner().map_or(Ok(()), Err))
    }

    fn report(&self, (index, outcome): Proved) {
        let file = &self.files[index];
        let outcome = outcome.and_then(|(proof, public)| {
            self.write(&self.names[index], &proof, &public).with_context(|| input::name(file))
        });
        self.progress.suspend(|| match &outcome {
            Ok(proof) => self.list(file, proof),
            Err(error) => tell(format_args!("error: {error:#}")),
        });
        self.written.fetch_add(outcome.is_ok().into(), Relaxed);
        self.progress.advance();
    }

    /// Prints `WITNESS -> PROOF` with the paths' own bytes, which need not be UTF-8.
    fn list(&self, witness: &Path, proof: &Path) {
        let [witness, proof] = [witness, proof].map(|path| path.as_os_str().as_encoded_bytes());
        if let Err(error) = Stream::Stdout.write(&[witness, b" -> ", proof, b"\n"].concat()) {
            self.unlisted.get_or_init(|| error);
        }
    }

    /// Writes both outputs, and returns the path of the proof.
    fn write(&self, name: &OsStr, proof: &Proof, public: &PublicSignals) -> Result<PathBuf> {
        let [proof_path, public_path] = [".proof.json", ".public.json"]
            .map(|end| self.folder.join([name, end.as_ref()].join(OsStr::new(""))));
        check_one_line(&proof_path)?;
        // Another run may have used this name for another witness, or another circuit.
        let verifies = |json: &[u8]| {
            let found = self.key.read_proof(json);
            found.and_then(|found| self.key.verify(public, &found, TestKeys::Allow)).is_ok()
        };
        let is_equal =
            |json: &[u8]| self.key.read_public_signals(json).is_ok_and(|found| found == *public);
        let refusal = "it is of another circuit or other public signals; \
                       move it, or choose another folder";
        let outputs = Outputs::check(
            (&proof_path, Replaceable::by_contents(&verifies, refusal)),
            (&public_path, Replaceable::by_contents(&is_equal, refusal)),
        )?;
        outputs.write(&proof.to_json(), &public.to_json())?;
        Ok(proof_path)
    }
}
