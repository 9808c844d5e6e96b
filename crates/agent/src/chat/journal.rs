//! A thread that is held for writing. Nothing reaches the database until the turn's first save, which
//! writes it all or, if someone else wrote first, none of it.

use async_trait::async_trait;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tapwright_core::{Effect, MessageId, ThreadId};
use tapwright_engine::approval::Mode;
use tapwright_engine::{Caller, Via};
use tapwright_store::threads::{StoredMessage, Thread};
use tokio_util::sync::CancellationToken;

use super::SUPERSEDED;
use super::claims::Claim;
use crate::draft::Draft;
use crate::message::{Memory, Message, Part, Question, Role, Step, StopReason};
use crate::model::{Entry, FailureCode};
use crate::prompt::Past;
use crate::targeting::Targeting;
use crate::text::{clipped, one_line};
use crate::turn::{Journal, State, Turn};
use crate::{Copilot, Error, Result};

const BUSY: &str = "this thread is busy with another turn; wait for it to end, or close its request";
/// The last reply, and a command or two after it.
const RECENT_MESSAGES: usize = 4;

type Stored<T> = tapwright_store::Result<T>;

pub(crate) struct ThreadJournal {
    copilot: Copilot,
    pub thread: Thread,
    /// Of the message that the turn writes.
    position: u64,
    unsaved: Vec<StoredMessage>,
    claim: Claim,
}

pub(crate) fn parsed<T: DeserializeOwned>(json: &str) -> Stored<T> {
    serde_json::from_str(json).map_err(|error| tapwright_store::Error::Unreadable(error.to_string()))
}

fn row(thread: &Thread, position: u64, message: &Message) -> StoredMessage {
    let text = |json: serde_json::Result<String>| json.expect("messages have only string keys");
    StoredMessage {
        key: thread.message_key(&message.id),
        thread_key: thread.key.clone(),
        position,
        from_person: message.role == Role::User,
        frames: message.tools().filter_map(|tool| tool.output()?.frame_id.clone()).collect(),
        recap: text(serde_json::to_string(&message.recap())),
        body: text(serde_json::to_string(message)),
    }
}

impl Copilot {
    async fn message_at(&self, thread: &Thread, position: u64) -> Stored<Message> {
        let found = self.store.messages(thread, position..position + 1).await?;
        parsed(found.first().map_or("", |message| &message.body))
    }

    /// Ends the turns that a server was writing when it died.
    pub(crate) async fn settle_threads(&self) -> Stored<()> {
        for mut thread in self.store.threads_being_written().await? {
            self.settle(&mut thread).await?;
        }
        Ok(())
    }

    async fn settle(&self, thread: &mut Thread) -> Stored<()> {
        let position = thread.message_count - 1;
        let mut message = self.message_at(thread, position).await?;
        message.close_calls(
            "The server stopped during this call, so it may have landed. list_receipts says more.",
            Effect::Possible,
        );
        if message.parts.is_empty() {
            (message.parts, message.steps) = (vec![Part::StepStart], vec![Step::default()]);
        }
        let failure = FailureCode::Internal.because("The server stopped during this turn.");
        message.stop(Some(StopReason::Error), Some(failure));
        (thread.writing, thread.question) = (false, None);
        let rows = vec![row(thread, position, &message)];
        self.store.save_thread(thread, rows, None).await.map(drop)
    }
}

impl ThreadJournal {
    /// Takes the caller's thread with this id, or a new one with this title.
    pub async fn open(copilot: &Copilot, caller: &Caller, id: &ThreadId, title: &str) -> Result<Self> {
        let person = &caller.person().id;
        let claim = copilot.claims.take((person.clone(), id.clone()), copilot.stopping.child_token()).await;
        let claim = claim.ok_or(Error::Conflict(BUSY))?;
        let mut thread = copilot.store.thread(person, id).await?.unwrap_or_else(|| {
            let title = clipped(&one_line(title), copilot.engine.limits().thread_title_max_chars as usize);
            Thread::new(person.clone(), id.clone(), title, copilot.engine.now())
        });
        if thread.deleted {
            return Err(Error::NotFound("thread"));
        }
        // The last turn here could not store its end.
        if thread.writing {
            copilot.settle(&mut thread).await?;
        }
        Ok(Self {
            copilot: copilot.clone(),
            position: thread.message_count,
            thread,
            unsaved: Vec::new(),
            claim,
        })
    }

    pub fn gone(&self) -> CancellationToken {
        self.claim.gone.clone()
    }

    pub fn memory(&self) -> Memory {
        Memory::deserialize(&self.thread.memory).unwrap_or_default()
    }

    /// A command is the person acting, so only `ask` holds one back.
    pub fn mode(&self, via: Via) -> Mode {
        let mode = self.thread.mode.as_deref().and_then(|mode| mode.parse().ok());
        mode.filter(|&mode| mode != Mode::Manual || via != Via::Command).unwrap_or_default()
    }

    pub async fn position_of(&self, id: &MessageId) -> Stored<Option<u64>> {
        if self.position == 0 {
            Ok(None)
        } else {
            self.copilot.store.message_position(&self.thread, id).await
        }
    }

    pub async fn message_at(&self, position: u64) -> Stored<Message> {
        self.copilot.message_at(&self.thread, position).await
    }

    /// Makes the last message the one that the turn writes.
    pub async fn reopen_last(&mut self) -> Stored<Message> {
        self.position = self.thread.message_count - 1;
        self.message_at(self.position).await
    }

    /// Gives the question that was waiting, if one was.
    pub async fn close_question(&mut self) -> Stored<Option<Question>> {
        if self.thread.question.is_none() {
            return Ok(None);
        }
        let mut message = self.message_at(self.position - 1).await?;
        let question = message.question.take();
        message.close_calls(SUPERSEDED, Effect::None);
        message.stop(Some(StopReason::Denied), None);
        self.unsaved.push(row(&self.thread, self.position - 1, &message));
        Ok(question)
    }

    pub fn append(&mut self, message: &Message) {
        self.unsaved.push(row(&self.thread, self.position, message));
        self.position += 1;
    }

    /// Makes the first save. Of racing requests, only one gets its turn.
    pub async fn into_turn(
        self,
        mut caller: Caller,
        draft: Draft,
        targeting: Targeting,
    ) -> Result<Turn<Self>> {
        if draft.message.metadata.command {
            caller.via = Via::Command;
        }
        let (copilot, memory, mode) = (self.copilot.clone(), self.memory(), self.mode(caller.via));
        let mut turn = Turn::new(&copilot, caller, self, draft, targeting);
        (turn.memory, turn.mode) = (memory, mode);
        if turn.save().await? { Ok(turn) } else { Err(Error::Conflict(BUSY)) }
    }
}

#[async_trait]
impl Journal for ThreadJournal {
    async fn past(&self, summarised: u64) -> Stored<Past> {
        let store = &self.copilot.store;
        let recaps = store.recaps(&self.thread, summarised..self.position).await?;
        let recaps: Vec<Vec<Entry>> = recaps.iter().map(|recap| parsed(recap)).collect::<Stored<_>>()?;
        let has_results = |recap: &Vec<Entry>| recap.iter().any(|entry| matches!(entry, Entry::Result(_)));
        let last_few = &recaps[recaps.len().saturating_sub(RECENT_MESSAGES)..];
        let recent = match last_few.iter().position(has_results) {
            Some(first) => {
                store
                    .messages(&self.thread, self.position - (last_few.len() - first) as u64..self.position)
                    .await?
            }
            None => Vec::new(),
        };
        Ok(Past {
            recaps,
            recent: recent.iter().map(|message| parsed(&message.body)).collect::<Stored<_>>()?,
        })
    }

    async fn save(&mut self, State { message, memory, spent }: State<'_>) -> Stored<bool> {
        let thread = &mut self.thread;
        thread.memory = json!(memory);
        thread.message_count = self.position + 1;
        thread.question = message.question.as_ref().map(|question| question.id.clone());
        thread.writing = message.metadata.stop_reason.is_none();
        thread.updated_at = self.copilot.engine.now();
        self.unsaved.push(row(thread, self.position, message));
        self.copilot.store.save_thread(thread, std::mem::take(&mut self.unsaved), spent).await
    }
}
