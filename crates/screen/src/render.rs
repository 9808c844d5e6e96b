//! Fits a screen into a budget of bytes: what is in view first, then what follows it, and a line for
//! each stretch that is left out.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use crate::view::View;
use crate::{Cursor, Phrase, Screen, search};

const GAP_BYTES: usize = 72;
const CLOSING: &str = "… to see more, call snapshot with a cursor, with find (text) or with a ref\n";

/// Which part of a screen a snapshot shows. By default, as much as fits, starting from the view.
#[derive(Debug, Default)]
pub struct Scope {
    /// Only this node and its descendants.
    pub within: Option<usize>,
    /// Only the nodes that match, each with its row.
    pub find: Option<Phrase>,
    /// Onwards from this node.
    pub from: Option<usize>,
    /// Nothing that is scrolled away.
    pub only_in_view: bool,
}

impl Scope {
    pub(crate) fn is_whole(&self) -> bool {
        self.within.is_none() && self.find.is_none() && self.from.is_none()
    }
}

/// The nodes chosen so far, each with its ancestors.
struct Choice {
    indexes: BTreeSet<usize>,
    room: usize,
    scratch: String,
}

impl Choice {
    /// Adds a node, or answers false if it does not fit.
    fn add(&mut self, view: &View, index: usize) -> bool {
        let lineage = std::iter::once(index).chain(view.outline.ancestors(index));
        let missing: Vec<usize> = lineage.take_while(|node| !self.indexes.contains(node)).collect();
        let mut cost = 0;
        for &node in &missing {
            let is_beside = |other| self.indexes.contains(&other) || missing.contains(&other);
            if node == 0 || !is_beside(node - 1) && !self.indexes.contains(&(node + 1)) {
                cost += GAP_BYTES;
            }
            if view.outline.nodes[node].has_line() {
                cost += view.outline.indent(node) + view.cost(&mut self.scratch, node);
            }
        }
        // The first line always goes in, so that following cursors always moves on.
        let fits = cost <= self.room || self.indexes.is_empty();
        if fits {
            self.room = self.room.saturating_sub(cost);
            self.indexes.extend(missing);
        }
        fits
    }
}

fn by_priority(screen: &Screen, range: Range<usize>, scope: &Scope) -> Box<dyn Iterator<Item = usize>> {
    if scope.from.is_some() {
        return Box::new(range);
    }
    let clip = |part: &Range<usize>| part.start.max(range.start)..part.end.min(range.end);
    let in_view: Vec<_> = screen.in_view.iter().map(clip).filter(|part| !part.is_empty()).collect();
    // A sticky header is in view too; the longest stretch is where the reader is.
    let middle = in_view.iter().max_by_key(|part| part.len()).map_or(range.start, |part| part.start);
    let in_view = std::iter::once(range.start).chain(in_view.into_iter().flatten());
    if scope.only_in_view {
        return Box::new(in_view);
    }
    Box::new(in_view.chain(middle..range.end).chain((range.start..middle).rev()))
}

pub(crate) fn snapshot(view: &mut View, scope: &Scope, budget: usize) -> String {
    let screen = view.outline.screen;
    if screen.nodes.is_empty() {
        return String::new();
    }
    let mut range = scope.within.map_or(0..screen.nodes.len(), |root| screen.subtree(root));
    range.start = scope.from.map_or(range.start, |from| from.clamp(range.start, range.end));
    let room = budget.saturating_sub(CLOSING.len() + GAP_BYTES);
    let mut choice = Choice { indexes: BTreeSet::new(), room, scratch: String::new() };
    let mut out = String::new();

    if let Some(phrase) = &scope.find {
        let matches = search::matches(screen, phrase, range);
        let fitting = matches.iter().take_while(|&&found| {
            choice.add(view, found)
                && search::setting(&view.outline, found).all(|near| choice.add(view, near))
        });
        let shown = fitting.count().max(1);
        choice.indexes.iter().for_each(|&index| write_line(view, &mut out, index));
        if matches.is_empty() {
            out.push_str("… nothing matches\n");
        } else if let Some(&next) = matches.get(shown) {
            let (more, cursor) = (matches.len() - shown, Cursor::at(screen, next));
            let _ = writeln!(out, "… {more} more matches: repeat with cursor=\"{cursor}\"");
        }
        return out;
    }

    by_priority(screen, range.clone(), scope).all(|index| choice.add(view, index));
    let (mut next, mut has_gaps) = (range.start, false);
    for &index in &choice.indexes {
        has_gaps |= write_gap(&mut out, screen, next..index);
        write_line(view, &mut out, index);
        next = next.max(index + 1);
    }
    if write_gap(&mut out, screen, next..range.end) || has_gaps {
        out.push_str(CLOSING);
    }
    out
}

fn write_line(view: &mut View, out: &mut String, index: usize) {
    if view.outline.nodes[index].has_line() {
        out.extend(std::iter::repeat_n(' ', view.outline.indent(index)));
        view.write(out, index);
    }
}

fn write_gap(out: &mut String, screen: &Screen, gap: Range<usize>) -> bool {
    let left_out = gap.clone().filter(|&index| screen.nodes[index].has_line()).count();
    if left_out > 0 {
        let _ = writeln!(out, "… {left_out} elements left out: cursor=\"{}\"", Cursor::at(screen, gap.start));
    }
    left_out > 0
}
