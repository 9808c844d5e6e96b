//! One iPhone. WebDriverAgent reports that it made a touch and not that an app took it, so every
//! input is proved by what the phone shows afterwards.

use async_trait::async_trait;
use base64::Engine;
use reqwest::Method;
use serde_json::{Value, json};
use tapwright_core::{Fault, FaultCode};
use tapwright_device::{Chord, Input, Landed, Modifiers, Query};
use tapwright_net::AddressPolicy;
use tapwright_screen::States;
use tokio::time::Instant;
use url::Url;

use super::wda::{self, Outcome};
use super::{Ios, source};
use crate::driver::{Delivery, Gesture, Handset, cause, unknown, unsupported};
use crate::tree::{Display, Element, Point, Reading};

const TAP_MS: u64 = 50;

pub(super) struct Session {
    pub url: Url,
    id: String,
    density: f64,
    pub is_simulator: bool,
}

pub(super) struct IosHandset {
    source: Ios,
    hardware_id: String,
    session: Option<Session>,
    /// The holder has given the phone a made-up location.
    pub is_relocated: bool,
}

impl IosHandset {
    pub fn new(source: Ios, hardware_id: &str) -> Self {
        Self { source, hardware_id: hardware_id.into(), session: None, is_relocated: false }
    }

    pub async fn session(&mut self) -> Result<&Session, Fault> {
        let url = self.source.address_of(&self.hardware_id)?;
        if let Some(session) = self.session.take().filter(|session| session.url == url) {
            return Ok(self.session.insert(session));
        }
        // A forwarded port can come to lead to another phone.
        let identity = wda::identify(&url).await?;
        if identity.hardware_id != self.hardware_id {
            return Err(FaultCode::DeviceOffline.because(super::replaced(&url)));
        }
        let id = wda::start_session(&url).await?;
        let density =
            wda::get(&url, &format!("session/{id}/wda/screen")).await?["scale"].as_f64().unwrap_or(1.0);
        Ok(self.session.insert(Session { url, id, density, is_simulator: identity.is_simulator }))
    }

    /// A request that names a lost session was not carried out, so it is safe to make it in a new one.
    pub async fn ask(&mut self, method: Method, path: &str, body: Option<Value>) -> Result<Outcome, Fault> {
        let mut is_new = false;
        loop {
            let no_input = |fault: Fault| FaultCode::DeviceOffline.because(format!("{}.", cause(&fault)));
            let Session { url, id, .. } = self.session().await.map_err(no_input)?;
            match wda::request(url, method.clone(), &format!("session/{id}/{path}"), body.as_ref()).await? {
                Err(refusal) if refusal.error == "invalid session id" && !is_new => {
                    (self.session, is_new) = (None, true)
                }
                outcome => return Ok(outcome),
            }
        }
    }

    pub async fn get(&mut self, path: &str) -> Result<Value, Fault> {
        Ok(self.ask(Method::GET, path, None).await??)
    }

    pub async fn post(&mut self, path: &str, body: Value) -> Result<Value, Fault> {
        Ok(self.ask(Method::POST, path, Some(body)).await??)
    }

    /// The path of the element that has the keyboard's focus.
    async fn focused(&mut self) -> Result<Option<String>, Fault> {
        let found = self.ask(Method::GET, "element/active", None).await?.unwrap_or_default();
        Ok(found["ELEMENT"].as_str().map(|id| format!("element/{id}")))
    }

    async fn touch(&mut self, strokes: &[(Point, Point, u64)]) -> Result<Value, Fault> {
        let steps = strokes.iter().flat_map(|&(from, to, millis)| {
            let move_to = |(x, y): Point, duration: u64| json!({"type": "pointerMove", "duration": duration, "x": x, "y": y});
            let held = if from == to { json!({"type": "pause", "duration": millis}) } else { move_to(to, millis) };
            [move_to(from, 0), json!({"type": "pointerDown", "button": 0}), held, json!({"type": "pointerUp", "button": 0})]
        });
        let finger = json!({"type": "pointer", "id": "finger", "parameters": {"pointerType": "touch"}, "actions": steps.collect::<Vec<_>>()});
        self.post("actions", json!({"actions": [finger]})).await
    }

    async fn press(&mut self, chord: &Chord) -> Result<Value, Fault> {
        let (button, keys) = (
            |name: &str| ("wda/pressButton", json!({"name": name})),
            |text: &str| ("wda/keys", json!({"value": [text]})),
        );
        let (path, body) = match Some(chord.key.as_str()).filter(|_| chord.modifiers == Modifiers::default())
        {
            Some("home") => button("home"),
            Some("volumeup") => button("volumeUp"),
            Some("volumedown") => button("volumeDown"),
            Some("enter") => keys("\n"),
            Some("backspace") => keys("\u{8}"),
            Some("space") => keys(" "),
            Some(letter) if letter.chars().count() == 1 => keys(letter),
            _ => {
                let message = "An iPhone has Home, VolumeUp, VolumeDown, Enter, Backspace, Space and single characters. To go back, use tap.";
                return Err(FaultCode::Unsupported.because(message));
            }
        };
        self.post(path, body).await
    }
}

#[async_trait]
impl Handset for IosHandset {
    async fn connect(&mut self) -> Result<(), Fault> {
        self.session().await.map(drop)
    }

    async fn read(&mut self) -> Result<Reading, Fault> {
        let unreadable = |why: String| {
            FaultCode::DeviceBusy.because(format!("The iPhone's screen could not be read: {why}. Try again."))
        };
        let locked = self.get("wda/locked").await? == true;
        let app = self.get("wda/activeAppInfo").await?["bundleId"].as_str().unwrap_or_default().to_owned();
        let xml = self
            .ask(Method::GET, "source?format=xml", None)
            .await?
            .map_err(|refusal| unreadable(refusal.error))?;
        let (mut windows, size) = source::windows(xml.as_str().unwrap_or_default()).map_err(unreadable)?;
        let is_field = |element: &Element| element.states.contains(States::EDITABLE);
        let has_fields = windows.iter().any(|window| window.elements.iter().any(is_field));
        // The source does not say which field has the focus.
        if has_fields && let Some(focused) = self.focused().await? {
            let frame = self.ask(Method::GET, &format!("{focused}/rect"), None).await?.unwrap_or_default();
            let is_at = |edge: i32, name: &str| {
                frame[name].as_f64().is_some_and(|at| (at - f64::from(edge)).abs() < 2.0)
            };
            let mut elements = windows.iter_mut().flat_map(|window| &mut window.elements);
            if let Some(field) = elements.find(|field| {
                is_field(field) && is_at(field.bounds.left, "x") && is_at(field.bounds.top, "y")
            }) {
                field.states |= States::FOCUSED;
            }
        }
        let density = self.session().await?.density;
        Ok(Reading::new(Display { app, size, density, locked, ..Display::default() }, windows))
    }

    async fn send(&mut self, gesture: &Gesture) -> Result<Delivery, Fault> {
        match *gesture {
            Gesture::Tap { at: (x, y), count: 1 } => self.post("wda/tap", json!({"x": x, "y": y})).await,
            Gesture::Tap { at, count } => self.touch(&vec![(at, at, TAP_MS); count.into()]).await,
            Gesture::Stroke { from, to, millis } => self.touch(&[(from, to, millis)]).await,
            Gesture::Key(ref chord) => self.press(chord).await,
        }
        .map(|_| Delivery::Unproved)
    }

    fn refusal(&self, text: &str) -> Option<String> {
        let message = "On an iPhone, text is typed key by key, and a line break would press Return. Type one line, and use submit.";
        text.contains(char::is_control).then(|| message.into())
    }

    async fn replace_text(&mut self, field: &Element, text: &str) -> Result<(), Fault> {
        if !field.contents().is_empty() {
            let focused = self
                .focused()
                .await?
                .ok_or_else(|| FaultCode::StaleRef.because("The field has lost the focus."))?;
            self.post(&format!("{focused}/clear"), json!({})).await?;
        }
        // Its error may repeat the text, which may be a secret.
        if !text.is_empty() && self.post("wda/keys", json!({"value": [text]})).await.is_err() {
            return Err(unknown("WebDriverAgent failed while typing"));
        }
        Ok(())
    }

    async fn capture(&mut self) -> Result<Vec<u8>, Fault> {
        let text = self.get("screenshot").await?.as_str().unwrap_or_default().replace(['\r', '\n'], "");
        Ok(base64::prelude::BASE64_STANDARD.decode(text).unwrap_or_default())
    }

    async fn why_black(&mut self) -> Result<Option<&'static str>, Fault> {
        Ok((self.get("wda/locked").await? == true)
            .then_some("The screenshot is black because the iPhone is locked. Unlock it by hand."))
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
            Input::OpenPage { url, .. } => self.open_page(&policy.admit(url).await?, deadline).await,
            Input::AnswerDialog { accept, text } => self.answer_alert(*accept, text.is_some(), deadline).await,
            Input::SendSms { to, text } => self.send_sms(to, text, deadline).await,
            Input::Set(settings) => self.set(settings, deadline).await,
            Input::InstallApp { .. } | Input::RemoveApp { .. } | Input::Upload { .. } => Err(FaultCode::Unsupported
                .because("WebDriverAgent cannot install, remove or copy files. Use open_app with App Store or Files, or xcrun on a Mac.")),
            other => Err(unsupported(other)),
        }
    }

    async fn list(&mut self, query: &Query, _budget: usize) -> Result<String, Fault> {
        match query {
            Query::Apps => Ok(super::errands::built_in_apps()),
            _ => Err(FaultCode::Unsupported
                .because("WebDriverAgent cannot read an iPhone's log. Use snapshot or read_text.")),
        }
    }

    async fn rest(&mut self) {
        if self.is_relocated {
            self.is_relocated = self.ask(Method::DELETE, "wda/simulatedLocation", None).await.is_err();
        }
    }
}
