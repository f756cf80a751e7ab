//! Why a service does not start, or ends before it is told to.

use std::io;
use std::iter::successors;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a service does not start, or ends before it is told to. The fault of a request is never one of
/// these, as it goes to the client.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or a folder cannot be read, or a key cannot be loaded.
    #[error("{}", path.display())]
    #[non_exhaustive]
    File {
        /// The file or the folder.
        path: PathBuf,
        /// What is wrong with it.
        source: Box<limbwise_engine::Error>,
    },

    /// A key's file was overwritten after the service had started.
    #[error("{} was overwritten while it was served; restart to serve the new key", .0.display())]
    KeyChanged(PathBuf),

    /// The folder has no circuit.
    #[error("{} has no circuit: each needs a folder of its own, with a circuit.zkey", .0.display())]
    NoCircuits(PathBuf),

    /// The address reaches beyond this machine, and [`Access`](crate::Access) does not allow that.
    #[error("anyone who reaches {0} could use this server, so it needs a bearer token")]
    Unprotected(SocketAddr),

    /// The bearer token is empty, or no HTTP header could carry it.
    #[error("a bearer token must be one word of printable ASCII")]
    BadToken,

    /// The address cannot be listened on.
    #[error("cannot listen on {address}")]
    #[non_exhaustive]
    Listen {
        /// The address that was asked for.
        address: SocketAddr,
        /// The operating system's reason.
        source: io::Error,
    },

    /// The queue's URL is malformed, or its server does not answer or refuses the login.
    #[error("cannot use the queue's server: {0}")]
    Queue(String),

    /// A GPU has faulted. CUDA refuses every later call, so the process must exit.
    #[error("a GPU is lost")]
    DeviceLost(#[source] limbwise_engine::runtime::Error),

    /// The operating system refuses the service its threads.
    #[error("cannot start")]
    Start(#[source] io::Error),
}

impl Error {
    pub(crate) fn about(path: &Path, source: impl Into<limbwise_engine::Error>) -> Self {
        match source.into() {
            limbwise_engine::Error::DeviceLost(cause) => Self::DeviceLost(cause),
            source => Self::File { path: path.to_owned(), source: source.into() },
        }
    }

    pub(crate) fn unreadable(path: &Path, cause: io::Error) -> Self {
        Self::about(path, limbwise_engine::circom::Error::from(cause))
    }
}

/// Returns the text of an error and of each of its causes.
pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    Vec::from_iter(successors(Some(error), |error| error.source()).map(ToString::to_string))
        .join(": ")
}
