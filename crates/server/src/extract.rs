//! What handlers take: a caller, and checked input whose refusal has the API's own shape.

use std::any::TypeId;
use std::collections::HashMap;
use std::error::Error;
use std::sync::{Arc, LazyLock};

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::Operation;
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum_extra::extract::CookieJar;
use bytes::Bytes;
use jsonschema::Validator;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tapwright_auth::Proof;
use tapwright_core::RestCode;
use tapwright_engine::{Caller, Via, name_problems};

use crate::App;
use crate::error::{ApiError, ApiResult};
use crate::guard::ForeignOrigin;
use crate::link::Link;
use crate::sign_in::cookie_token;

/// A person's sign-in, an API key, or the operator on the private link.
pub(crate) struct Authed(pub Caller);

/// As [`Authed`], but never a key, which has no person present behind it.
pub(crate) struct SignedIn(pub Caller);

pub(crate) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}

impl FromRequestParts<App> for Authed {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
        if let Some(link) = parts.extensions.get::<Link>() {
            return link.caller(app, &parts.headers).map(Self);
        }
        let cookies = CookieJar::from_headers(&parts.headers);
        let may_use_cookie = !parts.headers.contains_key(header::AUTHORIZATION)
            && parts.extensions.get::<ForeignOrigin>().is_none();
        let cookie = cookie_token(app, &cookies).filter(|_| may_use_cookie);
        let Some(secret) = bearer(&parts.headers).or(cookie) else {
            let message = "sign in, or send `Authorization: Bearer KEY`; `tapwright key create` makes a key";
            return Err(ApiError::numbered(RestCode::Unauthenticated, message));
        };
        let unknown =
            || ApiError::numbered(RestCode::Unauthenticated, "the key or sign-in is wrong or has expired");
        let identity = app.auth.identify(secret).await?.ok_or_else(unknown)?;
        if matches!(identity.proof, Proof::Grant { .. }) {
            return Err(ApiError::numbered(
                RestCode::Unauthenticated,
                "an OAuth token is good for /api/mcp alone",
            ));
        }
        Ok(Self(app.engine.caller(identity, Via::Rest)))
    }
}

impl FromRequestParts<App> for SignedIn {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
        let Authed(caller) = Authed::from_request_parts(parts, app).await?;
        match caller.identity.proof {
            Proof::Key { .. } | Proof::Grant { .. } => {
                Err(ApiError::forbidden("this route needs a signed-in person, not an API key"))
            }
            Proof::SignIn(_) | Proof::Operator => Ok(Self(caller)),
        }
    }
}

impl OperationInput for Authed {}
impl OperationInput for SignedIn {}

/// The bytes of a JSON request, of at most `most_bytes`.
pub(crate) async fn json_bytes(request: Request, most_bytes: u64) -> ApiResult<Bytes> {
    let too_large = || {
        ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is larger than {most_bytes} bytes"))
    };
    let (parts, body) = request.into_parts();
    let text = |name| parts.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if text(header::CONTENT_LENGTH).parse::<u64>().is_ok_and(|length| length > most_bytes) {
        return Err(too_large());
    }
    let media_type = text(header::CONTENT_TYPE).split(';').next().unwrap_or_default();
    let is_json = media_type.trim().eq_ignore_ascii_case("application/json");
    let bytes = axum::body::to_bytes(body, most_bytes as usize).await.map_err(|error| {
        let is_too_large = error.source().is_some_and(|cause| cause.is::<http_body_util::LengthLimitError>());
        if is_too_large { too_large() } else { ApiError::invalid("the body was cut short") }
    })?;
    if !is_json && !bytes.is_empty() {
        return Err(ApiError::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "send the body with `Content-Type: application/json`",
        ));
    }
    Ok(bytes)
}

/// Reads `value` as a `T`, naming every field that is wrong where serde would name the first.
pub(crate) fn checked<T: DeserializeOwned + JsonSchema + 'static>(value: &Value) -> ApiResult<T> {
    static VALIDATORS: LazyLock<Mutex<HashMap<TypeId, Arc<Validator>>>> = LazyLock::new(Mutex::default);
    let compile = || {
        Arc::new(
            jsonschema::validator_for(schemars::schema_for!(T).as_value())
                .expect("schemars makes valid schemas"),
        )
    };
    let validator = VALIDATORS.lock().entry(TypeId::of::<T>()).or_insert_with(compile).clone();
    match name_problems(&validator, value).join("; ") {
        problems if problems.is_empty() => T::deserialize(value).map_err(ApiError::invalid),
        problems => Err(ApiError::invalid(problems)),
    }
}

/// A JSON body that fits its schema. No body reads as `{}`.
pub(crate) struct Body<T>(pub T);

impl<T: DeserializeOwned + JsonSchema + 'static> FromRequest<App> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> ApiResult<Self> {
        let bytes = json_bytes(request, app.engine.limits().max_body_bytes).await?;
        let value = serde_json::from_slice(if bytes.is_empty() { b"{}" } else { &bytes });
        checked(&value.map_err(|error| ApiError::invalid(format!("the body is not JSON: {error}")))?)
            .map(Self)
    }
}

impl<T: JsonSchema> OperationInput for Body<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        axum::Json::<T>::operation_input(context, operation);
    }
}

macro_rules! with_our_errors {
    ($($name:ident),*) => {$(
        pub(crate) struct $name<T>(pub T);

        impl<T: DeserializeOwned + Send> FromRequestParts<App> for $name<T> {
            type Rejection = ApiError;

            async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
                let extracted = extract::$name::from_request_parts(parts, app).await;
                extracted.map(|it| Self(it.0)).map_err(|rejection| ApiError::invalid(rejection.body_text()))
            }
        }

        impl<T: JsonSchema> OperationInput for $name<T> {
            fn operation_input(context: &mut GenContext, operation: &mut Operation) {
                extract::$name::<T>::operation_input(context, operation);
            }
        }
    )*};
}

with_our_errors!(Path, Query);

/// The `{id}` of a path.
#[derive(serde::Deserialize, JsonSchema)]
#[schemars(inline)]
pub(crate) struct Id<T> {
    pub id: T,
}
