//! The operator's private link. The socket's permissions say who may use it, so it takes no token.
//! It serves every ordinary route, and a few of its own for `tapwright mcp`, `call` and `chat`.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use hyper_util::rt::TokioIo;
use serde::{Deserialize, Serialize};
use tapwright_auth::Identity;
use tapwright_core::HolderId;
use tapwright_engine::{Allowances, Caller, Kinds, Via};
use tokio::sync::watch;

use crate::error::{ApiError, ApiResult};
use crate::{App, mcp};

pub const ABOUT: &str = "/link/about";
pub const GIVE_WAY: &str = "/link/give-way";
/// Upgrades to MCP as numbered lines. While one is open the server has a client.
pub const SESSION: &str = "/link/session";
pub const OPTIONS_HEADER: &str = "x-tapwright-options";

/// What applies to one client of the link alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    /// Its leases last as long as this connection, whose id is the same after a reconnect. With
    /// none they last for their time, so that one command can go on where another ended.
    pub connection: Option<HolderId>,
    pub read_only: bool,
    pub kinds: Kinds,
    pub allowances: Allowances,
}

impl Options {
    pub fn to_header(&self) -> String {
        BASE64_STANDARD.encode(serde_json::json!(self).to_string())
    }

    fn from_headers(headers: &HeaderMap) -> ApiResult<Self> {
        let bytes = headers.get(OPTIONS_HEADER).and_then(|value| BASE64_STANDARD.decode(value).ok());
        let unlike =
            || ApiError::invalid("the running server is another version of Tapwright; stop it and try again");
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).ok_or_else(unlike)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct About {
    pub url: url::Url,
    /// A client started it, so it stops when unused and gives way to `serve`.
    pub on_demand: bool,
    pub settings: BTreeMap<String, Vec<String>>,
}

#[derive(Clone)]
pub struct Link {
    operator: Arc<Identity>,
    about: Arc<About>,
    clients: watch::Sender<usize>,
}

impl Link {
    pub fn new(operator: Identity, about: About) -> Self {
        Self { operator: Arc::new(operator), about: Arc::new(about), clients: watch::Sender::default() }
    }

    /// How many sessions are open.
    pub fn clients(&self) -> watch::Receiver<usize> {
        self.clients.subscribe()
    }

    pub(crate) fn wrap(&self, routes: Router<App>) -> Router<App> {
        routes
            .route(ABOUT, get(async |link: Extension<Self>| Json(About::clone(&link.about))))
            .route(GIVE_WAY, post(give_way))
            .route(SESSION, get(open_session))
            .layer(Extension(self.clone()))
    }

    /// A client can only narrow what the server's own settings allow of tools and changes.
    pub(crate) fn caller(&self, app: &App, headers: &HeaderMap) -> ApiResult<Caller> {
        let options = Options::from_headers(headers)?;
        let mut caller = app.engine.caller(Identity::clone(&self.operator), Via::Cli);
        if !caller.kinds.overlaps(options.kinds) {
            return Err(ApiError::invalid(format!("the running server has --tools {}", caller.kinds)));
        } else if options.kinds != Kinds::All {
            caller.kinds = options.kinds;
        }
        caller.read_only |= options.read_only;
        caller.allowances = options.allowances;
        Ok(caller)
    }
}

async fn give_way(State(app): State<App>, Extension(link): Extension<Link>) -> ApiResult<()> {
    if !link.about.on_demand {
        return Err(ApiError::new(
            StatusCode::CONFLICT,
            format!("a server is running already, at {}", link.about.url),
        ));
    }
    app.stopping.cancel();
    Ok(())
}

async fn open_session(
    State(app): State<App>,
    Extension(link): Extension<Link>,
    request: Request,
) -> ApiResult<impl IntoResponse> {
    if app.stopping.is_cancelled() {
        return Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the server is stopping"));
    }
    let mut caller = link.caller(&app, request.headers())?;
    if let Some(connection) = Options::from_headers(request.headers())?.connection {
        caller.via = Via::Mcp;
        app.engine.connect(&mut caller, connection).await?;
    }
    link.clients.send_modify(|open| *open += 1);
    tokio::spawn(async move {
        if let Ok(upgraded) = hyper::upgrade::on(request).await {
            mcp::converse(&app, &caller, TokioIo::new(upgraded)).await;
        }
        // A client that the server left will come back for its leases.
        if !app.stopping.is_cancelled() {
            caller.release_leases().await;
        }
        link.clients.send_modify(|open| *open -= 1);
    });
    Ok((StatusCode::SWITCHING_PROTOCOLS, [(header::CONNECTION, "upgrade"), (header::UPGRADE, "mcp")]))
}
