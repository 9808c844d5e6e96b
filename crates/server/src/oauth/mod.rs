//! OAuth for MCP clients: a client needs only the server's address to discover, register and sign in.

mod consent;
mod endpoints;

use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use tapwright_auth::Scope;
use url::Url;

use crate::App;
use crate::guard::is_our_host;

pub(crate) const MCP_PATH: &str = "/api/mcp";
const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";

pub(crate) fn routes() -> Router<App> {
    let oauth = Router::new()
        .route("/register", post(endpoints::register))
        .route("/authorize", get(consent::ask).post(consent::decide))
        .route("/token", post(endpoints::token))
        .route("/revoke", post(endpoints::revoke));
    Router::new()
        .route(RESOURCE_METADATA, get(resource_metadata))
        .route(&format!("{RESOURCE_METADATA}{MCP_PATH}"), get(resource_metadata))
        .route("/.well-known/oauth-authorization-server", get(server_metadata))
        .nest(&format!("{MCP_PATH}/oauth"), oauth)
}

/// Clients insist that the resource is the very address they were given, and people type `localhost`
/// for `127.0.0.1`. The guard has checked that the host is ours.
fn resource_origin(app: &App, headers: &HeaderMap) -> String {
    let asked = headers
        .get(header::HOST)
        .and_then(|host| Url::parse(&format!("http://{}", host.to_str().ok()?)).ok());
    asked
        .filter(|_| app.config.is_local())
        .map_or_else(|| app.config.origin(), |url| url.origin().ascii_serialization())
}

/// Whether a request's `resource` is this server. Tokens work nowhere else, so none needs recording.
fn is_our_resource(app: &App, resource: &str) -> bool {
    let ours = &app.config.public_url;
    Url::parse(resource).is_ok_and(|url| {
        let is_same_place =
            url.scheme() == ours.scheme() && url.port() == ours.port() && is_our_host(app, url.authority());
        is_same_place
            && ["", MCP_PATH].contains(&url.path().trim_end_matches('/'))
            && url.fragment().is_none()
    })
}

/// The `WWW-Authenticate` header that starts discovery. It names both scopes, since few clients can
/// ask for more later; the person still chooses.
pub(crate) fn challenge(app: &App, headers: &HeaderMap, error: Option<&str>) -> String {
    let error = error.map(|code| format!(r#", error="{code}""#)).unwrap_or_default();
    format!(
        r#"Bearer resource_metadata="{}{RESOURCE_METADATA}", scope="mcp:read mcp:write"{error}"#,
        resource_origin(app, headers)
    )
}

async fn resource_metadata(State(app): State<App>, headers: HeaderMap) -> Json<Value> {
    Json(json!({
        "resource": format!("{}{MCP_PATH}", resource_origin(&app, &headers)),
        "resource_name": "Tapwright",
        "authorization_servers": [app.config.origin()],
        "scopes_supported": Scope::list(false),
        "bearer_methods_supported": ["header"],
    }))
}

async fn server_metadata(State(app): State<App>) -> Json<Value> {
    let endpoint = |name: &str| format!("{}{MCP_PATH}/oauth/{name}", app.config.origin());
    Json(json!({
        "issuer": app.config.origin(),
        "authorization_endpoint": endpoint("authorize"),
        "token_endpoint": endpoint("token"),
        "registration_endpoint": endpoint("register"),
        "revocation_endpoint": endpoint("revoke"),
        "scopes_supported": Scope::list(false),
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": endpoints::GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": true,
    }))
}
