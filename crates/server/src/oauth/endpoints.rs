//! The endpoints that a client calls itself: registration, tokens and revocation.

use axum::extract::rejection::FormRejection;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Form, Json};
use serde::Deserialize;
use serde_json::{Value, json};
use tapwright_auth::oauth::Refusal;
use tapwright_core::ClientId;

use super::is_our_resource;
use crate::App;
use crate::error::ApiError;
use crate::extract::json_bytes;
use crate::sign_in::MOST_FROM_A_STRANGER;
use crate::source::Source;

pub(super) const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];
const MOST_REGISTRATION_BYTES: u64 = 64 * 1024;

pub(super) struct OAuthError(StatusCode, Refusal);

impl From<Refusal> for OAuthError {
    fn from(refusal: Refusal) -> Self {
        Self(StatusCode::BAD_REQUEST, refusal)
    }
}

impl From<tapwright_auth::Error> for OAuthError {
    fn from(error: tapwright_auth::Error) -> Self {
        let error = ApiError::from(error);
        Self(error.status, Refusal::new("server_error", error.message))
    }
}

impl From<FormRejection> for OAuthError {
    fn from(rejection: FormRejection) -> Self {
        Refusal::new("invalid_request", rejection.body_text()).into()
    }
}

impl IntoResponse for OAuthError {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1.code, "error_description": self.1.description}))).into_response()
    }
}

/// Whatever else a client asks for is ignored: every client is public, and gets the same grant types.
#[derive(Deserialize)]
struct Registration {
    client_name: Option<String>,
    #[serde(default)]
    redirect_uris: Vec<String>,
}

pub(super) async fn register(
    State(app): State<App>,
    source: Source,
    request: Request,
) -> Result<(StatusCode, Json<Value>), OAuthError> {
    let usage = app.rates.strangers.admit(&source, 1, MOST_FROM_A_STRANGER, app.engine.now());
    if !usage.admitted {
        let refusal = Refusal::new(
            "temporarily_unavailable",
            format!("too many registrations; wait {} seconds", usage.wait_seconds),
        );
        return Err(OAuthError(StatusCode::TOO_MANY_REQUESTS, refusal));
    }
    let bytes = json_bytes(request, MOST_REGISTRATION_BYTES).await;
    let bytes = bytes
        .map_err(|error| OAuthError(error.status, Refusal::new("invalid_client_metadata", error.message)))?;
    let asked: Registration =
        serde_json::from_slice(&bytes).map_err(|error| Refusal::new("invalid_client_metadata", error))?;
    let client =
        app.auth.register(asked.client_name, asked.redirect_uris, &app.config.private_redirects).await??;
    let registered = json!({
        "client_id": client.id,
        "client_id_issued_at": client.created_at.millis() / 1000,
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    });
    Ok((StatusCode::CREATED, Json(registered)))
}

#[derive(Deserialize)]
pub(super) struct TokenRequest {
    grant_type: String,
    client_id: Option<ClientId>,
    code: Option<String>,
    code_verifier: Option<String>,
    redirect_uri: Option<String>,
    refresh_token: Option<String>,
    resource: Option<String>,
}

fn required<'a, T>(name: &str, value: &'a Option<T>) -> Result<&'a T, Refusal> {
    value.as_ref().ok_or_else(|| Refusal::new("invalid_request", format!("{name} is missing")))
}

pub(super) async fn token(
    State(app): State<App>,
    form: Result<Form<TokenRequest>, FormRejection>,
) -> Result<Json<Value>, OAuthError> {
    let Form(asked) = form?;
    if asked.resource.as_ref().is_some_and(|resource| !is_our_resource(&app, resource)) {
        return Err(Refusal::new("invalid_target", "resource is not this server").into());
    }
    if let Some(id) = &asked.client_id
        && app.auth.client(id).await?.is_none()
    {
        return Err(Refusal::new("invalid_client", "the client is not registered").into());
    }
    let tokens = match asked.grant_type.as_str() {
        "authorization_code" => {
            let (client, code) = (required("client_id", &asked.client_id)?, required("code", &asked.code)?);
            app.auth
                .exchange_code(
                    client,
                    code,
                    required("code_verifier", &asked.code_verifier)?,
                    asked.redirect_uri.as_deref(),
                )
                .await??
        }
        "refresh_token" => {
            app.auth
                .refresh(asked.client_id.as_ref(), required("refresh_token", &asked.refresh_token)?)
                .await??
        }
        _ => {
            return Err(
                Refusal::new("unsupported_grant_type", "use authorization_code or refresh_token").into()
            );
        }
    };
    Ok(Json(json!({
        "access_token": tokens.access_token,
        "token_type": "Bearer",
        "expires_in": app.engine.now().millis_until(tokens.expires_at).div_ceil(1000),
        "refresh_token": tokens.refresh_token,
        "scope": if tokens.read_only { "mcp:read" } else { "mcp:read mcp:write" },
    })))
}

#[derive(Deserialize)]
pub(super) struct Revocation {
    #[serde(default)]
    token: String,
}

/// Answers alike whether or not the token was real.
pub(super) async fn revoke(
    State(app): State<App>,
    form: Result<Form<Revocation>, FormRejection>,
) -> Result<Json<Value>, OAuthError> {
    app.auth.revoke(&form?.token).await?;
    Ok(Json(json!({})))
}
