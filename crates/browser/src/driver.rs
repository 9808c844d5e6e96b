//! One profile's browser as a device: started when needed, and started afresh when it has died.

use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use serde_json::json;
use tapwright_core::Fault;
use tapwright_device::{Answer, Driver, Home, Input, Landed, Query, Scene, Settings, Setup, Stopped};
use tapwright_screen::{Key, Notice, Screen};
use tokio::time::Instant;

use crate::chromium::Chromium;
use crate::visit::{Halt, Visit};
use crate::{Config, find_chromium};

/// Values, styles and other frames change with no mutation in the page, so a wait looks this often.
const LONGEST_QUIET: Duration = Duration::from_millis(100);
/// A page that takes longer is busy, and opening another is the way out of it.
const SIGN_OF_LIFE: Duration = Duration::from_secs(1);

pub struct Browser {
    config: Config,
    home: Home,
    running: Option<(Chromium, Setup)>,
    /// Kept for the next start.
    settings: Settings,
    /// The page that the caller last saw is gone, and it has not been told yet.
    page_was_lost: bool,
}

impl Browser {
    pub fn new(config: Config, home: Home) -> Self {
        Self { config, home, running: None, settings: Settings::default(), page_was_lost: false }
    }

    fn visit(&self, deadline: Instant) -> Result<Visit, Fault> {
        let (chromium, _) = self.running.as_ref().ok_or_else(|| Halt::Died.unsent())?;
        Ok(Visit::to_active_tab(&chromium.link, deadline))
    }

    fn note_loss(&mut self, what: &str) {
        self.page_was_lost = true;
        self.home.notify(Notice::new(
            "restarted",
            &format!("{what}, so this is a fresh one; open the page again"),
        ));
    }

    /// The browser reports a dead tab late. Other inputs ask the page something before they are sent,
    /// but a navigation would go out first and could then only be `possible`.
    async fn replace_if_dying(&mut self, deadline: Instant) -> Result<(), Fault> {
        let visit = self.visit(deadline.min(Instant::now() + SIGN_OF_LIFE))?;
        let answer = visit.ask("Runtime.evaluate", json!({"expression": "0"})).await;
        match self.running.as_ref().map(|(_, setup)| setup.clone()) {
            Some(setup) if matches!(answer, Err(Halt::Died)) => self.prepare(&setup, deadline).await,
            _ => Ok(()),
        }
    }

    async fn make_ready(&mut self, setup: &Setup, deadline: Instant) -> Result<(), Fault> {
        if let Some((chromium, current)) = &self.running {
            let died = chromium.link.state.lock().closed;
            if died || current.headed != setup.headed {
                self.stop().await;
                self.note_loss(if died {
                    "the browser crashed or was closed"
                } else {
                    "--headed changed the browser"
                });
            }
        }
        let (chromium, current) = match &mut self.running {
            Some(running) => running,
            idle => {
                let program = find_chromium(&self.config)?;
                idle.insert((
                    Chromium::start(&program, &self.home, setup, &self.settings, deadline).await?,
                    setup.clone(),
                ))
            }
        };
        if current != setup {
            chromium.link.proxy.set_policy(setup.policy.clone());
            chromium.link.state.lock().max_download_bytes = setup.max_download_bytes;
            *current = setup.clone();
        }
        if chromium.link.ensure_tab(deadline).await? {
            self.note_loss("the tab crashed or was closed");
        }
        Ok(())
    }
}

/// Ends a call: frees a stuck page, and tells of the tabs that have opened.
async fn leave(visit: &Visit) {
    drop(visit.disarm());
    visit.revive_if_late().await;
    for tab in visit.link.state.lock().tabs.iter_mut().filter(|tab| !tab.announced) {
        tab.announced = true;
        visit.link.home.notify(tab.notice("opened"));
    }
}

#[async_trait]
impl Driver for Browser {
    async fn prepare(&mut self, setup: &Setup, deadline: Instant) -> Result<(), Fault> {
        self.page_was_lost = false;
        match self.make_ready(setup, deadline).await {
            // A dying browser loses its tabs a moment before its pipe.
            Err(_) if self.running.is_some() && Instant::now() < deadline => {
                self.stop().await;
                self.note_loss("the browser crashed or was closed");
                self.make_ready(setup, deadline).await
            }
            ready => ready,
        }
    }

    async fn observe(&mut self, deadline: Instant) -> Result<Screen, Fault> {
        let visit = self.visit(deadline)?;
        let observed = visit.observe(None).await;
        leave(&visit).await;
        observed.map(|(screen, _)| screen).map_err(Halt::unsent)
    }

    fn changed(&self) -> BoxFuture<'static, ()> {
        let visit = self.visit(Instant::now() + LONGEST_QUIET * 2);
        Box::pin(async move {
            if let Ok(visit) = visit
                && let Ok(world) = visit.main_world().await
            {
                let _ = visit.call::<()>(&world, "changed", json!(LONGEST_QUIET.as_millis() as u64)).await;
            }
        })
    }

    async fn act(&mut self, input: &Input, scene: &Scene) -> Result<Landed, Stopped> {
        if self.page_was_lost
            && let Some(fault) = input.refusal_without_page()
        {
            return Err(fault.into());
        }
        if matches!(input, Input::OpenPage { .. }) {
            self.replace_if_dying(scene.deadline).await?;
        }
        let visit = self.visit(scene.deadline)?;
        visit.link.state.lock().chooser.take_if(|_| !matches!(input, Input::Upload { .. }));
        let outcome = visit.act(input, scene).await;
        leave(&visit).await;
        if visit.link.state.lock().chooser.is_some() {
            self.home
                .notify(Notice::new("chooser", "the page asks for a file; give it one with upload_file"));
        }
        visit.link.used.notify_one();
        outcome
    }

    async fn query(&mut self, query: &Query, scene: &Scene) -> Result<Answer, Fault> {
        let visit = self.visit(scene.deadline)?;
        let answer = visit.query(query, scene).await;
        leave(&visit).await;
        answer
    }

    async fn explain_absence(&mut self, key: Key, deadline: Instant) -> Option<Fault> {
        let visit = self.visit(deadline).ok()?;
        let (world, own) = visit.home_of(key).ok()?;
        match visit.call::<()>(&world, "explainAbsence", json!({"key": own})).await {
            Err(Halt::Refused(fault)) => Some(fault),
            _ => None,
        }
    }

    async fn rest(&mut self) {
        if let Some((chromium, _)) = &self.running {
            chromium.save_cookies().await;
        }
    }

    async fn stop(&mut self) {
        if let Some((chromium, _)) = self.running.take() {
            self.settings = chromium.link.state.lock().settings.clone();
            chromium.close().await;
        }
    }
}
