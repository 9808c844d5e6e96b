//! What a tool answers: a JSON header on the first line, and then the observation.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tapwright_core::{Effect, Fault, FrameId};
use tapwright_device::{Image, Reply};
use tapwright_screen::Notice;
use tapwright_store::Receipt;

#[derive(Clone, Debug)]
pub struct ToolResult {
    pub effect: Effect,
    pub fault: Option<Fault>,
    /// The header's other fields, such as `receipt`, `handle` and `server_version`.
    pub ids: Map<String, Value>,
    pub observation: String,
    pub image: Option<Image>,
    /// It is known that no text of the call was meant for a password field.
    pub(crate) text_is_public: bool,
}

/// A result as REST and chat carry it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    /// One short line.
    pub summary: String,
    /// The whole result: a JSON header on the first line, and then the observation.
    pub text: String,
    /// A screenshot, to be fetched from `/v1/frames/{id}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_id: Option<FrameId>,
}

impl ToolResult {
    pub fn new(effect: Effect, observation: String) -> Self {
        Self { effect, fault: None, ids: Map::new(), observation, image: None, text_is_public: false }
    }

    /// A look that lists things, as a line of JSON for each.
    pub(crate) fn listing<T: Serialize>(rows: &[T], if_empty: &str) -> Self {
        let line = |row| serde_json::to_string(row).expect("views have only string keys") + "\n";
        let lines =
            if rows.is_empty() { format!("… {if_empty}\n") } else { rows.iter().map(line).collect() };
        Self::new(Effect::None, lines)
    }

    #[must_use]
    pub fn with(mut self, name: &str, id: impl ToString) -> Self {
        self.ids.insert(name.into(), id.to_string().into());
        self
    }

    /// Puts a line above the observation.
    pub(crate) fn announce(&mut self, notice: &Notice) {
        self.observation.insert_str(0, &format!("{notice}\n"));
    }

    pub(crate) fn fail(&mut self, fault: Fault) {
        (self.effect, self.fault) = (fault.code.effect(), Some(fault));
    }

    pub fn id(&self, name: &str) -> Option<&str> {
        self.ids.get(name)?.as_str()
    }

    pub fn text(&self) -> String {
        let mut header = Map::new();
        let mut put = |name: &str, value: Value| header.insert(name.into(), value);
        if let Some(fault) = &self.fault {
            put("code", fault.code.to_string().into());
            put("message", fault.message.as_str().into());
            put("phase", fault.code.phase().to_string().into());
        }
        put("effect", self.effect.to_string().into());
        if let Some(fault) = &self.fault {
            put("retryable", fault.code.is_retryable().into());
            fault.retry_after_ms.map(|millis| put("retryAfterMs", millis.into()));
        }
        header.extend(self.ids.clone());
        format!("{}\n{}", Value::Object(header), self.observation).trim_end().to_owned()
    }

    pub fn summary(&self) -> String {
        const MOST_BYTES: usize = 160;
        let seen = self.observation.lines().next().unwrap_or(if self.image.is_some() {
            "screenshot"
        } else {
            "done"
        });
        let line = match (&self.fault, self.effect) {
            (Some(fault), _) => {
                format!("{}: {}", fault.code, fault.message.lines().next().unwrap_or_default())
            }
            (None, Effect::None) => seen.to_owned(),
            (None, effect) => format!("{effect}: {seen}"),
        };
        if line.len() <= MOST_BYTES {
            line
        } else {
            format!("{}…", &line[..line.floor_char_boundary(MOST_BYTES)])
        }
    }

    /// The result that a finished receipt recorded.
    pub(crate) fn recorded(receipt: &Receipt) -> Option<Self> {
        let text = receipt.result.as_deref()?;
        let (header, observation) = text.split_once('\n').unwrap_or((text, ""));
        let mut ids: Map<String, Value> = serde_json::from_str(header).ok()?;
        let [message, ..] =
            ["message", "code", "phase", "effect", "retryable"].map(|name| ids.shift_remove(name));
        let fault = receipt
            .fault
            .map(|code| code.because(message.as_ref().and_then(Value::as_str).unwrap_or_default()));
        Some(Self { fault, ids, ..Self::new(receipt.effect, observation.into()) })
    }
}

impl From<Fault> for ToolResult {
    fn from(fault: Fault) -> Self {
        Reply::from(fault).into()
    }
}

impl From<Reply> for ToolResult {
    fn from(reply: Reply) -> Self {
        let notices: String = reply.notices.iter().map(|notice| format!("{notice}\n")).collect();
        Self {
            effect: reply.effect(),
            fault: reply.fault,
            ids: Map::new(),
            observation: notices + &reply.text,
            image: reply.image,
            text_is_public: reply.text_is_public,
        }
    }
}
