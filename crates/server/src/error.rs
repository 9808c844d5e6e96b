//! Every failing `/v1` request answers `{code, message}` and nothing else.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use tapwright_core::{Fault, FaultCode, RestCode};
use tapwright_engine::Rejection;

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub(crate) struct ApiError {
    #[serde(skip)]
    pub status: StatusCode,
    /// A stable number for the failures that a client handles by kind, and otherwise null.
    code: Option<u16>,
    pub message: String,
}

pub(crate) type ApiResult<T> = Result<T, ApiError>;

impl ApiError {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, code: None, message: message.to_string() }
    }

    pub fn numbered(code: RestCode, message: impl ToString) -> Self {
        let status = StatusCode::from_u16(code.http_status()).expect("the table holds real statuses");
        Self { code: Some(code.number()), ..Self::new(status, message) }
    }

    pub fn invalid(problem: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, format!("invalid_argument: {problem}"))
    }

    pub fn not_found(what: &str) -> Self {
        Self::numbered(RestCode::NotFound, format!("no such {what}"))
    }

    pub fn forbidden(message: impl ToString) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    /// The cause goes to the log only, since it can name files and queries.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!(%cause, "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "an internal error; the server's log has its cause")
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self)).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

/// `openapi` gives every operation this as its default response.
impl aide::OperationOutput for ApiError {
    type Inner = Self;
}

impl From<Fault> for ApiError {
    fn from(fault: Fault) -> Self {
        match (fault.code.rest_twin(), fault.code) {
            (Some(twin), _) => Self::numbered(twin, fault),
            (None, FaultCode::ReadOnlyMode) => Self::forbidden(fault),
            (None, code) if code.is_transient() || code == FaultCode::ArtifactQuota => {
                Self::new(StatusCode::CONFLICT, fault)
            }
            (None, _) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, fault),
        }
    }
}

impl From<Rejection> for ApiError {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::UnknownTool(_) => Self::numbered(RestCode::NotFound, rejection),
            Rejection::BadArguments(bad) => Self::invalid(bad),
            Rejection::MissingScope | Rejection::NeedsApproval(_) | Rejection::RefusedByMode => {
                Self::forbidden(rejection)
            }
        }
    }
}

impl From<tapwright_engine::Error> for ApiError {
    fn from(error: tapwright_engine::Error) -> Self {
        use tapwright_engine::Error;
        match error {
            Error::NotFound(what) => Self::not_found(what),
            Error::MissingScope | Error::Forbidden(_) => Self::forbidden(error),
            Error::Fault(fault) => fault.into(),
            Error::Store(error) => Self::internal(error),
        }
    }
}

impl From<tapwright_auth::Error> for ApiError {
    fn from(error: tapwright_auth::Error) -> Self {
        use tapwright_auth::Error;
        match error {
            Error::Refused(_) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, error),
            Error::Forbidden(_) => Self::forbidden(error),
            Error::Conflict(_) => Self::new(StatusCode::CONFLICT, error),
            Error::NotFound(what) => Self::not_found(what),
            Error::Store(error) => Self::internal(error),
        }
    }
}
