//! Compiled programs on disk.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::{Program, Result};

/// Whoever holds an entry for longer than any program takes to compile has probably been stopped.
const PATIENCE: Duration = Duration::from_secs(90);

/// A folder of compiled programs. Deleting, damaging or locking it costs time and nothing else.
#[derive(Clone, Debug)]
pub struct KernelCache {
    folder: Option<PathBuf>,
}

impl KernelCache {
    /// `$LIMBWISE_CACHE`, or else `limbwise` in the user's cache folder.
    pub fn from_env() -> Self {
        let chosen = env::var_os("LIMBWISE_CACHE").filter(|folder| !folder.is_empty());
        let folder = chosen.map(PathBuf::from);
        Self { folder: folder.or_else(|| Some(dirs::cache_dir()?.join("limbwise"))) }
    }

    /// Where it lies, if the user has a home.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Tries to write to it.
    pub fn check(&self) -> io::Result<()> {
        self.scratch_file().map(drop)
    }

    /// What `compiler`, a description of the tool and its options, makes of `program`.
    pub(crate) fn get_or_build(
        &self,
        program: &Program,
        compiler: &str,
        build: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let path = self.folder.as_ref().map(|folder| folder.join(key(program, compiler)));
        let cached = || path.as_deref().and_then(read_intact);
        if let Some(binary) = cached() {
            return Ok(binary);
        }
        // Whoever is building it already, in any process, is worth waiting for.
        let _turn = self.made_folder().ok().and(path.as_deref()).map(lock);
        if let Some(binary) = cached() {
            return Ok(binary);
        }
        let binary = tracing::info_span!("compile", program = program.name()).in_scope(build)?;
        if let Some(Err(error)) = path.map(|path| self.write(&path, &binary)) {
            tracing::warn!(%error, "the kernel cache cannot be written");
        }
        Ok(binary)
    }

    fn made_folder(&self) -> io::Result<&Path> {
        let folder = self.folder().ok_or_else(|| io::Error::other("the user has no home"))?;
        fs::create_dir_all(folder).map(|()| folder)
    }

    fn scratch_file(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::new_in(self.made_folder()?)
    }

    /// An entry is the binary, then its SHA-256: the driver trusts whatever it is given.
    fn write(&self, path: &Path, binary: &[u8]) -> io::Result<()> {
        let mut file = self.scratch_file()?;
        file.write_all(binary)?;
        file.write_all(&Sha256::digest(binary))?;
        file.persist(path)?;
        Ok(())
    }
}

/// Until it is written, an entry is an empty file to lock.
fn lock(path: &Path) -> io::Result<File> {
    let file = File::options().create(true).append(true).open(path)?;
    let start = Instant::now();
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(10));
    }
    Ok(file)
}

fn read_intact(path: &Path) -> Option<Vec<u8>> {
    let mut binary = fs::read(path).ok()?;
    let digest = binary.split_off(binary.len().checked_sub(Sha256::output_size())?);
    (Sha256::digest(&binary)[..] == digest).then_some(binary)
}

fn key(program: &Program, compiler: &str) -> String {
    let text = program.text();
    let files = program.files().flat_map(|file| [file.name, file.text]);
    let mut hash = Sha256::new();
    for part in [compiler, &text].into_iter().chain(files) {
        hash.update(part.len().to_le_bytes());
        hash.update(part);
    }
    hex::encode(hash.finalize())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU8, Ordering};

    use super::*;
    use crate::{Headers, Source};

    fn program() -> Program {
        Program::new(Source::new("main.cu", "text"))
    }

    fn fetch(cache: &KernelCache, program: &Program, compiler: &str, fresh: u8) -> u8 {
        cache.get_or_build(program, compiler, || Ok(vec![fresh; 100])).unwrap()[0]
    }

    #[test]
    fn any_change_of_input_is_another_entry() {
        let folder = tempfile::tempdir().unwrap();
        let cache = KernelCache { folder: Some(folder.path().join("new")) };
        let header = Headers::default().include([Source::new("a.cuh", "")]);
        assert_eq!(fetch(&cache, &program(), "sm_90", 1), 1);
        assert_eq!(fetch(&cache, &program(), "sm_90", 2), 1);
        assert_eq!(fetch(&cache, &program(), "sm_80", 3), 3);
        assert_eq!(fetch(&cache, &program().define("N", 1), "sm_90", 4), 4);
        assert_eq!(fetch(&cache, &program().with(header), "sm_90", 5), 5);
    }

    #[test]
    fn those_who_want_one_entry_at_once_build_it_once() {
        let folder = tempfile::tempdir().unwrap();
        let cache = &KernelCache { folder: Some(folder.path().join("new")) };
        let builds = AtomicU8::new(0);
        let build = || {
            thread::sleep(Duration::from_millis(50));
            Ok(vec![builds.fetch_add(1, Ordering::Relaxed)])
        };
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(cache.get_or_build(&program(), "", build), Ok(vec![0])));
            }
        });
    }

    #[test]
    fn a_damaged_entry_is_built_again_and_mended() {
        let folder = tempfile::tempdir().unwrap();
        let cache = KernelCache { folder: Some(folder.path().into()) };
        let entry = folder.path().join(key(&program(), ""));
        fetch(&cache, &program(), "", 1);
        let intact = fs::read(&entry).unwrap();
        for damaged in [&[][..], &intact[..50], &[&[9], &intact[1..]].concat()] {
            fs::write(&entry, damaged).unwrap();
            assert_eq!(fetch(&cache, &program(), "", 2), 2);
            assert_eq!(fetch(&cache, &program(), "", 3), 2);
        }
    }

    #[test]
    fn a_cache_that_cannot_be_written_only_costs_time() {
        let file = NamedTempFile::new().unwrap();
        for folder in [None, Some(file.path().join("below a file"))] {
            let cache = KernelCache { folder };
            assert!(cache.check().is_err());
            assert_eq!(fetch(&cache, &program(), "", 1), 1);
            assert_eq!(fetch(&cache, &program(), "", 2), 2);
        }
    }
}
