//! Defers SIGHUP, SIGINT and SIGTERM while output files are being written, and lets a server end in
//! its own time.

use std::{process, thread};

use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGTERM};
use nix::sys::signal::{SigSet, raise};
use parking_lot::{Mutex, RwLock};

/// Writers hold this lock shared, and a signal takes it exclusively. The lock is fair, so no new
/// writer gets ahead of a signal.
static WRITING: RwLock<()> = RwLock::new(());
static INSTEAD: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);

/// Starts the thread that receives the signals. Call this before any other thread starts, because
/// threads inherit the signal mask.
///
/// No handler is installed, so a signal keeps its usual effect: the shell sees what ended the
/// process, and `nohup` still works.
pub(crate) fn watch() {
    let signals = SigSet::from_iter([SIGHUP, SIGINT, SIGTERM]);
    signals.thread_block().expect("valid signals");
    thread::spawn(move || -> nix::Result<()> {
        loop {
            let signal = signals.wait()?;
            if let Some(instead) = INSTEAD.lock().take_if(|_| signal != SIGHUP) {
                instead();
                continue;
            }
            let _idle = WRITING.write();
            signals.thread_unblock()?;
            raise(signal)?;
            // In a container this process may be PID 1, which no signal's default action ends.
            if process::id() == 1 {
                process::exit(128 + signal as i32);
            }
            signals.thread_block()?;
        }
    });
}

/// Has the first SIGINT or SIGTERM call `action`. A second one ends the process as usual.
pub(crate) fn instead_of_ending(action: impl FnOnce() + Send + 'static) {
    *INSTEAD.lock() = Some(Box::new(action));
}

/// Defers the signals until the returned guard is dropped. A thread may hold only one guard at a
/// time.
pub(crate) fn defer() -> impl Sized {
    WRITING.read()
}
