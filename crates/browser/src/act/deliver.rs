//! Sends input and gathers the guards' reports. The browser's acknowledgement proves nothing by itself.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tapwright_core::{Fault, FaultCode};
use tapwright_device::Cause;
use tokio::time::{Instant, timeout};

use crate::chromium::state::{Proof, World};
use crate::visit::{Halt, Visit};

/// A report can trail the dialog or the closing that its event caused.
const REPORT_LAG: Duration = Duration::from_millis(250);
/// Time for input that was held up by a stuck script to reach the guard that cancels it.
const DRAINING: Duration = Duration::from_secs(1);

pub type Command = (&'static str, Value);

/// What became of some input.
pub struct Delivery {
    pub proof: Proof,
    /// Why the reports may be incomplete.
    pub halt: Option<Halt>,
}

impl Delivery {
    /// Whether it is proved that the input reached nothing but a guard which found it astray.
    pub fn missed(&self) -> bool {
        self.refusal() == Some("missed")
    }

    fn refusal(&self) -> Option<&str> {
        self.proof.blocked.as_deref().filter(|_| self.halt.is_none() && !self.proof.began)
    }

    /// `arrived` is whether the reports show all that this kind of input needs.
    pub fn verdict(self, arrived: bool) -> Result<(), Cause> {
        let fault = match (self.refusal(), self.halt.clone()) {
            (Some("changed"), _) => return Err(Cause::TargetChanged),
            (Some("late"), _) => Halt::Late(None).unsent(),
            (Some(_), _) => FaultCode::ClickIntercepted.because(
                "The target moved, was covered or lost the focus each time, so the input was cancelled.",
            ),
            (_, Some(halt @ (Halt::Died | Halt::Late(None)))) => halt.sent(),
            _ if arrived => return Ok(()),
            (_, Some(halt)) => halt.sent(),
            _ if self.proof.began => {
                unknown("The target got the start of the input, and then moved or was replaced")
            }
            _ => unknown("The page reported none of the input"),
        };
        Err(fault.into())
    }
}

fn unknown(what: &str) -> Fault {
    FaultCode::EffectUnknown.because(format!("{what}. Look before you repeat it."))
}

impl Visit {
    /// Makes a call that arms a world's guard.
    pub(super) async fn arm<T: DeserializeOwned>(
        &self,
        world: &World,
        name: &str,
        given: Value,
    ) -> Result<T, Halt> {
        self.forget_proof();
        {
            let mut armed = self.armed.lock();
            armed.retain(|other| other != world);
            armed.push(world.clone());
        }
        self.order(world, name, given).await
    }

    /// Disarms every guard. Once this is awaited, all of their reports are in.
    pub fn disarm(&self) -> impl Future<Output = ()> + use<> {
        let worlds = std::mem::take(&mut *self.armed.lock());
        let replies = worlds.iter().map(|world| self.start_call(world, "disarm", Value::Null, &Value::Null));
        join_all(replies.collect::<Vec<_>>()).map(drop)
    }

    pub(super) fn forget_proof(&self) {
        self.link.state.lock().proof = Proof::default();
    }

    pub(super) fn proof(&self) -> Proof {
        self.link.state.lock().proof.clone()
    }

    /// Sends the commands back to back and waits until the page has handled them. The guards stay armed.
    pub(super) async fn dispatch(&self, commands: Vec<Command>) -> Result<(), Halt> {
        let replies: Vec<_> =
            commands.into_iter().map(|(method, params)| self.send(method, params)).collect();
        let mut handled = Box::pin(join_all(replies));
        let halt = match self.race(&mut handled, None).await {
            Ok(replies) if replies.iter().any(Result::is_err) => return Err(Halt::Died),
            Ok(_) => return Ok(()),
            Err(halt) => halt,
        };
        if halt == Halt::Late(None) {
            self.revive_if_late().await;
            if timeout(DRAINING, &mut handled).await.is_ok() {
                return if self.proof().began { Err(halt) } else { Ok(()) };
            }
        }
        // The guards must outlast the input, to cancel it if it comes after the deadline.
        let waiting = Self {
            armed: std::sync::Arc::new(std::mem::take(&mut *self.armed.lock()).into()),
            ..self.clone()
        };
        tokio::spawn(async move {
            handled.await;
            drop(waiting.disarm());
        });
        Err(halt)
    }

    /// Ends the input, of which `sent` is the last part's fate.
    pub(super) async fn conclude(&self, sent: Result<(), Halt>) -> Delivery {
        let mut halt = sent.err();
        let disarmed = self.disarm();
        if halt.is_none() && !self.proof().landed {
            halt = self
                .until(self.deadline.max(Instant::now() + DRAINING))
                .race(disarmed, None)
                .await
                .and(self.check())
                .err();
        }
        if matches!(halt, Some(Halt::Dialog(_) | Halt::TabClosed)) {
            self.link.until(Instant::now() + REPORT_LAG, |state| state.proof.landed.then_some(())).await;
        }
        Delivery { proof: self.proof(), halt }
    }

    pub(super) async fn deliver(&self, commands: Vec<Command>) -> Delivery {
        self.conclude(self.dispatch(commands).await).await
    }
}
