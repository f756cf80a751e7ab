//! What is served.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::ToSchema;

use super::{App, Problem};
use crate::circuit::Circuit;
use crate::job::Format;

/// The circuit that a request's path names.
pub(super) struct Named(pub(super) Arc<Circuit>);

#[derive(Serialize, ToSchema)]
pub(super) struct Circuits {
    circuits: Vec<Served>,
}

/// A circuit that is served.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Served {
    name: String,
    /// `groth16` or `plonk`.
    protocol: String,
    /// `bn128` or `bls12381`.
    curve: String,
    /// The number of public signals.
    n_public: usize,
    /// The BLAKE3 hash of the `.zkey`, in hexadecimal.
    key_hash: String,
    /// The size of the largest `.wtns` that is taken.
    max_witness_bytes: Option<usize>,
    /// The size of the largest input that is taken, or null if there is no witness program.
    max_input_bytes: Option<usize>,
}

impl FromRequestParts<Arc<App>> for Named {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Problem> {
        let name = Path::<String>::from_request_parts(parts, app).await;
        let circuit = name.ok().and_then(|name| app.catalog.get(&name).cloned());
        let unknown = "no circuit has this name; /v1/circuits lists them";
        circuit.map(Self).ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, unknown))
    }
}

/// Lists the circuits.
#[utoipa::path(get, path = "/v1/circuits", responses((status = OK, description = "The circuits", body = Circuits)))]
pub(super) async fn list(State(app): State<Arc<App>>) -> Json<Circuits> {
    let served = |circuit: &Arc<Circuit>| Served {
        name: circuit.id.name.to_string(),
        protocol: circuit.summary.protocol.clone(),
        curve: circuit.summary.curve.clone(),
        n_public: circuit.summary.public_signals,
        key_hash: circuit.id.hash.to_string(),
        max_witness_bytes: circuit.max_body_bytes(Format::Witness),
        max_input_bytes: circuit.max_body_bytes(Format::Input),
    };
    Json(Circuits { circuits: app.catalog.circuits().map(served).collect() })
}

/// Returns a circuit's verification key.
#[utoipa::path(get, path = "/v1/circuits/{name}/verification-key", params(("name" = String, Path)), responses(
    (status = OK, description = "What snarkjs exports as `verification_key.json`", body = Object),
    (status = NOT_FOUND, description = "No circuit has this name", body = Problem),
))]
pub(super) async fn verification_key(Named(circuit): Named) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], circuit.verification_key.clone())
}
