//! Runs a step's calls in order, each through the approval table and then the engine.

use serde_json::{Value, json};
use tapwright_core::{Effect, FaultCode};
use tapwright_engine::approval::{Consent, Oversight, ThreadFacts, Verdict, judge, recipients};
use tapwright_engine::{Addressing, Rejection, Tier, Tool, ToolResult, Via};
use tapwright_screen::quoted;

use super::{Ending, Flow, Journal, Turn};
use crate::message::{Outcome, StopReason};
use crate::model::Call;
use crate::runs;
use crate::stream::ToolError;
use crate::targeting::is_for_a_device;

/// Why a call cannot be made as it stands.
pub(super) enum Unfit {
    /// The model reads this, and can do better.
    Refused(String),
    NoDevice(&'static Tool),
}

impl<J: Journal> Turn<J> {
    pub async fn run_queue(&mut self) -> Flow {
        self.run_calls(self.draft.message.queue()).await?;
        self.changed.clear();
        self.draft.outbox.flush().await;
        if self.draft.message.metadata.command { Ok(()) } else { self.checkpoint().await }
    }

    pub(super) async fn run_calls(&mut self, calls: Vec<Call>) -> Flow {
        for call in calls {
            self.go_on()?;
            self.draft.announce(&call);
            if self.caller.via == Via::Run && runs::is_own_tool(&call.name) {
                return Err(Ending::OwnCall(Box::new(call)));
            }
            match self.check(&call) {
                Ok(tool) => self.decide(tool, &call).await?,
                Err(Unfit::Refused(why)) => self.draft.refuse(&call.id, &why),
                Err(Unfit::NoDevice(tool)) => self.offer_devices(tool, &call).await?,
            }
        }
        Ok(())
    }

    pub(super) fn check(&self, call: &Call) -> Result<&'static Tool, Unfit> {
        let is_run = self.caller.via == Via::Run;
        let refused = |why: String| Unfit::Refused(format!("Not run: {why}."));
        let mut tools = self.copilot.engine.tools(&self.caller);
        let tool = tools.find(|tool| tool.name == call.name && (!is_run || runs::may_use(tool)));
        let tool = tool.ok_or_else(|| refused(format!("there is no tool {} here", quoted(&call.name))))?;
        if !call.input.is_object() {
            return Err(refused(
                "the arguments were not valid JSON for an object. Send the call again".into(),
            ));
        }
        tool.check(Addressing::DeviceIds, &call.input).map_err(|bad| refused(bad.message))?;
        match call.device() {
            None if is_for_a_device(tool, &call.input) => Err(Unfit::NoDevice(tool)),
            Some(id) if self.targeting.find(id).is_none() => {
                let known = if is_run { "A run keeps to its own device" } else { "list_devices names them" };
                Err(refused(format!("no device here has the id {}. {known}", quoted(id))))
            }
            _ => Ok(tool),
        }
    }

    fn facts(&self) -> ThreadFacts {
        ThreadFacts { mode: self.mode, texted: self.memory.texted.clone() }
    }

    /// The verdict on each call of the step that can be made. Those that have run count too, so that
    /// the last of several devices is asked about like the first.
    pub(super) fn verdicts(&self) -> Vec<(&Call, Verdict)> {
        let calls = self.draft.message.steps.last().into_iter().flat_map(|step| &step.calls);
        let fit: Vec<_> = calls.filter_map(|call| Some((self.check(call).ok()?, call))).collect();
        let judged: Vec<_> = fit.iter().map(|(tool, call)| (*tool, &call.input)).collect();
        fit.iter().map(|(_, call)| *call).zip(judge(&judged, &self.facts())).collect()
    }

    async fn decide(&mut self, tool: &'static Tool, call: &Call) -> Flow {
        if self.refuse_if_changed(call) {
            return Ok(());
        }
        let part = self.draft.message.tool(&call.id);
        let agreed = part.filter(|part| part.approval.as_ref().is_some_and(|it| it.approved == Some(true)));
        let consent = agreed.zip(self.granted);
        let consent = consent.map(|(part, reason)| Consent {
            tool: tool.name.into(),
            arguments: part.agreed_input(),
            reason,
        });
        // Nobody is asked about a call that the engine would refuse whatever they said.
        let may_change = self.caller.identity.may_write() && !self.caller.read_only;
        match self.verdicts().into_iter().find(|(other, _)| other.id == call.id) {
            Some((_, Verdict::Asks(reason))) if consent.is_none() && may_change => {
                self.ask(call, reason).await
            }
            _ => self.execute(tool, call, consent).await.map(drop),
        }
    }

    /// Gives the result, unless the engine turned the call away.
    pub(super) async fn execute(
        &mut self,
        tool: &Tool,
        call: &Call,
        consent: Option<Consent>,
    ) -> Result<Option<ToolResult>, Ending> {
        self.draft.outbox.flush().await;
        let is_look = tool.tier == Tier::Look;
        if is_look {
            self.go_on()?
        } else {
            self.checkpoint().await?
        }
        // A turn or a run can outlast its person's role, or their place in the organisation.
        let person = self.copilot.store.person(&self.caller.person().id).await?;
        self.caller.identity.person = person.ok_or(Ending::Stopped(StopReason::Aborted))?;
        let input = consent.as_ref().map_or_else(|| call.input.clone(), |consent| consent.arguments.clone());
        self.caller.oversight = Some(Oversight { facts: self.facts(), consent });
        let result = tokio::select! {
            result = self.copilot.engine.call(&self.caller, tool.name, input) => result,
            () = self.copilot.stopping.cancelled(), if is_look => return Err(Ending::Stopped(StopReason::Aborted)),
        };
        match result {
            Ok(result) => {
                self.remember(tool, call, &result).await;
                self.show(call, &result).await;
                Ok(Some(result))
            }
            Err(rejection) => {
                let advice =
                    if matches!(rejection, Rejection::RefusedByMode) { " Explain how instead." } else { "" };
                self.draft.refuse(&call.id, &format!("Not run: {rejection}.{advice}"));
                Ok(None)
            }
        }
    }

    async fn remember(&mut self, tool: &Tool, call: &Call, result: &ToolResult) {
        let was_reached = result.fault.as_ref().is_none_or(|fault| fault.code != FaultCode::Unsupported);
        let works_it = tool.name == "acquire_device" || is_for_a_device(tool, &call.input);
        if let Some(device) = result.id("deviceId").or(call.device()).filter(|_| was_reached && works_it) {
            self.memory.touch(device);
        }
        if result.effect == Effect::Confirmed {
            self.memory.texted.extend(recipients(tool.name, &call.input));
        }
        // These are the tools that can show, make or remove a device.
        if (!tool.needs_device() || tool.tier == Tier::Hold)
            && self.caller.via == Via::Copilot
            && let Ok(devices) = self.copilot.engine.devices(&self.caller).await
        {
            self.targeting.devices = devices;
        }
    }

    async fn show(&mut self, call: &Call, result: &ToolResult) {
        let output = self.copilot.engine.output(&self.caller, result).await;
        let frame = output.frame_id.clone();
        match &result.fault {
            None => self.draft.settle(&call.id, Outcome::Done(output), None),
            Some(fault) => {
                let verdict = ToolError {
                    message: fault.message.clone(),
                    code: fault.code,
                    retryable: fault.code.is_retryable() && fault.code.is_transient(),
                    retry_after_ms: fault.retry_after_ms,
                };
                self.draft.settle(&call.id, Outcome::Failed(output), Some(verdict));
            }
        }
        let most_bytes = self.copilot.engine.limits().max_inline_file_bytes;
        if let Some((frame, image)) =
            frame.zip(result.image.as_ref().filter(|it| it.bytes.len() as u64 <= most_bytes))
        {
            self.draft.add_file(frame, &image.media_type, &image.bytes);
        }
    }

    /// Ends the turn on a choice of devices, since a model that went on would only guess.
    async fn offer_devices(&mut self, tool: &Tool, call: &Call) -> Flow {
        let candidates = self.targeting.candidates(Some((tool, &call.input)), &self.memory.devices);
        let devices: Vec<Value> =
            candidates.iter().map(|device| json!({"id": device.id, "label": device.name})).collect();
        if devices.is_empty() {
            let problems = self.copilot.engine.phone_problems(&self.caller).await.join(" ");
            self.draft.refuse(
                &call.id,
                format!("Not run: no device here can do {}. {problems}", tool.name).trim_end(),
            );
            return Ok(());
        }
        self.draft.refuse(&call.id, "Not run: several devices could be meant, so the person is asked which.");
        self.draft.add_device_choice(json!({"reason": tool.name, "devices": devices}));
        Err(Ending::Stopped(StopReason::Completed))
    }
}
