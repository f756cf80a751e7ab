//! Lets a client finish sending a body that was refused unread.
//!
//! Many clients read no answer until they have sent everything. If the connection closed under them, they
//! would report a broken pipe instead of a 413 or a 429.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::BodyExt;
use hyper::body::{Frame, SizeHint};

struct Lingering {
    body: Body,
    time: Duration,
}

/// Wraps a body so that, if it is dropped early, its rest is read and discarded for up to `time`.
pub(super) fn after_refusal(body: Body, time: Duration) -> Body {
    Body::new(Lingering { body, time })
}

impl HttpBody for Lingering {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Lingering {
    fn drop(&mut self) {
        if !self.body.is_end_stream() {
            let mut rest = std::mem::take(&mut self.body);
            let discard = async move { while let Some(Ok(_)) = rest.frame().await {} };
            tokio::spawn(tokio::time::timeout(self.time, discard));
        }
    }
}
