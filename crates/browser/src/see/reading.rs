//! Our copy of one document's lines, which each look of the agent script brings up to date.

use std::ops::Range;
use std::sync::Arc;

use compact_str::CompactString;
use serde::Deserialize;
use tapwright_screen::{Node, States};

use crate::chromium::state::World;

const ATTRIBUTES: [&str; 11] =
    ["url", "level", "type", "placeholder", "options", "text", "min", "max", "error", "hint", "sort"];

/// Depth, key, role, name, states, value and attributes.
type Written =
    (u16, u32, CompactString, CompactString, u32, CompactString, Vec<(CompactString, CompactString)>);

/// As `page/src/agent/see/look.ts` sends it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Look {
    version: u64,
    runs: Vec<i64>,
    fresh: Vec<Written>,
    in_view: Vec<usize>,
    frames: Vec<usize>,
    pub parsed: bool,
    pub loading: bool,
    pub settled: bool,
}

#[derive(Clone, Default)]
pub struct Reading {
    pub version: u64,
    pub nodes: Arc<Vec<Node>>,
    pub in_view: Vec<Range<usize>>,
    /// The indexes of the nodes that are frames.
    pub frames: Vec<usize>,
    /// The document's markup has been searched for closed shadow roots.
    pub searched: bool,
    /// How often the browser had computed styles and layout just before this was read.
    pub counts: Option<[u64; 2]>,
}

fn node(world: &World, (depth, key, role, name, states, value, attributes): Written) -> Node {
    let known =
        |(name, text): (CompactString, _)| Some((*ATTRIBUTES.iter().find(|known| **known == name)?, text));
    Node {
        depth,
        key: world.key(key),
        role,
        name,
        value: (!value.is_empty()).then_some(value),
        attributes: attributes.into_iter().filter_map(known).collect(),
        states: States::from_bits_truncate(states),
        bounds: None,
    }
}

impl Reading {
    /// Nothing if the look refers to lines that this reading lacks.
    pub fn after(&self, look: Look, world: &World, redact: impl Fn(&str) -> String) -> Option<Self> {
        let mut fresh: Vec<Node> = look.fresh.into_iter().map(|written| node(world, written)).collect();
        // A form that is sent with GET puts its password in the page's address.
        for (_, url) in fresh.iter_mut().take(1).flat_map(|root| &mut root.attributes) {
            *url = redact(url).into();
        }
        let mut parts: Vec<&[Node]> = Vec::new();
        let mut unused = fresh.as_slice();
        for &[from, count] in look.runs.as_chunks().0 {
            parts.push(match usize::try_from(from) {
                Ok(from) => self.nodes.get(from..from + count as usize)?,
                Err(_) => unused.split_off(..count as usize)?,
            });
        }
        let mut rest = self.nodes.as_slice();
        let mut is_next = |part: &&[Node]| {
            rest.split_off(..part.len()).is_some_and(|old| std::ptr::eq(old, *part) || old == *part)
        };
        let nodes = if parts.iter().all(&mut is_next) && rest.is_empty() {
            self.nodes.clone()
        } else {
            Arc::new(if parts.len() == 1 && !fresh.is_empty() { fresh } else { parts.concat() })
        };
        let in_view = look.in_view.as_chunks().0.iter().map(|&[start, end]| start..end).collect();
        Some(Self { version: look.version, nodes, in_view, frames: look.frames, ..*self })
    }
}
