//! A real Valkey or Redis server.

use std::env;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::Command;

use limbwise_fixtures::layout::QUEUE_SERVER_VAR;
use redis::FromRedisValue;
use tempfile::TempDir;

use crate::{Daemon, eventually};

/// The server that `$LIMBWISE_QUEUE_SERVER` names, with a folder of its own.
pub struct QueueServer {
    /// The port that it listens on.
    pub port: u16,
    daemon: Daemon,
    options: Vec<String>,
    folder: TempDir,
}

impl QueueServer {
    /// Starts a server that saves nothing, unless the options say so. In them, `PORT` stands for its port.
    pub fn start(options: &str) -> Self {
        // Another process may take the port before the server does.
        let attempt = |_| {
            let free =
                TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|socket| socket.local_addr());
            let (port, folder) = (free.expect("a port").port(), TempDir::new().expect("a folder"));
            let options = format!("--port PORT {options}").replace("PORT", &port.to_string());
            let options = Vec::from_iter(options.split_whitespace().map(str::to_owned));
            run(&options, folder.path()).map(|daemon| Self { port, daemon, options, folder })
        };
        (0..4)
            .find_map(|index| attempt(index).ok())
            .unwrap_or_else(|| attempt(4).expect("a queue server"))
    }

    /// Returns the URL of a server that has neither TLS nor a password.
    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// Runs a command on such a server.
    #[track_caller]
    pub fn query<T: FromRedisValue>(&self, command: &str) -> T {
        let connection = redis::Client::open(self.url()).and_then(|client| client.get_connection());
        let words = Vec::from_iter(command.split(' '));
        redis::Cmd::new().arg(words).query(&mut connection.expect("a connection")).expect(command)
    }

    /// Ends the server with SIGKILL.
    pub fn kill(&mut self) {
        self.daemon.kill();
    }

    /// Starts a killed server again, with its port and its files.
    pub fn restart(&mut self) {
        self.daemon =
            eventually("the server's port", || run(&self.options, self.folder.path()).ok());
    }
}

/// The error is the log of a server that has ended.
fn run(options: &[String], folder: &Path) -> Result<Daemon, String> {
    let program = env::var_os(QUEUE_SERVER_VAR).expect("`cargo xtask test` names a queue server");
    let mut command = Command::new(program);
    command.args(["--bind", "127.0.0.1", "--save", ""]).args(options).current_dir(folder);
    let mut daemon = Daemon::start(&mut command);
    daemon.line_after("Ready to accept connections").ok_or_else(|| daemon.log()).map(|_| daemon)
}
