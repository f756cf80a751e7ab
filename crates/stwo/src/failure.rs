//! The way out of stwo's backend methods, which cannot return an error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use limbwise_runtime::{Error, Result};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
}

struct Failure(Error);

/// Runs `work`, and returns the error if it fails. Other panics pass.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T> {
    let outer = CATCHING.replace(cfg!(panic = "unwind"));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    outcome.map_err(|payload| match payload.downcast::<Failure>() {
        Ok(failure) => failure.0,
        Err(other) => panic::resume_unwind(other),
    })
}

/// Unwinds to `catch`, or panics.
pub(crate) fn or_fail<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        match (CATCHING.get(), rayon::current_thread_index()) {
            (true, _) => (),
            (false, None) => panic!("{error}"),
            // rayon carries the unwinding over to a thread that may not catch it, so the panic
            // hook reports the error first.
            (false, Some(_)) => drop(panic::catch_unwind(|| panic!("{error}"))),
        }
        panic::resume_unwind(Box::new(Failure(error)))
    })
}
