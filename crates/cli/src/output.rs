//! Files to write: whole, or not at all.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// A place that was found writable.
pub(crate) struct Output {
    /// With links followed, so that a rename replaces their target and not them.
    path: PathBuf,
}

impl Output {
    /// Finds out before the work what would fail after it. The file must be none of `others`.
    pub(crate) fn check(path: &Path, others: &[&Path]) -> Result<Self> {
        let checked = || {
            let output = Self { path: resolve(path)? };
            let names_a_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
            let replaceable =
                !names_a_folder && (output.path.is_file() || !output.path.try_exists()?);
            ensure!(replaceable, "this is not a regular file");
            let is_other = |other: &&Path| resolve(other).is_ok_and(|other| other == output.path);
            ensure!(!others.iter().any(is_other), "another argument names the same file");
            output.stage("")?;
            Ok(output)
        };
        checked().with_context(|| format!("cannot write {}", path.display()))
    }

    fn stage(&self, contents: &str) -> Result<NamedTempFile> {
        let folder = self.path.parent().context("it is in no folder")?;
        // As for any new file: the umask narrows this.
        let mode = Permissions::from_mode(0o666);
        let mut file =
            tempfile::Builder::new().prefix(".limbwise").permissions(mode).tempfile_in(folder)?;
        if let Ok(existing) = self.path.metadata() {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(contents.as_bytes())?;
        file.as_file().sync_all()?;
        Ok(file)
    }
}

/// Replaces no file until all are safely on disk.
pub(crate) fn write_all(files: &[(Output, String)]) -> Result<()> {
    let failure = |output: &Output| format!("cannot write {}", output.path.display());
    let stage = |(output, contents): &(Output, String)| {
        output.stage(contents).with_context(|| failure(output))
    };
    let staged: Vec<_> = files.iter().map(stage).collect::<Result<_>>()?;
    for (file, (output, _)) in staged.into_iter().zip(files) {
        file.persist(&output.path).with_context(|| failure(output))?;
    }
    Ok(())
}

fn resolve(path: &Path) -> Result<PathBuf> {
    path.canonicalize().or_else(|_| {
        let path = path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).context("it names no file")?;
        Ok(folder.canonicalize()?.join(name))
    })
}
