//! Serves the console's files, and its page for any address that the console itself routes.

use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

use crate::error::{ApiError, ApiResult};

/// Nothing loads from elsewhere, so text that a page fed to the model cannot carry data out.
const POLICY: &str = "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; \
                      object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub(crate) async fn serve(method: Method, uri: Uri, headers: HeaderMap) -> ApiResult<Response> {
    let path = uri.path().trim_start_matches('/');
    let is_page =
        !path.contains('.') && !["v1", "api", "link"].contains(&path.split('/').next().unwrap_or_default());
    let file = tapwright_console::file(if is_page { "index.html" } else { path });
    let file = file
        .filter(|_| [Method::GET, Method::HEAD].contains(&method))
        .ok_or_else(|| ApiError::not_found("route"))?;
    let tag = format!("\"{}\"", hex::encode(&file.metadata.sha256_hash()[..12]));
    let is_cached = headers.get(header::IF_NONE_MATCH).is_some_and(|theirs| *theirs == tag);
    let headers = [
        (header::CONTENT_TYPE, file.metadata.mimetype().to_owned()),
        (header::ETAG, tag),
        (header::CACHE_CONTROL, "no-cache".into()),
        (header::CONTENT_SECURITY_POLICY, POLICY.into()),
        (header::REFERRER_POLICY, "same-origin".into()),
    ];
    Ok(if is_cached {
        (StatusCode::NOT_MODIFIED, headers).into_response()
    } else {
        (headers, file.data).into_response()
    })
}
