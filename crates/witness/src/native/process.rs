//! Runs a native program once, within its limits.
//!
//! The input and the witness are in anonymous memory, so nothing secret reaches a file system, even if
//! this process is killed.

#![expect(unsafe_code, reason = "the limits are set between `fork` and `exec`")]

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

use rustix::fs::{MemfdFlags, memfd_create};
use tempfile::TempDir;

use crate::{Error, Limits, Log, Result};

const STDIN: &str = "/dev/stdin";
const LINK: &str = "input.json";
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

pub(super) fn run(
    program: &Path,
    json: &[u8],
    needs_extension: bool,
    limits: Limits,
) -> Result<Ended> {
    let (mut input, witness) = (memory_file()?, memory_file()?);
    input.write_all(json)?;
    input.rewind()?;
    let folder = needs_extension.then(folder_with_link).transpose()?;
    let input_path = folder.as_ref().map_or(STDIN.into(), |folder| folder.path().join(LINK));
    // Unlike a pipe, a socket can be read with a timeout.
    let (mut printed, printer) = UnixStream::pair()?;
    printed.set_read_timeout(Some(READ_TIMEOUT))?;

    let (mut command, witness_fd) = (Command::new(program), witness.as_raw_fd());
    command.arg(input_path).arg(format!("/dev/fd/{witness_fd}"));
    command.stdin(input).stdout(OwnedFd::from(printer.try_clone()?)).stderr(OwnedFd::from(printer));
    // SAFETY: `confine` only makes system calls, so it is safe between `fork` and `exec`.
    unsafe { command.pre_exec(move || confine(witness_fd, limits.memory)) };
    let (start, mut child) = (Instant::now(), KilledOnDrop(command.spawn()?));
    // The command holds the socket's other end, which must close for the reads to end.
    drop(command);

    let (mut log, mut last_words) = (Log::default(), Vec::new());
    let mut buffer = [0; LAST_WORDS_BYTES];
    while start.elapsed() < limits.time {
        match printed.read(&mut buffer) {
            Ok(0) => match child.0.try_wait()? {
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
    Err(Error::TimeLimit { limit: limits.time, log })
}

fn memory_file() -> io::Result<File> {
    Ok(memfd_create("witness", MemfdFlags::CLOEXEC)?.into())
}

/// Returns a folder in which [`LINK`] names standard input.
fn folder_with_link() -> io::Result<TempDir> {
    let folder = TempDir::new()
        .map_err(|error| io::Error::new(error.kind(), format!("no temporary folder: {error}")))?;
    symlink(STDIN, folder.path().join(LINK)).map(|()| folder)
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
    // The program must not outlive the process that enforces its time limit.
    // SAFETY: the call takes only integers.
    check(unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) })?;
    // SAFETY: the call takes only integers.
    check(unsafe { libc::fcntl(witness, libc::F_SETFD, 0) })
}

struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
