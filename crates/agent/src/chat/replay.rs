//! A stored message as the chunks that built it. No model is asked and nothing is written.

use tapwright_core::{MessageId, ThreadId};
use tapwright_engine::Caller;

use super::journal::parsed;
use crate::draft::data_url;
use crate::message::{Message, Part, ToolPart};
use crate::stream::{Chunk, Outbox};
use crate::{Copilot, EventStream, Result};

impl Copilot {
    /// Replays the message `since`, or else the newest reply, without its first `after_part` parts.
    pub async fn replay(
        &self,
        caller: &Caller,
        id: &ThreadId,
        since: Option<MessageId>,
        after_part: usize,
    ) -> Result<EventStream> {
        self.claims.await_ending(&(caller.person().id.clone(), id.clone())).await;
        let thread = self.own_thread(caller, id).await?;
        let row = self.store.reply(&thread, since.as_ref()).await?;
        let message: Option<Message> = row.map(|row| parsed(&row.body)).transpose()?;
        let (mut outbox, events) = Outbox::open(self.stopping.child_token(), self.engine.limits());
        let (copilot, caller) = (self.clone(), caller.clone());
        self.tasks.spawn(async move {
            if let Some(message) = message {
                outbox.push(Chunk::Start { message_id: &message.id, message_metadata: &message.metadata });
                copilot.replay_parts(&caller, &message, after_part, &mut outbox).await;
                outbox.push_ending(&message.metadata);
            }
            outbox.close().await;
        });
        Ok(events)
    }

    pub(super) async fn replay_parts(
        &self,
        caller: &Caller,
        message: &Message,
        after_part: usize,
        outbox: &mut Outbox,
    ) {
        let mut asked = Vec::new();
        let mut parts = message.parts.iter().enumerate().skip(after_part).peekable();
        while let Some((index, part)) = parts.next() {
            let id = &index.to_string();
            let chunks = match part {
                Part::StepStart => vec![Chunk::StartStep],
                Part::Text(delta) => {
                    vec![Chunk::TextStart { id }, Chunk::TextDelta { id, delta }, Chunk::TextEnd { id }]
                }
                Part::Reasoning(delta) => {
                    vec![
                        Chunk::ReasoningStart { id },
                        Chunk::ReasoningDelta { id, delta },
                        Chunk::ReasoningEnd { id },
                    ]
                }
                Part::Tool(tool) => {
                    let (tool_call_id, tool_name) = (tool.id.as_str(), tool.name.as_str());
                    outbox.push(Chunk::ToolInputStart { tool_call_id, tool_name });
                    outbox.push(Chunk::ToolInputAvailable { tool_call_id, tool_name, input: &tool.input });
                    if tool.approval.is_some() {
                        asked.push(&**tool)
                    } else {
                        replay_outcome(tool, outbox)
                    }
                    Vec::new()
                }
                Part::File { frame, .. } => {
                    if let Ok((media_type, bytes)) = self.engine.frame(caller, frame).await {
                        outbox.push(Chunk::File {
                            url: &data_url(&media_type, &bytes),
                            media_type: &media_type,
                        });
                    }
                    Vec::new()
                }
                Part::DeviceChoice(data) => vec![Chunk::DataDeviceChoice { data }],
                Part::Suggestions(data) => vec![Chunk::DataSuggestions { data }],
            };
            chunks.into_iter().for_each(|chunk| outbox.push(chunk));
            let ends_step =
                parts.peek().is_none_or(|(_, next)| matches!(next, Part::StepStart | Part::Suggestions(_)));
            if ends_step && !matches!(part, Part::Suggestions(_)) {
                // The AI SDK gives an answer to the first part with its id, so a card's last call goes first.
                asked.drain(..).rev().for_each(|tool| replay_outcome(tool, outbox));
                outbox.push(Chunk::FinishStep);
            }
            if outbox.is_full() {
                outbox.flush().await;
            }
        }
    }
}

fn replay_outcome(tool: &ToolPart, outbox: &mut Outbox) {
    if let Some(approval) = &tool.approval {
        outbox.push_question(&tool.id, approval);
        if let Some(approved) = approval.approved {
            outbox.push(Chunk::ToolApprovalResponse {
                approval_id: &approval.id,
                approved,
                reason: approval.reason.as_deref(),
            });
        }
    }
    if let Some(outcome) = &tool.outcome {
        outbox.push_outcome(&tool.id, outcome, None);
    }
}
