//! What a tool's handler is given. It can send input only once the pipeline has written a receipt.

use futures_util::future::BoxFuture;
use tapwright_core::{Fault, FaultCode, ReceiptId};
use tapwright_device::{Action, Expectation, Input, Operation, Request};
use tapwright_screen::Notice;
use tapwright_store::{Device, Lease};

use crate::arguments::Accepted;
use crate::devices::address;
use crate::{Addressing, Caller, Engine, ToolResult};

#[derive(Clone)]
pub(crate) struct Call {
    pub engine: Engine,
    pub caller: Caller,
    pub device: Option<Device>,
    pub lease: Option<Lease>,
    pub receipt: Option<ReceiptId>,
    pub expect: Option<String>,
}

pub(crate) fn unnamed_device(caller: &Caller) -> Fault {
    FaultCode::HandleRequired.because(match caller.addressing() {
        Addressing::Handles => {
            "Pass the handle that acquire_device returns. To look without acting, a deviceId will do."
        }
        _ => "Say which device, with deviceId. list_devices names them.",
    })
}

impl Call {
    pub fn device(&self) -> Result<&Device, Fault> {
        self.device.as_ref().ok_or_else(|| unnamed_device(&self.caller))
    }

    pub async fn send(&self, operation: Operation) -> Result<ToolResult, Fault> {
        let device = self.device()?;
        let is_survivor = |lease: &Lease| self.engine.survivors.lock().remove(&lease.handle);
        let lost_page = !device.kind.is_phone() && self.lease.as_ref().is_some_and(is_survivor);
        let refusal = match &operation {
            Operation::Act(action) if lost_page => action.input.refusal_without_page(),
            _ => None,
        };
        let mut result = match refusal {
            Some(fault) => fault.into(),
            None => self.ask_machine(device, operation).await,
        };
        if lost_page {
            result.announce(&Notice::new("restarted", "the server restarted, so this is a fresh browser"));
        }
        Ok(result)
    }

    async fn ask_machine(&self, device: &Device, operation: Operation) -> ToolResult {
        let request = Request {
            device: address(device),
            fence: self.lease.as_ref().map(|lease| lease.fence),
            setup: self.engine.setup(Some(&self.caller), self.lease.as_ref()),
            timeout_ms: self.engine.limits().action_timeout_ms,
            budget: self.caller.budget,
            operation,
        };
        let mut reply = self.engine.machine.send(request).await;
        let jobs = std::mem::take(&mut reply.jobs);
        let mut result = ToolResult::from(reply);
        for job in jobs.into_iter().rev() {
            self.engine.follow_job(self.caller.person(), device, job, &mut result).await;
        }
        result
    }

    pub async fn snapshot(&self) -> Result<ToolResult, Fault> {
        self.send(Operation::Snapshot { find: None, within: None, cursor: None }).await
    }

    pub async fn act(&self, input: Input) -> Result<ToolResult, Fault> {
        let timeout_ms = self.engine.limits().expect_timeout_ms;
        self.act_until(
            input,
            self.expect.clone().map(|text| Expectation { text, timeout_ms, by_repeating: false }),
        )
        .await
    }

    pub async fn act_until(&self, input: Input, expect: Option<Expectation>) -> Result<ToolResult, Fault> {
        let receipt =
            self.receipt.clone().ok_or_else(|| FaultCode::ToolFailed.because("This tool cannot act."))?;
        self.send(Operation::Act(Action { receipt, input, expect })).await
    }

    /// Makes a further call under this one's lease and consent. An action gets a receipt of its own.
    pub fn step(&self, mut step: Accepted, budget: usize) -> BoxFuture<'static, ToolResult> {
        step.handle = self.lease.as_ref().map(|lease| lease.handle.clone());
        Box::pin(self.engine.clone().run(Caller { budget, ..self.caller.clone() }, step))
    }
}
