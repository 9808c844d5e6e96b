//! The element tree that a driver reports. It is flat, in reading order, so that a screen of
//! 100,000 elements is one allocation to compare and to share.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use compact_str::CompactString;

/// The driver's own name for an element. It is unique within a document, and stays the same for as
/// long as the driver can tell that the element is the same one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key(pub u64);

/// Where an element is, in the device's own pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct States: u32 {
        // Written after the element, in lower case and in this order.
        const CHECKED = 1;
        const MIXED = 1 << 1;
        const PRESSED = 1 << 2;
        const SELECTED = 1 << 3;
        const EXPANDED = 1 << 4;
        const COLLAPSED = 1 << 5;
        const DISABLED = 1 << 6;
        const READONLY = 1 << 7;
        const REQUIRED = 1 << 8;
        const INVALID = 1 << 9;
        const BUSY = 1 << 10;
        const MODAL = 1 << 11;
        const MULTIPLE = 1 << 12;
        const SCROLLABLE = 1 << 13;
        const DRAGGABLE = 1 << 14;
        /// Its `value` is never written, whatever the driver put there.
        const PASSWORD = 1 << 15;
        /// A password field that is not empty.
        const FILLED = 1 << 16;
        const FOCUSED = 1 << 17;

        // Never written.
        /// It gets a ref.
        const TARGET = 1 << 24;
        /// It takes typed text.
        const EDITABLE = 1 << 25;
        /// The driver saw its text change repeatedly with no input, as a clock's does.
        const TICKING = 1 << 26;
    }
}

impl States {
    pub(crate) const UNWRITTEN: Self = Self::TARGET.union(Self::EDITABLE).union(Self::TICKING);
}

/// One element. Its text is as the device gave it: it is escaped when it is written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Node {
    /// The root's is 0, and a child's is one more than its parent's.
    pub depth: u16,
    pub key: Key,
    /// An ARIA role where one fits, else `text`, `page`, `app` and the like. Empty for a plain
    /// container, which gets no line but tells which text belongs with which button.
    pub role: CompactString,
    pub name: CompactString,
    pub value: Option<CompactString>,
    /// Written as `name="text"`, such as a link's `url`.
    pub attributes: Vec<(&'static str, CompactString)>,
    pub states: States,
    /// Where it is known, a ref does not follow its element to another place.
    pub bounds: Option<Bounds>,
}

impl Node {
    pub fn new(depth: u16, key: Key, role: &str, name: &str) -> Self {
        Self { depth, key, role: role.into(), name: name.into(), ..Self::default() }
    }

    pub fn is(&self, states: States) -> bool {
        self.states.contains(states)
    }

    pub(crate) fn has_line(&self) -> bool {
        !self.role.is_empty()
    }

    pub(crate) fn shown_value(&self) -> Option<&str> {
        self.value.as_deref().filter(|value| !value.is_empty() && !self.is(States::PASSWORD))
    }
}

/// A device's whole screen at one moment, scrolled-away parts included where the driver knows them.
#[derive(Clone, Debug)]
pub struct Screen {
    /// Differs for each loaded page or foreground app, across restarts of the browser too.
    pub document: u64,
    /// The root, such as `page "Title" url="…"`, and then its descendants in reading order.
    /// A driver hands over the same `Arc` while nothing changes, which makes the diff free.
    pub nodes: Arc<Vec<Node>>,
    /// The indexes of the nodes now in view, ascending.
    pub in_view: Vec<Range<usize>>,
    pub read_at: Instant,
}

impl Screen {
    /// A screen with all of its nodes in view.
    pub fn new(document: u64, nodes: Vec<Node>) -> Self {
        let in_view = std::iter::once(0..nodes.len()).collect();
        Self { document, nodes: Arc::new(nodes), in_view, read_at: Instant::now() }
    }

    pub fn is_in_view(&self, index: usize) -> bool {
        let later = self.in_view.partition_point(|range| range.end <= index);
        self.in_view.get(later).is_some_and(|range| range.contains(&index))
    }

    /// A node and its descendants.
    pub fn subtree(&self, index: usize) -> Range<usize> {
        self.subtree_within(index, usize::MAX).unwrap_or(index..self.nodes.len())
    }

    /// As [`Self::subtree`], but gives up on one of more than `most` nodes without reading it all.
    pub(crate) fn subtree_within(&self, index: usize, most: usize) -> Option<Range<usize>> {
        let depth = self.nodes[index].depth;
        let below = self.nodes[index + 1..].iter().take(most).take_while(|node| node.depth > depth).count();
        (below < most).then_some(index..index + 1 + below)
    }

    /// The indexes of a node's ancestors, nearest first.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        let mut depth = self.nodes[index].depth;
        (0..index).rev().filter(move |&earlier| {
            let is_ancestor = self.nodes[earlier].depth < depth;
            depth = depth.min(self.nodes[earlier].depth);
            is_ancestor
        })
    }
}
