//! Resolves the path of an output to a regular file or a stream.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::input::is_dash;

/// Linux follows this many symbolic links in a path.
const MAX_LINKS: usize = 40;
/// `/dev/stdout` and `/dev/fd` are symbolic links into this folder.
const OWN_DESCRIPTORS: &str = "/proc/self/fd";
const UNSUPPORTED_OUTPUT: &str = "this is not a regular file, a pipe or a terminal";

pub(crate) enum Place {
    /// A regular file, which need not exist yet. Symbolic links are resolved, so that a rename
    /// replaces a link's target and not the link.
    File(PathBuf),
    Stream(Stream),
}

/// An output that is written in place, and never replaced by a rename.
#[derive(PartialEq)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
    /// A pipe, a device such as `/dev/null`, or an empty file that the shell has open.
    Named(PathBuf),
}

impl Place {
    pub(crate) fn of(path: &Path) -> Result<Self> {
        if is_dash(path) {
            return Ok(Self::Stream(Stream::Stdout));
        }
        let text = path.as_os_str().as_encoded_bytes();
        ensure!(
            !text.ends_with(b"/") && !text.ends_with(b"/.") && !path.is_dir(),
            UNSUPPORTED_OUTPUT
        );
        // Links are followed one by one, because the last may name a file that does not exist yet.
        let mut path = path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let (folder, name) = path.parent().zip(path.file_name()).context("it names no file")?;
            let folder = folder.canonicalize()?;
            path = folder.join(name);
            if folder.starts_with("/proc") {
                ensure!(folder == fs::canonicalize(OWN_DESCRIPTORS)?, UNSUPPORTED_OUTPUT);
                return Stream::of_descriptor(path).map(Self::Stream);
            }
            match path.read_link() {
                Ok(target) => path = folder.join(target),
                Err(_) if path.is_file() || !path.try_exists()? => return Ok(Self::File(path)),
                Err(_) => return Stream::of_special_file(path).map(Self::Stream),
            }
        }
        bail!("its links form a loop")
    }

    /// Returns whether replacing one output would lose what is written to the other.
    pub(crate) fn collides_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(own), Self::File(other)) => own == other,
            (Self::File(file), Self::Stream(stream)) | (Self::Stream(stream), Self::File(file)) => {
                stream.path().canonicalize().is_ok_and(|behind| behind == *file)
            }
            (Self::Stream(_), Self::Stream(_)) => false,
        }
    }
}

impl Stream {
    fn of_descriptor(path: PathBuf) -> Result<Self> {
        ensure!(!path.ends_with("0"), "this is standard input");
        if path.ends_with("1") {
            Ok(Self::Stdout)
        } else if path.ends_with("2") {
            Ok(Self::Stderr)
        } else if path.is_file() {
            ensure!(path.metadata()?.len() == 0, "the file behind it is not empty");
            Ok(Self::Named(path))
        } else {
            Self::of_special_file(path)
        }
    }

    fn of_special_file(path: PathBuf) -> Result<Self> {
        let kind = path.metadata()?.file_type();
        ensure!(kind.is_fifo() || kind.is_char_device(), UNSUPPORTED_OUTPUT);
        Ok(Self::Named(path))
    }

    fn path(&self) -> PathBuf {
        match self {
            Self::Stdout => Path::new(OWN_DESCRIPTORS).join("1"),
            Self::Stderr => Path::new(OWN_DESCRIPTORS).join("2"),
            Self::Named(path) => path.clone(),
        }
    }

    /// Opens the stream. A named pipe blocks until it has a reader.
    pub(crate) fn open(&self) -> io::Result<File> {
        // `io::Stdout` would hide the error of a descriptor that is not open for writing.
        match self {
            Self::Stdout => io::stdout().as_fd().try_clone_to_owned().map(File::from),
            Self::Stderr => io::stderr().as_fd().try_clone_to_owned().map(File::from),
            Self::Named(path) => File::options().append(true).open(path),
        }
    }

    pub(crate) fn write(&self, contents: &[u8]) -> io::Result<()> {
        self.open()?.write_all(contents)
    }
}
