//! Files to write: whole, or not at all.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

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
            let is_other = |other: &&Path| resolve(other).is_ok_and(|other| other == output.path);
            ensure!(!others.iter().any(is_other), "another argument names the same file");
            if output.path.try_exists()? {
                check_replaceable(&output.path)?;
            }
            output.stage(b"")?;
            anyhow::Ok(output)
        };
        checked().with_context(|| format!("cannot write {}", path.display()))
    }

    fn stage(&self, contents: &[u8]) -> Result<NamedTempFile> {
        let folder = self.path.parent().context("it is in no folder")?;
        // As for any new file: the umask narrows this.
        let mode = Permissions::from_mode(0o666);
        let mut file =
            tempfile::Builder::new().prefix(".limbwise").permissions(mode).tempfile_in(folder)?;
        if let Ok(existing) = self.path.metadata() {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(contents)?;
        file.as_file().sync_all()?;
        Ok(file)
    }

    fn replace_with(&self, staged: NamedTempFile) -> Result<()> {
        staged
            .persist(&self.path)
            .map(drop)
            .map_err(|failure| failure.error)
            .with_context(|| self.failure())
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}

/// Writes both files or neither.
pub(crate) fn write_both(files: [(&Output, &str); 2]) -> Result<()> {
    let [(first, _), (second, _)] = files;
    let stage =
        |output: &Output, contents| output.stage(contents).with_context(|| output.failure());
    let before = fs::read(&first.path).ok();
    let backup = before.as_deref().map(|before| stage(first, before)).transpose()?;
    let [new_first, new_second] =
        files.map(|(output, contents)| stage(output, contents.as_bytes()));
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

/// A rename heeds neither a file's permissions nor its worth.
fn check_replaceable(path: &Path) -> Result<()> {
    ensure!(path.is_file(), "this is not a regular file");
    let mut magic = Vec::new();
    File::options().read(true).write(true).open(path)?.take(4).read_to_end(&mut magic)?;
    if let b"zkey" | b"wtns" | b"r1cs" | b"ptau" = &magic[..] {
        bail!("it holds a .{} file; are the arguments in order?", magic.escape_ascii());
    }
    Ok(())
}

/// Follows links, even to a file that is yet to be made.
fn resolve(path: &Path) -> Result<PathBuf> {
    let text = path.as_os_str().as_encoded_bytes();
    ensure!(
        !text.ends_with(b"/") && !text.ends_with(b"/.") && !path.is_dir(),
        "this is not a regular file"
    );
    let mut path = path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let (folder, name) = path.parent().zip(path.file_name()).context("it names no file")?;
        let folder = folder.canonicalize()?;
        // /dev/stdout leads here, and on to whatever file the shell has open.
        ensure!(!folder.starts_with("/proc"), "this is not a regular file");
        match folder.join(name).read_link() {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    bail!("its links form a loop")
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
