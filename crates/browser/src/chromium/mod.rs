//! One running Chromium: its process, its connection, and what its events have said so far.

pub mod cdp;
mod cookies;
mod downloads;
pub mod emulation;
mod events;
mod launch;
pub mod logs;
pub mod state;

use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join;
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tapwright_core::{Fault, FaultCode};
use tapwright_device::{Home, Settings, Setup};
use tapwright_net::EgressProxy;
use tapwright_screen::quoted;
use tokio::process::Child;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout, timeout_at};

use self::cdp::{BROWSER, Cdp, parse, text};
use self::state::State;

pub const BLANK: &str = "about:blank";
/// Time for the browser to save its profile and exit, before it is killed.
const CLOSING_TIME: Duration = Duration::from_secs(4);
/// Chromium's exit codes when another copy has the profile, as one may that is still closing.
const PROFILE_IN_USE: [i32; 2] = [0, 21];

/// What calls and events share.
pub struct Link {
    pub cdp: Cdp,
    pub state: Mutex<State>,
    pub home: Home,
    pub proxy: EgressProxy,
    pub headed: bool,
    /// Wakes whoever waits on `state`.
    pulse: Notify,
    /// Tells the cookie jar that there may be something new to save.
    pub used: Notify,
}

impl Link {
    /// Waits until `test` finds something in the state, or gives nothing at the deadline.
    pub async fn until<T>(&self, deadline: Instant, mut test: impl FnMut(&State) -> Option<T>) -> Option<T> {
        loop {
            let pulse = pin!(self.pulse.notified());
            if let Some(found) = test(&self.state.lock()) {
                return Some(found);
            }
            timeout_at(deadline, pulse).await.ok()?;
        }
    }

    /// A renderer crashes if it is told to navigate while it is still being given our scripts.
    async fn tab_is_set_up(&self) {
        let session = {
            let state = self.state.lock();
            state.tab(&state.active).map(|tab| tab.session.clone()).unwrap_or_default()
        };
        let _ = self.cdp.ping(&session).await;
    }

    /// Opens a blank tab and makes it the active one.
    pub async fn open_tab(&self, deadline: Instant) -> Result<(), Fault> {
        let opened = async {
            let reply = self.cdp.send(BROWSER, "Target.createTarget", json!({"url": BLANK}));
            let created: Value = parse(timeout_at(deadline, reply).await.ok()?.ok()?.ok()?.get()).ok()?;
            // A new tab is attached before its id is answered.
            let mut state = self.state.lock();
            let tab = state.tabs.iter_mut().find(|tab| *tab.id == *text(&created["targetId"]))?;
            tab.announced = true;
            state.active = tab.id.clone();
            Some(())
        };
        let message = "No tab could be opened. If many are open, close some with close_tab.";
        opened.await.ok_or_else(|| FaultCode::DeviceOffline.because(message))?;
        let _ = timeout_at(deadline, self.tab_is_set_up()).await;
        Ok(())
    }

    /// Replaces an active tab that has crashed, or the last tab if it has gone, and says whether it did.
    pub async fn ensure_tab(&self, deadline: Instant) -> Result<bool, Fault> {
        let lost = {
            let mut state = self.state.lock();
            let State { tabs, active, crashed, closed, .. } = &mut *state;
            match tabs.iter_mut().find(|tab| tab.id == *active) {
                Some(tab) if !crashed.contains(&tab.session) && !*closed => return Ok(false),
                Some(tab) => {
                    tab.announced = false;
                    Some(tab.id.clone())
                }
                None => None,
            }
        };
        self.open_tab(deadline).await?;
        if let Some(lost) = lost {
            self.cdp.post(BROWSER, "Target.closeTarget", json!({"targetId": &*lost}));
            self.until(deadline, |state| (state.closed || state.tab(&lost).is_none()).then_some(())).await;
        }
        Ok(true)
    }
}

pub struct Chromium {
    pub link: Arc<Link>,
    child: Child,
    /// Dropping these closes the pipes, at which the browser exits by itself.
    tasks: JoinSet<()>,
}

fn offline(reason: impl std::fmt::Display) -> Fault {
    FaultCode::DeviceOffline.because(format!("Chromium could not be started: {reason}"))
}

impl Chromium {
    pub async fn start(
        program: &Path,
        home: &Home,
        setup: &Setup,
        settings: &Settings,
        deadline: Instant,
    ) -> Result<Self, Fault> {
        loop {
            let mut chromium = Self::spawn(program, home, setup, settings).await.map_err(offline)?;
            let link = chromium.link.clone();
            let has_tab = |state: &State| (state.closed || !state.tabs.is_empty()).then_some(!state.closed);
            if link.until(deadline, has_tab).await == Some(true) {
                let _ = timeout_at(deadline, join(cookies::restore(&link), link.tab_is_set_up())).await;
                chromium.tasks.spawn(cookies::keep_saved(link));
                return Ok(chromium);
            }
            let code = chromium.end().await;
            if !code.is_some_and(|code| PROFILE_IN_USE.contains(&code)) || Instant::now() >= deadline {
                return Err(offline(last_words(home, setup)));
            }
        }
    }

    async fn spawn(program: &Path, home: &Home, setup: &Setup, settings: &Settings) -> std::io::Result<Self> {
        let proxy = EgressProxy::start(setup.policy.clone()).await?;
        let process = launch::spawn(program, home.folder(), &proxy.url(), setup.headed)?;
        let (cdp, writing) = Cdp::new(process.commands);
        let state = Mutex::new(State::new(setup.max_download_bytes, settings.clone()));
        let (pulse, used) = (Notify::new(), Notify::new());
        let link =
            Arc::new(Link { cdp, state, home: home.clone(), proxy, headed: setup.headed, pulse, used });
        downloads::enable(&link);
        let pages = json!([{"type": "page"}]);
        link.cdp.post(BROWSER, "Target.setDiscoverTargets", json!({"discover": true, "filter": pages}));
        events::attach_to(&link.cdp, BROWSER, pages);

        let mut tasks = JoinSet::new();
        tasks.spawn(writing);
        let reader = link.clone();
        tasks.spawn(async move {
            let on_event = |session: &str, method: &str, params: &str| {
                events::apply(&reader, session, method, params);
                reader.pulse.notify_waiters();
            };
            reader.cdp.read(process.messages, on_event).await;
            reader.state.lock().close();
            reader.cdp.close();
            reader.pulse.notify_waiters();
        });
        Ok(Self { link, child: process.child, tasks })
    }

    pub async fn save_cookies(&self) {
        let _ = timeout(CLOSING_TIME, cookies::save(&self.link)).await;
    }

    /// Closes the browser in good order, or cleans up after its death.
    pub async fn close(self) {
        self.save_cookies().await;
        self.end().await;
    }

    async fn end(mut self) -> Option<i32> {
        let group = self.child.id().and_then(|id| Pid::from_raw(id as i32));
        self.link.cdp.post(BROWSER, "Browser.close", json!({}));
        let status = timeout(CLOSING_TIME, self.child.wait()).await;
        // A renderer in an endless loop does not notice that its browser has gone.
        if let Some(group) = group {
            let _ = kill_process_group(group, Signal::KILL);
        }
        let _ = self.child.wait().await;
        self.tasks.shutdown().await;
        self.link.state.lock().close();
        status.ok()?.ok()?.code()
    }
}

/// Why a browser that never showed a tab gave up, and what to do about it.
fn last_words(home: &Home, setup: &Setup) -> String {
    let path = home.folder().join(launch::LOG_FILE);
    let log = std::fs::read_to_string(&path).unwrap_or_default();
    if log.contains("No usable sandbox") {
        "this system denies it a sandbox. Install chromium-sandbox or Google Chrome, or allow user namespaces.".into()
    } else if setup.headed && log.contains("$DISPLAY") {
        "there is no display for its window. Leave out --headed.".into()
    } else {
        let last_line = log.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("nothing");
        format!(
            "it said {}. See {}, or name another browser with --chromium.",
            quoted(last_line),
            path.display()
        )
    }
}
