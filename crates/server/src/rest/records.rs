//! Receipts and jobs.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::Deserialize;
use tapwright_core::{DeviceId, Effect, JobId, ReceiptId};
use tapwright_engine::{JobView, ReceiptView};
use tapwright_store::ReceiptFilter;

use super::{Paging, listing};
use crate::App;
use crate::error::ApiResult;
use crate::extract::{Authed, Id, Path, Query};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/v1/receipts", get_with(list_receipts, |it| it.summary("List the record of actions")))
        .api_route("/v1/receipts/{id}", get_with(receipt, |it| it.summary("One action, with its answer")))
        .api_route("/v1/jobs", get_with(list_jobs, |it| it.summary("List your downloads and installs")))
        .api_route("/v1/jobs/{id}", get_with(job, |it| it.summary("One job")))
}

listing!(Receipts { receipts: ReceiptView });
listing!(Jobs { jobs: JobView });

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Which {
    device_id: Option<DeviceId>,
    effect: Option<Effect>,
}

async fn list_receipts(
    State(app): State<App>,
    Authed(caller): Authed,
    Query(which): Query<Which>,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Receipts>> {
    let filter = ReceiptFilter { device: which.device_id, effect: which.effect };
    Ok(Receipts::of(app.engine.receipts(&caller, filter, &paging.page()?).await?))
}

async fn receipt(
    State(app): State<App>,
    Authed(caller): Authed,
    Path(it): Path<Id<ReceiptId>>,
) -> ApiResult<Json<ReceiptView>> {
    Ok(Json(app.engine.receipt(&caller, &it.id).await?))
}

async fn list_jobs(
    State(app): State<App>,
    Authed(caller): Authed,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Jobs>> {
    Ok(Jobs::of(app.engine.jobs(&caller, &paging.page()?).await?))
}

async fn job(
    State(app): State<App>,
    Authed(caller): Authed,
    Path(it): Path<Id<JobId>>,
) -> ApiResult<Json<JobView>> {
    Ok(Json(app.engine.job(&caller, &it.id).await?))
}
