//! Tells which era of the protocol a request speaks, and holds a modern one to its extra rules.

use axum::http::HeaderMap;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::rpc::{HEADER_MISMATCH, INVALID_PARAMS, INVALID_REQUEST, Request, RpcError, UNSUPPORTED_VERSION};

pub(super) const MODERN: &str = "2026-07-28";
/// Newest first.
pub(super) const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub(super) const VERSION_HEADER: &str = "mcp-protocol-version";

const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Era {
    /// Starts with `initialize`.
    Legacy,
    /// Says its version and capabilities in every request.
    Modern,
}

pub(super) fn supported() -> Vec<&'static str> {
    [MODERN].into_iter().chain(LEGACY).collect()
}

pub(super) fn claims_modern(params: &serde_json::Value, headers: Option<&HeaderMap>) -> bool {
    !params["_meta"][VERSION_KEY].is_null()
        || headers.and_then(|it| it.get(VERSION_HEADER)).is_some_and(|it| it == MODERN)
}

/// `headers` are absent on stdio.
pub(super) fn era(request: &Request, headers: Option<&HeaderMap>) -> Result<Era, RpcError> {
    if !claims_modern(&request.params, headers) && request.method != "server/discover" {
        return match headers.and_then(|headers| header(headers, VERSION_HEADER)) {
            Some(version) if !LEGACY.contains(&version.as_str()) => {
                Err(unsupported(INVALID_REQUEST, &version))
            }
            _ => Ok(Era::Legacy),
        };
    }
    let meta = &request.params["_meta"];
    let (Some(version), true) = (meta[VERSION_KEY].as_str(), meta[CAPABILITIES_KEY].is_object()) else {
        return Err(RpcError::bad_request(
            INVALID_PARAMS,
            format!("params._meta needs {VERSION_KEY} and {CAPABILITIES_KEY}"),
        ));
    };
    let must_match = |name: &str, body: &str| match headers {
        Some(headers) if header(headers, name).as_deref() != Some(body) => Err(RpcError::bad_request(
            HEADER_MISMATCH,
            format!("the header {name} is missing or differs from the body"),
        )),
        _ => Ok(()),
    };
    must_match(VERSION_HEADER, version)?;
    if version != MODERN {
        return Err(unsupported(UNSUPPORTED_VERSION, version));
    }
    must_match("mcp-method", &request.method)?;
    if matches!(request.method.as_str(), "tools/call" | "prompts/get") {
        must_match("mcp-name", request.params["name"].as_str().unwrap_or_default())?;
    }
    Ok(Era::Modern)
}

fn unsupported(code: i32, version: &str) -> RpcError {
    let error = RpcError::bad_request(code, format!("unsupported protocol version {version:?}"));
    error.with("supported", supported()).with("requested", version)
}

fn header(headers: &HeaderMap, name: &str) -> Option<String> {
    let text = headers.get(name)?.to_str().ok()?.trim();
    match text.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(text.into()),
    }
}
