//! Who may use a server.

use std::fmt;
use std::net::SocketAddr;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::Response;

use super::Problem;
use crate::{Error, Result};

/// Who may use a server. `/healthz` and `/readyz` are open to all who reach it. `Debug` shows no token.
#[derive(Clone, Default)]
pub enum Access {
    /// Every process of this machine. Only a loopback address is accepted.
    #[default]
    Local,
    /// Those who send `Authorization: Bearer` with this token.
    Token(String),
    /// Anyone who reaches the address, as a proxy or the network keeps the others out.
    Anyone,
}

/// The hash of the token, if requests need one. Hashes are compared in constant time.
#[derive(Clone, Copy)]
pub(super) struct Guard(Option<blake3::Hash>);

impl Guard {
    pub(super) fn new(access: &Access, address: SocketAddr) -> Result<Self> {
        match access {
            Access::Local if !address.ip().to_canonical().is_loopback() => {
                Err(Error::Unprotected(address))
            }
            Access::Local | Access::Anyone => Ok(Self(None)),
            Access::Token(token)
                if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) =>
            {
                Err(Error::BadToken)
            }
            Access::Token(token) => Ok(Self(Some(blake3::hash(token.as_bytes())))),
        }
    }

    pub(super) async fn check(
        State(Self(expected)): State<Self>,
        request: Request,
        next: Next,
    ) -> Result<Response, Problem> {
        if expected.is_some()
            && token_of(&request).map(|token| blake3::hash(token.as_bytes())) != expected
        {
            return Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "the bearer token is missing or wrong",
            ));
        }
        Ok(next.run(request).await)
    }
}

fn token_of(request: &Request) -> Option<&str> {
    let (scheme, token) = request.headers().get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim_start())
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Local => "Local",
            Self::Token(_) => "Token(..)",
            Self::Anyone => "Anyone",
        })
    }
}
