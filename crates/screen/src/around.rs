//! Finds the words that belong with an element: its row, its card, and the headings that it stands under.

use std::ops::Range;

use crate::outline::Outline;
use crate::{Node, States};

/// A container with more nodes than this is a part of the page, not a row or a card.
pub(crate) const MOST_ROW_NODES: usize = 80;
const MOST_CARD_LABELS: usize = 12;
/// How many nodes away to look for a twin or a heading.
const REACH: usize = 200;
const MOST_HEADS: usize = 5;
const HEAD_REACH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    /// One of several like it, told apart by all of its labels.
    Row,
    /// A small container of its own, known by its title.
    Card,
    /// Loose on the page, under a heading at most.
    Open,
}

pub(crate) fn is_row(node: &Node) -> bool {
    matches!(node.role.as_str(), "row" | "listitem" | "article" | "treeitem")
}

fn is_landmark(node: &Node) -> bool {
    let role = node.role.as_str();
    node.depth == 0 || matches!(role, "main" | "banner" | "navigation" | "contentinfo" | "complementary")
}

pub(crate) fn is_heading(node: &Node) -> bool {
    matches!(node.role.as_str(), "heading" | "caption")
}

fn is_dialog(node: &Node) -> bool {
    matches!(node.role.as_str(), "dialog" | "alertdialog")
}

/// These change by design, and say nothing of what their neighbours are.
fn is_live(node: &Node) -> bool {
    matches!(node.role.as_str(), "status" | "alert" | "log" | "timer" | "marquee" | "progressbar")
}

/// The nodes around one target.
pub(crate) struct Around<'a> {
    pub outline: &'a Outline<'a>,
    pub index: usize,
    /// The target and what is inside it, unless its contents are all that names it.
    pub own: Range<usize>,
}

impl<'a> Around<'a> {
    pub fn neighbours(&self, range: Range<usize>) -> impl Iterator<Item = &'a Node> {
        let mut live_depth = None;
        let nodes = self.outline.nodes;
        range.filter(|index| !self.own.contains(index)).map(move |index| &nodes[index]).filter(move |node| {
            live_depth =
                live_depth.filter(|&depth| node.depth > depth).or(is_live(node).then_some(node.depth));
            live_depth.is_none() && node.depth > 0
        })
    }

    pub fn says_something(&self, range: Range<usize>) -> bool {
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

    pub fn row(&self) -> Option<Range<usize>> {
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
        let near = self.index.saturating_sub(reach)..self.index + reach;
        let list = self.containers().find(|range| range.start < between.start || between.end < range.end);
        let flat = [Some(near), list].into_iter().flatten();
        widest.or(Some(
            flat.fold(between, |range, limit| range.start.max(limit.start)..range.end.min(limit.end)),
        ))
    }

    /// What each container of `part` starts with, from the inside out: "December" above a calendar,
    /// "Invoice 7" above its lines. Other parts of the same list do not count.
    pub fn heads(&self, part: usize) -> impl Iterator<Item = &'a Node> {
        let nodes = self.outline.nodes;
        let branches = std::iter::once(part).chain(self.outline.ancestors(part));
        branches.zip(self.outline.ancestors(part)).take(MOST_HEADS).filter_map(move |(branch, container)| {
            let start = container..branch.min(container + HEAD_REACH);
            let words =
                || self.words(start.clone()).filter(|it| branch != part || it.depth <= nodes[part].depth);
            words().find(|word| is_heading(word)).or_else(|| words().next())
        })
    }

    /// The words of a card: its text and links, and not its other controls, which relabel freely.
    pub fn words(&self, range: Range<usize>) -> impl Iterator<Item = &'a Node> {
        let is_word =
            |node: &&Node| !node.name.is_empty() && (!node.is(States::TARGET) || node.role == "link");
        self.neighbours(range).filter(is_word)
    }

    /// The widest container that has a few words, and whether it is less than a part of the page.
    /// It ends with the nearest one, since what follows that is about something else.
    pub fn card(&self) -> Option<(Range<usize>, Setting)> {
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
                let end = found.map_or(range.end, |(nearer, _): (Range<usize>, _)| nearer.end);
                found = Some((range.start..end, Setting::Card));
            }
        }
        found
    }

    fn heading_since(&self, start: usize) -> Option<&'a Node> {
        let above = &self.outline.nodes[start.max(self.index.saturating_sub(REACH))..self.index];
        above.iter().rfind(|node| node.role == "heading")
    }

    pub fn title(&self, card: Option<Range<usize>>) -> Option<&'a Node> {
        let nodes = self.outline.nodes;
        let Some(card) = card else {
            let mut above = self.outline.ancestors(self.index);
            return self
                .heading_since(above.find(|&part| is_landmark(&nodes[part]) || is_dialog(&nodes[part]))?);
        };
        self.heading_since(card.start).or_else(|| self.words(card.start..self.index).next())
    }
}
