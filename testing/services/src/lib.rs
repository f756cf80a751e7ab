//! Starts and calls the servers of the tests and the benchmarks. All of them are on the loopback address,
//! and end when their handle is dropped.
//!
//! # Panics
//!
//! Every function panics if a server does not start, or does not do in time what is waited for.

mod client;
mod daemon;
pub mod factors;
pub mod gate;
mod queue_server;

use std::thread;
use std::time::{Duration, Instant};

pub use client::{Answer, Client, JSON, WTNS};
pub use daemon::Daemon;
pub use queue_server::QueueServer;

/// This only keeps a broken test from hanging, so it is far longer than any wait.
const PATIENCE: Duration = Duration::from_secs(180);

/// Asks until there is an answer.
#[track_caller]
pub fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
