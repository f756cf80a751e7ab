//! Receives a body, within its circuit's size, the circuit's share of memory, and a time limit.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Bytes, HttpBody};
use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Problem;
use crate::circuit::Circuit;
use crate::job::{Body, Format};
use crate::queue::Refusal;
use crate::{Catalog, Limits};

/// A client that trickles its body may fall behind this rate, in bytes a second, by only its timeout.
const MIN_RATE: f64 = 65536.0;
/// A semaphore takes at most 2^32 permits at once, so a permit stands for this many bytes.
const PERMIT_BYTES: usize = 1024;

pub(super) struct Uploads {
    /// The memory that each circuit has left for bodies.
    memory: HashMap<Arc<str>, Arc<Semaphore>>,
    permits: u32,
    timeout: Duration,
}

/// A body's bytes, which count against their circuit until they are dropped.
struct Counted {
    bytes: Vec<u8>,
    _memory: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Uploads {
    pub(super) fn new(catalog: &Catalog, limits: &Limits) -> Self {
        let permits = permits_for(limits.job_memory);
        let own = |circuit: &Arc<Circuit>| {
            (circuit.id.name.clone(), Semaphore::new(permits as usize).into())
        };
        Self {
            memory: catalog.circuits().map(own).collect(),
            permits,
            timeout: limits.client_timeout,
        }
    }

    /// Refuses what it can before it reads a byte.
    pub(super) async fn receive(
        &self,
        circuit: &Circuit,
        request: Request,
    ) -> Result<Body, Problem> {
        let format = format_of(request.headers())?;
        let max = circuit.max_body_bytes(format).ok_or_else(|| {
            let advice =
                "this circuit has no witness program; send a .wtns as application/octet-stream";
            Problem::new(StatusCode::UNPROCESSABLE_ENTITY, advice)
        })?;
        let too_large = || {
            let limit = format!("this circuit takes at most {max} bytes of this content type");
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, limit)
        };
        let mut body = request.into_body();
        let len = body.size_hint().exact().map_or(max, |len| len as usize);
        if len > max {
            return Err(too_large());
        }
        let memory = self.memory[&circuit.id.name].clone();
        let memory = memory.try_acquire_many_owned(permits_for(len).min(self.permits));
        let (mut memory, mut bytes) = (memory.map_err(|_| Refusal::Full)?, Vec::with_capacity(len));

        let start = Instant::now();
        while let Some(part) = self.next_part(&mut body, start, bytes.len()).await? {
            if bytes.len() + part.len() > max {
                return Err(too_large());
            }
            bytes.extend_from_slice(&part);
        }
        // A body with no Content-Length has reserved the largest size, and now returns the surplus.
        bytes.shrink_to_fit();
        let _memory = memory.split(permits_for(bytes.len()) as usize).unwrap_or(memory);
        Ok(Body { format, bytes: Bytes::from_owner(Counted { bytes, _memory }) })
    }

    async fn next_part(
        &self,
        body: &mut axum::body::Body,
        start: Instant,
        received: usize,
    ) -> Result<Option<Bytes>, Problem> {
        let lag =
            start.elapsed().saturating_sub(Duration::from_secs_f64(received as f64 / MIN_RATE));
        match tokio::time::timeout(self.timeout.saturating_sub(lag), body.frame()).await {
            Ok(None) => Ok(None),
            Ok(Some(Ok(frame))) => Ok(Some(frame.into_data().unwrap_or_default())),
            Ok(Some(Err(_))) => {
                Err(Problem::new(StatusCode::BAD_REQUEST, "the body has broken off"))
            }
            Err(_) => {
                Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "the body is coming too slowly"))
            }
        }
    }
}

fn permits_for(bytes: usize) -> u32 {
    bytes.div_ceil(PERMIT_BYTES).max(1).try_into().unwrap_or(u32::MAX)
}

/// A web page can send neither of these types to another origin without a CORS preflight, which fails.
fn format_of(headers: &HeaderMap) -> Result<Format, Problem> {
    let given =
        headers.get(CONTENT_TYPE).and_then(|text| text.to_str().ok()?.parse::<mime::Mime>().ok());
    match given.as_ref().map(mime::Mime::essence_str) {
        Some("application/json") => Ok(Format::Input),
        Some("application/octet-stream") => Ok(Format::Witness),
        _ => Err(Problem::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "the Content-Type must be application/json for an input, or application/octet-stream for a .wtns",
        )),
    }
}
