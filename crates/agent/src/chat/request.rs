//! Reads a chat request. Of the client's transcript only the last message is built, and one refusal names
//! every field that is wrong.

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use bytes::Bytes;
use jsonschema::Validator;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::{DeserializeOwned, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tapwright_core::{ApprovalId, DeviceId, MessageId, ThreadId};
use tapwright_engine::approval::Mode;
use tapwright_engine::{Caller, name_problems};
use tapwright_screen::quoted;

use crate::targeting::Targeting;
use crate::{Copilot, Error, Result};

/// An id must fit in one segment of a path.
pub(super) const ID_PATTERN: &str = r"^[^\x00-\x1f/]{1,128}$";
/// What is built of a request, which leaves out the outputs and files of its last message.
const MOST_BUILT_BYTES: usize = 1024 * 1024;

/// The body that the AI SDK's default transport sends.
#[derive(Deserialize, JsonSchema)]
pub struct ChatRequest {
    /// The thread. A new id opens a new one.
    #[schemars(pattern(ID_PATTERN))]
    pub(super) id: ThreadId,
    /// Only the last is read: the text of the person's message, or the approvals in the copilot's.
    #[schemars(length(min = 1))]
    messages: Vec<LastMessage>,
    /// Takes effect at once, and is saved with the thread.
    pub(super) mode: Option<Mode>,
    #[serde(flatten)]
    _pointers: Pointers,
}

/// The devices that a request points at.
#[derive(Deserialize, JsonSchema)]
#[expect(
    dead_code,
    reason = "these fields are the schema; their ids are read even from a request that fails it"
)]
pub(super) struct Pointers {
    /// Where the person is now. It is never stored.
    context: Option<Context>,
    /// The ids of the devices that the message names.
    #[schemars(length(max = 100))]
    mentions: Option<Vec<DeviceId>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[schemars(rename = "ChatContext")]
struct Context {
    /// The device whose page they are on.
    device: Option<PageDevice>,
    pinned: Option<PinnedDevice>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct PageDevice {
    id: DeviceId,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PinnedDevice {
    device_id: DeviceId,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "SentMessage")]
struct LastMessage {
    #[schemars(pattern(ID_PATTERN))]
    id: Option<MessageId>,
    role: Sender,
    parts: Vec<SentPart>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Sender {
    User,
    Assistant,
}

#[derive(Deserialize, JsonSchema)]
struct SentPart {
    r#type: String,
    text: Option<String>,
    /// Read only if the part's `state` is `approval-responded`.
    approval: Option<Answer>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "ApprovalAnswer")]
pub(super) struct Answer {
    pub id: ApprovalId,
    pub approved: bool,
    #[schemars(length(max = 2000))]
    pub reason: Option<String>,
    /// The fields of a plan that the person changed.
    pub input: Option<Map<String, Value>>,
    /// If its `reason` is there, that must be the one that was asked with.
    descriptor: Option<Map<String, Value>>,
}

impl Answer {
    pub fn echoed_reason(&self) -> Option<&Value> {
        let reason = self.descriptor.as_ref()?.get("reason")?;
        Some(reason.get("code").unwrap_or(reason)).filter(|code| !code.is_null())
    }
}

pub(super) enum Intent {
    Say { id: MessageId, texts: Vec<String> },
    Answer(Vec<Answer>),
}

/// Inline, so that a wrong field deep in an optional one is named itself.
pub(super) fn validator<T: JsonSchema>() -> Validator {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>();
    jsonschema::validator_for(schema.as_value()).expect("schemars makes valid schemas")
}

/// The length of an array and its last item, found without building the others.
struct Last<'a>(usize, Option<&'a RawValue>);

impl<'a> Visitor<'a> for Last<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element()? {
            self = Self(self.0 + 1, Some(item));
        }
        Ok(self)
    }
}

/// Builds only the fields that are read, so that a transcript full of screenshots costs one scan.
struct Builder {
    room: usize,
}

impl Builder {
    fn value(&mut self, raw: &RawValue) -> Result<Value, String> {
        let too_large = || {
            format!(
                "apart from earlier messages, outputs and files, a request takes {MOST_BUILT_BYTES} bytes"
            )
        };
        self.room = self.room.checked_sub(raw.get().len()).ok_or_else(too_large)?;
        serde_json::from_str(raw.get()).map_err(|error| error.to_string())
    }

    fn fields(
        &mut self,
        raw: &RawValue,
        names: &[&str],
        mut build: impl FnMut(&mut Self, &str, &RawValue) -> Result<Value, String>,
    ) -> Result<Value, String> {
        let Ok(all) = serde_json::from_str::<HashMap<String, &RawValue>>(raw.get()) else {
            return self.value(raw);
        };
        let wanted = names.iter().filter_map(|&name| Some((name, *all.get(name)?)));
        wanted
            .map(|(name, raw)| Ok((name.to_owned(), build(self, name, raw)?)))
            .collect::<Result<Map<_, _>, _>>()
            .map(Into::into)
    }

    fn message(&mut self, raw: &RawValue) -> Result<Value, String> {
        self.fields(raw, &["id", "role", "parts"], |builder, name, raw| {
            match serde_json::from_str::<Vec<&RawValue>>(raw.get()).ok().filter(|_| name == "parts") {
                Some(parts) => parts.into_iter().map(|part| builder.part(part)).collect(),
                None => builder.value(raw),
            }
        })
    }

    fn part(&mut self, raw: &RawValue) -> Result<Value, String> {
        self.room = self.room.saturating_sub(size_of::<Value>());
        let mut part =
            self.fields(raw, &["type", "state", "text", "approval"], |builder, _, raw| builder.value(raw))?;
        if part["state"] != "approval-responded" {
            part.as_object_mut().map(|fields| fields.shift_remove("approval"));
        }
        Ok(part)
    }
}

/// The request with only its last message, and that message's index.
fn build(body: &[u8]) -> Result<(Value, usize), String> {
    let raw: &RawValue =
        serde_json::from_slice(body).map_err(|error| format!("the body is not JSON: {error}"))?;
    let mut index = 0;
    let names = ["id", "messages", "mode", "context", "mentions"];
    let request = Builder { room: MOST_BUILT_BYTES }.fields(raw, &names, |builder, name, raw| match (name
        == "messages")
        .then(|| raw.deserialize_seq(Last(0, None)))
    {
        Some(Ok(Last(count, Some(last)))) => {
            index = count - 1;
            Ok(vec![builder.message(last)?].into())
        }
        _ => builder.value(raw),
    })?;
    Ok((request, index))
}

fn problems_of_message(message: &Value, most_chars: u64) -> Vec<String> {
    let Some(parts) = message["parts"].as_array() else { return Vec::new() };
    if message["role"] == "assistant" && parts.iter().all(|part| part["approval"].is_null()) {
        return vec!["messages.0: the last message must be the person's, or answer an approval".into()];
    } else if message["role"] != "user" {
        return Vec::new();
    }
    let files = parts.iter().enumerate().filter(|(_, part)| part["type"] == "file");
    let mut problems: Vec<_> =
        files.map(|(index, _)| format!("messages.0.parts.{index}: a message cannot carry a file")).collect();
    let text: String =
        parts.iter().filter(|part| part["type"] == "text").filter_map(|part| part["text"].as_str()).collect();
    if text.chars().count() as u64 > most_chars {
        problems.push(format!(
            "messages.0.parts: a message has at most {most_chars} characters (MAX_COPILOT_PROMPT_CHARS)"
        ));
    } else if text.trim().is_empty() && problems.is_empty() {
        problems.push("messages.0.parts: the message has no text".into());
    }
    problems
}

impl Copilot {
    pub(super) async fn read_chat_request(
        &self,
        caller: &Caller,
        body: Bytes,
    ) -> Result<(ChatRequest, Intent, Targeting)> {
        static VALIDATOR: LazyLock<Validator> = LazyLock::new(validator::<ChatRequest>);
        let (mut request, index) = build(&body).map_err(Error::Invalid)?;
        drop(body);
        if let Some(Value::String(mode)) = request.get_mut("mode") {
            *mode = mode.trim().to_lowercase();
        }
        let mut problems = name_problems(&VALIDATOR, &request);
        problems.extend(problems_of_message(
            &request["messages"][0],
            self.engine.limits().max_copilot_prompt_chars,
        ));
        let renumber = |problem: String| match problem.strip_prefix("messages.0") {
            Some(rest) => format!("messages.{index}{rest}"),
            None => problem,
        };
        let problems = problems.into_iter().map(renumber).collect();
        let (mut request, targeting): (ChatRequest, _) = self.accept(caller, &request, problems).await?;
        let LastMessage { id, role, parts } = request.messages.remove(0);
        let intent = if role == Sender::User {
            let texts = parts.into_iter().filter(|part| part.r#type == "text").filter_map(|part| part.text);
            Intent::Say { id: id.unwrap_or_else(MessageId::generate), texts: texts.collect() }
        } else {
            Intent::Answer(parts.into_iter().filter_map(|part| part.approval).collect())
        };
        Ok((request, intent, targeting))
    }

    /// Finds the devices that a request points at, and refuses it if it has `problems` or points at none.
    pub(super) async fn accept<T: DeserializeOwned>(
        &self,
        caller: &Caller,
        request: &Value,
        mut problems: Vec<String>,
    ) -> Result<(T, Targeting)> {
        let mut targeting = Targeting { devices: self.engine.devices(caller).await?, ..Targeting::default() };
        let mut find = |field: &str, id: &Value| {
            let found = targeting.find(id.as_str()?).map(|device| device.id.clone());
            if found.is_none() {
                problems.push(format!("{field}: you have no device with the id {}", quoted(id.as_str()?)));
            }
            found
        };
        let pinned = find("context.pinned.deviceId", &request["context"]["pinned"]["deviceId"]);
        let page = find("context.device.id", &request["context"]["device"]["id"]);
        let mentions = request["mentions"].as_array().into_iter().flatten().take(100).enumerate();
        let mut mentioned: Vec<_> =
            mentions.filter_map(|(index, id)| find(&format!("mentions.{index}"), id)).collect();
        if !problems.is_empty() {
            return Err(Error::Invalid(problems.join("; ")));
        }
        mentioned.sort();
        mentioned.dedup();
        targeting.named = pinned.or(mentioned.first().filter(|_| mentioned.len() == 1).cloned()).or(page);
        targeting.mentioned = mentioned;
        Ok((T::deserialize(request).map_err(|error| Error::Invalid(error.to_string()))?, targeting))
    }
}
