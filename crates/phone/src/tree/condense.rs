//! From views to nodes: labels join the row that they can be tapped through, and layout is dropped.

use std::hash::BuildHasher;

use compact_str::CompactString;
use foldhash::HashMap;
use foldhash::quality::FixedState;
use tapwright_screen::{Key, Node, Screen, States};

use super::{Area, Display, Element, Layer, Window, xml};

/// A tappable view with more labels than this is a part of the screen, and they keep their own lines.
const MOST_MERGED_LABELS: usize = 8;

/// What lies under an element.
#[derive(Clone, Copy, Default)]
struct Below {
    /// Labels that no nearer target claims.
    labels: usize,
    has_target: bool,
    /// Children that will show something.
    branches: usize,
}

/// An element whose descendants are being read.
#[derive(Clone, Copy)]
struct Open {
    end: usize,
    depth: u16,
    /// The node whose name takes their labels.
    owner: Option<usize>,
}

#[derive(Default)]
struct Builder {
    nodes: Vec<Node>,
    origins: Vec<(usize, usize)>,
    twins: HashMap<u64, u64>,
}

pub(super) fn screen(display: &Display, windows: &[Window]) -> (Screen, Vec<(usize, usize)>) {
    let mut root = match display.locked {
        true => Node::new(0, Key(0), "lockscreen", ""),
        false => Node::new(0, Key(0), "app", &display.app),
    };
    root.attributes.extend(display.asleep.then(|| ("screen", "off".into())));
    let document = FixedState::default().hash_one((&root.role, &root.name));
    let mut builder = Builder { nodes: vec![root], ..Builder::default() };
    // The bars are on top, but they matter least.
    let (bars, others): (Vec<_>, Vec<_>) =
        windows.iter().enumerate().partition(|(_, it)| it.layer == Layer::Bar);
    for (number, window) in others.into_iter().chain(bars) {
        builder.add_window(number, window, display);
    }
    for node in builder.nodes.iter_mut().filter(|node| !node.name.is_empty()) {
        node.attributes.retain(|(name, _)| *name != "id");
    }
    (Screen::new(document, builder.nodes), builder.origins)
}

fn is_target(element: &Element) -> bool {
    let takes_input = element.states.intersects(States::EDITABLE | States::SCROLLABLE);
    element.bounds.area() > 0 && (element.tappable || takes_input || element.role == "slider")
}

fn is_toggle(element: &Element) -> bool {
    element.bounds.area() > 0 && matches!(element.role, "switch" | "checkbox" | "radio")
}

fn has_value(element: &Element) -> bool {
    element.states.contains(States::EDITABLE) || matches!(element.role, "slider" | "progressbar")
}

fn labels(element: &Element) -> impl Iterator<Item = &str> {
    let other = if has_value(element) { &element.hint } else { &element.text };
    let words = [other.trim(), if element.description == *other { "" } else { element.description.trim() }];
    words.into_iter().filter(|words| !words.is_empty() && element.bounds.area() > 0)
}

/// Adds a label to a name, unless one of the two says all that the other does.
fn merge(name: &mut CompactString, label: &str) {
    let says = |whole: &str, part: &str| {
        let is_edge = |letter: Option<char>| letter.is_none_or(|letter| !letter.is_alphanumeric());
        let stands_alone = |at: usize| {
            is_edge(whole[..at].chars().next_back()) && is_edge(whole[at + part.len()..].chars().next())
        };
        // Two numbers may be equal by chance, as a count and a price can be.
        part.contains(char::is_alphabetic) && whole.find(part).is_some_and(stands_alone)
    };
    if name.is_empty() || says(label, name) {
        *name = label.into();
    } else if !says(name, label) {
        name.push_str(", ");
        name.push_str(label);
    }
}

fn survey(elements: &[Element]) -> Vec<Below> {
    let mut all = vec![Below::default(); elements.len()];
    for index in (0..elements.len()).rev() {
        for child in xml::siblings(elements, index + 1, elements[index].end) {
            let (element, under) = (&elements[child], all[child]);
            let own = usize::from(
                labels(element).next().is_some() || is_toggle(element) || element.role == "progressbar",
            );
            let below = &mut all[index];
            below.labels += if is_target(element) { 0 } else { own + under.labels };
            below.has_target |= is_target(element) || under.has_target;
            below.branches += usize::from(own > 0 || is_target(element) || under.branches > 0);
        }
    }
    all
}

fn describe(element: &Element, is_target: bool) -> Node {
    let role = match element.role {
        "" | "image" if element.states.contains(States::SCROLLABLE) => "list",
        "" | "image" if is_target => "button",
        "" => "text",
        role => role,
    };
    let mut node = Node { role: role.into(), states: element.states, ..Node::default() };
    labels(element).for_each(|label| merge(&mut node.name, label));
    if element.states.contains(States::PASSWORD) {
        node.states.set(States::FILLED, !element.contents().is_empty());
    } else if has_value(element) {
        node.value = Some(element.contents().into());
    }
    node.states.set(States::TARGET, is_target);
    if is_target && node.name.is_empty() && role != "list" && !element.id.is_empty() {
        node.attributes.push(("id", element.id.clone()));
    }
    node
}

impl Builder {
    fn add_window(&mut self, number: usize, window: &Window, display: &Display) {
        let (elements, below) = (&window.elements, survey(&window.elements));
        let heading = match window.layer {
            Layer::Keyboard => Node::new(1, Key(0), "keyboard", "On-screen keyboard"),
            _ if below[0].branches == 0
                && !is_target(&elements[0])
                && labels(&elements[0]).next().is_none() =>
            {
                return;
            }
            Layer::Overlay => Node::new(1, Key(0), "alert", ""),
            Layer::Bar => Node { states: States::TICKING, ..Node::new(1, Key(0), "status", "") },
            Layer::Dialog => Node::new(1, Key(0), "dialog", ""),
            Layer::App => Node::new(1, Key(0), "", ""),
        };
        let heading = self.push(heading, 1, window, (number, 0));
        if window.layer == Layer::Keyboard {
            return;
        }
        let whole =
            Open { end: elements.len(), depth: 1, owner: (window.layer == Layer::Bar).then_some(heading) };
        let mut open: Vec<Open> = Vec::new();
        for (index, (element, below)) in elements.iter().zip(below).enumerate() {
            while open.pop_if(|last| last.end <= index).is_some() {}
            let Open { depth, mut owner, .. } = *open.last().unwrap_or(&whole);
            let row = owner.filter(|&owner| self.nodes[owner].role == "button");
            let is_seen = labels(element).next().is_some()
                || element.role == "progressbar" && element.bounds.area() > 0;
            let is_row = below.labels <= MOST_MERGED_LABELS && element.bounds.height() * 2 <= display.size.1;
            // Map markers and the current tab take taps without calling themselves clickable.
            let is_stop = element.focusable
                && owner.is_none()
                && is_row
                && !below.has_target
                && (is_seen || below.labels > 0);
            let is_target = is_target(element)
                || is_stop && element.bounds.area() > 0
                || is_toggle(element) && row.is_none();
            let node = match owner {
                _ if is_target => Some(describe(element, true)),
                Some(owner) if element.role != "progressbar" => {
                    let owner = &mut self.nodes[owner];
                    labels(element).for_each(|label| merge(&mut owner.name, label));
                    if is_toggle(element) {
                        owner.role = element.role.into();
                        owner.states |= element.states & States::CHECKED;
                    }
                    None
                }
                _ if is_seen => Some(describe(element, false)),
                _ => (below.branches > 1 && below.has_target && index > 0).then(Node::default),
            };
            let pushed = node.map(|node| self.push(node, depth + 1, window, (number, index)));
            if is_target {
                let scrolls =
                    element.states.contains(States::SCROLLABLE) && !element.states.contains(States::EDITABLE);
                owner = pushed.filter(|_| is_row && !scrolls);
            }
            open.push(Open { end: element.end, depth: depth + u16::from(pushed.is_some()), owner });
        }
    }

    /// A phone gives views no identity, so a key is made of what a view is and where it is.
    fn push(&mut self, node: Node, depth: u16, window: &Window, origin: (usize, usize)) -> usize {
        let element = &window.elements[origin.1];
        let place = FixedState::default().hash_one((window.layer, &node.role, &element.id, element.bounds));
        let twins = self.twins.entry(place).or_default();
        *twins += 1;
        let key = Key(place.wrapping_add(*twins));
        self.nodes.push(Node { depth, key, bounds: Some(element.bounds), ..node });
        self.origins.push(origin);
        self.nodes.len() - 1
    }
}
