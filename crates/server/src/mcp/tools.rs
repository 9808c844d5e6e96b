//! `tools/list` and `tools/call`.

use axum::http::StatusCode;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tapwright_engine::{Addressing, Rejection, Tier, Tool, ToolResult};

use super::dispatch::Exchange;
use super::revision::Era;
use super::rpc::{
    INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND, MISSING_SCOPE, MISSING_SCOPE_MODERN, RpcError,
};

pub(super) fn list(exchange: &Exchange) -> Value {
    let describe = |tool: &Tool| {
        let annotations = match tool.tier {
            Tier::Look => json!({"readOnlyHint": true}),
            Tier::Hold => json!({"readOnlyHint": false, "destructiveHint": false}),
            // A tap on a real account can delete anything.
            Tier::Act | Tier::Asks | Tier::Dangerous => {
                json!({"readOnlyHint": false, "destructiveHint": true})
            }
        };
        let schema = tool.schema(Addressing::Handles);
        let mut entry = json!({"name": tool.name, "description": tool.description, "inputSchema": schema, "annotations": annotations});
        if tool.tier == Tier::Dangerous {
            entry["_meta"] = json!({"anthropic/requiresUserInteraction": true});
        }
        entry
    };
    json!({"tools": exchange.app.engine.tools(exchange.caller).map(describe).collect::<Value>()})
}

/// The modern revision keeps "method not found" for methods.
pub(super) fn unknown_name(era: Era, message: impl ToString) -> RpcError {
    RpcError::new(if era == Era::Modern { INVALID_PARAMS } else { METHOD_NOT_FOUND }, message)
}

pub(super) async fn call(exchange: &Exchange<'_>, mut params: Value, era: Era) -> Result<Value, RpcError> {
    let arguments = params["arguments"].take();
    let name = params["name"]
        .as_str()
        .ok_or_else(|| RpcError::new(INVALID_PARAMS, "params.name must name a tool"))?;
    match exchange.app.engine.call(exchange.caller, name, arguments).await {
        Ok(result) => Ok(tool_result(&result)),
        Err(Rejection::BadArguments(bad)) => {
            let code = if bad.has_unknown_keys { "MCP_ARG_UNKNOWN" } else { "MCP_ARG_INVALID" };
            Err(RpcError::new(INVALID_PARAMS, bad.message)
                .with("code", code)
                .with("valid_keys", bad.valid_keys))
        }
        Err(rejection @ Rejection::UnknownTool(_)) => Err(unknown_name(era, rejection)),
        Err(rejection @ Rejection::MissingScope) => {
            let code = if era == Era::Modern { MISSING_SCOPE_MODERN } else { MISSING_SCOPE };
            Err(RpcError::new(code, rejection).status(StatusCode::FORBIDDEN))
        }
        Err(rejection) => Err(RpcError::new(INTERNAL_ERROR, rejection)),
    }
}

/// It has no `structuredContent`, for which some clients would hide the text and the picture.
pub fn tool_result(result: &ToolResult) -> Value {
    let picture = result.image.iter().map(
        |it| json!({"type": "image", "mimeType": it.media_type, "data": BASE64_STANDARD.encode(&it.bytes)}),
    );
    let content: Value =
        std::iter::once(json!({"type": "text", "text": result.text()})).chain(picture).collect();
    let version = result.id("server_version");
    let mut answer = json!({"content": null, "isError": result.fault.is_some(), "server_version": version, "_meta": {"server_version": version}});
    answer["content"] = content;
    answer
}
