//! Receipts: what one says before its action, how a repeat finds it, and who may read what of it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tapwright_core::{DeviceId, Effect, Fault, FaultCode, PersonId, ReceiptId, Timestamp};
use tapwright_store::{Page, Paged, Receipt, ReceiptFilter};

use crate::arguments::Accepted;
use crate::call::Call;
use crate::{Caller, Engine, Error, ToolResult, Via};

/// The record of one action.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Receipt")]
pub struct ReceiptView {
    pub id: ReceiptId,
    pub tool: String,
    /// It stays `possible` if the server stopped during the action.
    pub effect: Effect,
    /// The fault's code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device_id: Option<DeviceId>,
    pub person_id: PersonId,
    pub via: Via,
    /// The reason on the card that a person agreed to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved_for: Option<String>,
    /// Absent for another person's chat. Text that may have been a password is withheld.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
    /// The text of the answer. Absent in lists, and for another person's chat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    pub started_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<Timestamp>,
}

impl ReceiptView {
    fn new(receipt: Receipt, reader: &Caller) -> Self {
        let is_open = receipt.thread_id.is_none() || receipt.person_id == reader.person().id;
        Self {
            id: receipt.id,
            tool: receipt.tool,
            effect: receipt.effect,
            code: receipt.fault.map(|code| code.to_string()),
            device_id: receipt.device_id,
            person_id: receipt.person_id,
            via: receipt.via,
            approved_for: receipt.approved_for,
            arguments: is_open.then_some(receipt.arguments),
            result: receipt.result.filter(|_| is_open),
            started_at: receipt.started_at,
            finished_at: receipt.finished_at,
        }
    }
}

impl Engine {
    pub async fn receipts(
        &self,
        caller: &Caller,
        filter: ReceiptFilter,
        page: &Page,
    ) -> Result<Paged<ReceiptView>, Fault> {
        let found = self.store.receipts(caller.person(), filter, page).await?;
        Ok(found.map(|receipt| ReceiptView::new(Receipt { result: None, ..receipt }, caller)))
    }

    pub async fn receipt(&self, caller: &Caller, id: &ReceiptId) -> Result<ReceiptView, Error> {
        let receipt = self.store.receipt(caller.person(), id).await?.ok_or(Error::NotFound("receipt"))?;
        Ok(ReceiptView::new(receipt, caller))
    }

    /// The receipt as it is written before the action.
    pub(crate) fn draft_receipt(
        &self,
        call: &Call,
        accepted: &Accepted,
        device_id: Option<DeviceId>,
    ) -> Receipt {
        let mut whole = json!([accepted.tool.name, device_id, accepted.arguments]);
        whole.sort_all_objects();
        let fingerprint =
            Sha256::new().chain_update(self.config.master_key).chain_update(whole.to_string()).finalize();
        let mut arguments = accepted.arguments.clone();
        (accepted.tool.withhold)(&mut arguments);
        let consent = call.caller.oversight.as_ref().and_then(|oversight| oversight.consent.as_ref());
        Receipt {
            id: ReceiptId::generate(),
            org_id: call.caller.person().org_id.clone(),
            person_id: call.caller.person().id.clone(),
            device_id,
            thread_id: call.caller.thread.clone(),
            private: call.device.as_ref().is_none_or(|device| !device.is_open_to_all()),
            via: call.caller.via,
            approved_for: consent.map(|consent| consent.reason.to_string()),
            tool: accepted.tool.name.into(),
            arguments,
            fingerprint: hex::encode(&fingerprint[..16]),
            idempotency_key: accepted.idempotency_key.clone(),
            effect: Effect::Possible,
            fault: None,
            result: None,
            started_at: self.now(),
            finished_at: None,
        }
    }

    /// The answer to a call whose idempotency key `first` has, once `first` has ended. Nothing if it
    /// ended with no effect, which frees the key.
    pub(crate) async fn first_result(
        &self,
        mut first: Receipt,
        repeat: &Receipt,
    ) -> Result<Option<ToolResult>, Fault> {
        let mut changed = self.receipts_changed.subscribe();
        changed.mark_changed();
        let longest = Duration::from_millis(self.limits().max_wait_ms);
        let deadline = tokio::time::Instant::now() + longest;
        while first.finished_at.is_none()
            && first.started_at >= self.started_at
            && tokio::time::timeout_at(deadline, changed.changed()).await.is_ok()
        {
            let key = repeat.idempotency_key.as_deref().unwrap_or_default();
            let Some(current) = self.store.receipt_with_key(&repeat.person_id, key).await? else {
                return Ok(None);
            };
            first = current;
        }
        if first.fingerprint != repeat.fingerprint {
            return Err(FaultCode::ToolFailed.because(format!(
                "Nothing was done: this idempotencyKey belongs to a call with other arguments ({}, receipt {}, effect {}). \
                 Use a new key only if you mean a new action.",
                first.tool, first.id, first.effect
            )));
        }
        let unfinished = || {
            let message = "The first call with this idempotencyKey never finished, so it may have landed. Look before you act.";
            ToolResult::from(FaultCode::EffectUnknown.because(message)).with("receipt", &first.id)
        };
        Ok(Some(ToolResult::recorded(&first).unwrap_or_else(unfinished)))
    }
}
