//! The routes that prove.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::{IntoResponses, ToSchema};

use super::circuits::Named;
use super::{App, Problem};
use crate::circuit::Circuit;
use crate::job::{Body, Failure, JobId, Proved, Status};
use crate::queue::{Capacity, Idempotency, NewJob};

/// A job that was accepted.
#[derive(Serialize, ToSchema)]
struct Accepted {
    /// Whoever has this id can read the job's result.
    #[schema(value_type = String)]
    id: JobId,
}

/// How far a job has come.
#[derive(Serialize, ToSchema)]
#[serde(tag = "status", rename_all = "lowercase")]
pub(super) enum Progress {
    Queued,
    Running,
    Done(Proved),
    Failed { error: String },
}

/// The refusals of both routes that take a body.
#[derive(IntoResponses)]
#[expect(dead_code, reason = "only the generated description reads this")]
enum Refusals {
    /// The body is malformed.
    #[response(status = BAD_REQUEST)]
    Malformed(Problem),
    /// No circuit has this name.
    #[response(status = NOT_FOUND)]
    Unknown(Problem),
    /// The body is coming too slowly.
    #[response(status = REQUEST_TIMEOUT)]
    Slow(Problem),
    /// The body is larger than any of this circuit.
    #[response(status = PAYLOAD_TOO_LARGE)]
    TooLarge(Problem),
    /// The content type is neither of the two.
    #[response(status = UNSUPPORTED_MEDIA_TYPE)]
    OtherType(Problem),
    /// The body does not fit the circuit, or the idempotency key has come with another body.
    #[response(status = UNPROCESSABLE_ENTITY)]
    Unprovable(Problem),
    /// The circuit's queue is full. Try again.
    #[response(status = TOO_MANY_REQUESTS)]
    Full(Problem),
    /// The server is shutting down, or its queue is away. Try again.
    #[response(status = SERVICE_UNAVAILABLE)]
    Unavailable(Problem),
}

/// A `.wtns`.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "only the generated description reads this")]
struct Wtns(Vec<u8>);

/// Proves an input or a witness, and waits for the proof.
#[utoipa::path(
    post,
    path = "/v1/circuits/{name}/proofs",
    params(("name" = String, Path)),
    request_body(content((Object = "application/json"), (Wtns = "application/octet-stream"))),
    responses(
        (status = OK, description = "The proof, which has been verified", body = Proved),
        Refusals,
        (status = INTERNAL_SERVER_ERROR, description = "The prover has failed", body = Problem),
        (status = GATEWAY_TIMEOUT, description = "No proof has come in time", body = Problem),
    )
)]
pub(super) async fn prove(
    State(app): State<Arc<App>>,
    Named(circuit): Named,
    request: Request,
) -> Result<Json<Proved>, Problem> {
    let late = "no proof has come in time: the queue is long, or no worker has this key";
    let proving = async {
        let job = app.job(&circuit, app.uploads.receive(&circuit, request).await?);
        let outcome = tokio::time::timeout(app.limits.proof_timeout, app.queue.run(job)).await;
        let outcome = outcome.map_err(|_| Problem::new(StatusCode::GATEWAY_TIMEOUT, late))??;
        Ok(Json(outcome?))
    };
    app.lifecycle.admit(proving).await
}

/// Queues an input or a witness as a job.
#[utoipa::path(
    post,
    path = "/v1/circuits/{name}/jobs",
    params(
        ("name" = String, Path),
        ("Idempotency-Key" = Option<String>, Header, nullable = false, description = "The same key and body give the same job, until its result expires"),
    ),
    request_body(content((Object = "application/json"), (Wtns = "application/octet-stream"))),
    responses((status = ACCEPTED, description = "The job is queued", body = Accepted), Refusals)
)]
pub(super) async fn submit(
    State(app): State<Arc<App>>,
    Named(circuit): Named,
    request: Request,
) -> Result<impl IntoResponse, Problem> {
    let key = request.headers().get("idempotency-key").cloned();
    if key.as_ref().is_some_and(|key| key.is_empty()) {
        return Err(Problem::new(StatusCode::BAD_REQUEST, "the Idempotency-Key is empty"));
    }
    let submitting = async {
        let body = app.uploads.receive(&circuit, request).await?;
        let own = circuit.clone();
        let check = move || {
            own.check(&body)?;
            let once = key.map(|key| Idempotency::new(&own.id.name, key.as_bytes(), &body.bytes));
            Ok::<_, Failure>((body, once))
        };
        let (body, once) = app.cores.run(check).await?;
        Ok(app.queue.submit(app.job(&circuit, body), once).await?)
    };
    let id = app.lifecycle.admit(submitting).await?;
    Ok((StatusCode::ACCEPTED, [(LOCATION, format!("/v1/jobs/{id}"))], Json(Accepted { id })))
}

/// Returns the status of a job, with its proof or its error once it has ended.
#[utoipa::path(get, path = "/v1/jobs/{id}", params(("id" = String, Path)), responses(
    (status = OK, description = "How far the job has come", body = Progress),
    (status = NOT_FOUND, description = "No job has this id, or its result has expired", body = Problem),
    (status = SERVICE_UNAVAILABLE, description = "The queue is away. Try again", body = Problem),
))]
pub(super) async fn status(
    State(app): State<Arc<App>>,
    id: Result<Path<JobId>, PathRejection>,
) -> Result<Json<Progress>, Problem> {
    let unknown =
        || Problem::new(StatusCode::NOT_FOUND, "no job has this id, or its result has expired");
    let Path(id) = id.map_err(|_| unknown())?;
    Ok(Json(match app.queue.status(id).await?.ok_or_else(unknown)? {
        Status::Queued => Progress::Queued,
        Status::Running => Progress::Running,
        Status::Ended(Ok(proved)) => Progress::Done(proved),
        Status::Ended(Err(failure)) => Progress::Failed { error: failure.message },
    }))
}

impl App {
    fn job<'a>(&self, circuit: &'a Circuit, body: Body) -> NewJob<'a> {
        let (limits, public_signals) = (&self.limits, circuit.summary.public_signals);
        let capacity = Capacity {
            jobs: limits.jobs,
            bytes: limits.job_memory,
            results: limits.results(public_signals),
        };
        NewJob { key: &circuit.id, capacity, body }
    }
}
