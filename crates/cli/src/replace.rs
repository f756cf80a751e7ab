//! A file that is written whole or not at all, and only over what may be lost. Until it is whole it
//! has no name, so the kernel removes it however the process ends.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cap_tempfile::cap_std::fs::Dir;
use cap_tempfile::{TempFile, ambient_authority};
use tempfile::TempPath;

use crate::{input, interrupt};

/// Which files an output may replace, besides empty ones.
#[derive(Clone, Copy)]
pub(crate) struct Replaceable<'a> {
    pub(crate) accepts: &'a dyn Fn(&[u8]) -> bool,
    /// Why any other is kept.
    pub(crate) refusal: &'static str,
}

/// A place that was found writable.
pub(crate) struct Destination<'a> {
    path: PathBuf,
    folder: Dir,
    replaceable: Replaceable<'a>,
    /// The file's contents at that check, which need not be judged again.
    approved: Vec<u8>,
}

/// A file that has taken its place, and what was there before.
pub(crate) struct Committed {
    /// While it is open, no other file has its inode.
    file: File,
    earlier: Option<Vec<u8>>,
}

pub(crate) fn writable_folder(path: &Path) -> io::Result<Dir> {
    let _whole = interrupt::defer();
    let folder = Dir::open_ambient_dir(path, ambient_authority())?;
    TempFile::new(&folder)?;
    Ok(folder)
}

impl<'a> Destination<'a> {
    /// Finds out before the work what would fail after it.
    pub(crate) fn check(path: PathBuf, replaceable: Replaceable<'a>) -> Result<Self> {
        let folder = writable_folder(path.parent().context("it is in no folder")?)?;
        let mut destination = Self { path, folder, replaceable, approved: Vec::new() };
        if destination.path.try_exists()? {
            destination.approved = destination.read_replaceable()?;
        }
        Ok(destination)
    }

    pub(crate) fn stage(&self, contents: &[u8]) -> io::Result<TempFile<'_>> {
        let mut file = TempFile::new(&self.folder)?;
        if let Ok(existing) = self.folder.metadata(self.name()) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(contents)?;
        file.as_file().sync_all().map(|()| file)
    }

    /// Another run may have taken the name since the check. So a free name is claimed by a rename
    /// that cannot replace, and a file that is there is judged again.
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
                // Some FUSE file systems have neither that rename nor hard links.
                Err(unsupported) => unsupported.path.persist(&self.path).map(|()| None)?,
            }
        };
        Ok(Committed { file, earlier })
    }

    /// Puts back what was there, unless another run has replaced our file and relies on its own.
    pub(crate) fn undo(&self, Committed { file, earlier }: Committed) -> io::Result<()> {
        match earlier {
            _ if self.path.metadata()?.ino() != file.metadata()?.ino() => Ok(()),
            Some(earlier) => self.stage(&earlier)?.replace(self.name()),
            None => fs::remove_file(&self.path),
        }
    }

    /// Returns what `rename` has replaced.
    fn replace(&self, rename: impl FnOnce() -> io::Result<()>) -> Result<Vec<u8>> {
        // Any run may replace an empty file, so its lock is the claim.
        let existing = self.open()?;
        let is_taken = existing.metadata()?.len() == 0
            && matches!(existing.try_lock(), Err(TryLockError::WouldBlock));
        ensure!(!is_taken, "another process has locked it");
        // Opened anew, as another run may have renamed its file here before we took the lock.
        let earlier = self.read_replaceable()?;
        rename()?;
        Ok(earlier)
    }

    fn read_replaceable(&self) -> Result<Vec<u8>> {
        let Replaceable { accepts, refusal } = self.replaceable;
        let may_go =
            |found: &Vec<u8>| found.is_empty() || *found == self.approved || accepts(found);
        input::within_json_limit(self.open()?)?.filter(may_go).context(refusal)
    }

    /// For writing too, as a rename would not heed the file's permissions.
    fn open(&self) -> io::Result<File> {
        File::options().read(true).write(true).open(&self.path)
    }

    fn name(&self) -> &Path {
        self.path.file_name().unwrap_or_default().as_ref()
    }
}
