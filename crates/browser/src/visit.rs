//! One call's dealings with one tab. Every wait in it ends early if the tab dies, closes, shows a dialog
//! or runs out of time, and says which.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tapwright_core::{Fault, FaultCode, Timestamp};
use tapwright_device::{Cause, Stopped};
use tapwright_screen::{Key, Notice, quoted};
use tokio::time::{Instant, timeout};

use crate::chromium::Link;
use crate::chromium::cdp::{Reply, parse};
use crate::chromium::logs::shown;
use crate::chromium::state::{Id, State, World};

/// A page that is silent for this long after a deadline is taken to be stuck.
const PING: Duration = Duration::from_millis(300);
const RECOVERY: Duration = Duration::from_millis(1200);

/// Why a step did not get its answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    Died,
    TabClosed,
    /// The document went, or the target in it changed.
    Changed,
    Dialog(String),
    /// With the address that the tab is still waiting for, if that is why.
    Late(Option<String>),
    Failed(String),
    Refused(Fault),
}

impl Halt {
    /// The fault while nothing has been sent.
    pub fn unsent(self) -> Fault {
        match self {
            Self::Died => FaultCode::DeviceOffline.because(
                "The browser or its tab crashed before anything was sent. The next call starts a fresh one.",
            ),
            Self::TabClosed => {
                FaultCode::DeviceOffline.because("The tab closed before anything was sent. Take a snapshot.")
            }
            Self::Changed => {
                FaultCode::StaleRef.because("The page changed while it was being read. Take a snapshot.")
            }
            Self::Dialog(what) => {
                FaultCode::DialogOpen.because(format!("{what} is open. Close it with answer_dialog."))
            }
            Self::Late(Some(url)) => FaultCode::DeviceBusy.because(format!(
                "The tab is still waiting for {}. Try again, or open another page.",
                quoted(&url)
            )),
            Self::Late(None) => FaultCode::DeviceBusy
                .because("The page did not answer in time, so nothing was sent. Try again."),
            Self::Failed(reason) => {
                FaultCode::ToolFailed.because(format!("The browser refused: {}", quoted(&reason)))
            }
            Self::Refused(fault) => fault,
        }
    }

    /// The fault once input has gone out.
    pub fn sent(self) -> Fault {
        let (code, what) = match self {
            Self::Died => (FaultCode::TargetLost, "The browser or its tab crashed".into()),
            Self::TabClosed => (FaultCode::TargetLost, "The tab closed".into()),
            Self::Changed => (FaultCode::EffectUnknown, "The page changed".into()),
            Self::Dialog(what) => (FaultCode::EffectUnknown, format!("{what} opened")),
            Self::Late(_) => (FaultCode::EffectUnknown, "The page stopped answering".into()),
            Self::Failed(reason) => {
                (FaultCode::EffectUnknown, format!("The browser said {}", quoted(&reason)))
            }
            Self::Refused(fault) => {
                (FaultCode::EffectUnknown, fault.message.trim_end_matches('.').to_owned())
            }
        };
        code.because(format!(
            "{what} during the action, which may or may not have taken effect. Look before you repeat it."
        ))
    }
}

/// So `?` on a halt claims that nothing was sent. Once something has been, use [`Halt::sent`].
impl From<Halt> for Cause {
    fn from(halt: Halt) -> Self {
        if halt == Halt::Changed { Self::TargetChanged } else { halt.unsent().into() }
    }
}

impl From<Halt> for Stopped {
    fn from(halt: Halt) -> Self {
        Cause::from(halt).into()
    }
}

#[derive(Deserialize)]
pub struct Refusal {
    reason: String,
    message: String,
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Self {
        refusal
            .reason
            .parse()
            .map_or(Self::Changed, |code: FaultCode| Self::Refused(code.because(refusal.message)))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evaluated {
    result: Returned,
    exception_details: Option<Value>,
}

#[derive(Deserialize)]
struct Returned {
    #[serde(default)]
    value: String,
}

#[derive(Clone)]
pub struct Visit {
    pub link: Arc<Link>,
    pub tab: Id,
    pub session: Id,
    pub began: Instant,
    pub deadline: Instant,
    /// Names this action to the page, with its deadline by the wall clock.
    pub order: Value,
    /// The worlds whose guards expect input.
    pub armed: Arc<Mutex<Vec<World>>>,
    pub ran_late: Arc<AtomicBool>,
}

impl Visit {
    pub fn to_active_tab(link: &Arc<Link>, deadline: Instant) -> Self {
        let state = link.state.lock();
        let session = state.tab(&state.active).map(|tab| tab.session.clone()).unwrap_or_default();
        let began = Instant::now();
        let until =
            Timestamp::now().plus_millis(deadline.saturating_duration_since(began).as_millis() as u64);
        Self {
            link: link.clone(),
            tab: state.active.clone(),
            session,
            began,
            deadline,
            order: json!({"id": rand::random::<u32>().max(1), "until": until.millis()}),
            armed: Arc::default(),
            ran_late: Arc::default(),
        }
    }

    /// The same action, continued in whichever tab is now the active one.
    pub fn in_active_tab(&self) -> Self {
        let Self { tab, session, .. } = Self::to_active_tab(&self.link, self.deadline);
        Self { tab, session, ..self.clone() }
    }

    pub fn until(&self, deadline: Instant) -> Self {
        Self { deadline, ..self.clone() }
    }

    pub fn interruption(&self, state: &State, world: Option<&World>) -> Option<Halt> {
        let is_crashed = |session| state.crashed.contains(session);
        if state.closed || is_crashed(&self.session) || world.is_some_and(|it| is_crashed(&it.session)) {
            Some(Halt::Died)
        } else if state.tab(&self.tab).is_none() {
            Some(Halt::TabClosed)
        } else if let Some(dialog) = state.dialogs.first() {
            Some(Halt::Dialog(format!("The page's {} dialog {}", dialog.kind, quoted(&dialog.message))))
        } else {
            world.filter(|world| !state.is_current(world)).map(|_| Halt::Changed)
        }
    }

    pub fn check(&self) -> Result<(), Halt> {
        self.interruption(&self.link.state.lock(), None).map_or(Ok(()), Err)
    }

    fn late(&self) -> Halt {
        self.ran_late.store(true, Ordering::Relaxed);
        let state = self.link.state.lock();
        Halt::Late(state.destination(&self.tab).map(|url| state.logs.redacted(url)))
    }

    pub async fn wait<T>(&self, mut test: impl FnMut(&State) -> Option<T>) -> Result<T, Halt> {
        let found = |state: &State| self.interruption(state, None).map(Err).or_else(|| test(state).map(Ok));
        self.link.until(self.deadline, found).await.unwrap_or_else(|| Err(self.late()))
    }

    pub async fn race<T>(&self, work: impl Future<Output = T>, world: Option<&World>) -> Result<T, Halt> {
        tokio::select! {
            biased;
            done = work => Ok(done),
            halt = self.link.until(self.deadline, |state| self.interruption(state, world)) => {
                Err(halt.unwrap_or_else(|| self.late()))
            }
        }
    }

    pub async fn answer<T: DeserializeOwned>(&self, reply: Reply, world: Option<&World>) -> Result<T, Halt> {
        match self.race(reply, world).await?.map_err(|_| Halt::Died)? {
            Ok(json) => parse(json.get()).map_err(|error| Halt::Failed(error.to_string())),
            // The complaint can come before the event that explains it.
            Err(complaint) => {
                let soon = Instant::now() + if world.is_some() { PING } else { Duration::ZERO };
                Err(self
                    .link
                    .until(soon, |state| self.interruption(state, world))
                    .await
                    .unwrap_or(Halt::Failed(complaint)))
            }
        }
    }

    /// Sends a command to the tab.
    pub fn send(&self, method: &str, params: Value) -> Reply {
        self.link.cdp.send(&self.session, method, params)
    }

    pub async fn ask(&self, method: &str, params: Value) -> Result<Value, Halt> {
        self.answer(self.send(method, params), None).await
    }

    pub async fn ask_in(&self, world: &World, method: &str, params: Value) -> Result<Value, Halt> {
        self.answer(self.link.cdp.send(&world.session, method, params), Some(world)).await
    }

    /// Passes a DOM node to one of the agent's functions, and returns the remote result.
    pub async fn call_with_node(&self, world: &World, function: &str, node: &Value) -> Result<Value, Halt> {
        let by_id = json!({"backendNodeId": node, "executionContextId": world.context});
        let object = self.ask_in(world, "DOM.resolveNode", by_id).await?["object"]["objectId"].take();
        let declaration = format!("function () {{ return tapwright.{function}(this) }}");
        let call = json!({"objectId": object, "functionDeclaration": declaration});
        let result = self.ask_in(world, "Runtime.callFunctionOn", call).await?["result"].take();
        self.link.cdp.post(&world.session, "Runtime.releaseObject", json!({"objectId": object}));
        Ok(result)
    }

    pub fn start_call(&self, world: &World, name: &str, given: Value, order: &Value) -> Reply {
        let call = json!({
            "functionDeclaration": "(name, given, order) => tapwright.call(name, given, order)",
            "arguments": [{"value": name}, {"value": given}, {"value": order}],
            "uniqueContextId": &*world.unique,
            "awaitPromise": true,
        });
        self.link.cdp.send(&world.session, "Runtime.callFunctionOn", call)
    }

    async fn finish_call<T: DeserializeOwned>(&self, world: &World, reply: Reply) -> Result<T, Halt> {
        let evaluated: Evaluated = self.answer(reply, Some(world)).await?;
        if let Some(details) = evaluated.exception_details {
            return Err(Halt::Failed(shown(&details["exception"])));
        }
        let answer: Result<T, Refusal> =
            parse(&evaluated.result.value).map_err(|it| Halt::Failed(it.to_string()))?;
        Ok(answer?)
    }

    /// Calls the agent script, to read.
    pub async fn call<T: DeserializeOwned>(
        &self,
        world: &World,
        name: &str,
        given: Value,
    ) -> Result<T, Halt> {
        self.finish_call(world, self.start_call(world, name, given, &Value::Null)).await
    }

    /// Calls the agent script as part of this action. It refuses if it runs after the deadline.
    pub async fn order<T: DeserializeOwned>(
        &self,
        world: &World,
        name: &str,
        given: Value,
    ) -> Result<T, Halt> {
        self.finish_call(world, self.start_call(world, name, given, &self.order)).await
    }

    pub async fn main_world(&self) -> Result<World, Halt> {
        self.wait(|state| state.world_of(&self.tab).cloned()).await
    }

    pub fn home_of(&self, key: Key) -> Result<(World, u32), Halt> {
        self.link.state.lock().home_of(key).ok_or(Halt::Changed)
    }

    /// After a missed deadline, stops a script that never ends, or gives the tab up if that fails.
    /// Returns whether the page was stuck.
    pub async fn revive_if_late(&self) -> bool {
        let cdp = &self.link.cdp;
        let sessions: Vec<Id> = {
            let state = self.link.state.lock();
            let is_excused =
                self.interruption(&state, None).is_some() || state.destination(&self.tab).is_some();
            if !self.ran_late.swap(false, Ordering::Relaxed) || is_excused {
                return false;
            }
            state
                .sessions
                .iter()
                .filter(|(_, tab)| **tab == self.tab)
                .map(|(session, _)| session.clone())
                .collect()
        };
        let revive = async |session: &Id| {
            let mut ping = cdp.ping(session);
            if timeout(PING, &mut ping).await.is_ok() {
                return false;
            }
            cdp.post(session, "Runtime.terminateExecution", json!({}));
            let answers_twice = async {
                let _ = ping.await;
                let _ = cdp.ping(session).await;
            };
            if timeout(RECOVERY, answers_twice).await.is_err() && *session == self.session {
                self.link.state.lock().crashed.push(session.clone());
            }
            self.link.home.notify(Notice::new("stuck", "a script of the page never ended, and was stopped"));
            true
        };
        join_all(sessions.iter().map(revive)).await.contains(&true)
    }
}
