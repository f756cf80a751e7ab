//! Runs work with a secret on threads whose stacks are wiped afterwards.
//!
//! Field elements are `Copy`, so arithmetic leaves copies of a secret all over the stack, where
//! wiping one variable would miss them.

use std::io;

use rayon::{ThreadPool, ThreadPoolBuilder};
use zeroize::zeroize_stack;

use crate::{Error, Result};

/// Each thread's stack has this much room for the work, and all of it is wiped.
const WIPED_BYTES: usize = 2 << 20;
/// The stack has this much more, for thread-local storage and for the calls that start the wipe.
const MARGIN_BYTES: usize = 256 << 10;

struct WipedPool(ThreadPool);

impl Drop for WipedPool {
    fn drop(&mut self) {
        self.0.broadcast(|_| zeroize_stack::<WIPED_BYTES>());
    }
}

/// Runs `work` and all its rayon tasks in a new pool. `work` must create the secret itself, and put
/// it neither on the heap nor in its result.
pub(super) fn on_wiped_stacks<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let builder = ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
    let pool = builder.stack_size(WIPED_BYTES + MARGIN_BYTES).build();
    let pool = WipedPool(pool.map_err(|error| Error::System(io::Error::other(error)))?);
    pool.0.install(|| below_this_frame(work))
}

/// The wipe starts a few frames into the stack, so the work must start deeper than that.
#[inline(never)]
fn below_this_frame<T>(work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn call<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    let padding = std::hint::black_box([0u8; 16 << 10]);
    let result = call(work);
    std::hint::black_box(&padding);
    result
}
