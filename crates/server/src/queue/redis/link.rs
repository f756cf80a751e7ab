//! The connections to the queue's server, which come back by themselves after it restarts.

use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bytes::Bytes;
use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::io::tcp::TcpSettings;
use redis::{
    Client, Cmd, ConnectionInfo, ErrorKind, FromRedisValue, ProtocolVersion, PushInfo, RedisError,
    RedisResult, RedisWrite, Script, ServerErrorKind, ToRedisArgs,
};
use tokio::sync::mpsc::UnboundedSender;

use crate::job::{Body, Format, JobId};
use crate::queue::Refusal;

/// Redis closes the connection on a longer string than this, its default `proto-max-bulk-len`.
const MAX_STRING_BYTES: usize = 512 << 20;
/// Redis' SLOWLOG shows this much of each argument. A stored body starts with a header of this
/// size, which has only a letter for its format, so that the log shows no secret.
const HEADER_BYTES: usize = 128;
/// A body that gets no job within this time is deleted.
const UNCLAIMED_BODY: Duration = Duration::from_secs(120);
/// Bodies have connections of their own, so that no lease waits behind one, and the server's I/O threads
/// can share the work.
const BODY_CONNECTIONS: usize = 4;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection is given up if the server's host acknowledges nothing for this long.
const SILENT_HOST: Duration = Duration::from_secs(15);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const BODY_TIMEOUT: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_millis(100);

static OPERATIONS: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("queue.lua")));

/// How long a call is repeated while the server is away. Every call is safe to repeat.
#[derive(Clone, Copy)]
pub(super) struct Patience(Duration);

impl Patience {
    pub(super) const NONE: Self = Self(Duration::ZERO);
    /// A client is waiting, and can try again by itself.
    pub(super) const CLIENT: Self = Self(Duration::from_secs(2));
    /// Giving up means that another worker has to repeat the work.
    pub(super) const WORKER: Self = Self(Duration::from_secs(60));

    async fn repeat<T, Call: Future<Output = RedisResult<T>>>(
        self,
        call: impl Fn() -> Call,
    ) -> Result<T, Refusal> {
        let start = Instant::now();
        loop {
            match call().await {
                Ok(answer) => return Ok(answer),
                Err(error) if is_passing(&error) && start.elapsed() < self.0 => {
                    tokio::time::sleep(RETRY_PAUSE).await;
                }
                Err(error) if error.code() == Some("OOM") => return Err(Refusal::Full),
                Err(error) => return Err(Refusal::Unavailable(error.to_string())),
            }
        }
    }
}

fn is_passing(error: &RedisError) -> bool {
    error.is_io_error() || error.kind() == ErrorKind::Server(ServerErrorKind::BusyLoading)
}

pub(super) struct Link {
    control: ConnectionManager,
    for_bodies: Vec<ConnectionManager>,
    turn: AtomicUsize,
}

impl Link {
    /// The messages of the channels that are subscribed to go to `pushes`.
    pub(super) async fn connect(
        server: &ConnectionInfo,
        pushes: UnboundedSender<PushInfo>,
    ) -> RedisResult<Self> {
        // The call fails only if the program has installed a rustls provider of its own.
        _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let protocol = server.redis_settings().clone().set_protocol(ProtocolVersion::RESP3);
        let tcp = TcpSettings::default().set_nodelay(true).set_user_timeout(SILENT_HOST);
        let client =
            Client::open(server.clone().set_redis_settings(protocol).set_tcp_settings(tcp))?;
        let config = |timeout| {
            let once = ConnectionManagerConfig::new().set_number_of_retries(0);
            once.set_connection_timeout(Some(CONNECT_TIMEOUT)).set_response_timeout(Some(timeout))
        };
        let control = config(ANSWER_TIMEOUT).set_push_sender(pushes).set_automatic_resubscription();
        let control = client.get_connection_manager_with_config(control).await?;
        let mut for_bodies = Vec::new();
        for _ in 0..BODY_CONNECTIONS {
            for_bodies.push(client.get_connection_manager_with_config(config(BODY_TIMEOUT)).await?);
        }
        Ok(Self { control, for_bodies, turn: AtomicUsize::new(0) })
    }

    pub(super) async fn subscribe(&self, channel: &str) -> Result<(), Refusal> {
        Patience::CLIENT.repeat(|| async { self.control.clone().subscribe(channel).await }).await
    }

    /// Runs an operation of `queue.lua`, whose name is the first of the arguments.
    pub(super) async fn call<T: FromRedisValue>(
        &self,
        patience: Patience,
        arguments: impl ToRedisArgs,
    ) -> Result<T, Refusal> {
        let script = OPERATIONS.arg(arguments);
        patience.repeat(|| async { script.invoke_async(&mut self.control.clone()).await }).await
    }

    pub(super) async fn store_body(&self, id: JobId, body: &Body) -> Result<(), Refusal> {
        let (len, max) = (body.bytes.len(), MAX_STRING_BYTES - HEADER_BYTES);
        if len > max {
            return Err(Refusal::TooLarge(max));
        }
        let mut set = Cmd::with_capacity(5, len + 2 * HEADER_BYTES);
        set.arg("SET").arg(body_key(id)).arg(Stored(body)).arg("EX").arg(UNCLAIMED_BODY.as_secs());
        self.move_body(Patience::CLIENT, &set).await
    }

    pub(super) async fn fetch_body(&self, id: JobId) -> Result<Option<Body>, Refusal> {
        let stored: Option<Vec<u8>> =
            self.move_body(Patience::WORKER, &Cmd::get(body_key(id))).await?;
        Ok(stored.map(Bytes::from).map(|stored| Body {
            format: if stored.starts_with(b"w") { Format::Witness } else { Format::Input },
            bytes: stored.slice(HEADER_BYTES.min(stored.len())..),
        }))
    }

    async fn move_body<T: FromRedisValue>(
        &self,
        patience: Patience,
        command: &Cmd,
    ) -> Result<T, Refusal> {
        let connection = &self.for_bodies[self.turn.fetch_add(1, Relaxed) % BODY_CONNECTIONS];
        patience.repeat(|| async { command.query_async(&mut connection.clone()).await }).await
    }
}

fn body_key(id: JobId) -> String {
    format!("limbwise:body:{id}")
}

/// A body behind its header.
struct Stored<'a>(&'a Body);

impl ToRedisArgs for Stored<'_> {
    fn write_redis_args<W: ?Sized + RedisWrite>(&self, out: &mut W) {
        let letter = match self.0.format {
            Format::Input => b'i',
            Format::Witness => b'w',
        };
        let mut argument = out.writer_for_next_arg();
        for part in [&[letter; HEADER_BYTES], &self.0.bytes[..]] {
            argument.write_all(part).expect("a command is written to memory");
        }
    }
}
