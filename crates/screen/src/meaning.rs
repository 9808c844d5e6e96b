//! What an element means to whoever read it: its role, its name and the words around it. A "Delete"
//! button beside "Ann" is not the "Delete" button beside "Bob", even if the page reuses the element.

use std::ops::Range;
use std::time::{Duration, Instant};

use compact_str::CompactString;

use crate::outline::Outline;
use crate::ticking::{only_digits_differ, only_time_passed};
use crate::{Bounds, Node, States};

/// A container with more nodes than this is a part of the page, not a row or a card.
pub(crate) const MOST_ROW_NODES: usize = 80;
const MOST_CARD_LABELS: usize = 12;
/// How many nodes away to look for a twin or a heading.
const REACH: usize = 200;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Setting {
    /// One of several like it, told apart by all of its labels.
    Row,
    /// A small container of its own, known by its title.
    Card,
    /// Loose on the page, under a heading at most.
    Open,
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
    values: Vec<CompactString>,
    read_at: Instant,
}

pub(crate) fn is_row(node: &Node) -> bool {
    matches!(node.role.as_str(), "row" | "listitem" | "article" | "treeitem")
}

fn is_landmark(node: &Node) -> bool {
    let role = node.role.as_str();
    node.depth == 0 || matches!(role, "main" | "banner" | "navigation" | "contentinfo" | "complementary")
}

fn is_dialog(node: &Node) -> bool {
    matches!(node.role.as_str(), "dialog" | "alertdialog")
}

/// These change by design, and say nothing of what their neighbours are.
fn is_live(node: &Node) -> bool {
    matches!(node.role.as_str(), "status" | "alert" | "log" | "timer" | "marquee" | "progressbar")
}

/// The nodes around one target.
struct Around<'a> {
    outline: &'a Outline<'a>,
    index: usize,
    /// The target and what is inside it, unless its contents are all that names it.
    own: Range<usize>,
}

impl<'a> Around<'a> {
    fn neighbours(&self, range: Range<usize>) -> impl Iterator<Item = &'a Node> {
        let mut live_depth = None;
        let nodes = self.outline.nodes;
        range.filter(|index| !self.own.contains(index)).map(move |index| &nodes[index]).filter(move |node| {
            live_depth =
                live_depth.filter(|&depth| node.depth > depth).or(is_live(node).then_some(node.depth));
            live_depth.is_none() && node.depth > 0
        })
    }

    fn says_something(&self, range: Range<usize>) -> bool {
        self.neighbours(range).any(|node| !node.name.is_empty() || node.shown_value().is_some())
    }

    /// The target's containers from the inside out, while they are small.
    fn containers(&self) -> impl Iterator<Item = Range<usize>> {
        self.outline.ancestors(self.index).map_while(|above| {
            let whole = self.outline.screen.subtree_within(above, MOST_ROW_NODES);
            // A long row still says whose it is at its start.
            whole.or_else(|| is_row(&self.outline.nodes[above]).then_some(above..above + MOST_ROW_NODES))
        })
    }

    fn row(&self) -> Option<Range<usize>> {
        let nodes = self.outline.nodes;
        let target = &nodes[self.index];
        let is_twin = |&other: &usize| nodes[other].name == target.name && nodes[other].role == target.role;
        let before = (self.index.saturating_sub(REACH)..self.index).rev().find(is_twin);
        let after = (self.index + 1..nodes.len().min(self.index + REACH)).find(is_twin);
        if before.is_none() && after.is_none() {
            let mut rows = self.containers().filter(|range| is_row(&nodes[range.start]));
            return rows.find(|range| self.says_something(range.clone()));
        }
        let between = before.map_or(0, |twin| twin + 1)..after.unwrap_or(nodes.len());
        let alone =
            self.containers().take_while(|range| between.start <= range.start && range.end <= between.end);
        let widest = alone.last().filter(|range| self.says_something(range.clone()));
        // In a flat list nothing says which side the label is on, so both count.
        let reach = MOST_ROW_NODES / 4;
        widest.or(Some(
            between.start.max(self.index.saturating_sub(reach))..between.end.min(self.index + reach),
        ))
    }

    /// The words of a card: its text and links, and not its other controls, which relabel freely.
    fn words(&self, range: Range<usize>) -> impl Iterator<Item = &'a Node> {
        let is_word =
            |node: &&Node| !node.name.is_empty() && (!node.is(States::TARGET) || node.role == "link");
        self.neighbours(range).filter(is_word)
    }

    /// The widest container that has a few words, and whether it is less than a part of the page.
    fn card(&self) -> Option<(Range<usize>, Setting)> {
        let mut found = None;
        for range in self.containers() {
            let (container, words) = (&self.outline.nodes[range.start], self.words(range.clone()).count());
            if is_dialog(container) {
                return Some((range, Setting::Card));
            } else if words > MOST_CARD_LABELS {
                break;
            } else if is_landmark(container) {
                return found.or(Some((range, Setting::Open)));
            } else if words > 0 {
                found = Some((range, Setting::Card));
            }
        }
        found
    }

    fn heading_since(&self, start: usize) -> Option<&'a Node> {
        let above = &self.outline.nodes[start.max(self.index.saturating_sub(REACH))..self.index];
        above.iter().rfind(|node| node.role == "heading")
    }

    fn title(&self, card: Option<Range<usize>>) -> Option<&'a Node> {
        let nodes = self.outline.nodes;
        let Some(card) = card else {
            let mut above = self.outline.ancestors(self.index);
            return self
                .heading_since(above.find(|&part| is_landmark(&nodes[part]) || is_dialog(&nodes[part]))?);
        };
        self.heading_since(card.start).or_else(|| self.words(card.start..self.index).next())
    }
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
            values: Vec::new(),
            read_at: outline.screen.read_at,
        };
        let contents =
            Some(inside).filter(|inside| named_by_contents && around.says_something(inside.clone()));
        if node.is(States::SCROLLABLE) {
            // Scrolling it replaces the words around it, and it is still the same list.
        } else if let Some(row) = contents.or_else(|| around.row()) {
            meaning.setting = Setting::Row;
            for neighbour in around.neighbours(row) {
                meaning.labels.extend((!neighbour.name.is_empty()).then(|| Label::of(neighbour)));
                meaning.values.extend(neighbour.shown_value().map(CompactString::from));
            }
        } else if url.is_none() {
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
                    self.labels_remain(now) && (self.values == now.values || !unseen && !values_name_it)
                }
                // A row's labels include its title, and it becomes a row when a twin appears.
                _ if now.setting == Setting::Row => {
                    self.labels_remain(now) || !unseen && self.title.is_none()
                }
                Setting::Card => same_title() && (!unseen || self.editable || self.labels_remain(now)),
                Setting::Open => same_title(),
            }
    }

    /// Whether another element, which the page made anew, is the same thing as this one was.
    pub fn carries_to(&self, new: &Self, since: Since) -> bool {
        self.bounds == new.bounds
            && (since == Since::OwnInput || self.labels_remain(new))
            && self.holds(new, since)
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
            (self.values, self.bounds) = (now.values, now.bounds);
        } else {
            *self = now;
        }
    }
}
