//! Model access. The rest of the crate knows only the words in this file.

mod failure;
mod remote;
mod settings;

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tapwright_core::CallId;

pub(crate) use self::failure::{Failure, FailureCode};
pub(crate) use self::remote::Remote;
pub use self::settings::ModelSettings;

#[async_trait]
pub(crate) trait Model: Send + Sync {
    /// One answer. It is whole only if its last event is [`Event::End`].
    async fn answer(&self, prompt: Prompt) -> Result<BoxStream<'static, Result<Event, Failure>>, Failure>;
}

pub(crate) struct Prompt {
    pub instructions: String,
    pub tools: Vec<Offer>,
    pub entries: Vec<Entry>,
    /// How many entries later prompts will repeat unchanged, which a provider may cache.
    pub settled: usize,
    /// The same for prompts that share a beginning.
    pub cache_key: String,
}

/// A tool as a model is shown it.
pub(crate) struct Offer {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Entry {
    Person(String),
    Model {
        text: String,
        calls: Vec<Call>,
        thoughts: Vec<Thought>,
    },
    /// Follows its call's entry, in the order of the calls.
    Result(String),
    #[serde(skip)]
    Picture {
        media_type: String,
        base64: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    pub id: String,
    pub name: String,
    /// A string, if the model wrote something that is not JSON.
    pub input: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signatures: Option<Vec<String>>,
}

/// Reasoning that a provider wants back with the results of the calls that it led to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Thought {
    Signature(String),
    Text(String),
    Opaque(Value),
}

#[derive(Debug)]
pub(crate) enum Event {
    Text(String),
    Reasoning(String),
    /// A call being formed, with all of its arguments' text so far.
    Forming {
        id: String,
        name: String,
        arguments: String,
    },
    End(End),
}

#[derive(Debug, Default)]
pub(crate) struct End {
    pub calls: Vec<Call>,
    pub thoughts: Vec<Thought>,
    pub tokens: Option<u64>,
    /// The model was stopped at its most output.
    pub is_cut_off: bool,
}

impl Call {
    /// One that no model asked for.
    pub fn new(name: &str, input: Value) -> Self {
        Self { id: CallId::generate().into(), name: name.into(), input, signatures: None }
    }

    pub fn device(&self) -> Option<&str> {
        self.input["deviceId"].as_str()
    }
}

impl Entry {
    /// About how many characters of a prompt it takes.
    pub fn size(&self) -> usize {
        match self {
            Self::Person(text) | Self::Result(text) => text.chars().count(),
            Self::Model { text, calls, .. } => {
                let size = |call: &Call| call.name.len() + call.input.to_string().len();
                text.chars().count() + calls.iter().map(size).sum::<usize>()
            }
            Self::Picture { .. } => 0,
        }
    }
}
