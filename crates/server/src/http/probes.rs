//! What supervisors and Prometheus ask.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use super::{App, Problem};

const OPENMETRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Tells that the process is alive.
#[utoipa::path(get, path = "/healthz", security(()), responses((status = OK, description = "It is alive", body = String)))]
pub(super) async fn health() -> &'static str {
    "ok\n"
}

/// Tells whether the keys are loaded, the queue answers, and no shutdown has begun.
#[utoipa::path(get, path = "/readyz", security(()), responses(
    (status = OK, description = "It is ready", body = String),
    (status = SERVICE_UNAVAILABLE, description = "It is not ready", body = Problem),
))]
pub(super) async fn readiness(State(app): State<Arc<App>>) -> Result<&'static str, Problem> {
    app.lifecycle.check_is_ready()?;
    let any = app.catalog.circuits().next().expect("a catalog has a circuit");
    app.queue.unfinished(&any.id).await?;
    Ok("ok\n")
}

/// Returns the metrics, for Prometheus.
#[utoipa::path(get, path = "/metrics", responses(
    (status = OK, description = "The metrics", body = String, content_type = "application/openmetrics-text"),
))]
pub(super) async fn metrics(State(app): State<Arc<App>>) -> impl IntoResponse {
    let unfinished = &app.metrics.unfinished_jobs;
    for circuit in app.catalog.circuits() {
        let Ok(jobs) = app.queue.unfinished(&circuit.id).await else {
            // An old count would hide that the queue's server is away.
            unfinished.clear();
            break;
        };
        unfinished.get_or_create(&(&circuit.id).into()).set(jobs as i64);
    }
    ([(CONTENT_TYPE, OPENMETRICS)], app.metrics.to_text())
}
