//! One worker runs one device. Requests take turns in the order they came, and within a turn nothing
//! else touches the device, so that a check cannot race the action that relies on it.

mod act;
mod look;
mod ref_numbers;

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use tapwright_core::{Fault, FaultCode, ReceiptId};
use tapwright_screen::{Reader, Refs};
use tokio::sync::{Mutex, MutexGuard};
use tokio::time::{Instant, timeout_at};

use self::ref_numbers::RefNumbers;
use crate::{Driver, Home, Operation, Reply, Request, Setup};

const MOST_RECENT_OUTCOMES: usize = 16;
/// Drivers keep their own deadlines. This much later, one that has not is abandoned.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Worker {
    state: Arc<Mutex<State>>,
    home: Home,
}

struct State {
    driver: Box<dyn Driver>,
    home: Home,
    refs: Refs,
    ref_numbers: RefNumbers,
    /// The lowest fencing number that may still act.
    fence: u64,
    /// The current holder's setup, which an onlooker's does not replace.
    held_under: Option<Setup>,
    awake: bool,
    retired: bool,
    recent: VecDeque<(ReceiptId, Reply)>,
}

/// What one request may do, and until when.
#[derive(Clone, Copy)]
struct Turn {
    reader: Reader,
    deadline: Instant,
    budget: usize,
}

impl Worker {
    pub fn new(driver: Box<dyn Driver>, home: Home) -> std::io::Result<Self> {
        let ref_numbers = RefNumbers::open(home.folder())?;
        let state = State {
            driver,
            home: home.clone(),
            refs: Refs::starting_at(ref_numbers.first_unused()),
            ref_numbers,
            fence: 0,
            held_under: None,
            awake: false,
            retired: false,
            recent: VecDeque::new(),
        };
        Ok(Self { state: Arc::new(Mutex::new(state)), home })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Runs the request in a task of its own, so that it ends even if its caller has gone.
    pub async fn send(&self, request: Request) -> Reply {
        let broken = match request.operation {
            Operation::Act(_) => FaultCode::EffectUnknown,
            _ => FaultCode::ToolFailed,
        };
        let worker = self.clone();
        let served = tokio::spawn(async move { worker.serve(&request).await.unwrap_or_else(Reply::from) });
        served
            .await
            .unwrap_or_else(|error| broken.because(format!("The device's driver failed: {error}")).into())
    }

    /// Whether something may be running for the device.
    pub fn is_awake(&self) -> bool {
        self.state.try_lock().map_or(true, |state| state.awake)
    }

    /// Stops the device if it is awake and nobody holds or uses it, and says whether it did.
    pub async fn stop_if_idle(&self) -> bool {
        let Some(mut state) = self.state.try_lock().ok().filter(|it| it.awake && it.held_under.is_none())
        else {
            return false;
        };
        state.stop().await;
        true
    }

    /// Stops the device once the requests before this have ended. The next starts it again.
    pub async fn stop(&self) {
        self.state.lock().await.stop().await;
    }

    /// As [`Self::stop`], but for good.
    pub async fn retire(&self) {
        let mut state = self.state.lock().await;
        state.retired = true;
        state.stop().await;
    }

    async fn serve(&self, request: &Request) -> Result<Reply, Fault> {
        let deadline = Instant::now() + Duration::from_millis(request.timeout_ms);
        let reader = if request.fence.is_some() { Reader::Holder } else { Reader::Onlooker };
        let turn = Turn { reader, deadline, budget: request.budget };
        let (mut state, reply) = match &request.operation {
            Operation::Release => return Ok(self.state.lock().await.release(request).await),
            Operation::Wait { text, gone, timeout_ms } => {
                self.wait(request, turn, text, *gone, *timeout_ms).await?
            }
            Operation::Act(_) if reader == Reader::Onlooker => {
                return Err(FaultCode::HandleRequired.because("Only the holder of a device can act on it."));
            }
            operation => {
                let mut state = self.take_turn(request, deadline).await?;
                let reply = state.perform(operation, turn).await;
                (state, reply)
            }
        };
        Ok(state.finish(&request.operation, turn, reply).await)
    }

    /// Waits for the device, checks the fencing number and makes the device ready.
    async fn take_turn(&self, request: &Request, deadline: Instant) -> Result<MutexGuard<'_, State>, Fault> {
        let late = || {
            let message = "The device was not ready in time, so nothing was sent. Try again.";
            FaultCode::DeviceBusy.because(message).retry_after(1000)
        };
        let mut guard = timeout_at(deadline, self.state.lock()).await.map_err(|_| late())?;
        let state = &mut *guard;
        if state.retired {
            return Err(
                FaultCode::DeviceOffline.because("The device was deleted, or the server is stopping.")
            );
        }
        if let Some(fence) = request.fence {
            state.admit(fence, &request.setup).await?;
        }
        let setup = state.held_under.as_ref().unwrap_or(&request.setup);
        let was_awake = std::mem::replace(&mut state.awake, true);
        let prepared = timeout_at(deadline + GRACE, state.driver.prepare(setup, deadline)).await;
        prepared.map_err(|_| late())?.inspect_err(|_| state.awake = was_awake)?;
        if Instant::now() < deadline { Ok(guard) } else { Err(late()) }
    }
}

impl State {
    async fn admit(&mut self, fence: u64, setup: &Setup) -> Result<(), Fault> {
        if fence < self.fence {
            return Err(FaultCode::LeaseExpired.because("The lease has ended. Call acquire_device again."));
        }
        if fence > self.fence || self.held_under.is_none() {
            self.fence = fence;
            self.refs.forget_baseline();
            if self.held_under.is_some() {
                self.home.forget_holder().await;
            }
        }
        if self.held_under.as_ref() != Some(setup) {
            self.held_under = Some(setup.clone());
        }
        Ok(())
    }

    async fn perform(&mut self, operation: &Operation, turn: Turn) -> Reply {
        if let Operation::Act(action) = operation {
            return match self.recent.iter().find(|(receipt, _)| *receipt == action.receipt) {
                Some((_, reply)) => reply.clone(),
                None => self.act(action, turn).await,
            };
        }
        self.look(operation, turn).await.unwrap_or_else(|refusal| self.refuse(refusal, turn))
    }

    /// Adds the holder's news, and makes sure that no ref in the reply can ever be given out again.
    async fn finish(&mut self, operation: &Operation, turn: Turn, mut reply: Reply) -> Reply {
        if let Err(error) = self.ref_numbers.reserve_below(self.refs.next_number()).await {
            let code = if reply.landed { FaultCode::SnapshotFailed } else { FaultCode::ToolFailed };
            let message = format!("The screen is withheld because its refs could not be saved: {error}");
            reply.fault.get_or_insert(code.because(message));
            reply.text.clear();
        }
        if turn.reader == Reader::Holder {
            let news = self.home.take_news();
            reply.notices.extend(news.notices);
            reply.jobs.extend(news.jobs);
        }
        if let Operation::Act(action) = operation {
            self.recent.truncate(MOST_RECENT_OUTCOMES - 1);
            self.recent.push_front((action.receipt.clone(), reply.clone()));
        }
        reply
    }

    async fn release(&mut self, request: &Request) -> Reply {
        if let Some(fence) = request.fence.filter(|&fence| fence >= self.fence) {
            self.fence = fence + 1;
            // The holder's own allowances must not outlast its lease.
            let differs = self.held_under.take().filter(|held| held.policy != request.setup.policy);
            if let Some(held) = differs.filter(|_| self.awake) {
                let setup = Setup { policy: request.setup.policy.clone(), ..held };
                if self.driver.prepare(&setup, Instant::now() + GRACE).await.is_err() {
                    self.stop().await;
                }
            }
            self.driver.rest().await;
            self.home.forget_holder().await;
        }
        Reply::default()
    }

    async fn stop(&mut self) {
        self.driver.stop().await;
        self.awake = false;
    }
}
