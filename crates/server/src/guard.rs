//! Keeps other sites' pages out: by `Host` against DNS rebinding, and by `Origin` against forged calls.

use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::{self, Next};
use axum::response::Response;
use tower_http::cors::{AllowHeaders, AllowMethods, CorsLayer};
use url::Host;

use crate::App;
use crate::error::{ApiError, ApiResult};

/// Marks a request from an allowed origin that is not ours. It may use a bearer token, and no cookie.
#[derive(Clone, Copy)]
pub(crate) struct ForeignOrigin;

pub(crate) fn public(mut routes: Router<App>, app: &App) -> Router<App> {
    let origins: Vec<HeaderValue> =
        app.config.allowed_origins.iter().filter_map(|origin| origin.parse().ok()).collect();
    if !origins.is_empty() {
        let cors = CorsLayer::new()
            .allow_origin(origins)
            .allow_methods(AllowMethods::mirror_request())
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers([HeaderName::from_static("x-vercel-ai-ui-message-stream")])
            .max_age(Duration::from_secs(600));
        routes = routes.layer(cors);
    }
    routes.layer(middleware::from_fn_with_state(app.clone(), check))
}

async fn check(State(app): State<App>, mut request: Request, next: Next) -> ApiResult<Response> {
    admit(&app, &mut request)?;
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert("cross-origin-resource-policy", HeaderValue::from_static("same-origin"));
    Ok(response)
}

fn admit(app: &App, request: &mut Request) -> ApiResult<()> {
    let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(header::HOST).or(request.uri().authority().map(Authority::as_str)).unwrap_or_default();
    // A health check comes by whatever name its load balancer has for us, and tells nothing.
    if !is_our_host(app, host) && request.uri().path() != "/healthz" {
        return Err(ApiError::forbidden(
            "this server does not go by that host name; start it with --public-url to give it one",
        ));
    }
    if let Some(origin) = text(header::ORIGIN) {
        let is_ours = origin.strip_prefix("http://") == Some(host)
            && app.config.public_url.scheme() == "http"
            || origin == app.config.origin();
        if !is_ours && !app.config.allowed_origins.iter().any(|allowed| allowed == origin) {
            return Err(ApiError::forbidden(
                "pages of that origin may not call this server; --allow-origin admits one",
            ));
        } else if !is_ours {
            request.extensions_mut().insert(ForeignOrigin);
        }
    }
    Ok(())
}

/// Rebinding needs a name that a stranger controls, so any literal address is safe.
pub(crate) fn is_our_host(app: &App, host: &str) -> bool {
    match host.parse::<Authority>().ok().and_then(|authority| Host::parse(authority.host()).ok()) {
        Some(Host::Domain(name)) => name == "localhost" || app.config.public_url.domain() == Some(&name),
        Some(Host::Ipv4(_) | Host::Ipv6(_)) => true,
        None => false,
    }
}
