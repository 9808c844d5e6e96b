//! One thread: sending to it, reading the reply as it comes, and answering what the reply asks.

use anyhow::{Context, Result, bail};
use futures_util::TryStreamExt;
use reqwest::Method;
use serde_json::{Value, json};
use tapwright_core::ThreadId;
use tapwright_engine::approval::Mode;
use tokio::io::AsyncBufReadExt;
use tokio_util::io::StreamReader;

use super::terminal::{Terminal, items, note, text};
use crate::client::Client;

pub(super) struct Conversation {
    pub client: Client,
    pub terminal: Terminal,
    pub thread: ThreadId,
    pub device: Option<String>,
    pub mode: Option<Mode>,
}

/// What a reply leaves to the person.
#[derive(Default)]
struct Reply {
    /// The `id` and the `descriptor` of a card.
    approval: Option<Value>,
    devices: Vec<Value>,
    last_call_failed: bool,
    is_completed: bool,
}

impl Conversation {
    /// Takes a sentence or a command to its end, and says whether it went well.
    pub async fn hear(&mut self, line: &str) -> Result<bool> {
        if let Some(command) = line.trim().strip_prefix('/') {
            return self.slash(command).await;
        }
        let reply = self.send(said(line), None).await?;
        self.follow(reply).await
    }

    /// Shows where an earlier thread stands, and asks its waiting card again.
    pub async fn take_up(&mut self) -> Result<bool> {
        let message = self.last_message().await?;
        self.print_message(&message);
        let waiting = items(&message["parts"]).iter().find(|part| part["state"] == "approval-requested");
        let approval = waiting.map(|part| part["approval"].clone());
        self.follow(Reply { approval, is_completed: true, ..Reply::default() }).await
    }

    async fn follow(&mut self, mut reply: Reply) -> Result<bool> {
        loop {
            reply = if let Some(approval) = reply.approval {
                let approved = self.terminal.agree(&approval["descriptor"]).await;
                let approved =
                    approved.context("the card was not answered, so nothing ran; it waits in the thread")?;
                let approval = json!({"id": approval["id"], "approved": approved});
                let part = json!({"type": "tool", "state": "approval-responded", "approval": approval});
                self.send(json!({"role": "assistant", "parts": [part]}), None).await?
            } else if !reply.devices.is_empty() {
                let picked = self.terminal.pick(&reply.devices).await;
                let picked =
                    picked.context("no device was picked, so nothing was done; name one with --device")?;
                self.send(said(&format!("Do that on {picked}.")), Some(picked)).await?
            } else {
                return Ok(reply.is_completed && !reply.last_call_failed);
            }
        }
    }

    async fn send(&mut self, message: Value, picked: Option<String>) -> Result<Reply> {
        let context = json!({"device": picked.or(self.device.clone()).map(|id| json!({"id": id}))});
        let body = json!({"id": self.thread, "messages": [message], "context": context, "mode": self.mode});
        let response = Client::send(self.client.request(Method::POST, "/v1/copilot").json(&body)).await?;
        let mut lines = StreamReader::new(response.bytes_stream().map_err(std::io::Error::other)).lines();
        let mut reply = Reply::default();
        let mut interrupt = std::pin::pin!(tokio::signal::ctrl_c());
        loop {
            let line = tokio::select! {
                line = lines.next_line() => line.ok().flatten().context("the server stopped before the reply ended")?,
                _ = &mut interrupt => bail!("stopped; an action that had begun still finishes"),
            };
            let Some(chunk) = line.strip_prefix("data: ") else { continue };
            if self.show(serde_json::from_str(chunk)?, &mut reply)? {
                return Ok(reply);
            }
        }
    }

    /// Says whether the chunk was the last.
    fn show(&mut self, chunk: Value, reply: &mut Reply) -> Result<bool> {
        match text(&chunk["type"]) {
            "text-delta" => self.terminal.write(text(&chunk["delta"])),
            "text-end" => self.terminal.end_line(),
            "tool-input-available" => self.terminal.call(text(&chunk["toolName"]), &chunk["input"]),
            kind @ ("tool-output-available" | "tool-output-error" | "tool-output-denied") => {
                reply.last_call_failed = kind != "tool-output-available";
                self.terminal.outcome(&chunk);
            }
            "tool-approval-request" => {
                reply.approval =
                    Some(json!({"id": chunk["approvalId"], "descriptor": chunk["approvalDescriptor"]}));
            }
            "data-device-choice" => reply.devices = items(&chunk["data"]["devices"]).to_vec(),
            "error" => bail!("{}", text(&chunk["errorText"])),
            "finish" => {
                self.terminal.end_line();
                match text(&chunk["messageMetadata"]["stopReason"]) {
                    "completed" => reply.is_completed = true,
                    "step_budget" => {
                        note("The turn has used all its steps. Say \"go on\", or ask for a run.")
                    }
                    "output_limit" => note("The model's answer was cut at its longest."),
                    "aborted" => note("The turn was stopped."),
                    _ => {}
                }
                return Ok(true);
            }
            _ => {}
        }
        Ok(false)
    }

    /// Every page of a list, newest first.
    async fn pages(&self, path: &str, query: &[(&str, &str)], most: usize) -> Result<Vec<Value>> {
        let mut pages: Vec<Value> = Vec::new();
        while pages.len() < most && pages.last().is_none_or(|page| page["nextBefore"].is_string()) {
            let before = pages.last().map_or("", |page| text(&page["nextBefore"]));
            let request = self.client.request(Method::GET, path).query(query).query(&[("before", before)]);
            pages.push(Client::send(request).await?.json().await?);
        }
        Ok(pages)
    }

    fn thread_path(&self) -> String {
        let id: String = url::form_urlencoded::byte_serialize(self.thread.as_str().as_bytes()).collect();
        format!("/v1/copilot/threads/{}", id.replace('+', "%20"))
    }

    pub async fn last_message(&self) -> Result<Value> {
        Ok(self.pages(&self.thread_path(), &[("files", "none"), ("limit", "1")], 1).await?[0]["messages"][0]
            .take())
    }

    pub async fn list_threads(&mut self) -> Result<()> {
        for page in self.pages("/v1/copilot/threads", &[], usize::MAX).await? {
            for thread in items(&page["threads"]) {
                self.terminal.line(&format!("{}  {}", text(&thread["id"]), text(&thread["title"])));
            }
        }
        Ok(())
    }

    pub async fn print_thread(&mut self) -> Result<()> {
        let pages = self.pages(&self.thread_path(), &[("files", "none")], usize::MAX).await?;
        pages
            .iter()
            .rev()
            .flat_map(|page| items(&page["messages"]))
            .for_each(|message| self.print_message(message));
        Ok(())
    }

    fn print_message(&mut self, message: &Value) {
        let lead = if message["role"] == "user" { "> " } else { "" };
        for part in items(&message["parts"]) {
            if let Some(tool) = text(&part["type"]).strip_prefix("tool-") {
                self.terminal.call(tool, &part["input"]);
                self.terminal.outcome(part);
            } else if part["type"] == "text" {
                self.terminal.line(&format!("{lead}{}", text(&part["text"])));
            }
        }
        if let Some(error) = message["metadata"]["error"]["message"].as_str() {
            self.terminal.line(&format!("✗ {error}"));
        }
    }
}

fn said(text: &str) -> Value {
    json!({"role": "user", "parts": [{"type": "text", "text": text}]})
}
