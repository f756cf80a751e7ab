//! The way out of stwo's backend methods, which cannot return an error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};

use limbwise_runtime::{Error, Result};

/// Calls of `catch` in progress, on any thread.
static CATCHING: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static CATCHING_HERE: Cell<bool> = const { Cell::new(false) };
}

struct Failure(Error);

/// Runs `work`, and returns the error if it fails. Other panics pass.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T> {
    CATCHING.fetch_add(1, Ordering::SeqCst);
    let outer = CATCHING_HERE.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING_HERE.set(outer);
    CATCHING.fetch_sub(1, Ordering::SeqCst);
    outcome.map_err(|payload| match payload.downcast::<Failure>() {
        Ok(failure) => failure.0,
        Err(other) => panic::resume_unwind(other),
    })
}

/// Unwinds to `catch` without a message, or panics with one if nothing will catch it.
pub(crate) fn or_fail<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        // rayon carries a worker's unwinding over to the thread that waits for it.
        let for_a_catcher =
            rayon::current_thread_index().is_some() && CATCHING.load(Ordering::SeqCst) > 0;
        if CATCHING_HERE.get() || for_a_catcher {
            panic::resume_unwind(Box::new(Failure(error)));
        }
        panic!("{error}");
    })
}
