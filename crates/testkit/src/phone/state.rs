//! What a phone is, what has happened to it, and how it takes input.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::apps::{self, APPS, Action, BROWSER, LAUNCHER, LIST, MESSAGES, ROW_HEIGHT};
use super::view::Window;

pub(super) const NATURAL_SIZE: (i32, i32) = (720, 1600);
const LONG_PRESS_MS: u64 = 400;
const TOUCH_SLOP: i32 = 16;

/// What a test can do to a phone from outside.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Conditions {
    /// Each command and each write to the resident process waits this long.
    pub delay_ms: u64,
    /// After input, the screen goes on showing the old picture for this long.
    pub lag_ms: u64,
    /// It shows a lock screen that wants a PIN.
    pub locked: bool,
    pub asleep: bool,
    /// In quarter turns.
    pub rotation: u8,
    /// The app in front forbids screenshots.
    pub secure: bool,
    /// The title of a modal dialog with the buttons OK and Cancel.
    pub dialog: Option<String>,
    /// The text of a notification that covers the top of the screen.
    pub banner: Option<String>,
    /// Minutes on the status bar's clock and the launcher's.
    pub minute: u32,
    pub list_rows: i32,
    /// How far the long list is scrolled, in pixels.
    pub list_offset: i32,
    /// Squeezes every row of the long list onto the screen.
    pub dense: bool,
    /// Input is dropped, and `input` still exits 0.
    pub deaf: bool,
    /// Input is refused, as on a Xiaomi phone without its second debugging switch.
    pub forbids_input: bool,
    pub dump_fails: bool,
    /// Another tool holds UiAutomation when the resident process starts.
    pub resident_fails: bool,
    pub sms_fails: bool,
    /// The shell may not read the store of text messages.
    pub hides_sms: bool,
    /// From its next connection, it waits for its user to allow debugging.
    pub unauthorized: bool,
    pub unplugged: bool,
    /// The cable is pulled after this many more bytes, in either direction.
    pub cut_after_bytes: Option<usize>,
    /// The cable is pulled as the next touch lands, before the phone can answer.
    pub cut_on_touch: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tap {
    pub x: i32,
    pub y: i32,
    /// The name of the view that took it, or empty.
    pub on: String,
    pub long: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Sms {
    pub to: String,
    pub text: String,
    pub sent: bool,
}

/// The phone's own account of what has reached it.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// The package in front.
    pub foreground: String,
    pub taps: Vec<Tap>,
    pub swipes: Vec<[i32; 4]>,
    pub keys: Vec<u32>,
    /// What each field holds: `email`, `password`, `code`, `phone`, `message` and `search`.
    pub texts: BTreeMap<&'static str, String>,
    /// The switches and checkboxes that are on.
    pub checked: BTreeSet<&'static str>,
    /// The email and password of each sign-in.
    pub sign_ins: Vec<(String, String)>,
    pub urls: Vec<String>,
    pub sms: Vec<Sms>,
    pub installed: BTreeSet<String>,
    pub running: BTreeSet<String>,
    /// The sizes of the parts of each install.
    pub installs: Vec<Vec<usize>>,
    pub cleared: Vec<String>,
    /// The size of each file, by path.
    pub files: BTreeMap<String, usize>,
    pub settings: BTreeMap<String, String>,
    pub location: Option<String>,
    pub reversed: BTreeMap<String, String>,
    pub log: Vec<String>,
    /// The words of every command that its shell ran.
    pub commands: Vec<Vec<String>>,
    /// Every request to the resident process.
    #[serde(skip)]
    pub calls: Vec<serde_json::Value>,
    /// How many adb streams were opened.
    pub streams: u64,
    pub resident_running: bool,
    pub resident_starts: u64,
}

#[derive(Default)]
pub(super) struct State {
    pub serial: String,
    pub conditions: Conditions,
    pub record: Record,
    pub properties: BTreeMap<String, String>,
    pub files: BTreeMap<String, Vec<u8>>,
    pub staged: Vec<Vec<u8>>,
    /// The page of Settings that is open, if not its first.
    pub page: Option<&'static str>,
    pub focus: Option<&'static str>,
    pub toast: Option<String>,
    pub recipient: String,
    pub loading: Option<String>,
    pub page_text: Option<String>,
    keyboard: bool,
    lagging: Option<(Instant, Vec<Window>)>,
}

impl State {
    pub fn new(serial: String) -> Self {
        let owned = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
        let properties = [
            ("ro.serialno", serial.as_str()),
            ("ro.product.model", "Test Phone"),
            ("ro.product.manufacturer", "Tapwright"),
            ("ro.build.version.release", "14"),
            ("ro.build.version.sdk", "34"),
        ];
        let settings = [
            ("accelerometer_rotation", "1"),
            ("user_rotation", "0"),
            ("night", "no"),
            ("default_input_method", "com.android.inputmethod.latin/.LatinIME"),
        ];
        let record = Record {
            foreground: LAUNCHER.into(),
            installed: APPS.iter().map(|(package, _)| *package).chain([LAUNCHER]).map(String::from).collect(),
            settings: settings.map(owned).into(),
            ..Record::default()
        };
        let conditions = Conditions { list_rows: 200, ..Conditions::default() };
        Self { properties: properties.map(owned).into(), serial, record, conditions, ..Self::default() }
    }

    pub fn size(&self) -> (i32, i32) {
        if self.conditions.rotation % 2 == 1 { (NATURAL_SIZE.1, NATURAL_SIZE.0) } else { NATURAL_SIZE }
    }

    pub fn shows_keyboard(&self) -> bool {
        self.keyboard && !self.conditions.locked && self.conditions.dialog.is_none()
    }

    pub fn keyboard_top(&self) -> i32 {
        self.size().1 * 5 / 8
    }

    /// What is on the screen, top window first.
    pub fn windows(&self) -> Vec<Window> {
        match &self.lagging {
            Some((until, old)) if Instant::now() < *until => old.clone(),
            _ => apps::windows(self),
        }
    }

    pub fn log(&mut self, level: char, tag: &str, text: &str) {
        self.record.log.push(format!("01-02 09:41:00.000 {level}/{tag}( 1000): {text}"));
    }

    pub fn write_file(&mut self, path: &str, content: Vec<u8>) {
        self.record.files.insert(path.into(), content.len());
        self.files.insert(path.into(), content);
    }

    pub fn open(&mut self, package: &str) {
        self.log('I', "ActivityTaskManager", &format!("Displayed {package}/.Main"));
        self.record.running.insert(package.into());
        (self.record.foreground, self.page, self.focus, self.keyboard) = (package.into(), None, None, false);
    }

    pub fn open_link(&mut self, package: &str, url: &str, body: Option<&str>) {
        self.open(package);
        if package == MESSAGES {
            self.recipient = url.split_once(':').map_or(url, |(_, number)| number).replace("%2B", "+");
            self.record.texts.insert("message", body.unwrap_or_default().into());
        } else {
            self.record.urls.push(url.into());
            (self.loading, self.page_text) = ((package == BROWSER).then(|| url.into()), None);
        }
    }

    pub fn stop(&mut self, package: &str) {
        if self.record.foreground == package {
            self.open(LAUNCHER);
        }
        self.record.running.remove(package);
    }

    /// Whether input gets through. If so, the old picture starts to linger.
    fn takes_input(&mut self) -> bool {
        if self.conditions.lag_ms > 0 {
            self.lagging =
                Some((Instant::now() + Duration::from_millis(self.conditions.lag_ms), self.windows()));
        }
        !self.conditions.deaf
    }

    /// One finger, from down to up. It answers whether a window took it.
    pub fn touch(&mut self, from: (i32, i32), to: (i32, i32), millis: u64) -> bool {
        if !self.takes_input() || self.conditions.asleep {
            return false;
        }
        self.conditions.unplugged |= std::mem::take(&mut self.conditions.cut_on_touch);
        if (from.0 - to.0).abs().max((from.1 - to.1).abs()) > TOUCH_SLOP {
            self.record.swipes.push([from.0, from.1, to.0, to.1]);
            if self.record.foreground == LIST && self.conditions.dialog.is_none() {
                let most =
                    (self.conditions.list_rows * ROW_HEIGHT - (self.size().1 - apps::CONTENT_TOP)).max(0);
                self.conditions.list_offset = (self.conditions.list_offset + from.1 - to.1).clamp(0, most);
            }
            return true;
        }
        let windows = apps::windows(self);
        let hit =
            windows.iter().find(|window| window.root.contains(from)).and_then(|window| window.root.hit(from));
        let (on, long) = (hit.map(|view| view.name()).unwrap_or_default(), millis >= LONG_PRESS_MS);
        self.record.taps.push(Tap { x: from.0, y: from.1, on: on.clone(), long });
        match hit.filter(|view| !view.disabled).and_then(|view| view.action.clone()) {
            Some(_) if long => self.conditions.dialog = Some(format!("Options for {on}")),
            Some(action) => self.perform(action),
            None => {}
        }
        true
    }

    pub fn perform(&mut self, action: Action) {
        let text = |field| self.record.texts.get(field).cloned().unwrap_or_default();
        match action {
            Action::Nothing => {}
            Action::Open(package) => self.open(package),
            Action::Page(page) => self.page = page,
            Action::Focus(field) => (self.focus, self.keyboard) = (Some(field), true),
            Action::Toggle(name) => _ = self.record.checked.remove(name) || self.record.checked.insert(name),
            Action::Dialog(title) => self.conditions.dialog = title,
            Action::SignIn => {
                self.record.sign_ins.push((text("email"), text("password")));
                (self.toast, self.focus, self.keyboard) = (Some("Signed in".into()), None, false);
            }
            Action::Send => {
                let sms = Sms {
                    to: self.recipient.clone(),
                    text: text("message"),
                    sent: !self.conditions.sms_fails,
                };
                self.record.sms.push(sms);
                self.record.texts.remove("message");
            }
        }
    }

    pub fn press(&mut self, code: u32) -> bool {
        if !self.takes_input() {
            return false;
        }
        self.record.keys.push(code);
        match (code, self.focus) {
            (26, _) => self.conditions.asleep ^= true,
            (223 | 224, _) => self.conditions.asleep = code == 223,
            _ if self.conditions.locked || self.conditions.asleep => {}
            (4, _) if self.conditions.dialog.is_some() => self.conditions.dialog = None,
            (4, _) if self.keyboard => self.keyboard = false,
            (4, _) if self.page.is_some() => self.page = None,
            (3 | 4, _) => self.open(LAUNCHER),
            (66, Some("password")) => self.perform(Action::SignIn),
            (67, Some(field)) => _ = self.record.texts.entry(field).or_default().pop(),
            _ => {}
        }
        true
    }

    pub fn type_keys(&mut self, text: &str) {
        if let Some(field) = self.focus {
            self.set_text(field, &(self.record.texts.get(field).cloned().unwrap_or_default() + text));
        }
    }

    pub fn set_text(&mut self, field: &'static str, text: &str) -> bool {
        let kept = match field {
            "code" => text.chars().filter(char::is_ascii_digit).take(6).collect(),
            "phone" if text.len() == 7 && text.is_ascii() => format!("{}-{}", &text[..3], &text[3..]),
            _ => text.to_owned(),
        };
        let taken = self.takes_input();
        self.record.texts.extend(taken.then_some((field, kept)));
        taken
    }
}
