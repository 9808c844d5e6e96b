//! Actions on whole pages and tabs. Their proof is the browser's own word that they happened.

use futures_util::future::join_all;
use serde_json::{Value, json};
use tapwright_core::{Fault, FaultCode};
use tapwright_device::{History, Settings};
use tapwright_net::Failure;
use tapwright_screen::quoted;
use tokio::time::timeout_at;

use super::Outcome;
use crate::chromium::cdp::{BROWSER, text};
use crate::chromium::state::{Id, State, World};
use crate::chromium::{BLANK, emulation, logs};
use crate::visit::{Halt, Visit};

fn failed(reason: impl std::fmt::Display) -> Fault {
    FaultCode::NavigationFailed.because(format!("The page did not load: {reason}"))
}

impl Visit {
    async fn admit(&self, address: &str) -> Result<String, Fault> {
        if address.trim().eq_ignore_ascii_case(BLANK) {
            return Ok(BLANK.into());
        }
        match timeout_at(self.deadline, self.link.proxy.policy().admit_web(address)).await {
            Ok(admitted) => Ok(admitted?.into()),
            Err(_) => {
                Err(FaultCode::DeviceBusy.because("The address could not be looked up in time. Try again."))
            }
        }
    }

    /// The fault for a navigation that was asked for and has not arrived.
    fn interrupted(&self, halt: Halt) -> Fault {
        let asks_to_stay = self.link.state.lock().dialogs.iter().any(|dialog| dialog.kind == "beforeunload");
        match halt {
            Halt::Dialog(_) if asks_to_stay => FaultCode::DialogOpen.because(
                "The page asks before it is left. Call answer_dialog: accept to go on, or decline to stay.",
            ),
            Halt::Late(_) => {
                drop(self.send("Page.stopLoading", json!({})));
                self.link
                    .state
                    .lock()
                    .frames
                    .entry(self.tab.clone())
                    .and_modify(|frame| frame.navigation = None);
                failed("no answer came in time, so it was given up.")
            }
            Halt::Failed(reason) => failed(quoted(&reason)),
            halt => halt.sent(),
        }
    }

    /// Why the tab's last page could not be fetched, if it could not.
    fn load_failure(&self) -> Option<Fault> {
        let state = self.link.state.lock();
        let frame = state.frames.get(&self.tab).filter(|frame| frame.shows_error)?;
        let request = state.logs.requests.iter().rfind(|request| Some(&request.id) == frame.request.as_ref());
        Some(failed(request.and_then(|it| it.error.as_deref()).unwrap_or("the browser shows an error page.")))
    }

    async fn arrive(&self, from: Option<World>) -> Outcome {
        let stayed = from.filter(|world| self.link.state.lock().is_current(world));
        let landed = self.settle_after(stayed.as_ref(), stayed.is_some()).await?;
        self.load_failure().map_or(Ok(landed), |fault| Err(fault.into()))
    }

    pub(super) async fn open_page(&self, address: &str, new_tab: bool) -> Outcome {
        let url = self.admit(address).await?;
        if new_tab {
            self.link.open_tab(self.deadline).await?;
        }
        let visit = self.in_active_tab();
        let from = visit.link.state.lock().world_of(&visit.tab).cloned();
        let result =
            visit.ask("Page.navigate", json!({"url": url})).await.map_err(|halt| visit.interrupted(halt))?;
        let error = text(&result["errorText"]);
        if result["isDownload"] == true {
            let has_begun = |state: &State| state.last_download.filter(|at| *at >= self.began);
            visit.wait(has_begun).await.map_err(|halt| visit.interrupted(halt))?;
            return visit.settle(None).await;
        }
        if error == "net::ERR_ABORTED" {
            return Err(failed("the server sent no page, or another navigation took its place.").into());
        }
        // The answer comes just before the new document does.
        if result.get("loaderId").is_some() {
            let is_new = |state: &State| {
                state.world_of(&visit.tab).filter(|now| Some(*now) != from.as_ref()).map(drop)
            };
            match visit.wait(is_new).await {
                Ok(()) | Err(Halt::Dialog(_)) => {}
                Err(halt) => return Err(visit.interrupted(halt).into()),
            }
        }
        let landed = visit.arrive(from).await?;
        match logs::explain(&self.link, &url, error) {
            _ if error.is_empty() => Ok(landed),
            Failure::Blocked(reason) | Failure::Unreachable(reason) => Err(failed(reason).into()),
        }
    }

    pub(super) async fn navigate(&self, history: History) -> Outcome {
        let from = self.link.state.lock().world_of(&self.tab).cloned();
        let (method, params) = if history == History::Reload {
            ("Page.reload", json!({}))
        } else {
            let (step, way) = if history == History::Back { (-1, "earlier") } else { (1, "later") };
            let list = self.ask("Page.getNavigationHistory", json!({})).await?;
            let at = usize::try_from(list["currentIndex"].as_i64().unwrap_or_default() + step).ok();
            let entry = at.and_then(|at| list["entries"].get(at));
            let entry =
                entry.ok_or_else(|| FaultCode::ToolFailed.because(format!("This tab has no {way} page.")))?;
            ("Page.navigateToHistoryEntry", json!({"entryId": entry["id"]}))
        };
        let moved = async {
            self.ask(method, params).await?;
            self.wait(|state| state.has_arrived(&self.tab, self.began).then_some(())).await
        };
        if let Err(halt) = moved.await
            && !self.link.state.lock().has_arrived(&self.tab, self.began)
        {
            return Err(self.interrupted(halt).into());
        }
        self.arrive(from).await
    }

    fn find_tab(&self, name: &str) -> Result<(Id, Id), Fault> {
        let state = self.link.state.lock();
        let number = name.trim().trim_start_matches(['t', 'T']);
        let tab = state.tabs.iter().find(|tab| tab.name[1..] == *number);
        tab.map(|tab| (tab.id.clone(), tab.session.clone())).ok_or_else(|| {
            let open = quoted(&state.list_tabs(""));
            FaultCode::ToolFailed.because(format!("No tab is {}. Open tabs: {open}.", quoted(name)))
        })
    }

    pub(super) async fn switch_tab(&self, name: &str) -> Outcome {
        let (tab, session) = self.find_tab(name)?;
        self.link.state.lock().active = tab;
        self.link.cdp.post(&session, "Page.bringToFront", json!({}));
        self.in_active_tab().settle(None).await
    }

    pub(super) async fn close_tab(&self, name: Option<&str>) -> Outcome {
        let (tab, session) =
            name.map_or(Ok((self.tab.clone(), self.session.clone())), |name| self.find_tab(name))?;
        let (is_last, has_dialog) = {
            let state = self.link.state.lock();
            (state.tabs.len() == 1, state.dialogs.iter().any(|dialog| dialog.session == session))
        };
        if !has_dialog {
            self.check()?;
        }
        // A browser with a window exits with its last tab.
        if is_last && self.link.headed {
            self.link.open_tab(self.deadline).await?;
        }
        match has_dialog {
            true => self.link.cdp.post(BROWSER, "Target.closeTarget", json!({"targetId": &*tab})),
            false => self.link.cdp.post(&session, "Page.close", json!({})),
        }
        let ended = |state: &State| match self.interruption(state, None) {
            Some(Halt::Died) => Some(Err(Halt::Died)),
            _ if state.tab(&tab).is_none() => Some(Ok(())),
            halt => halt.filter(|_| !has_dialog).map(Err),
        };
        let ended = self.link.until(self.deadline, ended).await.unwrap_or(Err(Halt::Late(None)));
        ended.map_err(
            |halt| if matches!(halt, Halt::Dialog(_)) { self.interrupted(halt) } else { halt.sent() },
        )?;
        self.after_closing().await
    }

    pub(super) async fn answer_dialog(&self, accept: bool, text: Option<&str>) -> Outcome {
        let dialog = self.link.state.lock().dialogs.first().cloned();
        let dialog = dialog.ok_or_else(|| {
            FaultCode::ToolFailed
                .because("No dialog is open. One that the page draws itself is answered with tap.")
        })?;
        if text.is_some_and(|text| !text.is_empty()) && dialog.kind != "prompt" {
            let message = format!("This {} dialog takes no text. Leave text out.", dialog.kind);
            return Err(FaultCode::ValueRefused.because(message).into());
        }
        let answer = json!({"accept": accept, "promptText": text.unwrap_or(&dialog.default_text)});
        let reply = self.link.cdp.send(&dialog.session, "Page.handleJavaScriptDialog", answer);
        match timeout_at(self.deadline, reply).await {
            Ok(Ok(Ok(_))) => {}
            Ok(Ok(Err(complaint))) => return Err(Halt::Failed(complaint).into()),
            Ok(Err(_)) => return Err(Halt::Died.sent().into()),
            Err(_) => return Err(Halt::Late(None).sent().into()),
        }
        let world = {
            let mut state = self.link.state.lock();
            if let Some(frame) =
                state.frames.get_mut(&self.tab).filter(|_| dialog.kind == "beforeunload" && !accept)
            {
                frame.navigation = None;
            }
            state.world_of(&self.tab).cloned()
        };
        self.settle_after(world.as_ref(), true).await
    }

    pub(super) async fn set(&self, change: &Settings) -> Outcome {
        let world = self.main_world().await?;
        self.order::<()>(&world, "begin", json!({"redraws": true})).await?;
        let mut own = Vec::new();
        {
            let mut state = self.link.state.lock();
            state.settings = emulation::merged(&state.settings, change);
            for session in state.sessions.keys() {
                let is_tab = state.tabs.iter().any(|tab| tab.session == *session);
                let replies = emulation::apply(&self.link, session, is_tab, &state.settings);
                own.extend(replies.into_iter().filter(|_| *session == self.session));
            }
        }
        for applied in join_all(own.into_iter().map(|reply| self.answer::<Value>(reply, None))).await {
            applied.map_err(Halt::sent)?;
        }
        self.settle_after(Some(&world), true).await
    }
}
