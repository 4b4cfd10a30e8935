//! The paths of a site, and who may have them.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::ws::WebSocketUpgrade;
use axum::extract::{DefaultBodyLimit, Query, Request, State};
use axum::http::header::{self, HeaderMap};
use axum::http::{HeaderValue, StatusCode, Uri};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde::Deserialize;
use subtle::ConstantTimeEq;

use super::census::Visitor;
use super::origin::Origins;
use super::questions::{Asker, Stalled};
use super::site::{File, Site};
use super::sockets::Lobby;
use super::timings::Heartbeat;
use super::{map, metrics, replay, status};
use crate::host::console::complete::Completion;
use crate::host::console::dashboard::Running;
use crate::host::console::parse;
use crate::limits::CONSOLE_LINE_BYTES;

/// The dashboard runs only its own scripts, speaks only to its server, and cannot be framed.
const POLICY: &str = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'";
/// Of a line to complete, which the tick reads.
const TYPED_BYTES: usize = 4096;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

macro_rules! page_files {
    ($($content_type:literal: $($name:literal),+;)+) => {
        [$($((concat!("/dashboard/", $name), $content_type, include_str!(concat!("page/", $name))),)+)+]
    };
}

const PAGE_FILES: &[(&str, &str, &str)] = &page_files! {
    "text/css": "style.css";
    "text/javascript": "api.js", "charts.js", "console.js", "dom.js", "labels.js", "main.js", "map.js",
        "replay.js", "roving.js", "state.js", "tables.js";
};

struct Context {
    token: String,
    origins: Origins,
    files: HashMap<String, File>,
    asker: Asker,
    lobby: Lobby,
    heartbeat: Heartbeat,
    metrics: metrics::Cache,
}

type Shared = State<Arc<Context>>;

pub(super) fn router(
    site: Site,
    origins: Origins,
    asker: Asker,
    lobby: Lobby,
    heartbeat: Heartbeat,
) -> Router {
    let own_files = PAGE_FILES.iter().map(|&(path, content_type, text)| {
        (path.into(), File { content_type, bytes: text.into() })
    });
    let files = site.files.into_iter().chain(own_files).collect();
    let (token, metrics) = (site.token, metrics::Cache::new(site.metrics));
    let context = Arc::new(Context { token, origins, files, asker, lobby, heartbeat, metrics });
    Router::new()
        .route("/", get(Html(include_str!("page/index.html"))))
        .route("/dashboard/status", get(status))
        .route("/dashboard/map", get(map))
        .route("/dashboard/marks", get(marks))
        .route("/dashboard/console", post(console).layer(DefaultBodyLimit::max(CONSOLE_LINE_BYTES)))
        .route("/dashboard/complete", post(complete).layer(DefaultBodyLimit::max(TYPED_BYTES)))
        .route_layer(middleware::from_fn_with_state(context.clone(), require_token))
        .route("/metrics", get(metrics_text))
        .route("/healthz", get(health))
        .route("/socket", get(socket))
        .fallback(get(file))
        .layer(middleware::from_fn_with_state(context.clone(), require_known_name))
        .layer(middleware::map_response(add_precautions))
        .with_state(context)
}

async fn add_precautions(mut response: Response) -> Response {
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn require_known_name(State(context): Shared, request: Request, next: Next) -> Response {
    let is_known =
        |host: &HeaderValue| host.to_str().is_ok_and(|it| context.origins.answers_to(it));
    if request.headers().get(header::HOST).is_none_or(is_known) {
        next.run(request).await
    } else {
        let why =
            "the server does not go by this name: use localhost, or have it allow this origin\n";
        (StatusCode::FORBIDDEN, why).into_response()
    }
}

/// The token is never a cookie, so no other site can have a browser send it.
async fn require_token(State(context): Shared, request: Request, next: Next) -> Response {
    #[derive(Deserialize)]
    struct InQuery {
        token: String,
    }

    let in_query = Query::<InQuery>::try_from_uri(request.uri()).ok().map(|it| it.0.token);
    let in_header = text(request.headers(), header::AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Bearer"));
    let given = in_header.map(|(_, token)| token).or(in_query.as_deref()).unwrap_or_default();
    let response = if given.trim().as_bytes().ct_eq(context.token.as_bytes()).into() {
        next.run(request).await
    } else {
        let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
        let page = include_str!("page/locked.html");
        let page = if given.is_empty() { page.into() } else { page.replace(" hidden>", ">") };
        (StatusCode::UNAUTHORIZED, challenge, Html(page)).into_response()
    };
    ([(header::CONTENT_SECURITY_POLICY, POLICY)], response).into_response()
}

fn text(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

async fn status(
    State(context): Shared,
    Query(choice): Query<status::Choice>,
) -> Result<Json<status::Status>, Stalled> {
    context.asker.ask(move |server, timings| status::of(server, timings, choice)).await.map(Json)
}

async fn map(
    State(context): Shared,
    Query(choice): Query<map::MapQuery>,
) -> Result<Json<map::Map>, Stalled> {
    map::sweep(&context.asker, choice).await.map(Json)
}

async fn marks(
    State(context): Shared,
    Query(query): Query<replay::MarksQuery>,
) -> Result<Json<Vec<replay::MarkRow>>, Stalled> {
    context.asker.ask(move |server, _| replay::marks(server, query)).await.map(Json)
}

async fn console(State(context): Shared, line: String) -> Result<impl IntoResponse, Stalled> {
    let request = parse::Request::read(line.as_bytes());
    let running = context.asker.ask(|server, _| Running::start(request, server)).await?;
    Ok(Json(running.finish().await))
}

async fn complete(State(context): Shared, line: String) -> Result<Json<Completion>, Stalled> {
    context.asker.ask(move |server, _| Completion::on_server(server, &line)).await.map(Json)
}

async fn metrics_text(State(context): Shared) -> Result<impl IntoResponse, Stalled> {
    let text = context.metrics.text(&context.asker).await?;
    Ok(([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], text))
}

async fn health(State(context): Shared) -> Result<&'static str, Stalled> {
    context.heartbeat.is_beating().then_some("ok\n").ok_or(Stalled)
}

/// Any page may open a WebSocket to any address, loopback included, so the origin is checked here.
async fn socket(
    State(context): Shared,
    Extension(visitor): Extension<Visitor>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    let host = text(&headers, header::HOST).unwrap_or_default();
    let is_welcome = |origin: &str| context.origins.welcomes(origin, host);
    if headers.get(header::ORIGIN).is_none_or(|origin| origin.to_str().is_ok_and(is_welcome)) {
        context.lobby.welcome(upgrade, visitor)
    } else {
        (StatusCode::FORBIDDEN, "the server does not allow this page's origin\n").into_response()
    }
}

async fn file(State(context): Shared, uri: Uri) -> Response {
    let Some(File { content_type, bytes }) = context.files.get(uri.path()).cloned() else {
        return without_slash(&context, &uri).map_or_else(
            || (StatusCode::NOT_FOUND, "there is nothing here\n").into_response(),
            Redirect::into_response,
        );
    };
    let encoding = bytes.starts_with(&GZIP_MAGIC).then_some([(header::CONTENT_ENCODING, "gzip")]);
    ([(header::CONTENT_TYPE, content_type)], encoding, bytes).into_response()
}

/// Leads from `/play/` to `/play`. The link is relative, since a proxy may have put the site under a path.
fn without_slash(context: &Context, uri: &Uri) -> Option<Redirect> {
    let path = uri.path().strip_suffix('/').filter(|&path| context.files.contains_key(path))?;
    let (name, query) = (path.rsplit('/').next()?, uri.query().map(|query| format!("?{query}")));
    Some(Redirect::temporary(&format!("../{name}{}", query.unwrap_or_default())))
}
