//! The HTTP interface, and the description that is generated from its handlers.

mod access;
mod circuits;
mod jobs;
mod lifecycle;
mod linger;
mod listener;
mod probes;
mod problem;
mod upload;

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state, map_request};
use axum::response::Response;
use axum::{Extension, Json, Router};
use tokio::task::JoinHandle;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use self::access::Access;
use self::access::Guard;
use self::lifecycle::Lifecycle;
pub use self::listener::Listener;
use self::problem::Problem;
use self::upload::Uploads;
use crate::metrics::{ByAnswer, Metrics};
use crate::queue::Queue;
use crate::threads::Cores;
use crate::{Catalog, Limits, Result};

/// What the handlers share.
pub(crate) struct App {
    catalog: Arc<Catalog>,
    queue: Arc<dyn Queue>,
    metrics: Arc<Metrics>,
    limits: Limits,
    uploads: Uploads,
    cores: Cores,
    pub(crate) lifecycle: Lifecycle,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Routes {
    All,
    Probes,
}

#[derive(OpenApi)]
#[openapi(info(title = "Limbwise"), security((), ("token" = [])))]
struct Description;

impl App {
    pub(crate) fn new(
        catalog: Arc<Catalog>,
        queue: Arc<dyn Queue>,
        metrics: Arc<Metrics>,
        limits: Limits,
    ) -> Self {
        let (uploads, lifecycle) = (Uploads::new(&catalog, &limits), Lifecycle::default());
        Self { catalog, queue, metrics, limits, uploads, cores: Cores::new(), lifecycle }
    }
}

/// Starts the task that serves connections. It ends with the app's lifecycle, once they have closed.
pub(crate) fn serve(listener: Listener, routes: Routes, app: Arc<App>) -> Result<JoinHandle<()>> {
    let (timeout, ended) = (app.limits.client_timeout, app.lifecycle.ended());
    let max_jobs = app.limits.jobs.saturating_mul(app.catalog.circuits().count());
    let router = router(routes, listener.guard(), app);
    listener.serve(router, timeout, max_jobs, ended)
}

fn router(routes: Routes, guard: Guard, app: Arc<App>) -> Router {
    let mut guarded = OpenApiRouter::with_openapi(Description::openapi())
        .routes(routes!(probes::metrics))
        .routes(routes!(description));
    if routes == Routes::All {
        guarded = guarded
            .routes(routes!(circuits::list))
            .routes(routes!(circuits::verification_key))
            .routes(routes!(jobs::prove))
            .routes(routes!(jobs::submit))
            .routes(routes!(jobs::status));
    }
    let (router, mut description) = guarded
        .route_layer(from_fn_with_state(guard, Guard::check))
        .routes(routes!(probes::health))
        .routes(routes!(probes::readiness))
        .split_for_parts();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);

    let timeout = app.limits.client_timeout;
    router
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "no such route; see /openapi.json"))
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "the route takes another method")
        })
        .layer(Extension(Arc::new(description)))
        .layer(from_fn_with_state(app.clone(), measure))
        .layer(map_request(move |request: Request| async move {
            request.map(|body| linger::after_refusal(body, timeout))
        }))
        .with_state(app)
}

/// Describes this interface.
#[utoipa::path(get, path = "/openapi.json", responses((status = OK, description = "An OpenAPI document", body = Object)))]
async fn description(
    Extension(document): Extension<Arc<utoipa::openapi::OpenApi>>,
) -> Json<utoipa::openapi::OpenApi> {
    Json((*document).clone())
}

async fn measure(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let route = request.extensions().get().map_or("other", MatchedPath::as_str).to_owned();
    let start = Instant::now();
    let response = next.run(request).await;
    let answer = ByAnswer { route, status: response.status().as_u16() };
    app.metrics.request_seconds.get_or_create(&answer).observe(start.elapsed().as_secs_f64());
    response
}
