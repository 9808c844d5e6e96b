//! Tapwright's HTTP surface: REST, MCP, the copilot's stream and the console's files. A handler takes
//! its caller as a typed argument, so none can run for nobody.

mod console;
mod copilot;
mod error;
mod extract;
mod guard;
mod linger;
pub mod link;
mod mcp;
mod oauth;
mod openapi;
mod page;
mod rate;
mod rest;
mod sign_in;
mod source;

use std::ops::Deref;
use std::sync::Arc;

use aide::axum::ApiRouter;
use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use tapwright_agent::Copilot;
use tapwright_auth::Auth;
use tapwright_engine::Engine;
use tokio_util::sync::CancellationToken;
use url::Url;

use self::error::ApiError;
pub use self::mcp::tool_result as mcp_tool_result;
pub use self::sign_in::{IdentityProvider, invitation_link, login_link};

pub struct Config {
    /// The address at which people and clients reach the server.
    pub public_url: Url,
    /// Origins whose pages may call the API with a bearer token.
    pub allowed_origins: Vec<String>,
    /// Redirect addresses that OAuth clients may register though they are neither https nor loopback.
    pub private_redirects: Vec<String>,
    /// The proxies whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<ipnet::IpNet>,
    pub identity_provider: Option<IdentityProvider>,
}

#[derive(Clone)]
pub struct App(Arc<Shared>);

pub struct Shared {
    config: Config,
    engine: Engine,
    auth: Auth,
    pub copilot: Copilot,
    rates: rate::Rates,
    /// Differs between installations, which would otherwise overwrite each other's on one host.
    cookie_name: String,
    /// Cancelled when the server begins to stop, so that long answers end.
    stopping: CancellationToken,
}

impl Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl App {
    pub fn new(
        config: Config,
        engine: Engine,
        auth: Auth,
        copilot: Copilot,
        stopping: CancellationToken,
    ) -> Self {
        let cookie_name = format!("tapwright_{}", engine.home());
        Self(Arc::new(Shared {
            cookie_name,
            config,
            engine,
            auth,
            copilot,
            rates: rate::Rates::default(),
            stopping,
        }))
    }

    /// The routes for the network, and the same ones for the operator's private link.
    pub fn routers(&self, link: &link::Link) -> (Router, Router) {
        let api = ApiRouter::new().merge(rest::routes()).merge(copilot::routes());
        let routes = openapi::document(api, self)
            .merge(mcp::routes())
            .route("/healthz", get(async || "ok"))
            .merge(oauth::routes())
            .merge(sign_in::routes())
            .method_not_allowed_fallback(async || {
                ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method")
            })
            .fallback(console::serve)
            .layer(axum::middleware::map_request(linger::on_unread_bodies));
        (
            guard::public(routes.clone(), self).with_state(self.clone()),
            link.wrap(routes).with_state(self.clone()),
        )
    }
}

impl Config {
    /// Whether people reach the server directly, and so perhaps by several names.
    fn is_local(&self) -> bool {
        self.public_url.scheme() == "http" && self.public_url.domain().is_none_or(|name| name == "localhost")
    }

    /// The public address, with no slash at its end.
    fn origin(&self) -> String {
        self.public_url.origin().ascii_serialization()
    }
}
