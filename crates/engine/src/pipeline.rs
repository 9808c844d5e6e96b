//! The path of every call: scope, arguments, read-only mode, consent, lease, receipt, device, receipt.

use serde_json::Value;
use tapwright_core::{Effect, Fault, FaultCode, ReceiptId};
use tapwright_device::Operation;
use tapwright_screen::{Notice, quoted};
use tapwright_store::{Begun, Completion};

use crate::approval::{Verdict, judge};
use crate::arguments::Accepted;
use crate::call::Call;
use crate::leases::lease_ended;
use crate::{Caller, Engine, Rejection, Tier, Tool, ToolResult, tools};

impl Engine {
    /// The tools that a caller is offered.
    pub fn tools(&self, caller: &Caller) -> impl Iterator<Item = &'static Tool> + use<> {
        let kinds = caller.kinds;
        tools::all().iter().filter(move |tool| tool.kinds.overlaps(kinds))
    }

    /// Makes one call. Once it may have changed anything, it runs to its end even if this future is
    /// dropped.
    pub async fn call(&self, caller: &Caller, name: &str, arguments: Value) -> Result<ToolResult, Rejection> {
        let tool = self
            .tools(caller)
            .find(|tool| tool.name == name)
            .ok_or_else(|| Rejection::UnknownTool(name.into()))?;
        if tool.tier != Tier::Look && !caller.identity.may_write() {
            return Err(Rejection::MissingScope);
        }
        let mut caller = caller.clone();
        let consent = check_consent(&mut caller, tool, &arguments);
        let accepted = tool.accept(caller.addressing(), arguments)?;
        let result = if tool.tier == Tier::Look {
            self.clone().run(caller, accepted).await
        } else if let Err(fault) = caller.check_not_read_only() {
            fault.into()
        } else if self.stopping.is_cancelled() {
            FaultCode::DeviceBusy
                .because("The server is stopping, so nothing was sent. Try again.")
                .retry_after(1000)
                .into()
        } else {
            consent?;
            let broken =
                |error| FaultCode::EffectUnknown.because(format!("The call broke down: {error}")).into();
            self.actions.spawn(self.clone().run(caller, accepted)).await.unwrap_or_else(broken)
        };
        Ok(result.with("server_version", self.config.server_version))
    }

    pub(crate) async fn run(self, caller: Caller, accepted: Accepted) -> ToolResult {
        let expect = accepted.arguments["expect"].as_str().map(str::to_owned);
        let mut call = Call { engine: self, caller, device: None, lease: None, receipt: None, expect };
        call.run(accepted).await.unwrap_or_else(ToolResult::from)
    }
}

/// Applies the approval table, and leaves the caller a consent only if it is for this very call.
fn check_consent(caller: &mut Caller, tool: &Tool, arguments: &Value) -> Result<(), Rejection> {
    let Some(oversight) = &mut caller.oversight else { return Ok(()) };
    oversight.consent.take_if(|consent| consent.tool != tool.name || consent.arguments != *arguments);
    match judge(&[(tool, arguments)], &oversight.facts)[0] {
        Verdict::Refused => Err(Rejection::RefusedByMode),
        Verdict::Asks(reason) if oversight.consent.is_none() => Err(Rejection::NeedsApproval(reason)),
        Verdict::Asks(_) | Verdict::Runs => Ok(()),
    }
}

impl Call {
    async fn run(&mut self, accepted: Accepted) -> Result<ToolResult, Fault> {
        let engine = self.engine.clone();
        let named = self.find_target(&accepted).await?;
        if accepted.tool.tier < Tier::Act {
            self.secure_lease(accepted.tool).await?;
            // A wait must not outlast its own lease.
            self.renew_lease(if accepted.tool.name == "wait_for" { engine.limits().max_wait_ms } else { 0 })
                .await?;
            let result = (accepted.work)(self.clone()).await;
            self.renew_lease(0).await.ok();
            return result;
        }

        // A repeat is answered even when the lease under which it first ran is long gone.
        let mut receipt = engine.draft_receipt(self, &accepted, named);
        if let Some(key) = &receipt.idempotency_key
            && let Some(first) = engine.store.receipt_with_key(&receipt.person_id, key).await?
            && let Some(result) = engine.first_result(first, &receipt).await?
        {
            return Ok(result);
        }
        self.secure_lease(accepted.tool).await?;
        if let Some(earlier) = self.lease.as_ref().and_then(|lease| lease.repeat_of.as_ref())
            && let Some(earlier) = engine.store.receipt(self.caller.person(), earlier).await?
            && earlier.fingerprint == receipt.fingerprint
        {
            return self.look_instead_of_repeating(earlier.id).await;
        }

        let longest_ms = engine.limits().max_wait_ms + engine.limits().action_timeout_ms;
        loop {
            match engine.store.begin_receipt(receipt.clone(), self.renewal(longest_ms, None)).await? {
                Begun::Written => break,
                Begun::LeaseEnded => return Err(lease_ended()),
                Begun::KeyUsed(first) => match engine.first_result(*first, &receipt).await? {
                    Some(result) => return Ok(result),
                    None => receipt.started_at = engine.now(),
                },
            }
        }
        self.receipt = Some(receipt.id.clone());
        let result = (accepted.work)(self.clone()).await.unwrap_or_else(ToolResult::from);
        Ok(self.complete(receipt.id, accepted.arguments, result).await)
    }

    async fn complete(&self, receipt: ReceiptId, arguments: Value, result: ToolResult) -> ToolResult {
        let mut result =
            result.with("receipt", &receipt).with("server_version", self.engine.config.server_version);
        let completion = Completion {
            effect: result.effect,
            fault: result.fault.as_ref().map(|fault| fault.code),
            result: result.text(),
            arguments: result.text_is_public.then_some(arguments),
            finished_at: self.engine.now(),
        };
        // Such a fault says `retryable`, so the next call may well be this one again.
        let repeat_of =
            (result.fault.is_some() && result.effect == Effect::Confirmed).then(|| receipt.clone());
        if let Err(error) =
            self.engine.store.complete_receipt(&receipt, completion, self.renewal(0, repeat_of)).await
        {
            tracing::error!(%receipt, %error, "a receipt could not be completed");
            result.announce(&Notice::new("receipt", &format!("it still says possible, because {error}")));
        }
        self.engine.receipts_changed.send_replace(());
        result
    }

    /// The safe repeat of an action that landed and yet answered with a fault.
    async fn look_instead_of_repeating(&self, earlier: ReceiptId) -> Result<ToolResult, Fault> {
        const ALREADY: &str = "The action had already happened, and was not repeated";
        let mut waited = String::new();
        let mut unmet = None;
        if let Some(text) = self.expect.clone() {
            let message = format!("{ALREADY}. {} has still not appeared.", quoted(&text));
            let timeout_ms = self.engine.limits().expect_timeout_ms;
            let wait = self.send(Operation::Wait { text, gone: false, timeout_ms }).await?;
            unmet = wait.fault.map(|_| FaultCode::ExpectationUnmet.because(message));
            waited.extend(wait.observation.split_inclusive('\n').filter(|line| line.starts_with('!')));
        }
        let mut result = self.snapshot().await?.with("receipt", &earlier);
        result.observation.insert_str(0, &waited);
        let unread = |fault| {
            FaultCode::SnapshotFailed.because(format!("{ALREADY}. The screen could not be read: {fault}"))
        };
        (result.effect, result.fault) = (Effect::Confirmed, result.fault.take().map(unread).or(unmet));
        result.announce(&Notice::new("repeat", ALREADY));
        if let Some(renewal) = self.renewal(0, result.fault.is_some().then_some(earlier)) {
            self.engine.store.renew_lease(renewal).await.ok();
        }
        Ok(result)
    }
}
