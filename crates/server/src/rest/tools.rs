//! Any tool, as one request.

use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tapwright_engine::Output;

use crate::App;
use crate::error::ApiResult;
use crate::extract::{Authed, Body, Path};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new().api_route(
        "/v1/tools/{name}",
        post_with(call, |it| it.summary("Call a tool with the arguments that MCP takes")),
    )
}

#[derive(Deserialize, JsonSchema)]
struct Name {
    name: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ToolAnswer {
    tool: String,
    /// The tool's own verdict. The header of `output.text` says whether the action landed.
    is_error: bool,
    output: Output,
}

async fn call(
    State(app): State<App>,
    Authed(caller): Authed,
    Path(Name { name }): Path<Name>,
    Body(arguments): Body<Map<String, Value>>,
) -> ApiResult<Json<ToolAnswer>> {
    let result = app.engine.call(&caller, &name, arguments.into()).await?;
    Ok(Json(ToolAnswer {
        tool: name,
        is_error: result.fault.is_some(),
        output: app.engine.output(&caller, &result).await,
    }))
}
