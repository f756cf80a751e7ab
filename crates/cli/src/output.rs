//! Writes a proof and its public signals as a pair, or one output of any size.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::interrupt;
use crate::place::{Place, Stream};
use crate::replace::{Destination, Replaceable};

/// The output for the proof, and then the output for the public signals.
pub(crate) struct Outputs<'a>([(&'a Path, Output<'a>); 2]);

enum Output<'a> {
    File(Destination<'a>),
    Stream(Stream),
}

impl<'a> Output<'a> {
    fn check(path: &Path, place: Place, replaceable: Replaceable<'a>) -> Result<Self> {
        let output = match place {
            Place::File(file) => Destination::check(file, replaceable).map(Self::File),
            Place::Stream(stream) => Ok(Self::Stream(stream)),
        };
        output.with_context(|| failure(path))
    }

    fn is_stdout(&self) -> bool {
        matches!(self, Self::Stream(Stream::Stdout))
    }
}

impl<'a> Outputs<'a> {
    /// Checks both outputs before proving, so that no proof is made which cannot be written.
    pub(crate) fn check(
        proof: (&'a Path, Replaceable<'a>),
        public: (&'a Path, Replaceable<'a>),
    ) -> Result<Self> {
        let place = |path| Place::of(path).with_context(|| failure(path));
        let (proof_place, public_place) = (place(proof.0)?, place(public.0)?);
        ensure!(
            !proof_place.collides_with(&public_place),
            "{}: the other output names the same file",
            failure(public.0)
        );
        let output = |place, (path, replaceable)| {
            Output::check(path, place, replaceable).map(|output| (path, output))
        };
        let public = output(public_place, public)?;
        Ok(Self([output(proof_place, proof)?, public]))
    }

    pub(crate) fn uses_stdout(&self) -> bool {
        self.0.iter().any(|(_, output)| output.is_stdout())
    }

    /// Writes both files or neither, unless SIGKILL arrives between the two renames.
    pub(crate) fn write(&self, proof: &str, public: &str) -> Result<()> {
        if let [(path, Output::Stream(first)), (_, Output::Stream(second))] = &self.0
            && first == second
        {
            // If a named pipe were closed between two writes, its reader would see the end of the
            // file.
            return first.write([proof, public].concat().as_bytes()).with_context(|| failure(path));
        }
        let mut files = Vec::new();
        for ((path, output), contents) in self.0.iter().zip([proof, public].map(str::as_bytes)) {
            match output {
                // A pipe may block, so streams are written before signals are deferred.
                Output::Stream(stream) => stream.write(contents).with_context(|| failure(path))?,
                Output::File(file) => files.push((path, file, contents)),
            }
        }

        let _signals_deferred = interrupt::defer();
        let mut staged = Vec::new();
        // The public signals are renamed into place first, so a proof is never found without them.
        for (path, file, contents) in files.into_iter().rev() {
            staged.push((path, file, file.stage(contents).with_context(|| failure(path))?));
        }
        let mut earlier: Option<(&Destination, _)> = None;
        for (path, file, staged) in staged {
            match file.commit(staged).with_context(|| failure(path)) {
                Ok(committed) => earlier = Some((file, committed)),
                Err(error) => {
                    earlier.map(|(file, committed)| file.undo(committed)).transpose()?;
                    return Err(error);
                }
            }
        }
        Ok(())
    }
}

/// An output that is written while it is computed.
pub(crate) struct SingleOutput<'a>(&'a Path, Output<'a>);

impl<'a> SingleOutput<'a> {
    pub(crate) fn check(path: &'a Path, replaceable: Replaceable<'a>) -> Result<Self> {
        let place = Place::of(path).with_context(|| failure(path))?;
        Ok(Self(path, Output::check(path, place, replaceable)?))
    }

    pub(crate) fn is_stdout(&self) -> bool {
        self.1.is_stdout()
    }

    /// Returns the context for an error in writing this output.
    pub(crate) fn failure(&self) -> String {
        failure(self.0)
    }

    /// Has `fill` write the contents. A file gets its name only if that succeeds. Signals are not
    /// deferred meanwhile, because `fill` may take hours.
    pub(crate) fn write<T>(&self, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        let file = match &self.1 {
            Output::Stream(stream) => return fill(&mut stream.open().context(self.failure())?),
            Output::File(file) => file,
        };
        let mut staged = file.create().context(self.failure())?;
        let result = fill(&mut staged)?;
        staged.as_file().sync_all().context(self.failure())?;
        let _signals_deferred = interrupt::defer();
        file.commit(staged).context(self.failure()).map(|_| result)
    }
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::{fs, thread};

    use super::*;

    #[test]
    fn the_signals_are_restored_if_the_proof_cannot_be_written() -> Result<()> {
        let any = Replaceable::by_contents(&|_| true, "");
        for before in [None, Some("old")] {
            let folder = tempfile::tempdir()?;
            let [proof, public] = ["proof", "public"].map(|name| folder.path().join(name));
            before.map(|before| fs::write(&public, before)).transpose()?;
            let outputs = Outputs::check((&proof, any), (&public, any))?;
            fs::create_dir(&proof)?;
            assert!(outputs.write("new", "new").is_err());
            assert_eq!(fs::read_to_string(&public).ok().as_deref(), before);
            assert_eq!(fs::read_dir(&folder)?.count(), 1 + before.iter().count());
        }
        Ok(())
    }

    /// Every run has passed its check, with the files missing or empty, before any run writes.
    /// Alternate runs have the same public signals.
    #[test]
    fn exactly_one_of_several_racing_runs_wins_a_name() -> Result<()> {
        const RUNS: usize = 4;
        for round in 0..100 {
            let (folder, checked) = (tempfile::tempdir()?, Barrier::new(RUNS));
            let paths = ["proof", "public"].map(|name| folder.path().join(name));
            if round % 2 == 1 {
                paths.iter().try_for_each(|path| fs::write(path, ""))?;
            }
            let texts = |run: usize| [format!("proof {run}"), format!("signals {}", run % 2)];
            let race = |run| {
                let [proof, public] = texts(run);
                let is_own = |found: &[u8]| [proof.as_bytes(), public.as_bytes()].contains(&found);
                let own = Replaceable::by_contents(&is_own, "taken");
                let outputs = Outputs::check((&paths[0], own), (&paths[1], own)).unwrap();
                checked.wait();
                outputs.write(&proof, &public).is_ok().then_some(run)
            };
            let winners: Vec<_> = thread::scope(|scope| {
                let runs = Vec::from_iter((0..RUNS).map(|run| scope.spawn(move || race(run))));
                runs.into_iter().filter_map(|run| run.join().unwrap()).collect()
            });
            assert_eq!(winners.len(), 1, "round {round}");
            assert_eq!(paths.map(|path| fs::read_to_string(path).unwrap()), texts(winners[0]));
            assert_eq!(fs::read_dir(&folder)?.count(), 2);
        }
        Ok(())
    }
}
