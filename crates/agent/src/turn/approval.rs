//! Asking a person, and going on from their answer. Minutes can pass in between. The device's worker
//! checks a ref against the live screen; a call that has none is checked here, against the screen as it
//! was when the person was asked.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tapwright_core::{ApprovalId, FaultCode};
use tapwright_engine::approval::{Reason, Verdict};
use tapwright_engine::{Tool, ToolResult};
use tapwright_store::threads::RunStatus;

use super::{Ending, Flow, Journal, Turn};
use crate::card;
use crate::message::{Approval, Outcome, Question, StopReason};
use crate::model::Call;

/// Whether what a call does depends on a screen that nothing else would check.
fn is_blind(tool: &str, input: &Value) -> bool {
    let key = input["key"].as_str().unwrap_or_default().trim().to_lowercase();
    match tool {
        "run_steps" => {
            let mut steps = input["steps"].as_array().into_iter().flatten();
            steps.any(|step| is_blind(step["tool"].as_str().unwrap_or_default(), &step["input"]))
        }
        "press_key" => key != "home" && !key.starts_with("volume"),
        "answer_dialog" | "run_script" => true,
        "type_text" => input["ref"].is_null(),
        "close_tab" => input["tab"].is_null(),
        _ => !input["x"].is_null() || !input["toX"].is_null(),
    }
}

/// The device or the run that must be as it was for a call to mean what it meant.
fn subject(call: &Call) -> Option<&str> {
    match call.name.as_str() {
        "resume_run" => call.input["run"].as_str().map(str::trim),
        name => call.device().filter(|_| is_blind(name, &call.input)),
    }
}

fn hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..16])
}

/// None if the screen could not be read, which never counts as unchanged.
fn mark_of(look: &ToolResult) -> Option<String> {
    static REFS_AND_CLOCKS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r" \[e[0-9]+\]|(?-u:\b)[0-9]{1,2}(:[0-9]{2}){1,2}(?-u:\b)").expect("it is valid")
    });
    match &look.fault {
        Some(fault) if fault.code == FaultCode::DialogOpen => Some(hash(&fault.message)),
        Some(_) => None,
        None => {
            let screen: Vec<_> = look.observation.lines().filter(|line| !line.starts_with('!')).collect();
            Some(hash(&REFS_AND_CLOCKS.replace_all(&screen.join("\n"), "")))
        }
    }
}

impl<J: Journal> Turn<J> {
    /// Puts `first` on a card, with the same call on other devices, and ends the turn.
    pub(super) async fn ask(&mut self, first: &Call, reason: Reason) -> Flow {
        self.draft.outbox.flush().await;
        // The answer will be checked without a lease, and the two looks must be alike.
        self.caller.release_leases().await;
        let (mut marks, mut waiting_for) = (BTreeMap::new(), None);
        for call in self.draft.message.queue() {
            let Some(subject) = subject(&call).filter(|it| !marks.contains_key(*it)) else { continue };
            let mark = if call.name == "resume_run" {
                let note = self.run_waits_for(subject).await?;
                let mark = note.as_deref().map(hash);
                waiting_for = waiting_for.or(note.filter(|_| call.id == first.id));
                mark
            } else {
                let look =
                    self.copilot.engine.call(&self.caller, "snapshot", json!({"deviceId": subject})).await;
                look.ok().as_ref().and_then(mark_of)
            };
            marks.insert(subject.to_owned(), mark);
        }
        self.go_on()?;

        let engine = &self.copilot.engine;
        let (id, expires_at) =
            (ApprovalId::generate(), engine.now().plus_millis(engine.limits().approval_timeout_ms));
        let calls = self.on_one_card(first, reason);
        let descriptor = card::descriptor(&calls, reason, expires_at, waiting_for.as_deref());
        let approval = Approval { id: id.clone(), descriptor, approved: None, reason: None, input: None };
        calls.iter().for_each(|call| self.draft.ask(call, approval.clone()));
        self.draft.message.question = Some(Question { id, reason, expires_at, marks });
        Err(Ending::Stopped(StopReason::AwaitingApproval))
    }

    /// At most one call for each device, and only the next that is queued for it.
    fn on_one_card(&self, first: &Call, reason: Reason) -> Vec<Call> {
        let mut calls = vec![first.clone()];
        let Some(device) = first.device().filter(|_| reason != Reason::DangerousOperation) else {
            return calls;
        };
        let (queue, mut devices) = (self.draft.message.queue(), vec![device]);
        for (call, verdict) in self.verdicts().into_iter().filter(|(call, _)| queue.contains(call)) {
            let Some(device) = call.device().filter(|device| !devices.contains(device)) else { continue };
            devices.push(device);
            if verdict == Verdict::Asks(reason) && card::can_share(first, call) {
                calls.push(call.clone());
            }
        }
        calls
    }

    async fn run_waits_for(&self, run: &str) -> tapwright_store::Result<Option<String>> {
        let run = self.copilot.store.run(&self.caller.person().id, &run.into()).await?;
        Ok(run.filter(|run| run.status == RunStatus::Paused).and_then(|run| run.note))
    }

    /// Goes on from a card whose parts already hold the answer.
    pub async fn hear_answer(&mut self, question: Question) -> Flow {
        let is_on_card = |approval: &&Approval| approval.id == question.id;
        let answer =
            |call: &Call| self.draft.message.tool(&call.id)?.approval.as_ref().filter(is_on_card)?.approved;
        let (queue, asked) = (self.draft.message.queue(), |call: Call| Some((answer(&call)?, call)));
        let (answers, calls): (Vec<_>, Vec<_>) = queue.iter().cloned().filter_map(asked).unzip();
        if answers.contains(&false) {
            calls.iter().for_each(|call| self.draft.settle(&call.id, Outcome::Denied, None));
            return Err(Ending::Stopped(StopReason::Denied));
        }
        if self.copilot.engine.now() >= question.expires_at {
            self.draft.refuse_open_calls("Not run: the approval expired before it was answered. Ask again.");
            return Err(Ending::Stopped(StopReason::Denied));
        }

        let acts_on_device = |call: &&Call| Tool::named(&call.name).is_some_and(Tool::needs_device);
        let on_card = calls.iter().filter(acts_on_device).filter_map(Call::device);
        let mut looked = Vec::new();
        for subject in on_card.chain(question.marks.keys().map(String::as_str)) {
            if looked.contains(&subject) {
                continue;
            }
            looked.push(subject);
            let (mark, now) = match self.targeting.find(subject) {
                Some(_) => self.look_afresh(subject).await?,
                None => (self.run_waits_for(subject).await?.as_deref().map(hash), String::new()),
            };
            if question.marks.get(subject).is_some_and(|then| then.is_none() || *then != mark) {
                self.changed.insert(subject.to_owned(), now);
            }
        }
        self.granted = Some(question.reason);
        // The card's calls come first, whatever stood between them in the model's answer.
        self.run_calls(calls).await?;
        self.run_queue().await
    }

    async fn look_afresh(&mut self, device: &str) -> Result<(Option<String>, String), Ending> {
        let call = Call::new("snapshot", json!({"deviceId": device}));
        let tool = Tool::named(&call.name).expect("it is a tool");
        self.draft.announce(&call);
        let look = self.execute(tool, &call, None).await?;
        Ok(look.map_or_else(Default::default, |look| (mark_of(&look), look.observation)))
    }

    pub(super) fn refuse_if_changed(&mut self, call: &Call) -> bool {
        let Some(now) = subject(call).and_then(|subject| self.changed.get(subject)) else { return false };
        let why = match call.name.as_str() {
            "resume_run" => {
                "Not run: the run is not waiting for what the card showed. list_runs says where it stands."
                    .into()
            }
            _ => format!(
                "Not run: the screen changed while the approval waited, and this call names no element by its ref.\n{now}"
            ),
        };
        self.draft.refuse(&call.id, why.trim_end());
        true
    }
}
