//! MCP over stateless HTTP.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tapwright_auth::Proof;
use tapwright_engine::{Caller, Via};

use super::dispatch::{Exchange, parse, refusal, server_info};
use super::revision::VERSION_HEADER;
use super::rpc::{Answer, INTERNAL_ERROR, INVALID_REQUEST, LIMIT_REACHED, RpcError, UNAUTHENTICATED};
use crate::extract::{bearer, json_bytes};
use crate::{App, oauth};

const EVENT_STREAM: &str = "text/event-stream";

pub(crate) fn routes() -> Router<App> {
    Router::new().route(oauth::MCP_PATH, post(exchange).get(version))
}

fn accept(headers: &HeaderMap) -> &str {
    headers.get(header::ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// A client that asks for a stream would reconnect every second after a 200.
async fn version(State(app): State<App>, headers: HeaderMap) -> Response {
    if accept(&headers).contains(EVENT_STREAM) || headers.contains_key(VERSION_HEADER) {
        return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST")]).into_response();
    }
    Json(json!({"serverInfo": server_info(&app), "server_version": app.engine.config.server_version}))
        .into_response()
}

async fn exchange(State(app): State<App>, request: Request) -> Response {
    let headers = request.headers().clone();
    let (caller, message) = match read(&app, &headers, request).await {
        Ok(read) => read,
        Err(error) => return respond(&app, Some(refusal(&app, Value::Null, error)), &headers),
    };
    let (limit, now) = (app.engine.limits().rate_limit, app.engine.now());
    let requests = message.as_array().map_or(1, |batch| batch.len().max(1) as u64);
    let usage = app.rates.mcp.admit(&caller.person().id, requests, limit, now);
    let wait_seconds = usage.wait_seconds;
    let answer = if usage.admitted {
        Exchange { app: &app, caller: &caller, headers: Some(&headers) }.answer(message).await
    } else {
        let said = format!(
            "Over the limit of {limit} requests a minute, so nothing was done. Wait {wait_seconds} s."
        );
        let error = RpcError::new(LIMIT_REACHED, said)
            .with("code", "rate_limited")
            .status(StatusCode::TOO_MANY_REQUESTS);
        Some(refusal(&app, message["id"].clone(), error))
    };
    let mut response = respond(&app, answer, &headers);
    let headers = response.headers_mut();
    headers.insert("x-ratelimit-limit", limit.into());
    headers.insert("x-ratelimit-remaining", usage.remaining.into());
    headers.insert("x-ratelimit-reset", (usage.resets_at.millis() as u64).div_ceil(1000).into());
    if !usage.admitted {
        headers.insert(header::RETRY_AFTER, wait_seconds.into());
    }
    response
}

async fn read(app: &App, headers: &HeaderMap, request: Request) -> Result<(Caller, Value), RpcError> {
    let identity = match bearer(headers) {
        Some(secret) => app.auth.identify(secret).await.map_err(|error| {
            tracing::error!(%error, "an MCP caller could not be identified");
            RpcError::new(INTERNAL_ERROR, "an internal error").status(StatusCode::INTERNAL_SERVER_ERROR)
        })?,
        None => None,
    };
    let unknown = || {
        let message =
            "sign in through OAuth, or send `Authorization: Bearer KEY`; `tapwright key create` makes a key";
        RpcError::new(UNAUTHENTICATED, message).status(StatusCode::UNAUTHORIZED)
    };
    let identity = identity
        .filter(|identity| matches!(identity.proof, Proof::Key { .. } | Proof::Grant { .. }))
        .ok_or_else(unknown)?;
    let bytes = json_bytes(request, app.engine.limits().max_body_bytes).await;
    let bytes = bytes.map_err(|error| RpcError::new(INVALID_REQUEST, error.message).status(error.status))?;
    Ok((app.engine.caller(identity, Via::Mcp), parse(&bytes)?))
}

fn respond(app: &App, answer: Option<Answer>, request_headers: &HeaderMap) -> Response {
    let Some(Answer { status, body }) = answer else { return StatusCode::ACCEPTED.into_response() };
    let accept = accept(request_headers);
    // Clients list both types, so naming the stream is no preference for it.
    if status == StatusCode::OK
        && accept.contains(EVENT_STREAM)
        && !accept.contains("application/")
        && !accept.contains("*/*")
    {
        return ([(header::CONTENT_TYPE, EVENT_STREAM)], format!("event: message\ndata: {body}\n\n"))
            .into_response();
    }
    let problem = match status {
        StatusCode::UNAUTHORIZED => Some(bearer(request_headers).map(|_| "invalid_token")),
        StatusCode::FORBIDDEN => Some(Some("insufficient_scope")),
        _ => None,
    };
    let challenge =
        problem.map(|error| [(header::WWW_AUTHENTICATE, oauth::challenge(app, request_headers, error))]);
    (status, challenge, Json(body)).into_response()
}
