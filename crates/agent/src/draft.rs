//! The message that a turn is writing. Each change to it also goes out as chunks, so that what is stored
//! is what the client has built.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tapwright_core::{Effect, FrameId};

use crate::message::{Approval, Message, Outcome, Part, Step, ToolPart};
use crate::model::Call;
use crate::stream::{Chunk, Outbox, ToolError};

pub(crate) struct Draft {
    pub message: Message,
    pub outbox: Outbox,
    /// The id of the last part, while that is prose that may grow.
    prose: Option<String>,
    is_in_step: bool,
}

pub(crate) fn data_url(media_type: &str, bytes: &[u8]) -> String {
    let mut url = format!("data:{media_type};base64,");
    BASE64_STANDARD.encode_string(bytes, &mut url);
    url
}

impl Outbox {
    pub fn push_outcome(&mut self, tool_call_id: &str, outcome: &Outcome, verdict: Option<&ToolError>) {
        self.push(match outcome {
            Outcome::Done(output) => Chunk::ToolOutputAvailable { tool_call_id, output },
            Outcome::Failed(output) => {
                Chunk::ToolOutputError { tool_call_id, error_text: &output.text, verdict }
            }
            Outcome::Denied => Chunk::ToolOutputDenied { tool_call_id },
        });
    }

    pub fn push_question(&mut self, tool_call_id: &str, approval: &Approval) {
        let (approval_id, approval_descriptor) = (&approval.id, &approval.descriptor);
        self.push(Chunk::ToolApprovalRequest { approval_id, tool_call_id, approval_descriptor });
    }
}

impl Draft {
    pub fn new(message: Message, outbox: Outbox) -> Self {
        Self { message, outbox, prose: None, is_in_step: false }
    }

    fn add(&mut self, part: Part) {
        self.end_prose();
        self.message.parts.push(part);
    }

    pub fn end_prose(&mut self) {
        if let Some(id) = &self.prose.take() {
            let is_text = matches!(self.message.parts.last(), Some(Part::Text(_)));
            self.outbox.push(if is_text { Chunk::TextEnd { id } } else { Chunk::ReasoningEnd { id } });
        }
    }

    pub fn start_step(&mut self) {
        self.end_step();
        self.add(Part::StepStart);
        self.message.steps.push(Step::default());
        self.outbox.push(Chunk::StartStep);
        self.is_in_step = true;
    }

    pub fn end_step(&mut self) {
        self.end_prose();
        if std::mem::take(&mut self.is_in_step) {
            self.outbox.push(Chunk::FinishStep);
        }
    }

    pub fn write(&mut self, delta: &str, is_reasoning: bool) {
        match (&self.prose, self.message.parts.last_mut(), is_reasoning) {
            _ if delta.is_empty() => {}
            (Some(id), Some(Part::Text(text)), false) => {
                text.push_str(delta);
                self.outbox.push(Chunk::TextDelta { id, delta });
            }
            (Some(id), Some(Part::Reasoning(text)), true) => {
                text.push_str(delta);
                self.outbox.push(Chunk::ReasoningDelta { id, delta });
            }
            _ => {
                let id = &self.message.parts.len().to_string();
                self.add(if is_reasoning {
                    Part::Reasoning(String::new())
                } else {
                    Part::Text(String::new())
                });
                self.outbox.push(if is_reasoning {
                    Chunk::ReasoningStart { id }
                } else {
                    Chunk::TextStart { id }
                });
                self.prose = Some(id.clone());
                self.write(delta, is_reasoning);
            }
        }
    }

    fn tool_mut(&mut self, id: &str) -> Option<&mut ToolPart> {
        self.message.tools_mut().find(|tool| tool.id == id)
    }

    pub fn begin_call(&mut self, id: &str, name: &str) {
        let tool =
            ToolPart { id: id.into(), name: name.into(), input: Value::Null, approval: None, outcome: None };
        self.add(Part::Tool(Box::new(tool)));
        self.outbox.push(Chunk::ToolInputStart { tool_call_id: id, tool_name: name });
    }

    /// Shows a call with its whole arguments, unless that has been done.
    pub fn announce(&mut self, call: &Call) {
        let Call { id, name, input, .. } = call;
        if self.message.tool(id).is_none() {
            self.begin_call(id, name);
            self.outbox
                .push(Chunk::ToolInputDelta { tool_call_id: id, input_text_delta: &input.to_string() });
        }
        if let Some(tool) = self.tool_mut(id).filter(|tool| tool.input.is_null()) {
            (tool.name, tool.input) = (name.clone(), input.clone());
            self.outbox.push(Chunk::ToolInputAvailable { tool_call_id: id, tool_name: name, input });
        }
    }

    pub fn ask(&mut self, call: &Call, approval: Approval) {
        self.announce(call);
        self.outbox.push_question(&call.id, &approval);
        self.tool_mut(&call.id).into_iter().for_each(|tool| tool.approval = Some(approval.clone()));
    }

    pub fn settle(&mut self, id: &str, outcome: Outcome, verdict: Option<ToolError>) {
        self.outbox.push_outcome(id, &outcome, verdict.as_ref());
        if let Some(tool) = self.tool_mut(id) {
            tool.outcome = Some(outcome);
        }
    }

    /// Fails a call that never reached its tool.
    pub fn refuse(&mut self, id: &str, why: &str) {
        self.settle(id, Outcome::failed(why, Effect::None), None);
    }

    /// Fails every call that the client has seen and that has no outcome.
    pub fn refuse_open_calls(&mut self, why: &str) {
        let open = self.message.tools().filter(|tool| tool.outcome.is_none());
        let open: Vec<_> = open.map(|tool| (tool.id.clone(), tool.name.clone())).collect();
        for (id, name) in open {
            // One whose arguments never came whole is left with none.
            self.announce(&Call { id: id.clone(), name, input: serde_json::json!({}), signatures: None });
            self.refuse(&id, why);
        }
    }

    pub fn add_file(&mut self, frame: FrameId, media_type: &str, bytes: &[u8]) {
        self.add(Part::File { frame, bytes: bytes.len() as u64 });
        if self.outbox.is_read() {
            self.outbox.push(Chunk::File { url: &data_url(media_type, bytes), media_type });
        }
    }

    pub fn add_device_choice(&mut self, data: Value) {
        self.outbox.push(Chunk::DataDeviceChoice { data: &data });
        self.add(Part::DeviceChoice(data));
    }

    pub fn add_suggestions(&mut self, data: Value) {
        self.outbox.push(Chunk::DataSuggestions { data: &data });
        self.add(Part::Suggestions(data));
    }
}
