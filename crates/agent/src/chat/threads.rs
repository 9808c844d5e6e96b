//! Listing, reading, renaming and deleting threads. Each is private to its person.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tapwright_core::{FrameId, MessageId, ThreadId, Timestamp};
use tapwright_engine::Caller;
use tapwright_engine::approval::Mode;
use tapwright_store::Page;
use tapwright_store::threads::Thread;

use super::journal::parsed;
use crate::draft::data_url;
use crate::message::{Message, Part, Role};
use crate::text::one_line;
use crate::{Copilot, Error, Result};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Thread")]
pub struct ThreadView {
    id: ThreadId,
    title: String,
    message_count: u64,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl From<Thread> for ThreadView {
    fn from(Thread { id, title, message_count, created_at, updated_at, .. }: Thread) -> Self {
        Self { id, title, message_count, created_at, updated_at }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ThreadsQuery {
    /// Only threads whose title has this text, in any case.
    q: Option<String>,
    limit: Option<u64>,
    /// `nextBefore` from the last page.
    before: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadList {
    threads: Vec<ThreadView>,
    next_before: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ThreadQuery {
    limit: Option<u64>,
    /// `nextBefore` from the last page.
    before: Option<MessageId>,
    files: Option<Files>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Files {
    Inline,
    None,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadPage {
    thread: ThreadView,
    /// The AI SDK's UI messages, oldest first.
    messages: Vec<Value>,
    /// Null if none was chosen.
    mode: Option<Mode>,
    next_before: Option<MessageId>,
    /// How many screenshots were left out. The `frameId` of the output before each still names it.
    omitted_files: u64,
}

fn limit(given: Option<u64>, default: u64, most: u64) -> Result<u64> {
    let limit = Some(given.unwrap_or(default.min(most))).filter(|limit| (1..=most).contains(limit));
    limit.ok_or_else(|| Error::Invalid(format!("limit: it must be from 1 to {most}")))
}

impl Copilot {
    pub async fn threads(&self, caller: &Caller, query: ThreadsQuery) -> Result<ThreadList> {
        let most = self.engine.limits().max_thread_rows;
        let page =
            Page { limit: limit(query.limit, most, most)?, before: query.before.filter(|it| !it.is_empty()) };
        let found =
            self.store.threads(&caller.person().id, query.q.map(|q| one_line(&q)).as_deref(), &page).await?;
        Ok(ThreadList {
            threads: found.rows.into_iter().map(Into::into).collect(),
            next_before: found.next_before,
        })
    }

    pub(super) async fn own_thread(&self, caller: &Caller, id: &ThreadId) -> Result<Thread> {
        let thread = self.store.thread(&caller.person().id, id).await?;
        thread.filter(|thread| !thread.deleted).ok_or(Error::NotFound("thread"))
    }

    pub async fn thread(&self, caller: &Caller, id: &ThreadId, query: ThreadQuery) -> Result<ThreadPage> {
        let limits = self.engine.limits();
        let limit = limit(query.limit, limits.default_thread_message_rows, limits.max_thread_message_rows)?;
        self.claims.await_stopped(&(caller.person().id.clone(), id.clone())).await;
        let thread = self.own_thread(caller, id).await?;
        let unknown = || Error::Invalid("before: it names no message of this thread".into());
        let end = match query.before.filter(|id| !id.as_str().is_empty()) {
            Some(before) => self.store.message_position(&thread, &before).await?.ok_or_else(unknown)?,
            None => thread.message_count,
        };
        let start = end.saturating_sub(limit);
        let mut room = if query.files == Some(Files::None) { 0 } else { limits.max_inline_page_bytes };
        let (mut messages, mut oldest, mut omitted_files) = (Vec::new(), None, 0);
        // Newest first, since those screenshots have the first claim on the room.
        for row in self.store.messages(&thread, start..end).await?.into_iter().rev() {
            let message: Message = parsed(&row.body)?;
            let mut parts = Vec::new();
            for (index, part) in message.parts.iter().enumerate().rev() {
                let shown = match part {
                    Part::File { frame, bytes } if *bytes <= room => {
                        self.file_part(caller, frame).await.inspect(|_| room -= bytes)
                    }
                    Part::Text(text) if message.role == Role::User => {
                        Some(json!({"type": "text", "text": text}))
                    }
                    other => ui_part(index, other),
                };
                omitted_files += u64::from(shown.is_none());
                parts.extend(shown);
            }
            parts.reverse();
            let mut shown = json!({"id": message.id, "role": message.role, "parts": parts});
            if message.role == Role::Assistant {
                shown["metadata"] = json!(message.metadata);
            }
            messages.push(shown);
            oldest = Some(message.id);
        }
        messages.reverse();
        let mode = thread.mode.as_deref().and_then(|mode| mode.parse().ok());
        Ok(ThreadPage {
            thread: thread.into(),
            messages,
            mode,
            next_before: oldest.filter(|_| start > 0),
            omitted_files,
        })
    }

    pub(super) async fn file_part(&self, caller: &Caller, frame: &FrameId) -> Option<Value> {
        let (media_type, bytes) = self.engine.frame(caller, frame).await.ok()?;
        Some(json!({"type": "file", "url": data_url(&media_type, &bytes), "mediaType": media_type}))
    }

    pub async fn rename_thread(&self, caller: &Caller, id: &ThreadId, title: &str) -> Result<ThreadView> {
        let thread = self.own_thread(caller, id).await?;
        let (title, most) = (one_line(title), self.engine.limits().thread_title_max_chars);
        if !(1..=most).contains(&(title.chars().count() as u64)) {
            return Err(Error::Invalid(format!("title: it must have from 1 to {most} characters")));
        }
        self.store.rename_thread(&thread, &title).await?;
        Ok(Thread { title, ..thread }.into())
    }

    /// Also stops a turn that is writing it.
    pub async fn delete_thread(&self, caller: &Caller, id: &ThreadId) -> Result<()> {
        let key = (caller.person().id.clone(), id.clone());
        let thread = self.own_thread(caller, id).await?;
        self.claims.stop(&key);
        // Its last save names the screenshots that must go too.
        self.claims.await_stopped(&key).await;
        Ok(self.store.delete_thread(&thread).await?)
    }
}

/// A part as the AI SDK builds it from the stream. A file has none until its bytes are read.
fn ui_part(index: usize, part: &Part) -> Option<Value> {
    Some(match part {
        Part::StepStart => json!({"type": "step-start"}),
        Part::Text(text) => json!({"type": "text", "text": text, "state": "done"}),
        Part::Reasoning(text) => {
            json!({"type": "reasoning", "id": index.to_string(), "text": text, "state": "done"})
        }
        Part::Tool(tool) => tool.to_ui(),
        Part::File { .. } => return None,
        Part::DeviceChoice(data) => json!({"type": "data-device-choice", "data": data}),
        Part::Suggestions(data) => json!({"type": "data-suggestions", "data": data}),
    })
}
