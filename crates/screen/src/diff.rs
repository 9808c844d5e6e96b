//! The lines that went and came between two screens of one document.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use imara_diff::{Algorithm, Diff, InternedInput};

use crate::line::write_node;
use crate::outline::Outline;
use crate::refs::Baseline;
use crate::view::View;
use crate::{Key, Node, Ref, States};

const NO_CHANGE: &str = "… nothing changed on screen\n";
/// A diff this short is always worth more than a snapshot.
const FEW_LINES: usize = 24;

/// The indexes of a run of lines that went, and of those that came in its place.
type Hunk = (Vec<usize>, Vec<usize>);

/// Nothing when the changes do not fit, or would be longer than the screen itself.
pub(crate) fn changes(
    old: &Baseline,
    new: &mut View,
    acted_on: Option<Key>,
    budget: usize,
) -> Option<String> {
    let mut hunks = hunks(old, new);
    hunks.extend(moved_focus(old, new, acted_on, &hunks).map(|index| (Vec::new(), vec![index])));
    let lines: usize = hunks.iter().map(|(went, came)| went.len() + came.len()).sum();
    if lines == 0 {
        return Some(NO_CHANGE.into());
    }
    let on_screen = new.outline.nodes.iter().filter(|node| node.has_line()).take(lines).count();
    if lines > FEW_LINES && lines > on_screen || lines > budget / 8 {
        return None;
    }

    let old_outline = Outline::of(&old.screen);
    let mut out = String::new();
    for (went, came) in &hunks {
        write_run(&mut out, '-', &indents(&old_outline, went), |out, index| {
            write_node(out, &old_outline.nodes[index], old.refs.get(&index).copied());
        });
        write_run(&mut out, '+', &indents(&new.outline, came), |out, index| new.write(out, index));
        if out.len() > budget {
            return None;
        }
    }
    Some(out)
}

fn indents(outline: &Outline, run: &[usize]) -> Vec<(usize, usize)> {
    run.iter().map(|&index| (index, outline.indent(index))).collect()
}

fn write_run(
    out: &mut String,
    sign: char,
    run: &[(usize, usize)],
    mut write: impl FnMut(&mut String, usize),
) {
    let margin = run.iter().map(|(_, indent)| *indent).min().unwrap_or(0);
    for &(index, indent) in run {
        out.push(sign);
        out.extend(std::iter::repeat_n(' ', 1 + indent - margin));
        write(out, index);
    }
}

/// The stretches of the old and the new screen that lie between their equal starts and equal ends.
fn unequal_middles(old: &Baseline, new: &View) -> (Range<usize>, Range<usize>) {
    let (before, after) = (&old.screen.nodes, &new.outline.screen.nodes);
    let equal = |(old, new): &(&Node, &Node)| old == new;
    let same_nodes = Arc::ptr_eq(before, after);
    let mut start =
        if same_nodes { before.len() } else { before.iter().zip(after.iter()).take_while(equal).count() };
    // An element that is equal may still have lost its ref, because its row changed.
    let lost = |old_index: usize, new_index: usize| new.shown.get(&new_index) != old.refs.get(&old_index);
    start =
        old.refs.keys().copied().filter(|&index| index < start && lost(index, index)).min().unwrap_or(start);
    let mut tail = before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(equal).count();
    let from_end = old.refs.keys().map(|&index| before.len() - index).filter(|&back| back <= tail);
    let first_lost = from_end.filter(|&back| lost(before.len() - back, after.len() - back)).min();
    tail = first_lost.map_or(tail, |back| back - 1);
    (start..before.len() - tail, start..after.len() - tail)
}

fn hunks(old: &Baseline, new: &View) -> Vec<Hunk> {
    let (before, after) = unequal_middles(old, new);
    let lines = |nodes: &[Node], range: Range<usize>| -> Vec<_> {
        range.filter(|&at| nodes[at].has_line()).collect()
    };
    let (before, after) = (lines(&old.screen.nodes, before), lines(new.outline.nodes, after));
    let hasher = foldhash::quality::RandomState::default();
    let token = |node: &Node, reference: Option<&Ref>| {
        let states = node.states.difference(States::FOCUSED | States::TICKING);
        hasher.hash_one((&node.role, &node.name, node.shown_value(), &node.attributes, states, reference))
    };
    // A ref that only an onlooker has seen is no change for the holder.
    let known: HashSet<&Ref> = old.refs.values().collect();
    let known_ref = |index| new.shown.get(index).filter(|reference| known.contains(reference));
    let mut input = InternedInput::default();
    input.update_before(before.iter().map(|index| token(&old.screen.nodes[*index], old.refs.get(index))));
    input.update_after(after.iter().map(|index| token(&new.outline.nodes[*index], known_ref(index))));
    let pick = |lines: &[usize], run: Range<u32>| lines[run.start as usize..run.end as usize].to_vec();
    let diff = Diff::compute(Algorithm::Myers, &input);
    diff.hunks().map(|hunk| (pick(&before, hunk.before), pick(&after, hunk.after))).collect()
}

/// The element that took the focus, unless the diff shows it already or it was bound to take it.
fn moved_focus(old: &Baseline, new: &View, acted_on: Option<Key>, hunks: &[Hunk]) -> Option<usize> {
    let has_focus = |node: &Node| node.is(States::FOCUSED) && node.has_line();
    let index = new.outline.nodes.iter().position(has_focus)?;
    let node = &new.outline.nodes[index];
    let had_it = old.screen.nodes.iter().find(|node| has_focus(node)).is_some_and(|was| was.key == node.key);
    let expected = acted_on == Some(node.key) && !node.is(States::EDITABLE);
    (!had_it && !expected && !hunks.iter().any(|(_, came)| came.contains(&index))).then_some(index)
}
