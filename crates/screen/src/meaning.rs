//! What an element means to whoever read it: its role, its name and the words around it. A "Delete"
//! button beside "Ann" is not the "Delete" button beside "Bob", even if the page reuses the element.

use std::time::{Duration, Instant};

use compact_str::CompactString;

use crate::around::{Around, MOST_ROW_NODES, Setting, is_heading};
use crate::outline::Outline;
use crate::ticking::{only_digits_differ, only_time_passed};
use crate::{Bounds, Node, States};

/// What has happened since the caller read an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Since {
    /// Nothing that it knows of, so any change around the element could mislead it.
    Nothing,
    /// Its own input, whose changes it is shown. Only a change of identity counts.
    OwnInput,
}

#[derive(Clone, Debug)]
struct Label {
    text: CompactString,
    ticking: bool,
}

impl Label {
    fn of(node: &Node) -> Self {
        Self { text: node.name.clone(), ticking: node.is(States::TICKING) }
    }

    fn still(&self, now: &Self, elapsed: Duration) -> bool {
        self.text == now.text
            || only_digits_differ(&self.text, &now.text) && now.ticking
            || self.text.len().abs_diff(now.text.len()) < 4
                && only_time_passed(&self.text, &now.text, elapsed)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Meaning {
    role: CompactString,
    name: Label,
    url: Option<CompactString>,
    bounds: Option<Bounds>,
    editable: bool,
    setting: Setting,
    title: Option<Label>,
    labels: Vec<Label>,
    heads: Vec<Label>,
    values: Vec<CompactString>,
    read_at: Instant,
}

impl Meaning {
    pub fn of(outline: &Outline, index: usize) -> Self {
        let node = &outline.nodes[index];
        let inside =
            outline.screen.subtree_within(index, MOST_ROW_NODES).unwrap_or(index..index + MOST_ROW_NODES);
        let named_by_contents = node.name.is_empty()
            && inside.len() > 1
            && !node.states.intersects(States::SCROLLABLE | States::EDITABLE);
        let own = if named_by_contents { index..index + 1 } else { inside.clone() };
        let around = Around { outline, index, own };
        let url =
            node.attributes.iter().find(|(name, url)| *name == "url" && url.len() > 1).map(|(_, url)| url);
        let mut meaning = Self {
            role: node.role.clone(),
            name: Label::of(node),
            url: url.cloned(),
            bounds: node.bounds,
            editable: node.is(States::EDITABLE),
            setting: Setting::Open,
            title: None,
            labels: Vec::new(),
            heads: Vec::new(),
            values: Vec::new(),
            read_at: outline.screen.read_at,
        };
        let contents =
            Some(inside).filter(|inside| named_by_contents && around.says_something(inside.clone()));
        if node.is(States::SCROLLABLE) {
            // Scrolling it replaces the words around it, and it is still the same list.
        } else if let Some(row) = contents.or_else(|| around.row()) {
            meaning.setting = Setting::Row;
            let is_container = row.start == index || outline.ancestors(index).any(|above| above == row.start);
            let heads: Vec<_> =
                around.heads(if is_container && row.start > 0 { row.start } else { index }).collect();
            meaning.title = heads.iter().copied().find(|head| is_heading(head)).map(Label::of);
            meaning.heads = heads.into_iter().map(Label::of).collect();
            for neighbour in around.neighbours(row) {
                meaning.labels.extend((!neighbour.name.is_empty()).then(|| Label::of(neighbour)));
                meaning.values.extend(neighbour.shown_value().map(CompactString::from));
            }
        } else if url.is_none() {
            meaning.heads = around.heads(index).map(Label::of).collect();
            let card = around.card();
            if let Some((range, setting)) = card.clone() {
                meaning.setting = setting;
                meaning.labels = around.words(range).map(Label::of).collect();
            }
            let card = card.filter(|(_, setting)| *setting == Setting::Card).map(|(range, _)| range);
            meaning.title = around.title(card).map(Label::of);
        }
        meaning
    }

    /// Whether the element that meant `self` still does, now that it reads as `now`.
    pub fn holds(&self, now: &Self, since: Since) -> bool {
        let elapsed = now.read_at.saturating_duration_since(self.read_at);
        let unseen = since == Since::Nothing;
        let same_title = || match (&self.title, &now.title) {
            (Some(was), Some(is)) => {
                was.still(is, elapsed) || !unseen && only_digits_differ(&was.text, &is.text)
            }
            (was, _) => was.is_none(),
        };
        self.role == now.role
            && self.url == now.url
            && self.name.still(&now.name, elapsed)
            && match self.setting {
                Setting::Row => {
                    let values_name_it = self.labels.is_empty() && !self.editable;
                    let same_values = self.values == now.values || !unseen && !values_name_it;
                    // With its twins gone, its title may be found in another way.
                    self.labels_remain(now)
                        && same_values
                        && (same_title() || now.says(self.title.as_ref(), elapsed))
                }
                // It became a row when a twin appeared.
                _ if now.setting == Setting::Row => {
                    now.says(self.title.as_ref(), elapsed)
                        && (!unseen || self.labels.iter().all(|it| now.says(Some(it), elapsed)))
                }
                Setting::Card => same_title() && (!unseen || self.editable || self.labels_remain(now)),
                Setting::Open => same_title(),
            }
    }

    /// Whether another element, which the page made anew, is the same thing as this one was. With no
    /// element to vouch for it, all that it stands under must read as it did.
    pub fn carries_to(&self, new: &Self, since: Since) -> bool {
        let elapsed = new.read_at.saturating_duration_since(self.read_at);
        self.bounds == new.bounds
            && (since == Since::OwnInput || self.labels_remain(new))
            && self.holds(new, since)
            && self.heads.iter().chain(&self.title).all(|was| new.says(Some(was), elapsed))
    }

    /// Whether an earlier label, if there was one, is anywhere around the element.
    fn says(&self, was: Option<&Label>, elapsed: Duration) -> bool {
        was.is_none_or(|was| {
            self.labels.iter().chain(&self.heads).chain(&self.title).any(|is| was.still(is, elapsed))
        })
    }

    /// Labels may be added, as hovering does, but none may go and a row must start as it did.
    fn labels_remain(&self, now: &Self) -> bool {
        let elapsed = now.read_at.saturating_duration_since(self.read_at);
        let same_start = match (self.labels.first(), now.labels.first()) {
            (Some(was), Some(is)) if self.setting == Setting::Row => was.still(is, elapsed),
            _ => true,
        };
        let mut remaining = now.labels.iter();
        same_start && self.labels.iter().all(|was| remaining.any(|is| was.still(is, elapsed)))
    }

    /// Takes in what the caller has just been shown.
    pub fn refresh(&mut self, now: Self) {
        if self.setting == Setting::Row {
            // Its first labels stay, so that text which hovering added may go again.
            (self.values, self.bounds, self.title, self.heads) =
                (now.values, now.bounds, now.title, now.heads);
        } else {
            *self = now;
        }
    }
}
