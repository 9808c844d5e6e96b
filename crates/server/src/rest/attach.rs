//! Bringing phones to the machine. These routes are for admins.

use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tapwright_engine::{Attachment, Caller};

use crate::App;
use crate::error::ApiResult;
use crate::extract::{Authed, Body, Query};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/v1/phones/pair", post_with(pair, |it| it.summary("Pair with an Android phone on Wi-Fi")))
        .api_route(
            "/v1/phones/connect",
            post_with(connect, |it| it.summary("Connect to an Android phone on Wi-Fi")),
        )
        .api_route(
            "/v1/phones/ios",
            post_with(add_ios, |it| it.summary("Add an iPhone by its WebDriverAgent's address"))
                .delete_with(remove_ios, |it| it.summary("Forget an iPhone's address")),
        )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Pairing {
    /// Host and port, as shown beside the code.
    #[schemars(length(max = 300))]
    address: String,
    code: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WifiPhone {
    /// Host and port. The port is 5555 if it is left out.
    #[schemars(length(max = 300))]
    address: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Iphone {
    #[schemars(length(max = 2000))]
    url: String,
}

#[derive(Serialize, JsonSchema)]
struct Attached {
    message: String,
}

async fn attach(app: &App, caller: &Caller, attachment: Attachment) -> ApiResult<Json<Attached>> {
    Ok(Json(Attached { message: app.engine.attach(caller, attachment).await? }))
}

async fn pair(
    State(app): State<App>,
    Authed(caller): Authed,
    Body(it): Body<Pairing>,
) -> ApiResult<Json<Attached>> {
    attach(&app, &caller, Attachment::Pair { address: it.address, code: it.code }).await
}

async fn connect(
    State(app): State<App>,
    Authed(caller): Authed,
    Body(it): Body<WifiPhone>,
) -> ApiResult<Json<Attached>> {
    attach(&app, &caller, Attachment::Connect { address: it.address }).await
}

async fn add_ios(
    State(app): State<App>,
    Authed(caller): Authed,
    Body(it): Body<Iphone>,
) -> ApiResult<Json<Attached>> {
    attach(&app, &caller, Attachment::AddIos { url: it.url }).await
}

async fn remove_ios(
    State(app): State<App>,
    Authed(caller): Authed,
    Query(it): Query<Iphone>,
) -> ApiResult<Json<Attached>> {
    attach(&app, &caller, Attachment::RemoveIos { url: it.url }).await
}
