//! Runs a native program once, within its limits.
//!
//! The input and the witness are in files without a name, so nothing secret is left behind even if
//! this process is killed.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Error, Limits, Log, Result};

const LAST_WORDS_BYTES: usize = 1 << 13;
/// The time limit is checked at least this often.
const READ_TIMEOUT: Duration = Duration::from_millis(20);
const EXIT_POLL: Duration = Duration::from_micros(100);

/// What a process has left.
pub(super) struct Ended {
    pub(super) status: ExitStatus,
    pub(super) witness: File,
    /// The start of what the process printed.
    pub(super) log: Log,
    /// The end of what the process printed.
    pub(super) last_words: Vec<u8>,
}

pub(super) fn run(program: &Path, json: &[u8], limits: Limits) -> Result<Ended> {
    let (mut input, witness) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(json)?;
    input.rewind()?;
    // The program for Goldilocks reads JSON only from a path with that extension.
    let folder = tempfile::tempdir()?;
    let input_path = folder.path().join("input.json");
    symlink("/dev/stdin", &input_path)?;
    // Unlike a pipe, a socket can be read with a timeout.
    let (mut printed, printer) = UnixStream::pair()?;
    printed.set_read_timeout(Some(READ_TIMEOUT))?;

    let (mut command, witness_fd) = (Command::new(program), witness.as_raw_fd());
    command.arg(input_path).arg(format!("/dev/fd/{witness_fd}")).process_group(0);
    command.stdin(input).stdout(OwnedFd::from(printer.try_clone()?)).stderr(OwnedFd::from(printer));
    // SAFETY: `confine` only makes system calls, so it is safe between `fork` and `exec`.
    unsafe { command.pre_exec(move || confine(witness_fd, limits.memory)) };
    let (start, mut group) = (Instant::now(), Group(command.spawn()?));
    // The command holds the socket's other end, which must close for the reads to end.
    drop(command);

    let (mut log, mut last_words) = (Log::default(), Vec::new());
    let mut buffer = [0; LAST_WORDS_BYTES];
    while start.elapsed() < limits.time {
        match printed.read(&mut buffer) {
            Ok(0) => match group.0.try_wait()? {
                Some(status) => return Ok(Ended { status, witness, log, last_words }),
                None => thread::sleep(EXIT_POLL),
            },
            Ok(len) => {
                log.push(&String::from_utf8_lossy(&buffer[..len]));
                last_words.extend(&buffer[..len]);
                last_words.drain(..last_words.len().saturating_sub(LAST_WORDS_BYTES));
            }
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            Err(error) => return Err(error.into()),
        }
    }
    group.kill();
    Err(Error::TimeLimit { limit: limits.time })
}

/// Sets the limits of a new process, and lets it keep the witness's file.
fn confine(witness: RawFd, memory: u64) -> io::Result<()> {
    let check = |status| if status == -1 { Err(io::Error::last_os_error()) } else { Ok(()) };
    // A failed assertion aborts the program, and a core dump would hold the secrets.
    for (resource, cap) in
        [(libc::RLIMIT_DATA, memory), (libc::RLIMIT_FSIZE, memory), (libc::RLIMIT_CORE, 0)]
    {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is to a live `rlimit`.
        check(unsafe { libc::getrlimit(resource, &mut limit) })?;
        let cap = limit.rlim_cur.min(cap);
        // SAFETY: the pointer is to a live `rlimit`.
        check(unsafe {
            libc::setrlimit(resource, &libc::rlimit { rlim_cur: cap, rlim_max: cap })
        })?;
    }
    // Ctrl-C does not reach a process in a group of its own, so it has to end with its parent.
    #[cfg(target_os = "linux")]
    // SAFETY: the call takes only integers.
    check(unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) })?;
    // SAFETY: the call takes only integers.
    check(unsafe { libc::fcntl(witness, libc::F_SETFD, 0) })
}

/// A process that leads a group of its own, so that a script is stopped with what it has started.
struct Group(Child);

impl Group {
    /// The leader must not have been waited for, or else its id may be another process's by now.
    fn kill(&mut self) {
        // SAFETY: the call takes only integers.
        unsafe { libc::killpg(self.0.id() as libc::pid_t, libc::SIGKILL) };
        _ = self.0.wait();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            self.kill();
        }
    }
}
