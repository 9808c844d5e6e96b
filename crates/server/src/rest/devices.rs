//! Devices, and the browser profiles among them.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tapwright_core::DeviceId;
use tapwright_engine::{Caller, DeviceView, Kinds};
use tapwright_store::{DeviceChange, Paged};

use super::{File, Paging, listing};
use crate::App;
use crate::error::{ApiError, ApiResult};
use crate::extract::{Authed, Body, Id, Path, Query};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/devices",
            get_with(list_devices, |it| it.summary("List your phones and browser profiles")),
        )
        .api_route(
            "/v1/devices/{id}",
            get_with(device, |it| it.summary("One device"))
                .patch_with(change, |it| it.summary("Rename, share or reserve a device")),
        )
        .api_route(
            "/v1/devices/{id}/screen",
            get_with(screen, |it| it.summary("A picture of the screen now; it disturbs no holder")),
        )
        .api_route(
            "/v1/profiles",
            get_with(list_profiles, |it| it.summary("List your browser profiles"))
                .post_with(create_profile, |it| it.summary("Make a profile, whose `id` is its `deviceId`")),
        )
        .api_route(
            "/v1/profiles/{id}",
            get_with(profile, |it| it.summary("One profile"))
                .delete_with(delete_profile, |it| it.summary("Delete a profile and its logins")),
        )
}

listing!(Devices { devices: DeviceView });
listing!(Profiles { profiles: DeviceView });

async fn page_of(app: &App, caller: &Caller, kinds: Kinds, paging: Paging) -> ApiResult<Paged<DeviceView>> {
    let page = paging.page()?;
    let mut rows = app.engine.devices(caller).await?;
    // By id, which still places a page's last device after that device has been deleted.
    rows.retain(|it| {
        kinds.includes(it.kind) && page.before.as_ref().is_none_or(|before| it.id.as_str() < before.as_str())
    });
    rows.sort_by(|first, second| second.id.cmp(&first.id));
    let has_more = rows.len() as u64 > page.limit;
    rows.truncate(page.limit as usize);
    Ok(Paged { next_before: rows.last().filter(|_| has_more).map(|last| last.id.to_string()), rows })
}

async fn list_devices(
    State(app): State<App>,
    Authed(caller): Authed,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Devices>> {
    page_of(&app, &caller, Kinds::All, paging).await.map(Devices::of)
}

async fn list_profiles(
    State(app): State<App>,
    Authed(caller): Authed,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Profiles>> {
    page_of(&app, &caller, Kinds::Browser, paging).await.map(Profiles::of)
}

async fn device(
    State(app): State<App>,
    Authed(caller): Authed,
    Path(it): Path<Id<DeviceId>>,
) -> ApiResult<Json<DeviceView>> {
    Ok(Json(app.engine.device(&caller, &it.id).await?))
}

async fn profile(app: State<App>, caller: Authed, id: Path<Id<DeviceId>>) -> ApiResult<Json<DeviceView>> {
    Some(device(app, caller, id).await?)
        .filter(|it| !it.kind.is_phone())
        .ok_or_else(|| ApiError::not_found("profile"))
}

async fn change(
    State(app): State<App>,
    Authed(caller): Authed,
    Path(it): Path<Id<DeviceId>>,
    Body(change): Body<DeviceChange>,
) -> ApiResult<Json<DeviceView>> {
    Ok(Json(app.engine.change_device(&caller, &it.id, change).await?))
}

async fn screen(
    State(app): State<App>,
    Authed(caller): Authed,
    Path(it): Path<Id<DeviceId>>,
) -> ApiResult<File> {
    let image = app.engine.watch(&caller, &it.id).await?;
    Ok(File { media_type: image.media_type, body: image.bytes.into(), download: None })
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewProfile {
    #[schemars(length(max = 80), pattern(r"\S"))]
    name: String,
    /// Allow `run_script` on it.
    #[serde(default)]
    scripts: bool,
}

/// Calls a profile's tool, so that the change has a receipt, and gives the profile's id.
async fn manage(app: &App, caller: &Caller, tool: &str, arguments: Value) -> ApiResult<DeviceId> {
    let result = app.engine.call(caller, tool, arguments).await?;
    let id = result.id("deviceId").unwrap_or_default().into();
    result.fault.map_or(Ok(id), |fault| Err(fault.into()))
}

async fn create_profile(
    State(app): State<App>,
    Authed(caller): Authed,
    Body(new): Body<NewProfile>,
) -> ApiResult<Json<DeviceView>> {
    let id = manage(&app, &caller, "create_profile", json!(new)).await?;
    Ok(Json(app.engine.device(&caller, &id).await?))
}

async fn delete_profile(
    State(app): State<App>,
    Authed(caller): Authed,
    Path(it): Path<Id<DeviceId>>,
) -> ApiResult<NoContent> {
    manage(&app, &caller, "delete_profile", json!({"deviceId": it.id})).await.map(|_| NoContent)
}
