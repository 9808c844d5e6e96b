//! Runs: the step loop with a goal, a budget and nobody watching. A run pauses where a chat would ask.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tapwright_auth::Identity;
use tapwright_core::FaultCode;
use tapwright_engine::{Output, Tier, Tool, Via};
use tapwright_screen::quoted;
use tapwright_store::threads::{Run, RunChange, RunStatus};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::Copilot;
use crate::chat::parsed;
use crate::draft::Draft;
use crate::message::{Memory, Message, Outcome, StopReason, text_of};
use crate::model::{Entry, FailureCode, Offer};
use crate::prompt::Past;
use crate::stream::Outbox;
use crate::targeting::Targeting;
use crate::text::clipped;
use crate::turn::{Ending, Flow, Journal, State, Turn};

/// A clock that jumps sends no signal, and this bounds how late it makes a schedule.
const LONGEST_NAP_MS: u64 = 30_000;
const SERVER_STOPPED: &str = "The server stopped during the run. list_receipts says what it had done.";

type Stored<T> = tapwright_store::Result<T>;

/// A run works its one device, and starts nothing that would outlive it.
pub(crate) fn may_use(tool: &Tool) -> bool {
    (tool.needs_device() || ["wait_for", "list_artifacts", "read_artifact"].contains(&tool.name))
        && tool.tier != Tier::Hold
        && !["start_run", "create_schedule"].contains(&tool.name)
}

pub(crate) fn own_tools() -> Vec<Offer> {
    let offer = |name, description, field: &str| {
        let schema =
            json!({"type": "object", "properties": {field: {"type": "string"}}, "required": [field]});
        Offer { name, description, schema }
    };
    vec![
        offer("give_up", "End the run as failed, because the goal cannot be reached.", "reason"),
        offer("ask_person", "Pause until the person answers, when only they can help.", "question"),
    ]
}

pub(crate) fn is_own_tool(name: &str) -> bool {
    matches!(name, "give_up" | "ask_person")
}

#[derive(Serialize, Deserialize)]
struct Progress<M, R> {
    message: M,
    memory: R,
    /// Time spent paused does not count against the deadline.
    spent_ms: u64,
}

struct RunJournal {
    copilot: Copilot,
    run: Run,
    began: Instant,
    spent_before_ms: u64,
    /// What the next save makes the run's status and note.
    next: (RunStatus, Option<String>),
}

#[async_trait]
impl Journal for RunJournal {
    async fn past(&self, _: u64) -> Stored<Past> {
        Ok(Past { recaps: vec![vec![Entry::Person(self.run.plan.goal.clone())]], recent: Vec::new() })
    }

    async fn save(&mut self, State { message, memory, spent }: State<'_>) -> Stored<bool> {
        let spent_ms = self.spent_before_ms + self.began.elapsed().as_millis() as u64;
        let progress = Some(json!(Progress { message, memory, spent_ms }).to_string());
        let change = RunChange { note: self.next.1.clone(), progress, spent, ..self.next.0.into() };
        self.copilot.store.change_run(&self.run.id, &[RunStatus::Running], change).await
    }
}

impl Copilot {
    async fn fail_run(&self, run: &Run, why: &str) -> Stored<()> {
        let change = RunChange { note: Some(why.into()), ..RunStatus::Failed.into() };
        self.store.change_run(&run.id, &[RunStatus::Running], change).await.map(drop)
    }

    pub(crate) async fn settle_runs(&self) -> Stored<()> {
        for run in self.store.runs_with(RunStatus::Running).await? {
            self.fail_run(&run, SERVER_STOPPED).await?;
        }
        Ok(())
    }

    /// Claims runs as they are queued, by tools and by schedules, until the server stops.
    pub(crate) async fn carry_out_runs(self, mut changes: watch::Receiver<()>) {
        while !self.stopping.is_cancelled() {
            let nap_ms = self.claim_runs().await.unwrap_or_else(|error| {
                tracing::error!(%error, "runs could not be claimed");
                LONGEST_NAP_MS
            });
            self.stopping
                .run_until_cancelled(timeout(Duration::from_millis(nap_ms), changes.changed()))
                .await;
        }
    }

    /// Gives the time until a schedule needs it again.
    async fn claim_runs(&self) -> Stored<u64> {
        let next_due = self.engine.fire_schedules().await?;
        for run in self.store.runs_with(RunStatus::Queued).await? {
            if self.store.change_run(&run.id, &[RunStatus::Queued], RunStatus::Running.into()).await? {
                let copilot = self.clone();
                self.tasks.spawn(async move {
                    if let Err(error) = copilot.carry_out(run.clone()).await {
                        tracing::error!(run = %run.id, %error, "a run broke down");
                        copilot.fail_run(&run, "The run could not be read or stored.").await.ok();
                    }
                });
            }
        }
        Ok(next_due.map_or(LONGEST_NAP_MS, |due| self.engine.now().millis_until(due).min(LONGEST_NAP_MS)))
    }

    async fn carry_out(&self, mut run: Run) -> Stored<()> {
        let Some(person) = self.store.person(&run.person_id).await? else {
            return self.fail_run(&run, "Its person has been removed.").await;
        };
        let mut caller = self.engine.caller(Identity::of_run(person), Via::Run);
        caller.thread = run.thread_id.clone();
        let device = match self.engine.device(&caller, &run.plan.device_id).await {
            Ok(device) => device,
            Err(fault) => return self.fail_run(&run, &fault.message).await,
        };
        let fresh = || Progress {
            message: Message::reply(self.engine.now()),
            memory: Memory::default(),
            spent_ms: 0,
        };
        let Progress { message, memory, spent_ms } =
            run.progress.take().map_or_else(|| Ok(fresh()), |it| parsed(&it))?;
        let (gone, next) = (self.stopping.child_token(), (RunStatus::Running, None));
        let targeting =
            Targeting { named: Some(device.id.clone()), devices: vec![device], mentioned: Vec::new() };
        let journal = RunJournal {
            copilot: self.clone(),
            run: run.clone(),
            began: Instant::now(),
            spent_before_ms: spent_ms,
            next,
        };
        let mut turn =
            Turn::new(self, caller, journal, Draft::new(message, Outbox::unread(gone.clone())), targeting);
        (turn.memory, turn.most_steps) = (memory, run.plan.max_steps);

        let time_left = Duration::from_millis(run.plan.deadline_ms.saturating_sub(spent_ms));
        let ending = tokio::select! {
            ending = async { let flow = self.begin_run(&mut turn, &run).await; turn.drive(flow).await } => ending,
            ending = self.stop_when_due(&run, time_left, &gone) => ending,
        };
        let (status, note) = self.outcome(&turn.draft.message, &ending, &run);
        turn.journal.next = (status, Some(clipped(&note, 4000)));
        turn.close(ending).await;
        Ok(())
    }

    /// Tells the run to stop once it is cancelled or out of time. The run itself then ends.
    async fn stop_when_due(&self, run: &Run, time_left: Duration, gone: &CancellationToken) -> Ending {
        let mut changes = self.engine.run_changes();
        let cancelled = async {
            let is_over = |now: Option<Run>| now.is_none_or(|run| run.status != RunStatus::Running);
            while !self.store.run(&run.person_id, &run.id).await.is_ok_and(is_over) {
                let _ = changes.changed().await;
            }
        };
        tokio::select! { () = cancelled => {}, () = sleep(time_left) => {} }
        gone.cancel();
        std::future::pending().await
    }

    /// Waits for the device, and goes on from the pause if there was one.
    async fn begin_run(&self, turn: &mut Turn<RunJournal>, run: &Run) -> Flow {
        let (mut leases, gone) = (self.engine.lease_changes(), turn.draft.outbox.gone.clone());
        loop {
            let taken = self
                .engine
                .call(&turn.caller, "acquire_device", json!({"deviceId": run.plan.device_id}))
                .await;
            let refusal = match taken.map(|result| result.fault) {
                Ok(None) => break,
                Ok(Some(fault)) if fault.code == FaultCode::DeviceBusy => {
                    let retry = Duration::from_millis(fault.retry_after_ms.unwrap_or(LONGEST_NAP_MS));
                    leases.mark_unchanged();
                    let waited = gone.run_until_cancelled(timeout(retry, leases.changed())).await;
                    waited.ok_or(Ending::Stopped(StopReason::Aborted))?.ok();
                    continue;
                }
                Ok(Some(fault)) => fault.message,
                Err(rejection) => format!("The device could not be taken: {rejection}."),
            };
            return Err(FailureCode::ToolFailed.because(refusal).into());
        }
        let message = &mut turn.draft.message;
        message.stop(None, None);
        let answer = run.answer.as_deref().map(str::trim).filter(|answer| !answer.is_empty());
        if let Some((question, answer)) = message.question.clone().zip(answer) {
            // Words may well mean no, so they go to the model and never count as a yes.
            let asked: Vec<_> = message.asked().map(|tool| tool.id.clone()).collect();
            message.record_answer(&question.id, false, Some(answer.into()), None);
            message.question = None;
            asked.iter().for_each(|id| turn.draft.settle(id, Outcome::Denied, None));
            return Ok(());
        }
        if let Some(mut question) = message.question.take() {
            // Resuming is the yes, and it had a card with a time limit of its own.
            message.record_answer(&question.id, true, None, None);
            question.expires_at = self.engine.now().plus_millis(u64::MAX);
            return turn.hear_answer(question).await;
        }
        if let Some(asked) = message.queue().first() {
            let text = format!("The person answered: {}", answer.unwrap_or("Go on."));
            let output = Output { summary: "answered".into(), text, frame_id: None };
            turn.draft.settle(&asked.id, Outcome::Done(output), None);
        }
        turn.run_queue().await
    }

    fn outcome(&self, message: &Message, ending: &Ending, run: &Run) -> (RunStatus, String) {
        let said = text_of(message.step_parts().next_back().unwrap_or_default());
        let failure = match ending {
            Ending::Stopped(StopReason::Completed) if !said.trim().is_empty() => {
                return (RunStatus::Succeeded, said);
            }
            Ending::Stopped(StopReason::AwaitingApproval) => {
                let card =
                    message.asked().find_map(|tool| tool.approval.as_ref()?.descriptor["prompt"].as_str());
                return (RunStatus::Paused, card.unwrap_or_default().into());
            }
            Ending::OwnCall(call) if call.name == "ask_person" => {
                let question = quoted(call.input["question"].as_str().unwrap_or_default());
                return (RunStatus::Paused, format!("An answer to its question {question}"));
            }
            Ending::OwnCall(call) => {
                format!("It gave up: {}", call.input["reason"].as_str().unwrap_or("no reason given"))
            }
            Ending::Stopped(StopReason::StepBudget) => {
                format!("It used its {} steps without finishing.", run.plan.max_steps)
            }
            Ending::Stopped(StopReason::Aborted) if self.stopping.is_cancelled() => SERVER_STOPPED.into(),
            Ending::Stopped(StopReason::Aborted) => {
                format!("It used its {} ms without finishing.", run.plan.deadline_ms)
            }
            Ending::Stopped(_) => "Its model stopped without saying how it went.".into(),
            Ending::Failed(failure) => failure.message.clone(),
        };
        (RunStatus::Failed, failure)
    }
}
