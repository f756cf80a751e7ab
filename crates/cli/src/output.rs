//! Files to write: whole, or not at all. Until it is whole a file has no name, so the kernel
//! removes it however the process ends.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cap_tempfile::cap_std::fs::Dir;
use cap_tempfile::{TempFile, ambient_authority};

use crate::{interrupt, place};

/// A place that was found writable.
pub(crate) struct Output {
    path: PathBuf,
    folder: Dir,
}

impl Output {
    /// Finds out before the work what would fail after it. The file must be none of `others`.
    pub(crate) fn check(path: &Path, others: &[&Path]) -> Result<Self> {
        let checked = || {
            let path = place::check(path, others)?;
            let folder = writable_folder(path.parent().context("it is in no folder")?)?;
            anyhow::Ok(Self { path, folder })
        };
        checked().with_context(|| failure(path))
    }

    fn stage(&self, contents: &[u8]) -> Result<TempFile<'_>> {
        let staged = || {
            let mut file = TempFile::new(&self.folder)?;
            if let Ok(existing) = self.folder.metadata(self.name()) {
                file.as_file().set_permissions(existing.permissions())?;
            }
            file.write_all(contents)?;
            file.as_file().sync_all().map(|()| file)
        };
        staged().with_context(|| failure(&self.path))
    }

    fn replace_with(&self, staged: TempFile) -> Result<()> {
        staged.replace(self.name()).with_context(|| failure(&self.path))
    }

    fn name(&self) -> &Path {
        self.path.file_name().unwrap_or_default().as_ref()
    }
}

pub(crate) fn writable_folder(path: &Path) -> io::Result<Dir> {
    let _whole = interrupt::defer();
    let folder = Dir::open_ambient_dir(path, ambient_authority())?;
    TempFile::new(&folder)?;
    Ok(folder)
}

/// Writes both files or neither, unless SIGKILL comes between the two renames.
pub(crate) fn write_both(files: [(&Output, &str); 2]) -> Result<()> {
    let _whole = interrupt::defer();
    let [(first, _), (second, _)] = files;
    let before = fs::read(&first.path).ok();
    let backup = before.map(|before| first.stage(&before)).transpose()?;
    let [new_first, new_second] = files.map(|(output, contents)| output.stage(contents.as_bytes()));
    let (new_first, new_second) = (new_first?, new_second?);

    first.replace_with(new_first)?;
    second.replace_with(new_second).or_else(|error| {
        match backup {
            Some(backup) => first.replace_with(backup)?,
            None => fs::remove_file(&first.path)?,
        }
        Err(error)
    })
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_file_is_restored_if_the_second_cannot_be_replaced() -> Result<()> {
        for before in [None, Some("old")] {
            let folder = tempfile::tempdir()?;
            let [first, second] = ["first", "second"].map(|name| folder.path().join(name));
            before.map(|before| fs::write(&first, before)).transpose()?;
            let outputs = (Output::check(&first, &[])?, Output::check(&second, &[])?);
            fs::create_dir(&second)?;
            assert!(write_both([(&outputs.0, "new"), (&outputs.1, "new")]).is_err());
            assert_eq!(fs::read_to_string(first).ok().as_deref(), before);
            assert_eq!(fs::read_dir(&folder)?.count(), 1 + before.iter().count());
        }
        Ok(())
    }
}
