//! Where an output may go.

use std::fs::File;
use std::io::Read;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// The path with links followed, so that a rename replaces their target and not them. The file
/// must be none of `others`.
pub(crate) fn check(path: &Path, others: &[&Path]) -> Result<PathBuf> {
    let path = resolve(path)?;
    let is_other = |other: &&Path| resolve(other).is_ok_and(|other| other == path);
    ensure!(!others.iter().any(is_other), "another argument names the same file");
    if path.try_exists()? {
        check_replaceable(&path)?;
    }
    Ok(path)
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
