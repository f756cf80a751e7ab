//! Reads the input files, and names the file in every error. `-` is standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use limbwise_circom::Protocol;
use limbwise_engine::{KeyHeader, Witness};
use limbwise_setup::Input;

/// This is enough for three million public signals.
const MAX_JSON_BYTES: u64 = 256 << 20;

/// Returns whether an argument stands for standard input or output.
pub(crate) fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Returns the name by which errors refer to an input.
pub(crate) fn name(path: &Path) -> String {
    if is_dash(path) { "standard input".to_owned() } else { path.display().to_string() }
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    // Node.js gives its children a socket as standard input, and a socket cannot be opened by name.
    if is_dash(path) || path == "/dev/stdin" {
        return Ok(Box::new(io::stdin().lock()));
    }
    Ok(Box::new(File::open(path)?))
}

/// Reads the header of a key, which must be of `protocol` if the command names one.
pub(crate) fn key_header(path: &Path, protocol: Option<Protocol>) -> Result<KeyHeader> {
    zkey(path, |file| {
        let header = KeyHeader::read(file)?;
        protocol.map_or(Ok(()), |expected| header.kind.protocol.expect(expected))?;
        Ok(header)
    })
}

pub(crate) fn zkey<T>(path: &Path, read: impl FnOnce(File) -> Result<T>) -> Result<T> {
    read(seekable(path, Input::Zkey)?).with_context(|| name(path))
}

pub(crate) fn seekable(path: &Path, kind: Input) -> Result<File> {
    let kind = match kind {
        Input::R1cs => "a circuit",
        Input::Ptau => "a powers-of-tau file",
        Input::Zkey => "a proving key",
    };
    let open = || {
        // Opening a named pipe would block until it has a writer, and the reader needs to seek.
        let is_file = !is_dash(path) && path.metadata()?.is_file();
        ensure!(is_file, "this is not a regular file, which {kind} must be");
        Ok(File::open(path)?)
    };
    open().with_context(|| name(path))
}

pub(crate) fn witness(path: &Path, key: &KeyHeader) -> Result<Witness> {
    let read = || anyhow::Ok(key.read_witness(open(path)?)?);
    read().with_context(|| name(path))
}

pub(crate) fn json<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> limbwise_engine::Result<T>,
) -> Result<T> {
    let read_and_parse = || {
        let max = MAX_JSON_BYTES >> 20;
        let bytes = within_json_limit(open(path)?)?;
        let bytes = bytes
            .with_context(|| format!("expected JSON of at most {max} MiB, but this is larger"))?;
        anyhow::Ok(parse(&bytes)?)
    };
    read_and_parse().with_context(|| name(path))
}

/// Reads to the end, or returns `None` if there are more bytes than a JSON file may have.
pub(crate) fn within_json_limit(mut reader: impl Read) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    reader.by_ref().take(MAX_JSON_BYTES).read_to_end(&mut bytes)?;
    let has_more = io::copy(&mut reader.take(1), &mut io::sink())? > 0;
    Ok((!has_more).then_some(bytes))
}
