//! Lines that start with a slash: the client's own, and tools that run with no model.

use anyhow::{Context, Result, anyhow};
use reqwest::Method;
use serde_json::{Value, json};
use tapwright_core::ThreadId;
use tapwright_engine::{Addressing, Tool};

use super::conversation::Conversation;
use super::terminal::{note, text};
use crate::client::Client;

const HELP: &str = "\
/snapshot [TEXT]   /screenshot   /read_text   /list_devices   /list_apps   and any other tool that looks
/open_app NAME     /press_key KEY   /release_device   /list_runs   /cancel_run RUN   /resume_run RUN
                   A tool also takes its arguments as JSON: /wait_for {\"gone\": \"Loading\"}
/device [ID]       Pin a device to this chat, or unpin it
/mode MODE         auto, ask or manual, from your next message on
/threads   /new   /quit";

/// JSON is all of the arguments; other text is the tool's first one.
fn input(tool: &str, rest: &str) -> Result<Value> {
    if rest.is_empty() || rest.starts_with('{') {
        return serde_json::from_str(if rest.is_empty() { "{}" } else { rest })
            .context("the arguments are not JSON");
    }
    let own = Tool::named(tool).and_then(|tool| tool.schema(Addressing::Step)["properties"].as_object());
    let first = own.and_then(|properties| properties.keys().next()).map_or("deviceId", String::as_str);
    Ok(json!({first: rest}))
}

impl Conversation {
    pub(super) async fn slash(&mut self, line: &str) -> Result<bool> {
        let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let rest = rest.trim();
        match name.to_lowercase().as_str() {
            "help" | "" => note(HELP),
            "threads" => self.list_threads().await?,
            "new" => self.thread = ThreadId::generate(),
            "device" => self.device = Some(rest.to_owned()).filter(|id| !id.is_empty()),
            "mode" => self.mode = Some(super::mode(rest).map_err(|why| anyhow!(why))?),
            tool => return self.command(tool, input(tool, rest)?).await,
        }
        Ok(true)
    }

    async fn command(&mut self, tool: &str, input: Value) -> Result<bool> {
        let context = json!({"device": self.device.as_ref().map(|id| json!({"id": id}))});
        let mut body = json!({"tool": tool, "input": input, "threadId": self.thread, "context": context});
        loop {
            let request = self.client.request(Method::POST, "/v1/copilot/commands").json(&body);
            let mut answer: Value = Client::send(request).await?.json().await?;
            if answer["approval"].is_null() {
                self.terminal.line(text(&answer["output"]["text"]));
                if let Some(frame) = answer["output"]["frameId"].as_str() {
                    self.terminal.line(&format!("… the picture is in the thread, and at /v1/frames/{frame}"));
                }
                return Ok(answer["isError"] == false);
            }
            if self.terminal.agree(&answer["approval"]).await != Some(true) {
                note("Nothing ran.");
                return Ok(false);
            }
            body["approvalId"] = answer["approvalId"].take();
        }
    }
}
