//! What a server grants its clients.

use std::time::Duration;

/// What a server grants its clients. Each circuit has these allowances to itself, so a busy one takes
/// nothing from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The jobs that may be queued or running. The default is 4,096.
    pub jobs: usize,
    /// The bytes that the bodies of those jobs may have. A lone job may have more. The default is 1 GiB.
    pub job_memory: usize,
    /// The bytes that results may take until they expire, where each counts as 4 KiB, and 80 bytes
    /// for each public signal. The default is 4 GiB.
    pub result_memory: usize,
    /// How long the result of a job is kept. The default is 10 minutes.
    pub keep_results: Duration,
    /// How long a client may take over a request's head, or send or read nothing. The default is
    /// 30 seconds.
    pub client_timeout: Duration,
    /// How long a request waits for its proof. The default is 10 minutes.
    pub proof_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            jobs: 4096,
            job_memory: 1 << 30,
            result_memory: 4 << 30,
            keep_results: Duration::from_secs(600),
            client_timeout: Duration::from_secs(30),
            proof_timeout: Duration::from_secs(600),
        }
    }
}

impl Limits {
    /// Returns the number of results that a circuit may keep.
    pub(crate) fn results(&self, public_signals: usize) -> usize {
        (self.result_memory / (4096 + 80 * public_signals)).max(1)
    }
}
