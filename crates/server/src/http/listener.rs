//! The listening socket, and the limits on its connections.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use super::{Access, Guard};
use crate::{Error, Result};

/// A server takes this many connections beyond one for each job, so that health checks and 429s get
/// through when all queues are full. Further connections wait in the kernel's backlog, of this size too.
const SPARE_CONNECTIONS: u16 = 4096;
const MAX_HEAD_BYTES: usize = 16 << 10;
const MAX_BUFFER_BYTES: usize = 256 << 10;
/// An error of `accept`, such as a lack of file descriptors, would repeat at once.
const PAUSE_AFTER_AN_ERROR: Duration = Duration::from_millis(250);

/// A socket that listens, and the rule on who may use it. It speaks HTTP/1.1 without TLS.
pub struct Listener {
    socket: std::net::TcpListener,
    address: SocketAddr,
    guard: Guard,
}

impl Listener {
    /// Listens on an address. Port 0 takes a free port.
    ///
    /// # Errors
    ///
    /// [`Error::Unprotected`] or [`Error::BadToken`] if `access` does not do for the address, and
    /// [`Error::Listen`] if the address is taken or is not this machine's.
    pub fn bind(address: SocketAddr, access: &Access) -> Result<Self> {
        let guard = Guard::new(access, address)?;
        let listen = || {
            let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
            socket.set_reuse_address(true)?;
            socket.set_nonblocking(true)?;
            socket.bind(&address.into())?;
            socket.listen(SPARE_CONNECTIONS.into())?;
            let socket = std::net::TcpListener::from(socket);
            io::Result::Ok(Self { address: socket.local_addr()?, socket, guard })
        };
        listen().map_err(|source| Error::Listen { address, source })
    }

    /// Returns the address, with the port that was taken.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub(super) fn guard(&self) -> Guard {
        self.guard
    }

    /// `axum::serve` has no timeouts and no limit on connections, so this drives hyper itself.
    pub(super) fn serve(
        self,
        router: Router,
        timeout: Duration,
        max_jobs: usize,
        ended: CancellationToken,
    ) -> Result<JoinHandle<()>> {
        let address = self.address;
        let socket = TcpListener::from_std(self.socket)
            .map_err(|source| Error::Listen { address, source })?;
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(timeout);
        http.max_header_size(MAX_HEAD_BYTES).max_buf_size(MAX_BUFFER_BYTES);
        let places = max_jobs.saturating_add(SPARE_CONNECTIONS.into()).min(Semaphore::MAX_PERMITS);
        info!("listening on http://{address}");

        Ok(tokio::spawn(async move {
            let (open, places) = (GracefulShutdown::new(), Arc::new(Semaphore::new(places)));
            let next = async || (places.clone().acquire_owned().await, accept(&socket).await);
            while let Some((place, stream)) = ended.run_until_cancelled(next()).await {
                let mut stream = TimeoutWriter::new(stream);
                stream.set_timeout(Some(timeout));
                let service = TowerToHyperService::new(router.clone());
                let connection =
                    open.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service));
                tokio::spawn(async move { (connection.await, place) });
            }
            drop(socket);
            open.shutdown().await;
        }))
    }
}

async fn accept(socket: &TcpListener) -> TcpStream {
    loop {
        match socket.accept().await {
            Ok((stream, _)) => {
                // This fails only if the client has gone already.
                _ = stream.set_nodelay(true);
                return stream;
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                warn!("cannot accept a connection: {error}");
                tokio::time::sleep(PAUSE_AFTER_AN_ERROR).await;
            }
        }
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Listener").field(&self.address).finish()
    }
}
