//! The fast path: u2.jar's service behind our launcher, as lines of JSON-RPC on one adb stream.
//!
//! The jar's own server listens on every interface with no authentication, and is never started.

use base64::Engine;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tapwright_core::Fault;
use tapwright_screen::Bounds;

use super::adb::{Frame, Link, MOST_OUTPUT_BYTES, Stream, broke, complaint};
use super::dump::Dump;
use super::keys::Keys;
use super::shell::forbidden;
use crate::driver::{LOOK_AGAIN, unknown};
use crate::tree::{Area, Display, Point};

const LAUNCHER: &[u8] = include_bytes!("../../launcher/launcher.dex");
/// The jar writes the text that it types to the phone's log under these tags, unless they are silenced.
pub(super) const TALKATIVE_TAGS: [&str; 3] = ["UiObject", "UiObject2", "UiDevice"];
/// Views deeper than this are left out without a word.
const DEPTH: u32 = 900;
const MS_PER_STEP: u64 = 5;
const HAS_EMOJI: &str = r"(?s).*[\x{10000}-\x{10FFFF}].*";

// The bits of a selector's mask, which say which of its fields count.
const BY_TEXT_PATTERN: u64 = 0x4;
const BY_DESCRIPTION_PATTERN: u64 = 0x100;
const BY_FOCUS: u64 = 0x2_0000;
const BY_INSTANCE: u64 = 0x100_0000;

pub(super) struct Resident {
    stream: Stream,
    unread: Vec<u8>,
    /// The end of its stderr, which says why it died.
    last_words: Vec<u8>,
    next_id: u64,
    /// Replies are owed to a call that was dropped or failed, so it is of no more use.
    mid_call: bool,
}

#[derive(Deserialize)]
struct Reply {
    id: u64,
    result: Option<Box<RawValue>>,
    error: Option<Value>,
}

impl Reply {
    fn value<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        match self.error.as_ref().map(|error| error["message"].as_str().unwrap_or_default()) {
            Some(message) if message.contains("INJECT_EVENTS") => Err(forbidden()),
            Some(message) => Err(unknown(format!("The phone's helper failed: {}", complaint(message)))),
            None => serde_json::from_str(self.result.as_ref().map_or("null", |result| result.get()))
                .map_err(|_| unknown("The phone's helper gave an answer of the wrong kind")),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeviceInfo {
    current_package_name: Option<String>,
    display_width: i32,
    display_height: i32,
    screen_on: bool,
}

fn selector(mask: u64, mut fields: Value) -> Value {
    (fields["mask"], fields["childOrSibling"], fields["childOrSiblingSelector"]) =
        (json!(mask), json!([]), json!([]));
    fields
}

impl Resident {
    pub async fn start(link: Link, jar: &[u8]) -> Result<Self, Fault> {
        let mut paths = Vec::new();
        for (name, bytes) in [("u2.jar", jar), ("launcher.dex", LAUNCHER)] {
            // The end of a zip file lists the checksums of all its parts, so it names the whole.
            let mark = hex::encode(&Sha256::digest(&bytes[bytes.len().saturating_sub(8192)..])[..4]);
            let path = format!("/data/local/tmp/tapwright-{mark}-{name}");
            if link.size_of(&path).await? != Some(bytes.len() as u32) {
                link.push(&path, bytes).await?;
            }
            paths.push(path);
        }
        let hush = TALKATIVE_TAGS.map(|tag| format!("setprop log.tag.{tag} S; ")).concat();
        let line =
            format!("shell,v2,raw:{hush}CLASSPATH={} exec app_process / tapwright.Stdio", paths.join(":"));
        let stream = link.open(&line).await?;
        let mut resident =
            Self { stream, unread: Vec::new(), last_words: Vec::new(), next_id: 1, mid_call: false };
        resident.call::<String>("ping", json!([])).await?;
        Ok(resident)
    }

    pub fn is_usable(&self) -> bool {
        !self.mid_call
    }

    /// Returns once the process has gone, and other accessibility tools work again.
    pub async fn stop(mut self) {
        if self.is_usable() && self.stream.close_stdin().await.is_ok() {
            while let Ok(Frame::Out(_) | Frame::Err(_)) = self.stream.frame().await {}
        }
    }

    async fn call<T: DeserializeOwned>(&mut self, method: &str, params: Value) -> Result<T, Fault> {
        self.calls(&[(method, params)]).await?[0].value()
    }

    /// Writes all the calls at once, and then reads a reply to each.
    async fn calls(&mut self, calls: &[(&str, Value)]) -> Result<Vec<Reply>, Fault> {
        let ids = self.next_id..self.next_id + calls.len() as u64;
        let line = |((method, params), id): (&(&str, Value), u64)| {
            format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
        };
        let lines: String = calls.iter().zip(ids.clone()).map(line).collect();
        (self.next_id, self.mid_call) = (ids.end, true);
        self.stream.write_stdin(lines.as_bytes()).await.map_err(broke)?;
        let mut replies = Vec::new();
        for id in ids {
            replies.push(self.reply(id).await?);
        }
        self.mid_call = false;
        Ok(replies)
    }

    async fn reply(&mut self, id: u64) -> Result<Reply, Fault> {
        let mut searched = 0;
        while self.unread.len() < MOST_OUTPUT_BYTES {
            if let Some(end) = memchr::memchr(b'\n', &self.unread[searched..]).map(|at| searched + at) {
                let reply = serde_json::from_slice::<Reply>(&self.unread[..end]);
                self.unread.drain(..=end);
                searched = 0;
                // The runtime of some phones prints lines of its own.
                match reply {
                    Ok(reply) if reply.id == id => return Ok(reply),
                    _ => continue,
                }
            }
            searched = self.unread.len();
            match self.stream.frame().await.map_err(broke)? {
                Frame::Out(bytes) => self.unread.extend(bytes),
                Frame::Err(bytes) => {
                    self.last_words.extend(bytes);
                    self.last_words.drain(..self.last_words.len().saturating_sub(8192));
                }
                Frame::Exit(_) => break,
            }
        }
        Err(unknown(format!(
            "The phone's helper ended with {}",
            complaint(&String::from_utf8_lossy(&self.last_words))
        )))
    }

    /// The windows, the display, and any toast since the last reading.
    pub async fn read(&mut self) -> Result<(Dump, Display, Option<String>), Fault> {
        let calls = [
            ("dumpWindowHierarchy", json!([false, DEPTH])),
            ("deviceInfo", json!([])),
            ("getLastToast", json!([])),
        ];
        let replies = self.calls(&calls).await?;
        let (xml, info, toast): (String, DeviceInfo, Option<String>) =
            (replies[0].value()?, replies[1].value()?, replies[2].value()?);
        let mut dump = Dump::parse(&xml).map_err(super::shell::unreadable)?;
        if toast.is_some() {
            self.calls(&[("clearLastToast", json!([]))]).await?;
        }
        if memchr::memmem::find(xml.as_bytes(), b"..").is_some() {
            self.restore_emoji(&mut dump).await?;
        }
        let (app, size) =
            (info.current_package_name.unwrap_or_default(), (info.display_width, info.display_height));
        Ok((dump, Display { app, size, density: 1.0, asleep: !info.screen_on, ..Display::default() }, toast))
    }

    /// The dump has two dots for each emoji, so that two reactions would read alike.
    async fn restore_emoji(&mut self, dump: &mut Dump) -> Result<(), Fault> {
        let searches = [(BY_TEXT_PATTERN, "textMatches"), (BY_DESCRIPTION_PATTERN, "descriptionMatches")];
        let calls = searches.map(|(mask, field)| {
            ("objInfoOfAllInstances", json!([selector(mask, json!({field: HAS_EMOJI}))]))
        });
        let replies = self.calls(&calls).await?;
        for view in replies.iter().flat_map(|reply| reply.value::<Vec<Value>>().unwrap_or_default()) {
            let [left, top, right, bottom] = ["left", "top", "right", "bottom"]
                .map(|edge| view["visibleBounds"][edge].as_i64().unwrap_or(0) as i32);
            let middle = Bounds { left, top, right, bottom }.at(50, 50);
            let there = dump
                .windows
                .iter_mut()
                .flat_map(|(_, elements)| elements)
                .filter(|it| it.bounds.holds(middle));
            for (shown, field) in
                there.flat_map(|it| [(&mut it.text, "text"), (&mut it.description, "contentDescription")])
            {
                if let Some(whole) = view[field]
                    .as_str()
                    .filter(|whole| whole.replace(|it: char| it.len_utf16() == 2, "..") == *shown)
                {
                    *shown = whole.into();
                }
            }
        }
        Ok(())
    }

    /// Ends early if the screen changes.
    pub async fn pause(&mut self) {
        let _ = self.calls(&[("waitForWindowUpdate", json!([null, LOOK_AGAIN.as_millis() as u64]))]).await;
    }

    /// Whether Android says of every event that a window took it and finished with it.
    async fn inject(&mut self, calls: &[(&str, Value)]) -> Result<bool, Fault> {
        let replies = self.calls(calls).await?;
        let first: bool = replies[0].value()?;
        Ok(first && replies.iter().all(|reply| reply.value() == Ok(true)))
    }

    pub async fn tap(&mut self, (x, y): Point, count: u8) -> Result<bool, Fault> {
        // `click` would report only the release.
        let touch = [0, 1].map(|action| ("injectInputEvent", json!([action, x, y, 0])));
        self.inject(&touch.iter().cycle().take(2 * usize::from(count)).cloned().collect::<Vec<_>>()).await
    }

    pub async fn stroke(&mut self, from: Point, to: Point, millis: u64) -> Result<bool, Fault> {
        self.inject(&[match from == to {
            true => ("click", json!([from.0, from.1, millis])),
            false => ("swipe", json!([from.0, from.1, to.0, to.1, (millis / MS_PER_STEP).max(2)])),
        }])
        .await
    }

    pub async fn press(&mut self, keys: &Keys) -> Result<bool, Fault> {
        self.inject(&[(
            "pressKeyCode",
            json!([keys.code, keys.held.iter().map(|(_, bits)| bits).sum::<u32>()]),
        )])
        .await
    }

    pub async fn set_focused_text(&mut self, text: &str) -> Result<(), Fault> {
        // Naming an instance makes the jar set the text without tapping the field again.
        let focused = selector(BY_FOCUS | BY_INSTANCE, json!({"focused": true, "instance": 0}));
        self.call::<bool>("setText", json!([focused, text])).await.map(drop)
    }

    pub async fn capture(&mut self) -> Result<Vec<u8>, Fault> {
        let text: Option<String> = self.call("takeScreenshot", json!([1, 90])).await?;
        Ok(base64::prelude::BASE64_STANDARD
            .decode(text.unwrap_or_default().replace('\n', ""))
            .unwrap_or_default())
    }
}
