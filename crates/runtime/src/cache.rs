//! The on-disk cache of compiled programs.
//!
//! An entry is named by a hash of the sources, the compiler's version and its options, which include
//! the architecture. The entry ends in a checksum, because the driver trusts any image that it is
//! given. A writer holds a file lock, so that other threads and processes wait instead of compiling
//! the same program, and publishes the entry by an atomic rename.

use std::fs::{self, DirBuilder, File, Metadata, Permissions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{env, thread};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::{Program, Result};

/// No program takes this long to compile, so a process that holds a lock for longer is probably
/// suspended.
const MAX_LOCK_WAIT: Duration = Duration::from_secs(90);
const PRIVATE_FOLDER: u32 = 0o700;
const PRIVATE_FILE: u32 = 0o600;

/// A folder of compiled programs. If the folder is deleted, damaged or locked, programs are compiled
/// again and nothing fails.
///
/// A cached kernel can read every secret on the GPU. So a folder or an entry is ignored if anyone
/// other than the current user and root can write to it.
///
/// An entry's modification time is the time of its last use, so a tool such as `find -mtime` can
/// delete stale entries. Machine code is in the files named like `*.sm_90.cubin`. Those files can be
/// copied to the cache of another host that has the same version of NVRTC.
///
/// # Examples
///
/// ```
/// let cache = limbwise_runtime::KernelCache::from_env();
/// match cache.check() {
///     Ok(()) => println!("kernels are cached in {:?}", cache.folder()),
///     Err(error) => println!("every run compiles its kernels: {error}"),
/// }
/// ```
#[derive(Clone, Debug)]
pub struct KernelCache {
    folder: Option<PathBuf>,
}

impl KernelCache {
    /// Returns the cache in `$LIMBWISE_CACHE`, or else in `limbwise` in the user's cache folder.
    pub fn from_env() -> Self {
        let chosen = env::var_os("LIMBWISE_CACHE").filter(|folder| !folder.is_empty());
        let folder = chosen.map(PathBuf::from).or_else(|| {
            // The default folder holds nothing but the cache, so its mode is safe to change.
            Some(dirs::cache_dir()?.join("limbwise")).inspect(|own| _ = make_private(own))
        });
        Self { folder }
    }

    /// Returns the cache in a folder of the caller's choice.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()) }
    }

    /// Returns the cache's folder, or `None` if none was chosen and the user has no home folder.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Checks that the folder is safe to load from and can be written. Creates the folder if needed.
    ///
    /// # Errors
    ///
    /// [`io::ErrorKind::PermissionDenied`] if another user owns the folder or can write to it, and
    /// otherwise the error from creating the folder or a file in it.
    pub fn check(&self) -> io::Result<()> {
        NamedTempFile::new_in(self.trusted_folder()?).map(drop)
    }

    /// Returns the cached binary of `program`, or calls `build` and stores its result. `compiler`
    /// describes the tool and its options.
    #[cfg(any(test, feature = "emulator"))]
    pub(crate) fn get_or_build(
        &self,
        program: &Program,
        compiler: &str,
        build: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        self.get_or_build_file(program, compiler, "", build)
    }

    /// As `get_or_build`, for one of several outputs. `suffix` ends the name of the output's file.
    pub(crate) fn get_or_build_file(
        &self,
        program: &Program,
        compiler: &str,
        suffix: &str,
        build: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let build = || tracing::info_span!("compile", program = program.name()).in_scope(build);
        self.get_or_build_entry(key(program, compiler) + suffix, build)
    }

    /// Returns what `build` has compiled from the same `sources` before, or calls it and stores its
    /// result. This gives other machine code than a kernel's the cache's checksum and its checks of
    /// ownership. The sources must include the compiler's version and options.
    ///
    /// # Errors
    ///
    /// Only that of `build`.
    pub fn get_or_compile<E>(
        &self,
        sources: &[&[u8]],
        extension: &str,
        build: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        let digest = digest(sources.iter().copied());
        let extension = extension.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        self.get_or_build_entry(format!("{digest}.{extension}"), build)
    }

    fn get_or_build_entry<E>(
        &self,
        key: String,
        build: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        let entry = match self.trusted_folder() {
            Ok(folder) => Entry { folder, key },
            Err(error) => {
                tracing::warn!(%error, "the kernel cache is not used");
                return build();
            }
        };
        if let Some(binary) = entry.read() {
            return Ok(binary);
        }
        // Another thread or process may be building this entry already.
        let _lock = entry.lock();
        if let Some(binary) = entry.read() {
            return Ok(binary);
        }
        let binary = build()?;
        if let Err(error) = entry.write(&binary) {
            tracing::warn!(%error, "the kernel cache cannot be written");
        }
        Ok(binary)
    }

    fn trusted_folder(&self) -> io::Result<&Path> {
        let folder = self.folder().ok_or_else(|| io::Error::other("the user has no home"))?;
        DirBuilder::new().recursive(true).mode(PRIVATE_FOLDER).create(folder)?;
        check_writers(&folder.metadata()?).map(|()| folder)
    }
}

fn this_user() -> u32 {
    // SAFETY: the call takes no arguments, and cannot fail.
    unsafe { libc::geteuid() }
}

fn make_private(folder: &Path) -> io::Result<()> {
    let found = folder.symlink_metadata()?;
    if found.is_dir() && found.uid() == this_user() && found.mode() & 0o077 != 0 {
        fs::set_permissions(folder, Permissions::from_mode(PRIVATE_FOLDER))?;
    }
    Ok(())
}

/// The mode suffices: an access control list that lets others write also sets the group's write bit.
fn check_writers(found: &Metadata) -> io::Result<()> {
    let reason = if ![0, this_user()].contains(&found.uid()) {
        "it belongs to another user"
    } else if found.mode() & 0o022 != 0 {
        "other users can write it"
    } else {
        return Ok(());
    };
    Err(io::Error::new(io::ErrorKind::PermissionDenied, reason))
}

/// A file that holds a binary followed by its checksum.
struct Entry<'a> {
    folder: &'a Path,
    key: String,
}

impl Entry<'_> {
    fn path(&self) -> PathBuf {
        self.folder.join(&self.key)
    }

    /// The checksum covers the cache key, so a renamed entry is not taken for another program.
    fn checksum(&self, binary: &[u8]) -> [u8; 32] {
        Sha256::new().chain_update(&self.key).chain_update(binary).finalize().into()
    }

    fn read(&self) -> Option<Vec<u8>> {
        let (mut file, mut binary) = (File::open(self.path()).ok()?, Vec::new());
        // The folder may have been writable by others earlier, or been replaced since its check.
        check_writers(&file.metadata().ok()?).ok()?;
        file.read_to_end(&mut binary).ok()?;
        let checksum = binary.split_off(binary.len().checked_sub(Sha256::output_size())?);
        // A read-only cache cannot record the use, and works all the same.
        _ = file.set_modified(SystemTime::now());
        (checksum == self.checksum(&binary)).then_some(binary)
    }

    fn write(&self, binary: &[u8]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(self.folder)?;
        file.write_all(binary)?;
        file.write_all(&self.checksum(binary))?;
        file.persist(self.path())?;
        Ok(())
    }

    /// Locks the entry's file, which is created empty if the entry has not been written yet.
    fn lock(&self) -> io::Result<File> {
        let file =
            File::options().create(true).append(true).mode(PRIVATE_FILE).open(self.path())?;
        let start = Instant::now();
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock))
            && start.elapsed() < MAX_LOCK_WAIT
        {
            thread::sleep(Duration::from_millis(10));
        }
        Ok(file)
    }
}

fn key(program: &Program, compiler: &str) -> String {
    let text = program.text();
    let files = program.files().flat_map(|file| [file.name, file.text]);
    digest([compiler, &text].into_iter().chain(files).map(str::as_bytes))
}

fn digest<'a>(parts: impl Iterator<Item = &'a [u8]>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update(part.len().to_le_bytes());
        hash.update(part);
    }
    hex::encode(hash.finalize())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU8, Ordering};

    use limbwise_fixtures::assert_refused;

    use super::*;
    use crate::{Headers, Source};

    fn program() -> Program {
        Program::new(Source::new("main.cu", "text"))
    }

    fn fetch(cache: &KernelCache, program: &Program, compiler: &str, fresh: u8) -> u8 {
        cache.get_or_build(program, compiler, || Ok(vec![fresh; 100])).unwrap()[0]
    }

    #[test]
    fn any_change_of_input_selects_another_entry() {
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
    fn concurrent_requests_for_one_entry_build_it_once() {
        let folder = tempfile::tempdir().unwrap();
        let cache = &KernelCache { folder: Some(folder.path().join("new")) };
        let builds = AtomicU8::new(0);
        let build = || {
            thread::sleep(Duration::from_millis(50));
            Ok(vec![builds.fetch_add(1, Ordering::Relaxed)])
        };
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(cache.get_or_build(&program(), "", build).unwrap(), [0]));
            }
        });
    }

    #[test]
    fn reading_an_entry_updates_its_modification_time() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let cache = KernelCache { folder: Some(folder.path().join("new")) };
        fetch(&cache, &program(), "", 1);
        let entry = File::open(folder.path().join("new").join(key(&program(), "")))?;
        entry.set_modified(SystemTime::UNIX_EPOCH)?;
        assert_eq!(fetch(&cache, &program(), "", 2), 1);
        assert!(entry.metadata()?.modified()? > SystemTime::UNIX_EPOCH);
        Ok(())
    }

    #[test]
    fn a_damaged_entry_is_rebuilt_and_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let cache = KernelCache { folder: Some(folder.path().join("new")) };
        let entry = folder.path().join("new").join(key(&program(), ""));
        fetch(&cache, &program(), "", 1);
        let intact = fs::read(&entry).unwrap();
        for damaged in [&[][..], &intact[..50], &[&[9], &intact[1..]].concat()] {
            fs::write(&entry, damaged).unwrap();
            assert_eq!(fetch(&cache, &program(), "", 2), 2);
            assert_eq!(fetch(&cache, &program(), "", 3), 2);
        }
    }

    #[test]
    fn nothing_is_loaded_that_another_user_could_have_written() -> io::Result<()> {
        let parent = tempfile::tempdir()?;
        let folder = parent.path().join("new");
        let (cache, entry) =
            (KernelCache { folder: Some(folder.clone()) }, folder.join(key(&program(), "")));
        let set_mode = |path, mode| fs::set_permissions(path, Permissions::from_mode(mode));
        fetch(&cache, &program(), "", 1);
        assert_eq!(
            [folder.metadata()?.mode() & 0o777, entry.metadata()?.mode() & 0o777],
            [0o700, 0o600]
        );

        for mode in [0o770, 0o707, 0o1777] {
            set_mode(&folder, mode)?;
            assert_refused(cache.check(), "other users can write it");
            assert_eq!(fetch(&cache, &program(), "", 2), 2);
        }
        set_mode(&folder, 0o755)?;
        assert_eq!(fetch(&cache, &program(), "", 3), 1);
        set_mode(&entry, 0o666)?;
        assert_eq!(fetch(&cache, &program(), "", 4), 4);
        fs::rename(&entry, folder.join(key(&program(), "other")))?;
        assert_eq!(fetch(&cache, &program(), "other", 5), 5);

        // Only root can change a folder's owner. Other users check that root's folder is trusted.
        if this_user() == 0 {
            std::os::unix::fs::chown(&folder, Some(4711), None)?;
            assert_refused(cache.check(), "it belongs to another user");
            assert_eq!(fetch(&cache, &program(), "other", 6), 6);
        }
        check_writers(&Path::new("/").metadata()?)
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
