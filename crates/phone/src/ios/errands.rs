//! Apps, pages, alerts, messages and settings on an iPhone.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tapwright_core::{Fault, FaultCode};
use tapwright_device::{Landed, Orientation, Settings};
use tapwright_screen::quoted;
use tokio::time::Instant;
use url::Url;

use super::handset::IosHandset;
use crate::driver::{Hand, Message, after_input, is_loopback, locked, look, risk, unknown};
use crate::names::plain;
use crate::tree::Reading;

const OPENING: Duration = Duration::from_secs(3);
/// The values of `XCUIApplication.State`.
const NOT_RUNNING: u8 = 1;
const IN_FRONT: u8 = 4;

const BUILT_IN: &[(&str, &str)] = &[
    ("App Store", "com.apple.AppStore"),
    ("Calculator", "com.apple.calculator"),
    ("Calendar", "com.apple.mobilecal"),
    ("Camera", "com.apple.camera"),
    ("Clock", "com.apple.mobiletimer"),
    ("Contacts", "com.apple.MobileAddressBook"),
    ("Files", "com.apple.DocumentsApp"),
    ("Mail", "com.apple.mobilemail"),
    ("Maps", "com.apple.Maps"),
    ("Messages", "com.apple.MobileSMS"),
    ("Notes", "com.apple.mobilenotes"),
    ("Phone", "com.apple.mobilephone"),
    ("Photos", "com.apple.mobileslideshow"),
    ("Reminders", "com.apple.reminders"),
    ("Safari", "com.apple.mobilesafari"),
    ("Settings", "com.apple.Preferences"),
];

pub(super) fn built_in_apps() -> String {
    let lines: String =
        BUILT_IN.iter().map(|(name, id)| format!("app {} name={}\n", quoted(id), quoted(name))).collect();
    lines
        + "… an iPhone does not list its apps. These come with it; open any other by its bundle id or its icon\n"
}

fn bundle(app: &str) -> Result<&str, Fault> {
    let (app, word) = (app.trim(), plain(app));
    let named = BUILT_IN.iter().find(|(name, id)| plain(name) == word || id.eq_ignore_ascii_case(app));
    named.map(|(_, id)| *id).or(Some(app).filter(|id| id.contains('.') && !id.contains(' '))).ok_or_else(
        || {
            FaultCode::ToolFailed.because(format!(
                "No built-in app is called {}. Give its bundle id, or tap its icon.",
                quoted(app)
            ))
        },
    )
}

impl IosHandset {
    async fn unlocked_screen(&mut self, deadline: Instant) -> Result<Reading, Fault> {
        Some(Hand { handset: self, deadline }.read().await?)
            .filter(|reading| !reading.display.locked)
            .ok_or_else(locked)
    }

    /// Sends a request whose proof is that the screen comes to be as `wanted`.
    async fn post_until(
        &mut self,
        path: &str,
        body: Value,
        deadline: Instant,
        wanted: impl Fn(&Reading) -> bool,
    ) -> Result<Landed, Fault> {
        risk(deadline, self.post(path, body)).await?;
        match (Hand { handset: self, deadline }).settle(OPENING, &wanted).await.map_err(after_input)? {
            now if wanted(&now) => Ok(Landed { screen: Some(now.screen), ..Landed::default() }),
            _ => Err(unknown("The request was sent, but the screen does not show its result")),
        }
    }

    pub(super) async fn open_app(&mut self, app: &str, deadline: Instant) -> Result<Landed, Fault> {
        let id = bundle(app)?;
        self.unlocked_screen(deadline).await?;
        let asked =
            risk(deadline, self.ask(Method::POST, "wda/apps/activate", Some(json!({"bundleId": id}))))
                .await?;
        let state = look(deadline, self.post("wda/apps/state", json!({"bundleId": id})))
            .await
            .map_err(after_input)?;
        if asked.is_err() && state == NOT_RUNNING {
            return Err(FaultCode::ToolFailed
                .because(format!("{} did not start. Check that it is installed.", quoted(id))));
        } else if state != IN_FRONT {
            return Err(unknown("The app was asked to open, but it is not in front"));
        }
        let shown = Hand { handset: self, deadline }.settle(OPENING / 3, |now| now.display.app == id).await;
        Ok(Landed { screen: shown.ok().map(|reading| reading.screen), ..Landed::default() })
    }

    pub(super) async fn close_app(&mut self, app: &str, deadline: Instant) -> Result<Landed, Fault> {
        let was_running =
            risk(deadline, self.post("wda/apps/terminate", json!({"bundleId": bundle(app)?}))).await?;
        Ok(Landed { unneeded: was_running != true, ..Landed::default() })
    }

    pub(super) async fn open_page(&mut self, url: &Url, deadline: Instant) -> Result<Landed, Fault> {
        if is_loopback(url) && !look(deadline, self.session()).await?.is_simulator {
            let message = "A real iPhone cannot reach this computer as localhost. Use the computer's address on your network, with --allow-host.";
            return Err(FaultCode::UrlBlocked.because(message));
        }
        let before = self.unlocked_screen(deadline).await?;
        self.post_until("url", json!({"url": url}), deadline, |now| !now.looks_like(&before)).await
    }

    pub(super) async fn answer_alert(
        &mut self,
        accept: bool,
        has_text: bool,
        deadline: Instant,
    ) -> Result<Landed, Fault> {
        if has_text {
            return Err(FaultCode::Unsupported
                .because("Use type_text on the alert's field, then answer_dialog without text."));
        }
        let before = self.unlocked_screen(deadline).await?;
        let path = if accept { "alert/accept" } else { "alert/dismiss" };
        self.post_until(path, json!({}), deadline, |now| !now.looks_like(&before)).await
    }

    pub(super) async fn send_sms(
        &mut self,
        to: &str,
        text: &str,
        deadline: Instant,
    ) -> Result<Landed, Fault> {
        let message = Message::new(to, text)?;
        self.unlocked_screen(deadline).await?;
        let body = url::form_urlencoded::byte_serialize(message.text.as_bytes())
            .collect::<String>()
            .replace('+', "%20");
        risk(deadline, self.post("url", json!({"url": format!("sms:{}&body={body}", message.number)})))
            .await?;
        Hand { handset: self, deadline }.send_draft(&message, || async { Ok(None) }).await
    }

    pub(super) async fn set(&mut self, settings: &Settings, deadline: Instant) -> Result<Landed, Fault> {
        match *settings {
            Settings {
                orientation: Some(orientation),
                location: None,
                viewport: None,
                touch: None,
                color_scheme: None,
            } => {
                let is_wide = orientation == Orientation::Landscape;
                let body = json!({"orientation": if is_wide { "LANDSCAPE" } else { "PORTRAIT" }});
                self.post_until("orientation", body, deadline, |now| {
                    (now.display.size.0 > now.display.size.1) == is_wide
                })
                .await
            }
            Settings {
                location: Some(place),
                orientation: None,
                viewport: None,
                touch: None,
                color_scheme: None,
            } => {
                self.is_relocated = true;
                risk(deadline, self.post("wda/simulatedLocation", json!(place))).await?;
                let now = look(deadline, self.get("wda/simulatedLocation")).await.map_err(after_input)?;
                let is_near =
                    |name: &str, wanted: f64| now[name].as_f64().is_some_and(|is| (is - wanted).abs() < 1e-5);
                let is_there = is_near("latitude", place.latitude) && is_near("longitude", place.longitude);
                is_there
                    .then(Landed::default)
                    .ok_or_else(|| unknown("The iPhone does not report the new location"))
            }
            _ => Err(FaultCode::Unsupported
                .because("On an iPhone, set_device takes either orientation or location, one to a call.")),
        }
    }
}
