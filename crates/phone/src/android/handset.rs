//! One Android phone: it keeps the resident process running, and uses the shell when it cannot.

use std::time::Duration;

use async_trait::async_trait;
use tapwright_core::{Fault, FaultCode};
use tapwright_device::{Home, Input, Landed, LogSource, Query};
use tapwright_net::AddressPolicy;
use tapwright_screen::Notice;
use tokio::time::{Instant, timeout};

use super::adb::Link;
use super::dump::SYSTEM_UI;
use super::keys::keys;
use super::resident::Resident;
use super::settings::Undo;
use super::shell::{self, WindowState};
use super::{Android, apps, errands};
use crate::driver::{Delivery, Gesture, Handset, LOOK_AGAIN, cause, unknown, unsupported};
use crate::tree::{Element, Reading};

/// Leaves time for the shell path within the same call.
const START_TIME: Duration = Duration::from_secs(8);
/// A dump is empty for a moment between two windows.
const MOST_EMPTY_DUMPS: usize = 10;

pub(super) struct AndroidHandset {
    source: Android,
    hardware_id: String,
    pub home: Home,
    /// Set by `connect`, which comes before every request.
    pub link: Link,
    attachment: u64,
    resident: Option<Resident>,
    /// The resident process failed to run. It is tried again with the next lease or attachment.
    gave_up: bool,
    keyboard_app: String,
    pub undo: Undo,
}

impl AndroidHandset {
    pub fn new(source: Android, hardware_id: &str, home: Home) -> Self {
        Self {
            link: Link { port: source.0.config.adb_port, transport: u64::MAX },
            source,
            hardware_id: hardware_id.into(),
            home,
            attachment: 0,
            resident: None,
            gave_up: false,
            keyboard_app: String::new(),
            undo: Undo::default(),
        }
    }

    fn running(&mut self) -> Option<&mut Resident> {
        self.resident.take_if(|resident| !resident.is_usable());
        self.resident.as_mut()
    }

    fn give_up(&mut self, reason: &str) {
        let reason = format!("the resident process cannot run ({reason}); close other automation tools");
        self.source.0.fallbacks.lock().insert(self.hardware_id.clone(), reason);
        (self.resident, self.gave_up) = (None, true);
    }

    async fn start_resident(&mut self) {
        let Some(jar) = (!self.gave_up).then(|| self.source.0.jar.bytes().ok()).flatten() else { return };
        let keyboard = self.link.run(&["settings", "get", "secure", "default_input_method"]);
        match timeout(START_TIME, async { tokio::try_join!(Resident::start(self.link, &jar), keyboard) })
            .await
        {
            Ok(Ok((resident, keyboard))) => {
                self.keyboard_app = keyboard.text().split('/').next().unwrap_or_default().trim().into();
                self.source.0.fallbacks.lock().remove(&self.hardware_id);
                self.resident = Some(resident);
            }
            Ok(Err(fault)) => self.give_up(cause(&fault)),
            Err(_) => self.give_up("It did not start in time"),
        }
    }

    /// Nothing if the resident process is not there to ask.
    async fn read_resident(&mut self) -> Option<Result<Reading, Fault>> {
        if self.running().is_none() {
            self.start_resident().await;
        }
        let resident = self.resident.as_mut()?;
        let read = async {
            for _ in 0..MOST_EMPTY_DUMPS {
                let (dump, mut display, toast) = resident.read().await?;
                toast.inspect(|toast| self.home.notify(Notice::new("toast", toast)));
                if display.asleep || dump.windows.iter().any(|(package, _)| *package == display.app) {
                    // The lock screen and the notification shade are the same window.
                    let may_be_locked = display.asleep || display.app == SYSTEM_UI;
                    display.locked = may_be_locked && WindowState::read(self.link).await?.is_locked();
                    return Ok(dump.into_reading(display, &self.keyboard_app, None));
                }
                resident.pause().await;
            }
            Err(shell::unreadable("it showed no window"))
        };
        Some(read.await)
    }
}

#[async_trait]
impl Handset for AndroidHandset {
    async fn connect(&mut self) -> Result<(), Fault> {
        let (link, attachment) = self.source.link(&self.hardware_id).await?;
        if attachment != self.attachment {
            (self.link, self.attachment, self.resident, self.gave_up) = (link, attachment, None, false);
        }
        Ok(())
    }

    async fn read(&mut self) -> Result<Reading, Fault> {
        // A process that has died or lost its hold on the screen gets one new start.
        for is_last in [false, true] {
            match self.read_resident().await {
                None => break,
                Some(Ok(reading)) => return Ok(reading),
                Some(Err(fault)) => {
                    if let Some(resident) = self.resident.take() {
                        resident.stop().await;
                    }
                    if is_last && fault.code == FaultCode::EffectUnknown {
                        self.give_up(cause(&fault));
                    }
                }
            }
        }
        shell::read(self.link).await
    }

    async fn pause(&mut self) {
        match self.running() {
            Some(resident) => resident.pause().await,
            None => tokio::time::sleep(LOOK_AGAIN).await,
        }
    }

    async fn send(&mut self, gesture: &Gesture) -> Result<Delivery, Fault> {
        let taken = match (self.running(), gesture) {
            (Some(resident), &Gesture::Tap { at, count }) => resident.tap(at, count).await?,
            (Some(resident), &Gesture::Stroke { from, to, millis }) => {
                resident.stroke(from, to, millis).await?
            }
            (Some(resident), Gesture::Key(chord)) => resident.press(&keys(chord)?).await?,
            (None, Gesture::Tap { count: 2.., .. }) => {
                let path = self.source.path(&self.hardware_id);
                let message = format!(
                    "Taps from the shell are too far apart to count as a double tap. Use tap without count. The path is {path}"
                );
                return Err(FaultCode::Unsupported.because(message));
            }
            (None, _) => return shell::send(self.link, gesture).await.map(|()| Delivery::Unproved),
        };
        match taken {
            true => Ok(Delivery::Acknowledged),
            false => Err(unknown("The input was sent, but Android does not say that a window took it")),
        }
    }

    fn refusal(&self, text: &str) -> Option<String> {
        (self.resident.is_none() && !shell::can_type(text)).then(|| {
            let path = self.source.path(&self.hardware_id);
            format!("The shell path types only one line of up to 1000 ASCII characters. The path is {path}")
        })
    }

    async fn replace_text(&mut self, field: &Element, text: &str) -> Result<(), Fault> {
        match self.running() {
            Some(resident) => resident.set_focused_text(text).await,
            None => match self.refusal(text) {
                Some(why) => Err(FaultCode::ValueRefused.because(why)),
                None => shell::replace_text(self.link, field, text).await,
            },
        }
    }

    async fn capture(&mut self) -> Result<Vec<u8>, Fault> {
        // Watching alone does not start the resident process, which would suspend TalkBack.
        if let Some(resident) = self.running()
            && let Ok(picture) = resident.capture().await
        {
            return Ok(picture);
        }
        Ok(self.link.run(&["screencap", "-p"]).await?.out)
    }

    async fn why_black(&mut self) -> Result<Option<&'static str>, Fault> {
        let (windows, state) =
            tokio::try_join!(self.link.run(&["dumpsys", "window", "windows"]), WindowState::read(self.link))?;
        let secure = "The screenshot is black because the app marks this screen as secure. Use snapshot, which still reads it.";
        let asleep =
            "The screenshot is black because the screen is off. Use open_app, or press_key with WakeUp.";
        Ok(state
            .is_asleep()
            .then_some(asleep)
            .or(shell::has_secure_window(&windows.text()).then_some(secure)))
    }

    async fn errand(
        &mut self,
        input: &Input,
        policy: &AddressPolicy,
        deadline: Instant,
    ) -> Result<Landed, Fault> {
        match input {
            Input::OpenApp { app } => self.open_app(app, deadline).await,
            Input::CloseApp { app } => self.close_app(app, deadline).await,
            Input::RemoveApp { app, data_only } => self.remove_app(app, *data_only, deadline).await,
            Input::InstallApp { files } => self.install(files, deadline).await,
            Input::OpenPage { url, .. } => self.open_page(&policy.admit(url).await?, deadline).await,
            Input::Upload { file, .. } => self.upload(file, deadline).await,
            Input::SendSms { to, text } => self.send_sms(to, text, deadline).await,
            Input::Set(settings) => self.set(settings, deadline).await,
            other => Err(unsupported(other)),
        }
    }

    async fn list(&mut self, query: &Query, budget: usize) -> Result<String, Fault> {
        match query {
            Query::Logs { source: None | Some(LogSource::Console), find, request: None } => {
                errands::logs(self.link, find.as_deref(), budget).await
            }
            Query::Logs { .. } => {
                Err(FaultCode::Unsupported
                    .because("A phone has no network log. Call read_logs with only find."))
            }
            _ => apps::list(self.link, budget).await,
        }
    }

    async fn rest(&mut self) {
        self.gave_up = false;
        if let Some(resident) = self.resident.take() {
            resident.stop().await;
        }
        if !self.undo.is_empty() && self.connect().await.is_ok() {
            self.undo.run(self.link).await;
        }
    }
}
