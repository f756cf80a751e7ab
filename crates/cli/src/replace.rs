//! Replaces a file atomically, and only if its old contents may be lost.
//!
//! The new file is created with `O_TMPFILE`, so it has no name until it is complete, and the kernel
//! removes it however the process ends.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cap_tempfile::cap_std::fs::Dir;
use cap_tempfile::{TempFile, ambient_authority};
use tempfile::TempPath;

use crate::{input, interrupt};

/// The rule for which existing files an output may replace. An empty file may always be replaced.
#[derive(Clone, Copy)]
pub(crate) struct Replaceable<'a> {
    rule: Rule<'a>,
    /// The error message for a file that the rule refuses.
    refusal: &'static str,
}

#[derive(Clone, Copy)]
enum Rule<'a> {
    Contents(&'a dyn Fn(&[u8]) -> bool),
    Header(fn(&File) -> bool),
}

impl<'a> Replaceable<'a> {
    /// Judges all of a JSON file.
    pub(crate) const fn by_contents(
        accepts: &'a dyn Fn(&[u8]) -> bool,
        refusal: &'static str,
    ) -> Self {
        Self { rule: Rule::Contents(accepts), refusal }
    }

    /// Judges a file that may be too large to keep, so its replacement cannot be undone.
    pub(crate) const fn by_header(accepts: fn(&File) -> bool, refusal: &'static str) -> Self {
        Self { rule: Rule::Header(accepts), refusal }
    }
}

/// Returns whether a file is of the kind that these four bytes announce.
pub(crate) fn starts_with(file: &File, magic: [u8; 4]) -> bool {
    let mut start = [0; 4];
    file.read_exact_at(&mut start, 0).is_ok() && start == magic
}

/// The path of an output file, which has been checked to be writable and replaceable.
pub(crate) struct Destination<'a> {
    path: PathBuf,
    folder: Dir,
    replaceable: Replaceable<'a>,
    /// The file's contents at the time of the check, which need not be judged again.
    approved: Vec<u8>,
}

/// A file that has been renamed into place, and the contents that it replaced.
pub(crate) struct Committed {
    /// The file is kept open so that its inode number cannot be reused.
    file: File,
    earlier: Option<Vec<u8>>,
}

pub(crate) fn writable_folder(path: &Path) -> io::Result<Dir> {
    let _signals_deferred = interrupt::defer();
    let folder = Dir::open_ambient_dir(path, ambient_authority())?;
    TempFile::new(&folder)?;
    Ok(folder)
}

impl<'a> Destination<'a> {
    /// Checks the folder and any existing file, so that nothing is computed which cannot be written.
    pub(crate) fn check(path: PathBuf, replaceable: Replaceable<'a>) -> Result<Self> {
        let folder = writable_folder(path.parent().context("it is in no folder")?)?;
        let mut destination = Self { path, folder, replaceable, approved: Vec::new() };
        if destination.path.try_exists()? {
            destination.approved = destination.read_replaceable()?;
        }
        Ok(destination)
    }

    /// Creates a temporary file in the same folder.
    pub(crate) fn create(&self) -> io::Result<TempFile<'_>> {
        let file = TempFile::new(&self.folder)?;
        if let Ok(existing) = self.folder.metadata(self.name()) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(file)
    }

    /// Writes the contents to a temporary file, and syncs it to disk.
    pub(crate) fn stage(&self, contents: &[u8]) -> io::Result<TempFile<'_>> {
        let mut file = self.create()?;
        file.write_all(contents)?;
        file.as_file().sync_all().map(|()| file)
    }

    /// Renames a staged file into place. Another run may have taken the name since the check, so a
    /// free name is claimed with `RENAME_NOREPLACE`, and an existing file is judged again.
    pub(crate) fn commit(&self, staged: TempFile) -> Result<Committed> {
        let file = staged.as_file().try_clone()?.into_std();
        let named = |staged: TempFile| {
            let name = format!(".{:032x}", rand::random::<u128>());
            staged.replace(&name)?;
            TempPath::try_from_path(self.path.with_file_name(name))
        };
        let earlier = if self.path.try_exists()? {
            Some(self.replace(|| staged.replace(self.name()))?)
        } else {
            match named(staged)?.persist_noclobber(&self.path) {
                Ok(()) => None,
                Err(lost) if lost.error.kind() == ErrorKind::AlreadyExists => {
                    Some(self.replace(|| Ok(lost.path.persist(&self.path)?))?)
                }
                // Some FUSE file systems have neither `RENAME_NOREPLACE` nor hard links.
                Err(unsupported) => unsupported.path.persist(&self.path).map(|()| None)?,
            }
        };
        Ok(Committed { file, earlier })
    }

    /// Restores the earlier contents, unless another run has since replaced the file and relies on
    /// it.
    pub(crate) fn undo(&self, Committed { file, earlier }: Committed) -> io::Result<()> {
        match earlier {
            _ if self.path.metadata()?.ino() != file.metadata()?.ino() => Ok(()),
            Some(earlier) => self.stage(&earlier)?.replace(self.name()),
            None => fs::remove_file(&self.path),
        }
    }

    /// Calls `rename` if the existing file may be replaced, and returns that file's contents.
    fn replace(&self, rename: impl FnOnce() -> io::Result<()>) -> Result<Vec<u8>> {
        // Every run may replace an empty file, so racing runs claim one by locking it.
        let existing = self.open()?;
        let is_taken = existing.metadata()?.len() == 0
            && matches!(existing.try_lock(), Err(TryLockError::WouldBlock));
        ensure!(!is_taken, "another process has locked it");
        // The path is opened again, because another run may have renamed its file here before the
        // lock was taken.
        let earlier = self.read_replaceable()?;
        rename()?;
        Ok(earlier)
    }

    fn read_replaceable(&self) -> Result<Vec<u8>> {
        let (Replaceable { rule, refusal }, file) = (self.replaceable, self.open()?);
        let contents = match rule {
            Rule::Header(accepts) => (file.metadata()?.len() == 0 || accepts(&file)).then(Vec::new),
            Rule::Contents(accepts) => input::within_json_limit(file)?
                .filter(|found| found.is_empty() || *found == self.approved || accepts(found)),
        };
        contents.context(refusal)
    }

    /// Opens the file for writing too, because a rename would ignore that it is read-only.
    fn open(&self) -> io::Result<File> {
        File::options().read(true).write(true).open(&self.path)
    }

    fn name(&self) -> &Path {
        self.path.file_name().unwrap_or_default().as_ref()
    }
}
