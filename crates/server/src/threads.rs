//! Runs the work that computes or reads files, away from the threads that serve connections.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread;

use tokio::sync::Semaphore;
use tokio::task::{JoinError, spawn_blocking};

/// Lets as many pieces of work run at once as the host has cores.
pub(crate) struct Cores(Arc<Semaphore>);

impl Cores {
    pub(crate) fn count() -> usize {
        thread::available_parallelism().map_or(1, usize::from)
    }

    pub(crate) fn new() -> Self {
        Self(Semaphore::new(Self::count()).into())
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let core = self.0.clone().acquire_owned().await;
        // The work keeps the permit, as it goes on even if its caller is cancelled.
        blocking(move || (work(), core).0).await
    }
}

/// Runs `work` on an ordinary thread. Unlike one of rayon's, it can wait for its turn on a GPU.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    unwound(spawn_blocking(work).await)
}

/// Passes a task's panic on to the task that has waited for it.
pub(crate) fn unwound<T>(ended: Result<T, JoinError>) -> T {
    ended.unwrap_or_else(|error| {
        // Only the end of the runtime cancels a task that is waited for.
        resume_unwind(error.try_into_panic().unwrap_or_else(|cancelled| Box::new(cancelled)))
    })
}
