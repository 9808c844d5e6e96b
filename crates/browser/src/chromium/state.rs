//! What is known of the browser: its tabs, their frames, and what is going on in them.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use tapwright_device::Settings;
use tapwright_screen::{Key, Notice};
use tokio::time::Instant;

use super::downloads::Download;
use super::logs::Logs;
use crate::see::Reading;

const MOST_LISTED_BYTES: usize = 80;

/// Ids of targets, frames and sessions. A tab's id is also its main frame's.
pub type Id = Arc<str>;

pub struct Tab {
    pub id: Id,
    pub session: Id,
    /// What the agent calls it, such as `t2`.
    pub name: String,
    pub url: String,
    pub opener: Option<Id>,
    pub since: Instant,
    /// The holder knows of it.
    pub announced: bool,
}

impl Tab {
    pub fn notice(&self, event: &'static str) -> Notice {
        Notice::new("tab", event).with("id", &self.name).with("url", &self.url)
    }
}

/// The isolated world of one document, in which the agent script runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct World {
    pub frame: Id,
    pub session: Id,
    pub context: i64,
    /// Unlike `context`, it is not reused by another process.
    pub unique: Id,
    /// The upper half of its elements' keys.
    pub serial: u32,
}

impl World {
    pub fn key(&self, own: u32) -> Key {
        Key(u64::from(self.serial) << 32 | u64::from(own))
    }
}

pub struct Navigation {
    pub url: String,
    pub since: Instant,
    /// Until then it is only the page's request, which may come to nothing with no word of that.
    pub started: bool,
}

#[derive(Default)]
pub struct Frame {
    pub tab: Id,
    pub parent: Option<Id>,
    pub world: Option<World>,
    /// The request that brought its document, if one did.
    pub request: Option<String>,
    /// Its document is the browser's own error page.
    pub shows_error: bool,
    pub navigation: Option<Navigation>,
    pub arrived: Option<Instant>,
    /// The key of its element in its parent.
    pub owner: Option<Key>,
    pub reading: Option<Reading>,
    /// It has left a call unanswered.
    pub stalled: bool,
}

#[derive(Clone)]
pub struct Dialog {
    pub session: Id,
    pub kind: String,
    pub message: String,
    pub default_text: String,
}

/// A file chooser that a page has opened.
pub struct Chooser {
    pub world: World,
    pub input_node: Value,
}

/// What the pages' guards have reported since input was last sent.
#[derive(Clone, Debug, Default)]
pub struct Proof {
    /// The target got the first event.
    pub began: bool,
    /// The target got all of them.
    pub landed: bool,
    /// Why a guard cancelled an event and all that followed it.
    pub blocked: Option<String>,
}

#[derive(Default)]
pub struct State {
    pub closed: bool,
    pub tabs: Vec<Tab>,
    pub active: Id,
    pub frames: HashMap<Id, Frame>,
    /// The tab of each session, which is a tab's own or that of a frame in another process.
    pub sessions: HashMap<Id, Id>,
    pub crashed: Vec<Id>,
    /// Tabs can share a process, so a dialog in any of them is taken to block all.
    pub dialogs: Vec<Dialog>,
    pub proof: Proof,
    pub chooser: Option<Chooser>,
    /// What the page began to drag.
    pub dragged: Option<Value>,
    pub downloads: HashMap<String, Download>,
    pub download_expected: Option<Instant>,
    pub last_download: Option<Instant>,
    pub max_download_bytes: u64,
    pub settings: Settings,
    pub logs: Logs,
    pub tabs_opened: u32,
    pub worlds_made: u32,
    /// Sets this run's documents apart from those of any other.
    pub run: u32,
}

impl State {
    pub fn new(max_download_bytes: u64, settings: Settings) -> Self {
        Self { max_download_bytes, settings, run: rand::random(), ..Self::default() }
    }

    /// The browser has gone, and its downloads with it.
    pub fn close(&mut self) {
        self.closed = true;
        self.downloads.clear();
    }

    pub fn tab(&self, id: &str) -> Option<&Tab> {
        self.tabs.iter().find(|tab| &*tab.id == id)
    }

    pub fn world_of(&self, frame: &str) -> Option<&World> {
        self.frames.get(frame)?.world.as_ref()
    }

    pub fn is_current(&self, world: &World) -> bool {
        self.world_of(&world.frame).is_some_and(|now| now.serial == world.serial)
    }

    /// The world that an element is in, and its key there.
    pub fn home_of(&self, key: Key) -> Option<(World, u32)> {
        let mut worlds = self.frames.values().filter_map(|frame| frame.world.as_ref());
        Some((worlds.find(|world| u64::from(world.serial) == key.0 >> 32)?.clone(), key.0 as u32))
    }

    /// The world inside a frame's element.
    pub fn world_within(&self, owner: Key) -> Option<World> {
        self.frames.values().find(|frame| frame.owner == Some(owner))?.world.clone()
    }

    /// The world around a frame, and the key there of the frame's element.
    pub fn owner_of(&self, world: &World) -> Option<(World, u32)> {
        self.home_of(self.frames.get(&world.frame)?.owner?)
    }

    /// Where a tab is on its way to. The browser holds back every call to the page until it arrives.
    pub fn destination(&self, tab: &str) -> Option<&str> {
        let navigation = self.frames.get(tab)?.navigation.as_ref();
        navigation.filter(|it| it.started).map(|it| it.url.as_str())
    }

    /// Whether the tab or one of its frames has completed a navigation since then.
    pub fn has_arrived(&self, tab: &Id, since: Instant) -> bool {
        self.frames.values().any(|frame| frame.tab == *tab && frame.arrived.is_some_and(|at| at >= since))
    }

    /// Every tab but `except`, by name and address.
    pub fn list_tabs(&self, except: &str) -> String {
        let entry = |tab: &Tab| {
            format!("{} {}", tab.name, &tab.url[..tab.url.floor_char_boundary(MOST_LISTED_BYTES)])
        };
        self.tabs.iter().filter(|tab| &*tab.id != except).map(entry).collect::<Vec<_>>().join(" | ")
    }
}
