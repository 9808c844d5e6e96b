//! Waits for what an action caused. The page follows its own timers and requests; navigations, scripts,
//! downloads and new tabs show only in the browser's events, and are followed here.

use std::time::Duration;

use serde_json::json;
use tapwright_device::Landed;
use tapwright_screen::{Notice, Screen};
use tokio::time::Instant;

use super::Outcome;
use crate::chromium::logs::Request;
use crate::chromium::state::{State, World};
use crate::see::Patience;
use crate::visit::{Halt, Visit};

/// For requests and frames. A page's own navigation gets the whole deadline.
const WORK: Duration = Duration::from_secs(5);
/// For a download to end or a new tab to arrive, so that the answer can name the result.
const SIDE_EFFECT: Duration = Duration::from_secs(2);
/// For a navigation that a page has asked for to start.
const STARTING: Duration = Duration::from_millis(500);
/// For reading the page after the wait has used up the deadline.
const LAST_LOOK: Duration = Duration::from_millis(1500);
const MOST_PENDING_NOTICES: usize = 5;

fn millis_until(moment: Instant) -> u64 {
    moment.saturating_duration_since(Instant::now()).as_millis() as u64
}

impl Visit {
    fn open_requests<'a>(&'a self, state: &'a State) -> impl Iterator<Item = &'a Request> {
        let recent = state.logs.requests.iter().rev().take_while(|request| request.at >= self.began);
        recent.filter(|request| request.tab == self.tab && request.ended.is_none())
    }

    /// Until when it is worth waiting for the last of the things that are under way.
    fn awaited(&self, state: &State, work_ends: Instant, acted: Option<&World>) -> Option<Instant> {
        let frames = state.frames.iter().filter(|(_, frame)| frame.tab == self.tab);
        let navigations = frames.filter_map(|(id, frame)| match frame.navigation.as_ref()? {
            navigation if !navigation.started => Some(navigation.since + STARTING),
            _ if *id == self.tab => Some(self.deadline),
            navigation if navigation.since < self.began => None,
            navigation => Some(if acted.is_some_and(|it| state.is_current(it)) {
                work_ends
            } else {
                navigation.since + STARTING
            }),
        });
        // A page that is loading waits for its own scripts.
        let is_code = |request: &Request| matches!(request.kind.as_str(), "script" | "stylesheet");
        let awaits_code =
            acted.is_some_and(|it| state.is_current(it)) && self.open_requests(state).any(is_code);
        let blank_tabs =
            state.tabs.iter().filter(|tab| !tab.announced && tab.url.is_empty()).map(|tab| tab.since);
        let side_effects = state.downloads.values().map(|download| download.since).chain(blank_tabs);
        let is_ours = |since: &Instant| *since >= self.began;
        navigations
            .chain(side_effects.filter(is_ours).map(|since| (since + SIDE_EFFECT).min(work_ends)))
            .chain(
                (awaits_code || state.download_expected.is_some_and(|it| is_ours(&it))).then_some(work_ends),
            )
            .map(|until| until.min(self.deadline))
            .filter(|until| *until > Instant::now())
            .max()
    }

    /// Returns whether there was anything to wait for.
    async fn outwait(&self, work_ends: Instant, acted: Option<&World>) -> Result<bool, Halt> {
        let mut waited = false;
        loop {
            self.check()?;
            let Some(until) = self.awaited(&self.link.state.lock(), work_ends, acted) else {
                return Ok(waited);
            };
            let differs = |state: &State| {
                (self.awaited(state, work_ends, acted) != Some(until)
                    || self.interruption(state, None).is_some())
                .then_some(())
            };
            self.link.until(until, differs).await;
            waited = true;
        }
    }

    async fn come_to_rest(&self, acted: Option<&World>, mut resume: bool) -> Result<Screen, Halt> {
        let reader = self.until(self.deadline + LAST_LOOK);
        let mut work_ends = self.deadline.min(Instant::now() + WORK);
        loop {
            resume |= self.outwait(work_ends, acted).await?;
            if acted.is_none_or(|it| !self.link.state.lock().is_current(it)) {
                work_ends = self.deadline.min(Instant::now() + WORK);
            }
            let patience =
                Patience { work_ms: millis_until(work_ends), load_ms: millis_until(self.deadline), resume };
            let mut settled = true;
            if let Some(frame) = acted.filter(|world| world.frame != self.tab) {
                settled = match reader.call(frame, "settle", json!(patience)).await {
                    Err(Halt::Changed) => true,
                    settled => settled?,
                };
                self.outwait(work_ends, acted).await?;
            }
            let (screen, page_settled) = reader.observe(Some(patience)).await?;
            let state = self.link.state.lock();
            let is_shown =
                state.world_of(&self.tab).is_some_and(|world| world.serial == screen.document as u32);
            if Instant::now() >= self.deadline || is_shown && self.awaited(&state, work_ends, acted).is_none()
            {
                if !(settled && page_settled) || Instant::now() >= work_ends {
                    self.note_pending(&state);
                }
                return Ok(screen);
            }
            resume = true;
        }
    }

    fn note_pending(&self, state: &State) {
        let mut notices: Vec<_> =
            self.open_requests(state).take(MOST_PENDING_NOTICES).map(|it| it.notice("pending")).collect();
        if notices.is_empty() {
            notices.push(Notice::new("pending", "the page is still working"));
        }
        notices.into_iter().for_each(|notice| self.link.home.notify(notice));
    }

    /// Ends an action that has reached `acted`. If the page dies first, what it would have done is unknown.
    pub(super) async fn settle(&self, acted: Option<&World>) -> Outcome {
        self.settle_after(acted, false).await
    }

    /// With `resume`, what the page is doing now counts as the action's, though no guard saw it start.
    pub(super) async fn settle_after(&self, acted: Option<&World>, resume: bool) -> Outcome {
        let screen = match self.come_to_rest(acted, resume).await {
            Ok(screen) => Some(screen),
            Err(Halt::Late(Some(_))) => {
                self.note_pending(&self.link.state.lock());
                None
            }
            Err(Halt::Dialog(_)) => None,
            Err(Halt::TabClosed) => return self.after_closing().await,
            Err(halt @ (Halt::Died | Halt::Late(None))) => return Err(halt.sent().into()),
            // The worker looks again, and reports the failure as one of reading.
            Err(_) => None,
        };
        Ok(Landed { screen, ..Landed::default() })
    }

    /// A tab that closed by itself leaves a browser that still answers.
    pub(super) async fn after_closing(&self) -> Outcome {
        self.link.ensure_tab(self.deadline + LAST_LOOK).await.map_err(|_| Halt::Died.sent())?;
        Box::pin(self.in_active_tab().settle(None)).await
    }
}
