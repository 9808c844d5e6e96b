//! JSON-RPC's requests, errors and answers.

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) const PARSE_ERROR: i32 = -32700;
pub(super) const INVALID_REQUEST: i32 = -32600;
pub(super) const METHOD_NOT_FOUND: i32 = -32601;
pub(super) const INVALID_PARAMS: i32 = -32602;
pub(super) const INTERNAL_ERROR: i32 = -32603;
pub(super) const LIMIT_REACHED: i32 = -32000;
pub(super) const UNAUTHENTICATED: i32 = -32001;
pub(super) const MISSING_SCOPE: i32 = -32002;
/// The modern revision forbids the number above.
pub(super) const MISSING_SCOPE_MODERN: i32 = -31002;
pub(super) const HEADER_MISMATCH: i32 = -32020;
pub(super) const UNSUPPORTED_VERSION: i32 = -32022;

#[derive(Deserialize)]
pub(super) struct Request {
    pub method: String,
    #[serde(default)]
    pub params: Value,
}

#[derive(Debug)]
pub(super) struct RpcError {
    /// Over HTTP, for a request that is not in a batch.
    pub status: StatusCode,
    code: i32,
    message: String,
    data: Value,
}

impl RpcError {
    pub fn new(code: i32, message: impl ToString) -> Self {
        Self { status: StatusCode::OK, code, message: message.to_string(), data: json!({}) }
    }

    pub fn bad_request(code: i32, message: impl ToString) -> Self {
        Self::new(code, message).status(StatusCode::BAD_REQUEST)
    }

    pub fn status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.data[name] = value.into();
        self
    }
}

pub(super) struct Answer {
    pub status: StatusCode,
    pub body: Value,
}

impl Answer {
    pub fn new(id: Value, outcome: Result<Value, RpcError>, server_version: &str) -> Self {
        let mut body = json!({"jsonrpc": "2.0", "id": id});
        let status = outcome.as_ref().map_or_else(|error| error.status, |_| StatusCode::OK);
        match outcome.map_err(|error| error.with("server_version", server_version)) {
            Ok(result) => body["result"] = result,
            Err(error) => {
                body["error"] = json!({"code": error.code, "message": error.message, "data": error.data})
            }
        }
        Self { status, body }
    }
}
