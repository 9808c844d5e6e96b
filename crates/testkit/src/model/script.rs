//! What the scripted model answers.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::transcript::{Entry, Transcript};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Answer {
    /// It is kept for a request whose instructions hold this text. Without it, for one that offers tools.
    pub(super) when: Option<String>,
    pub(super) reasoning: String,
    /// Sent a word at a time.
    pub(super) text: String,
    pub(super) calls: Vec<Call>,
    pub(super) ending: Ending,
    /// A frame to send as it is, in place of the ending.
    pub(super) last_frame: Option<Value>,
    /// Before each frame.
    pub(super) pause_ms: u64,
    /// With `headers` and `body`, an HTTP error in place of a stream.
    pub(super) status: Option<u16>,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Call {
    pub name: String,
    /// A string is sent as the arguments' text, however broken.
    #[serde(default = "no_arguments")]
    pub input: Value,
}

fn no_arguments() -> Value {
    json!({})
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Ending {
    #[default]
    Finished,
    Length,
    Refusal,
    /// The response ends cleanly, without the frames that end an answer.
    Cut,
    /// The connection stays open and nothing more comes.
    Silence,
}

impl Answer {
    pub(super) fn suits(&self, asked: &Transcript) -> bool {
        self.when.as_ref().map_or(!asked.tools.is_empty(), |text| asked.instructions.contains(text))
    }

    /// For a request that the script has nothing for. It knows a few sentences, and echoes the rest.
    pub(super) fn improvised(asked: &Transcript) -> Self {
        let saying = |text: String| Self { text, ..Self::default() };
        let calling =
            |name: &str, input| Self { calls: vec![Call { name: name.into(), input }], ..Self::default() };
        let said = match asked.entries.iter().rfind(|entry| !matches!(entry, Entry::Picture)) {
            _ if asked.tools.is_empty() && asked.instructions.contains("summary") => {
                return saying("A summary.".into());
            }
            Some(Entry::Person { text }) => text.lines().next_back().unwrap_or_default(),
            _ => return saying("Done.".into()),
        };
        let number = |text: &str| text.parse().unwrap_or(0);
        match said.split_whitespace().collect::<Vec<_>>()[..] {
            ["open" | "Open", url] if url.starts_with("http") => calling("open_page", json!({"url": url})),
            ["open" | "Open", "the", app, "app"] => calling("open_app", json!({"app": app})),
            ["take" | "Take", "a", "screenshot", ..] => calling("screenshot", json!({})),
            ["say", count, "words", "every", millis, "ms"] => {
                Self { pause_ms: number(millis), ..saying("word ".repeat(number(count) as usize)) }
            }
            _ => saying(format!("You said: {said}")),
        }
    }
}
