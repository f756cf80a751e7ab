//! Whether a server takes work: not yet, yes, no longer, or not even what it has.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use axum::http::StatusCode;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::info;

use super::Problem;

#[derive(Default)]
pub(crate) struct Lifecycle {
    is_loaded: AtomicBool,
    /// The requests that bring work. It is closed once no more are taken.
    requests: TaskTracker,
    ended: CancellationToken,
}

impl Lifecycle {
    pub(crate) fn become_ready(&self) {
        self.is_loaded.store(true, Relaxed);
        info!("ready");
    }

    /// Refuses further work, and waits for the requests that have brought some.
    pub(crate) async fn drain(&self) {
        self.requests.close();
        self.requests.wait().await;
    }

    /// Fails the requests that are still waiting, and closes the connections.
    pub(crate) fn end(&self) {
        self.requests.close();
        self.ended.cancel();
    }

    pub(super) fn ended(&self) -> CancellationToken {
        self.ended.clone()
    }

    pub(super) fn check_is_ready(&self) -> Result<(), Problem> {
        if !self.is_loaded.load(Relaxed) {
            return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the keys are being loaded"));
        }
        self.check_is_open()
    }

    /// Runs a request that brings work, unless the server is shutting down.
    pub(super) async fn admit<T>(
        &self,
        request: impl Future<Output = Result<T, Problem>>,
    ) -> Result<T, Problem> {
        // The token comes before the check, so that `drain` cannot miss this request.
        let _token = self.requests.token();
        self.check_is_open()?;
        let failed = || {
            Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the server has failed, and is exiting")
        };
        self.ended.run_until_cancelled(request).await.ok_or_else(failed)?
    }

    fn check_is_open(&self) -> Result<(), Problem> {
        if self.requests.is_closed() {
            return Err(Problem::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the server is shutting down",
            ));
        }
        Ok(())
    }
}
