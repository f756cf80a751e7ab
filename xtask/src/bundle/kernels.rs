//! Moves compiled kernels between the local kernel cache and a GPU host.

use std::cmp::Reverse;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::kernel_cache;

/// The cache also holds the cubins of older sources. The registry's current ones take about 14 MiB.
const MAX_BYTES: u64 = 15 << 20;

/// Unpacks an archive from `dist/run export-kernels` into the cache, as its most recent entries.
pub(super) fn import(sh: &Shell, archive: &Path) -> Result<()> {
    let cache = private_cache()?;
    Ok(cmd!(sh, "tar --extract --touch --no-same-owner --file {archive} -C {cache}").run()?)
}

/// Copies the most recently used cubins of one architecture from the cache into the bundle.
pub(super) fn add(sh: &Shell, sm: &str, root: &Path) -> Result<()> {
    let suffix = format!(".sm_{sm}.cubin");
    let mut cubins = Vec::new();
    for path in sh.read_dir(private_cache()?)? {
        if path.to_string_lossy().ends_with(&suffix) {
            let metadata = path.metadata()?;
            cubins.push((Reverse(metadata.modified()?), metadata.len(), path));
        }
    }
    cubins.sort_unstable();
    let (folder, mut count, mut bytes) = (sh.create_dir(root.join("kernels"))?, 0, 0);
    for (_, len, path) in &cubins {
        if bytes + len > MAX_BYTES {
            break;
        }
        sh.copy_file(path, &folder)?;
        (count, bytes) = (count + 1, bytes + len);
    }
    println!("{count} of {} cached sm_{sm} cubins are bundled: {} MiB", cubins.len(), bytes >> 20);
    Ok(())
}

/// The runtime ignores a cache that other users can write.
fn private_cache() -> Result<PathBuf> {
    let cache = kernel_cache();
    DirBuilder::new().recursive(true).mode(0o700).create(&cache)?;
    Ok(cache)
}
