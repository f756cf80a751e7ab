//! Files to read, named in every error.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Room for three million public signals.
const MOST_JSON_BYTES: u64 = 256 << 20;

pub(crate) fn binary<T>(
    path: &Path,
    read: impl FnOnce(File) -> limbwise_circom::Result<T>,
) -> Result<T> {
    let open_and_read = || {
        // Opening a pipe would wait for its writer, and then the reader could not seek.
        ensure!(path.metadata()?.is_file(), "this is not a regular file");
        Ok(read(File::open(path)?)?)
    };
    open_and_read().with_context(|| path.display().to_string())
}

pub(crate) fn json<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> limbwise_circom::Result<T>,
) -> Result<T> {
    let read_and_parse = || {
        let mut bytes = Vec::new();
        let len = File::open(path)?.take(MOST_JSON_BYTES + 1).read_to_end(&mut bytes)?;
        let most = MOST_JSON_BYTES >> 20;
        ensure!(
            len as u64 <= MOST_JSON_BYTES,
            "expected JSON of at most {most} MiB, but this is larger"
        );
        Ok(parse(&bytes)?)
    };
    read_and_parse().with_context(|| path.display().to_string())
}
