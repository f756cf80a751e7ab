//! Signals that end the process wait for the files that are being written.

use std::thread;

use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGTERM};
use nix::sys::signal::{SigSet, raise};
use parking_lot::RwLock;

/// Each writer shares it. It is fair, so no new writer gets ahead of a signal.
static WRITING: RwLock<()> = RwLock::new(());

/// Must come before any other thread, as each inherits the mask. There is no handler, so a signal
/// keeps its effect: the shell sees what ended the process, and `nohup` still works.
pub(crate) fn watch() {
    let signals = SigSet::from_iter([SIGHUP, SIGINT, SIGTERM]);
    signals.thread_block().expect("valid signals");
    thread::spawn(move || -> nix::Result<()> {
        loop {
            let signal = signals.wait()?;
            let _idle = WRITING.write();
            signals.thread_unblock()?;
            raise(signal)?;
            signals.thread_block()?;
        }
    });
}

/// Holds the signals back until it is dropped. A thread may have only one at a time.
pub(crate) fn defer() -> impl Sized {
    WRITING.read()
}
