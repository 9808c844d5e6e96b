//! The step loop: ask the model, run its calls, and again. It writes one message, and saves it before
//! and after anything that acts, so that what is stored never hides an action.

mod answer;
mod approval;
mod calls;
mod suggestions;

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde_json::json;
use tapwright_core::OrgId;
use tapwright_engine::approval::{Mode, Reason};
use tapwright_engine::{Caller, Via};
use tapwright_store::threads::Account;

use crate::Copilot;
use crate::draft::Draft;
use crate::message::{Memory, Message, StopReason};
use crate::model::{Call, Failure};
use crate::prompt::{Fit, Past};
use crate::stream::Chunk;
use crate::targeting::Targeting;

/// Where a turn is kept: a thread, or a run.
#[async_trait]
pub(crate) trait Journal: Send + Sync {
    /// What came before the turn, less the `summarised` first messages.
    async fn past(&self, summarised: u64) -> tapwright_store::Result<Past>;

    /// Answers false if the turn is no longer this writer's, which must then do nothing more.
    async fn save(&mut self, state: State<'_>) -> tapwright_store::Result<bool>;
}

pub(crate) struct State<'a> {
    pub message: &'a Message,
    pub memory: &'a Memory,
    /// The tokens used since the last save.
    pub spent: Option<(Account, u64)>,
}

#[derive(Debug)]
pub(crate) enum Ending {
    Stopped(StopReason),
    Failed(Failure),
    /// A run's model called one of the tools that only a run has.
    OwnCall(Box<Call>),
}

impl From<Failure> for Ending {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<tapwright_store::Error> for Ending {
    fn from(error: tapwright_store::Error) -> Self {
        Self::Failed(error.into())
    }
}

/// `Ok` means that the loop goes on.
pub(crate) type Flow = Result<(), Ending>;

pub(crate) struct Turn<J> {
    copilot: Copilot,
    pub caller: Caller,
    pub journal: J,
    pub draft: Draft,
    pub memory: Memory,
    pub targeting: Targeting,
    pub mode: Mode,
    pub most_steps: u64,
    fit: Fit,
    past: Option<Past>,
    unsaved_tokens: u64,
    /// The reason on the card that was agreed to.
    granted: Option<Reason>,
    /// The devices and runs that changed while that card waited, each as it is now.
    changed: BTreeMap<String, String>,
}

impl<J: Journal> Turn<J> {
    pub fn new(
        copilot: &Copilot,
        mut caller: Caller,
        journal: J,
        draft: Draft,
        targeting: Targeting,
    ) -> Self {
        let limits = copilot.engine.limits();
        let fit = Fit::of(limits, copilot.model());
        if caller.via != Via::Command {
            caller.budget = fit.screen_bytes;
        }
        Self {
            copilot: copilot.clone(),
            caller,
            journal,
            draft,
            memory: Memory::default(),
            targeting,
            mode: Mode::default(),
            most_steps: limits.max_turn_steps,
            fit,
            past: None,
            unsaved_tokens: 0,
            granted: None,
            changed: BTreeMap::new(),
        }
    }

    /// Takes steps until the turn ends, unless what came `before` has ended it.
    pub async fn drive(&mut self, before: Flow) -> Ending {
        let mut flow = before;
        loop {
            match flow {
                Ok(()) => flow = self.step().await,
                Err(ending) => return ending,
            }
        }
    }

    async fn step(&mut self) -> Flow {
        self.draft.end_step();
        if self.draft.message.metadata.command {
            return Err(Ending::Stopped(StopReason::Completed));
        }
        self.go_on()?;
        if self.draft.message.steps.len() as u64 >= self.most_steps {
            return Err(Ending::Stopped(StopReason::StepBudget));
        }
        self.draft.start_step();
        if self.copilot.percent_spent(self.org()).await? == Some(100) {
            return Err(Failure::allowance_spent(self.org()).into());
        }
        self.ask_model().await?;
        self.run_queue().await
    }

    fn org(&self) -> &OrgId {
        &self.caller.person().org_id
    }

    fn go_on(&self) -> Flow {
        if self.draft.outbox.gone.is_cancelled() { Err(Ending::Stopped(StopReason::Aborted)) } else { Ok(()) }
    }

    pub async fn save(&mut self) -> tapwright_store::Result<bool> {
        let tokens = std::mem::take(&mut self.unsaved_tokens);
        let spent = (tokens > 0).then(|| (Account::of(self.org(), self.copilot.engine.now()), tokens));
        self.journal.save(State { message: &self.draft.message, memory: &self.memory, spent }).await
    }

    async fn checkpoint(&mut self) -> Flow {
        if !self.save().await? {
            self.draft.outbox.gone.cancel();
        }
        self.go_on()
    }

    /// Starts the stream.
    pub async fn open(&mut self) {
        let Draft { message, outbox, .. } = &mut self.draft;
        outbox.push(Chunk::Start { message_id: &message.id, message_metadata: &message.metadata });
        self.show_allowance().await;
    }

    async fn show_allowance(&mut self) {
        let percent = self.copilot.percent_spent(self.org()).await.unwrap_or_default();
        let data = json!({"percent": percent.unwrap_or(0), "metered": percent.is_some()});
        self.draft.outbox.push(Chunk::DataAllowance { data, transient: true });
    }

    /// Settles the message, stores it and lets its devices go. Only then does the stream say that the
    /// turn is over, so a client can act on that at once.
    pub async fn close(&mut self, ending: Ending) {
        let (reason, failure) = match ending {
            Ending::Stopped(reason) => (reason, None),
            Ending::Failed(failure) => (StopReason::Error, Some(failure)),
            Ending::OwnCall(_) => (StopReason::AwaitingApproval, None),
        };
        if reason != StopReason::AwaitingApproval {
            self.draft.refuse_open_calls("Not run: the turn ended before this call.");
        }
        if self.draft.message.parts.is_empty() {
            self.draft.start_step();
        }
        self.draft.end_step();
        if reason == StopReason::Completed && self.caller.via == Via::Copilot {
            self.suggest();
        }
        failure.iter().for_each(|failure| self.copilot.report(failure));
        self.draft.message.stop(Some(reason), failure);
        let caller = self.caller.clone();
        if let (Err(error), ()) = tokio::join!(self.save(), caller.release_leases()) {
            self.draft.message.stop(Some(StopReason::Error), Some(error.into()));
        }
        if self.draft.outbox.is_read() {
            self.show_allowance().await;
            self.draft.outbox.push_ending(&self.draft.message.metadata);
        }
    }
}
