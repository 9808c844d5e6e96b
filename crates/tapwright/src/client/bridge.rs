//! Carries MCP messages to the server. It adds the tools' `path` argument, and answers truthfully
//! for a server that died in the middle of a call.

use serde_json::{Value, json};
use tapwright_core::{Fault, FaultCode};
use tapwright_engine::{Tier, Tool, ToolResult};

use super::Client;
use super::local_files::{self, LocalFiles};
use crate::VERSION;

const INTERNAL_ERROR: i32 = -32603;

pub struct Bridge {
    client: Client,
    files: LocalFiles,
}

impl Bridge {
    pub fn new(client: Client) -> Self {
        Self { files: LocalFiles::new(&client), client }
    }

    /// The answer to one line of JSON-RPC, which is empty for a notification.
    pub async fn exchange(&self, line: &[u8]) -> Vec<u8> {
        let mut message: Value = serde_json::from_slice(line).unwrap_or_default();
        let answer = if message["method"] == "tools/list" {
            let mut answer = parse(&self.forward(line, &message).await);
            local_files::offer_path(&mut answer);
            answer
        } else if let Some(path) = local_files::take_path(&mut message) {
            let forward =
                async |message: &Value| parse(&self.forward(message.to_string().as_bytes(), message).await);
            let id = message["id"].clone();
            self.files
                .call(&self.client, message, &path, forward)
                .await
                .unwrap_or_else(|fault| answer_with(&id, fault.into()))
        } else {
            return self.forward(line, &message).await;
        };
        if answer.is_null() { Vec::new() } else { answer.to_string().into_bytes() }
    }

    async fn forward(&self, line: &[u8], message: &Value) -> Vec<u8> {
        let requests = message.as_array().map_or(std::slice::from_ref(message), Vec::as_slice);
        // What cannot have acted is safe to send again, to the next server.
        let tries = if requests.iter().any(may_act) { 1 } else { 2 };
        let mut unreachable = None;
        for _ in 0..tries {
            match self.client.session().await {
                Ok(session) => match session.exchange(line).await {
                    Some(answer) => return answer,
                    None => unreachable = None,
                },
                Err(error) => unreachable = Some(format!("Nothing was sent, because {error:#}")),
            }
        }
        let answers = requests
            .iter()
            .filter(|request| request.get("id").is_some())
            .map(|request| unanswered(request, unreachable.as_deref()));
        let mut answers: Vec<Value> = answers.collect();
        let answer =
            if message.is_array() && !answers.is_empty() { Some(answers.into()) } else { answers.pop() };
        answer.map(|answer| answer.to_string().into_bytes()).unwrap_or_default()
    }
}

fn parse(answer: &[u8]) -> Value {
    serde_json::from_slice(answer).unwrap_or_default()
}

fn may_act(request: &Value) -> bool {
    let tool = request["params"]["name"]
        .as_str()
        .and_then(Tool::named)
        .filter(|_| request["method"] == "tools/call");
    tool.is_some_and(|tool| tool.tier_of(&request["params"]["arguments"]) >= Tier::Act)
}

fn unanswered(request: &Value, unreachable: Option<&str>) -> Value {
    const DIED: &str = "The server stopped before it answered";
    let fault: Fault = match unreachable {
        Some(reason) => FaultCode::DeviceOffline.because(reason),
        None if may_act(request) => FaultCode::EffectUnknown
            .because(format!("{DIED}. Look, or read list_receipts, before you repeat this.")),
        None => FaultCode::DeviceOffline.because(format!("{DIED}. Try again.")),
    };
    match request["method"] == "tools/call" {
        true => answer_with(&request["id"], fault.into()),
        false => {
            json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": INTERNAL_ERROR, "message": fault.message}})
        }
    }
}

/// A result that the client made itself, in a form that every protocol revision accepts.
pub(super) fn answer_with(id: &Value, result: ToolResult) -> Value {
    let mut result = tapwright_server::mcp_tool_result(&result.with("server_version", VERSION));
    result["resultType"] = "complete".into();
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}
