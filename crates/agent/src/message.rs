//! A stored message: the parts that a client shows, and what only the step loop needs.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tapwright_core::{ApprovalId, DeviceId, Effect, FrameId, MessageId, Timestamp};
use tapwright_engine::Output;
use tapwright_engine::approval::Reason;

use crate::model::{Call, Failure, Thought};
use crate::text::clipped;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Message {
    pub id: MessageId,
    pub role: Role,
    pub metadata: Metadata,
    pub parts: Vec<Part>,
    /// One for each [`Part::StepStart`].
    pub steps: Vec<Step>,
    pub question: Option<Question>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    User,
    Assistant,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Metadata {
    pub created_at: Timestamp,
    /// The person named the tool, and no model took part.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub command: bool,
    /// Absent while the message is being written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_reason: Option<StopReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StopReason {
    Completed,
    AwaitingApproval,
    Denied,
    StepBudget,
    OutputLimit,
    Aborted,
    Error,
}

impl StopReason {
    /// The AI SDK's coarser word for it.
    pub fn finish_reason(self) -> &'static str {
        match self {
            Self::Completed | Self::Denied | Self::Aborted => "stop",
            Self::AwaitingApproval => "tool-calls",
            Self::StepBudget => "length",
            Self::OutputLimit => "other",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Part {
    StepStart,
    Text(String),
    Reasoning(String),
    Tool(Box<ToolPart>),
    /// A screenshot that is small enough to travel inline. Its bytes stay in the frame.
    File {
        frame: FrameId,
        bytes: u64,
    },
    DeviceChoice(Value),
    Suggestions(Value),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ToolPart {
    pub id: String,
    pub name: String,
    pub input: Value,
    pub approval: Option<Approval>,
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Outcome {
    Done(Output),
    Failed(Output),
    Denied,
}

impl Outcome {
    /// For a call that has no answer from its tool. It reads like one: a header, and then what was seen.
    pub fn failed(why: &str, effect: Effect) -> Self {
        let (message, seen) = why.split_at(why.find('\n').unwrap_or(why.len()));
        let text = format!("{}{seen}", json!({"message": message, "effect": effect}));
        Self::Failed(Output { summary: clipped(message, 160), text, frame_id: None })
    }
}

/// In the AI SDK's shape.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Approval {
    pub id: ApprovalId,
    pub descriptor: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The person's edit of the arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
}

/// One answer of the model. A call gets its part only when its turn comes, so the rest are the queue.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Step {
    pub calls: Vec<Call>,
    pub thoughts: Vec<Thought>,
}

/// A card that waits for its answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Question {
    pub id: ApprovalId,
    pub reason: Reason,
    pub expires_at: Timestamp,
    /// A hash of how each device or run looked then, where a call of the step depends on that.
    pub marks: BTreeMap<String, Option<String>>,
}

/// What the copilot knows of a thread without reading it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memory {
    /// Those that its calls have touched, the latest first.
    pub devices: Vec<DeviceId>,
    pub texted: BTreeSet<String>,
    pub summary: String,
    /// How many of its first messages the summary stands for.
    pub summarised: u64,
}

impl Memory {
    pub fn touch(&mut self, device: &str) {
        const MOST_DEVICES: usize = 16;
        self.devices.retain(|other| other.as_str() != device);
        self.devices.insert(0, device.into());
        self.devices.truncate(MOST_DEVICES);
    }
}

impl Message {
    pub fn from_person(id: MessageId, texts: Vec<String>, now: Timestamp) -> Self {
        Self { id, role: Role::User, parts: texts.into_iter().map(Part::Text).collect(), ..Self::reply(now) }
    }

    pub fn reply(now: Timestamp) -> Self {
        let metadata =
            Metadata { created_at: now, command: false, stop_reason: None, finish_reason: None, error: None };
        Self {
            id: MessageId::generate(),
            role: Role::Assistant,
            metadata,
            parts: Vec::new(),
            steps: Vec::new(),
            question: None,
        }
    }

    pub fn tools(&self) -> impl DoubleEndedIterator<Item = &ToolPart> {
        self.parts.iter().filter_map(Part::as_tool)
    }

    pub fn tools_mut(&mut self) -> impl Iterator<Item = &mut ToolPart> {
        self.parts.iter_mut().filter_map(|part| match part {
            Part::Tool(tool) => Some(&mut **tool),
            _ => None,
        })
    }

    pub fn tool(&self, id: &str) -> Option<&ToolPart> {
        self.tools().rfind(|tool| tool.id == id)
    }

    /// The parts that the waiting card covers.
    pub fn asked(&self) -> impl Iterator<Item = &ToolPart> {
        let id = self.question.as_ref().map(|question| &question.id);
        self.tools()
            .filter(move |tool| tool.approval.as_ref().is_some_and(|approval| Some(&approval.id) == id))
    }

    /// The calls of the last step that have no outcome yet.
    pub fn queue(&self) -> Vec<Call> {
        let calls = self.steps.last().into_iter().flat_map(|step| &step.calls);
        calls.filter(|call| self.tool(&call.id).is_none_or(|tool| tool.outcome.is_none())).cloned().collect()
    }

    /// The parts of each step.
    pub fn step_parts(&self) -> impl DoubleEndedIterator<Item = &[Part]> {
        self.parts.get(1..).unwrap_or_default().split(|part| matches!(part, Part::StepStart))
    }

    pub fn stop(&mut self, reason: Option<StopReason>, error: Option<Failure>) {
        let finish_reason = reason.map(|reason| reason.finish_reason().into());
        self.metadata = Metadata { stop_reason: reason, finish_reason, error, ..self.metadata };
    }

    pub fn record_answer(
        &mut self,
        id: &ApprovalId,
        approved: bool,
        reason: Option<String>,
        edit: Option<Value>,
    ) {
        self.stop(None, None);
        for approval in self.tools_mut().filter_map(|tool| tool.approval.as_mut()).filter(|it| it.id == *id) {
            (approval.approved, approval.reason, approval.input) =
                (Some(approved), reason.clone(), edit.clone());
        }
    }

    /// Fails every call that is still open, for a message whose stream has gone.
    pub fn close_calls(&mut self, why: &str, effect: Effect) {
        self.question = None;
        for tool in self.tools_mut().filter(|tool| tool.outcome.is_none()) {
            tool.approval.take_if(|approval| approval.approved != Some(true));
            tool.outcome = Some(Outcome::failed(why, effect));
        }
    }
}

impl Part {
    pub fn as_tool(&self) -> Option<&ToolPart> {
        if let Self::Tool(tool) = self { Some(tool) } else { None }
    }
}

/// The prose among `parts`.
pub(crate) fn text_of(parts: &[Part]) -> String {
    let texts =
        parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(text.as_str()) } else { None });
    texts.collect::<Vec<_>>().join("\n")
}

impl ToolPart {
    pub fn output(&self) -> Option<&Output> {
        match self.outcome.as_ref()? {
            Outcome::Done(output) | Outcome::Failed(output) => Some(output),
            Outcome::Denied => None,
        }
    }

    /// The arguments that were shown, with the person's edit over them.
    pub fn agreed_input(&self) -> Value {
        merged(&self.input, self.approval.as_ref().and_then(|approval| approval.input.as_ref()))
    }

    pub fn to_ui(&self) -> Value {
        let mut part =
            json!({"type": format!("tool-{}", self.name), "toolCallId": self.id, "input": self.input});
        let (state, result) = match (&self.outcome, &self.approval) {
            (Some(Outcome::Done(output)), _) => ("output-available", Some(("output", json!(output)))),
            (Some(Outcome::Failed(output)), _) => ("output-error", Some(("errorText", json!(output.text)))),
            (Some(Outcome::Denied), _) => ("output-denied", None),
            (None, Some(Approval { approved: None, .. })) => ("approval-requested", None),
            (None, Some(_)) => ("approval-responded", None),
            (None, None) => ("input-available", None),
        };
        let approval = self.approval.as_ref().map(|approval| ("approval", json!(approval)));
        for (name, value) in [Some(("state", state.into())), result, approval].into_iter().flatten() {
            part[name] = value;
        }
        part
    }
}

pub(crate) fn merged(input: &Value, edit: Option<&Value>) -> Value {
    let mut input = input.clone();
    if let (Some(fields), Some(Value::Object(edit))) = (input.as_object_mut(), edit) {
        fields.extend(edit.clone());
    }
    input
}
