//! A process that runs until it is stopped.

use std::fs;
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

use crate::{Client, eventually};

/// A process with its log. Dropping it kills the process.
pub struct Daemon {
    child: Child,
    log: NamedTempFile,
}

impl Daemon {
    /// Starts a command.
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().expect("a file for the log");
        let [out, err] = [(); 2].map(|()| log.as_file().try_clone().expect("a handle"));
        let child = command.stdin(Stdio::null()).stdout(out).stderr(err).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("{command:?}: {error}")), log }
    }

    /// Returns all that the process has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).expect("the log")).into_owned()
    }

    /// Waits until the process has printed `text`, and returns the rest of that line. It is `None` if the
    /// process ends first.
    pub fn line_after(&mut self, text: &str) -> Option<String> {
        eventually(text, || {
            let (has_ended, log) = (self.has_ended(), self.log());
            let rest = log.split_once(text).and_then(|(_, rest)| rest.split_once('\n'));
            let rest = rest.map(|(rest, _)| rest.to_owned());
            (rest.is_some() || has_ended).then_some(rest)
        })
    }

    /// Waits until `limbwise serve` or `limbwise worker` is ready, and returns a client of its address.
    #[track_caller]
    pub fn client(&mut self) -> Client {
        let address =
            self.line_after("INFO ready").and_then(|_| self.line_after("listening on http://"));
        let Some(address) = address else { panic!("the server has ended: {}", self.log()) };
        Client::new(address.parse().expect("an address"))
    }

    /// Sends a signal, by a name such as `SIGTERM`.
    pub fn signal(&self, name: &str) {
        let signal: Signal = name.parse().expect("a signal's name");
        kill(Pid::from_raw(self.child.id() as i32), signal).expect("a process");
    }

    /// Returns whether the process has ended.
    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().expect("a child").is_some()
    }

    /// Waits for the end of the process.
    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        eventually("a process to end", || self.child.try_wait().expect("a child"))
    }

    /// Ends the process with SIGKILL.
    pub fn kill(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }

    /// Returns the bytes of the process that are in memory.
    pub fn resident_bytes(&self) -> usize {
        let status =
            fs::read_to_string(format!("/proc/{}/status", self.child.id())).expect("a process");
        let kib =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB"));
        kib.and_then(|kib| kib.parse::<usize>().ok()).expect("a size") << 10
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
    }
}
