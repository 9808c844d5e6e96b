//! Threads, and the three ways to write one: a message, the answer to a card, and a command.

mod claims;
mod commands;
mod journal;
mod replay;
mod request;
mod threads;

use bytes::Bytes;
use serde_json::json;
use tapwright_engine::{Caller, Via};

pub(crate) use self::claims::Claims;
pub use self::commands::{CommandAnswer, CommandQuestion, CommandRequest, CommandResult};
use self::journal::ThreadJournal;
pub(crate) use self::journal::parsed;
pub use self::request::ChatRequest;
use self::request::{Answer, Intent};
pub use self::threads::{ThreadList, ThreadPage, ThreadQuery, ThreadView, ThreadsQuery};
use crate::draft::Draft;
use crate::message::{Message, Part, Question, StopReason};
use crate::stream::{Chunk, Outbox};
use crate::turn::Turn;
use crate::{Copilot, Error, EventStream, Result, card};

const SUPERSEDED: &str = "Not run: the conversation went on before this was approved.";

/// What a turn does before its first step.
enum Opening {
    Fresh {
        closed: Option<Question>,
    },
    Answered(Question),
    /// The client has dropped the failed message, so what stands of it is sent again.
    Retried,
}

impl Copilot {
    /// Starts or continues a turn from the body of a request. Once this has answered, the person's
    /// message is stored.
    pub async fn chat(&self, person: &Caller, body: Bytes) -> Result<EventStream> {
        if self.model.is_none() {
            return Err(Error::NoModel);
        }
        let mut caller = self.acting_for(person, Via::Copilot);
        let (request, intent, targeting) = self.read_chat_request(&caller, body).await?;
        caller.thread = Some(request.id.clone());
        let copilot = self.clone();
        // In a task of its own, so that a client that leaves cannot strand a thread half taken.
        let admit = async move {
            let is_answer = matches!(intent, Intent::Answer(_));
            let title = if let Intent::Say { texts, .. } = &intent { texts.join(" ") } else { String::new() };
            let mut journal = match ThreadJournal::open(&copilot, &caller, &request.id, &title).await {
                Err(Error::Conflict(_)) if is_answer => return Err(Error::NotFound("waiting approval")),
                opened => opened?,
            };
            if let Some(mode) = request.mode {
                journal.thread.mode = Some(mode.to_string());
            }
            let (message, opening) = copilot.begin(&mut journal, intent).await?;
            let (outbox, events) = Outbox::open(journal.gone(), copilot.engine.limits());
            let turn = journal.into_turn(caller, Draft::new(message, outbox), targeting).await?;
            copilot.tasks.spawn(copilot.clone().take_turn(turn, opening));
            Ok(events)
        };
        self.tasks.spawn(admit).await?
    }

    async fn begin(&self, journal: &mut ThreadJournal, intent: Intent) -> Result<(Message, Opening)> {
        match intent {
            Intent::Answer(answers) => {
                let (message, question) = record_answer(journal, &answers).await?;
                Ok((message, Opening::Answered(question)))
            }
            Intent::Say { id, texts } => match journal.position_of(&id).await? {
                None => {
                    let closed = journal.close_question().await?;
                    journal.append(&Message::from_person(id, texts, self.engine.now()));
                    Ok((Message::reply(self.engine.now()), Opening::Fresh { closed }))
                }
                Some(position) => Ok((retry(journal, position, &texts).await?, Opening::Retried)),
            },
        }
    }

    async fn take_turn(self, mut turn: Turn<ThreadJournal>, opening: Opening) {
        turn.open().await;
        let flow = match opening {
            Opening::Fresh { closed } => {
                // The AI SDK refuses an outcome for a call of an earlier message.
                if let Some(question) = closed {
                    let data = json!({"approvalId": question.id, "errorText": SUPERSEDED});
                    turn.draft.outbox.push(Chunk::DataApprovalClosed { data, transient: true });
                }
                Ok(())
            }
            Opening::Answered(question) => turn.hear_answer(question).await,
            Opening::Retried => {
                self.replay_parts(&turn.caller, &turn.draft.message, 0, &mut turn.draft.outbox).await;
                Ok(())
            }
        };
        let ending = turn.drive(flow).await;
        turn.close(ending).await;
        drop(turn.journal);
        turn.draft.outbox.close().await;
    }
}

/// Writes an answer into the parts of the waiting card. An answer that is refused leaves it waiting.
async fn record_answer(journal: &mut ThreadJournal, answers: &[Answer]) -> Result<(Message, Question)> {
    let not_waiting = || Error::NotFound("waiting approval");
    let answers: Vec<_> =
        answers.iter().filter(|it| Some(&it.id) == journal.thread.question.as_ref()).collect();
    let first = answers.first().ok_or_else(not_waiting)?;
    let mut message = journal.reopen_last().await?;
    let card = message.asked().next().and_then(|part| part.approval.as_ref()).ok_or_else(not_waiting)?;
    let card = card.descriptor.clone();
    let question = message.question.take().ok_or_else(not_waiting)?;

    let mut problems = Vec::new();
    if answers.iter().any(|answer| answer.echoed_reason().is_some_and(|code| *code != json!(question.reason)))
    {
        problems.push(format!("approval.descriptor.reason: this question was asked for {}", question.reason));
    }
    let edit = answers.iter().find_map(|answer| answer.input.as_ref()).filter(|_| first.approved);
    if answers
        .iter()
        .any(|it| it.approved != first.approved || it.input.as_ref().zip(edit).is_some_and(|(a, b)| a != b))
    {
        problems.push("approval: the calls of one card take one answer".into());
    }
    let edit = edit.map(|edit| card::accept_edit(&card, edit)).transpose();
    problems.extend(edit.as_ref().err().map(|why| format!("approval.input: {why}")));
    if !problems.is_empty() {
        return Err(Error::Invalid(problems.join("; ")));
    }
    let edit = edit.unwrap_or_default().filter(|edit| !edit.is_empty());
    message.record_answer(&question.id, first.approved, first.reason.clone(), edit.map(Into::into));
    Ok((message, question))
}

/// A failed last turn goes on from its last whole step, so that nothing it did is done twice.
async fn retry(journal: &mut ThreadJournal, position: u64, texts: &[String]) -> Result<Message> {
    let sent = || {
        Error::Conflict("that message was already sent; only a failed last turn can be tried again, unedited")
    };
    if position + 2 != journal.thread.message_count {
        return Err(sent());
    }
    let is_unedited = crate::message::text_of(&journal.message_at(position).await?.parts) == texts.join("\n");
    let mut message = journal.reopen_last().await?;
    if !is_unedited || message.metadata.stop_reason != Some(StopReason::Error) {
        return Err(sent());
    }
    if message.steps.pop_if(|step| step.calls.is_empty()).is_some() {
        let start = message.parts.iter().rposition(|part| matches!(part, Part::StepStart));
        message.parts.truncate(start.unwrap_or(0));
    }
    message.stop(None, None);
    Ok(message)
}
