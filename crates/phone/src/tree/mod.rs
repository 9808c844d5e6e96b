//! A phone's screen in one form for both systems: windows of elements, and the nodes made from them.

mod aim;
mod condense;
pub(crate) mod xml;

use std::sync::{Arc, LazyLock};

use compact_str::CompactString;
use regex::Regex;
use tapwright_screen::{Bounds, Node, Screen, States};

pub(crate) use self::aim::{Area, Point};

pub(crate) const NOWHERE: Bounds = Bounds { left: 0, top: 0, right: 0, bottom: 0 };

/// One view, as the phone reported it.
#[derive(Clone, Debug)]
pub(crate) struct Element {
    /// One past the index of its last descendant.
    pub end: usize,
    /// Empty unless its class says more than "text" or "button".
    pub role: &'static str,
    pub id: CompactString,
    pub text: CompactString,
    pub description: CompactString,
    pub hint: CompactString,
    /// Empty for a view that cannot be seen, whose children still may be.
    pub bounds: Bounds,
    pub states: States,
    pub tappable: bool,
    pub focusable: bool,
    /// Among its siblings, higher is drawn later. Zero where the phone does not say.
    pub drawing_order: u32,
}

impl Default for Element {
    fn default() -> Self {
        let [id, text, description, hint] = <[CompactString; 4]>::default();
        let states = States::empty();
        Self {
            end: 0,
            role: "",
            id,
            text,
            description,
            hint,
            bounds: NOWHERE,
            states,
            tappable: false,
            focusable: false,
            drawing_order: 0,
        }
    }
}

impl Element {
    /// What a field holds. An empty one reports its hint as its text.
    pub fn contents(&self) -> &str {
        if self.text == self.hint { "" } else { &self.text }
    }
}

/// In the order in which they lie, from the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Layer {
    /// Such as a notification or the volume panel.
    Overlay,
    /// The status bar or the navigation bar.
    Bar,
    Keyboard,
    Dialog,
    App,
}

#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub layer: Layer,
    /// Where it takes touches from the windows beneath.
    pub covers: Bounds,
    /// In document order, the root first.
    pub elements: Vec<Element>,
}

/// What is known of the screen besides its elements.
#[derive(Clone, Debug, Default)]
pub(crate) struct Display {
    /// The package or bundle in front.
    pub app: String,
    /// In the units of bounds and touches, as the screen is turned now.
    pub size: (i32, i32),
    /// Pixels to each of those units.
    pub density: f64,
    pub locked: bool,
    pub asleep: bool,
    /// The phone waited for the screen to stop changing before it answered.
    pub settled: bool,
}

/// One look at a phone.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub display: Display,
    pub screen: Screen,
    windows: Arc<Vec<Window>>,
    /// For each node but the root, the indexes of its window and its element.
    origins: Arc<Vec<(usize, usize)>>,
}

impl Reading {
    pub fn new(display: Display, mut windows: Vec<Window>) -> Self {
        // Android does not say which of two windows is above. The smaller could not be seen otherwise.
        windows.sort_by_key(|window| (window.layer, window.covers.area(), window.covers.top));
        let (screen, origins) = condense::screen(&display, &windows);
        Self { display, screen, windows: Arc::new(windows), origins: Arc::new(origins) }
    }

    pub fn node(&self, index: usize) -> &Node {
        &self.screen.nodes[index]
    }

    /// The element behind any node but the root.
    pub fn element(&self, index: usize) -> &Element {
        let (window, element) = self.origins[index - 1];
        &self.windows[window].elements[element]
    }

    /// The indexes of the nodes that are not in a system bar, which changes by itself.
    pub fn content(&self) -> impl Iterator<Item = usize> {
        let in_bar = |index: &usize| self.windows[self.origins[index - 1].0].layer == Layer::Bar;
        (1..self.screen.nodes.len()).filter(move |index| !in_bar(index))
    }

    pub fn focused_field(&self) -> Option<usize> {
        self.content().find(|&index| self.node(index).is(States::EDITABLE | States::FOCUSED))
    }

    pub fn shows_only_a_dialog(&self) -> bool {
        let shows = |layer| self.origins.iter().any(|&(window, _)| self.windows[window].layer == layer);
        shows(Layer::Dialog) && !shows(Layer::App)
    }

    /// Whether the two show the same. A clock that has moved on is no difference.
    pub fn looks_like(&self, other: &Self) -> bool {
        static TIME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("[0-9]{1,2}(:[0-9]{2}){1,2}").expect("the pattern is valid"));
        let alike = |(ours, theirs): (usize, usize)| {
            let (was, is) = (self.node(ours), other.node(theirs));
            let same_name = was.name == is.name || TIME.split(&was.name).eq(TIME.split(&is.name));
            let same_place = was.bounds == is.bounds || was.name != is.name;
            let same_secret =
                !was.is(States::PASSWORD) || self.element(ours).text == other.element(theirs).text;
            same_name
                && same_place
                && same_secret
                && (&was.role, &was.value, was.states) == (&is.role, &is.value, is.states)
        };
        self.node(0) == other.node(0)
            && self.content().count() == other.content().count()
            && self.content().zip(other.content()).all(alike)
    }

    /// All the words in and under a node, one element to a line.
    pub fn text(&self, index: usize) -> String {
        let nodes = self.screen.nodes[self.screen.subtree(index)].iter().filter(|node| node.depth > 0);
        let words = nodes
            .filter(|node| node.role != "keyboard")
            .flat_map(|node| [Some(&node.name), node.value.as_ref()]);
        words.flatten().filter(|words| !words.is_empty()).map(|words| format!("{words}\n")).collect()
    }
}
