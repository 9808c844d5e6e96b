//! One reading of a screen. It decides which refs the reader sees, and only the holder's reading
//! moves the baseline.

use foldhash::HashMap;

use crate::line::write_node;
use crate::outline::Outline;
use crate::refs::Baseline;
use crate::{Key, Ref, Refs, Scope, Screen, Since, States, diff, render};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    Holder,
    /// Sees the holder's refs and may add more, but changes none.
    Onlooker,
}

pub(crate) struct View<'a> {
    pub outline: Outline<'a>,
    /// The refs that hold, by node index.
    pub shown: HashMap<usize, Ref>,
    refs: &'a mut Refs,
}

impl<'a> View<'a> {
    fn open(refs: &'a mut Refs, screen: &'a Screen, reader: Reader, since: Since) -> Self {
        let outline = Outline::of(screen);
        let mut shown = HashMap::default();
        for found in refs.find_all(&outline, since) {
            shown.insert(found.index, found.reference);
            if reader == Reader::Holder {
                refs.refresh(found, screen);
            }
        }
        Self { outline, shown, refs }
    }

    /// Writes a node's line. Refs are made only here, so a long page uses few numbers.
    pub fn write(&mut self, out: &mut String, index: usize) {
        let node = &self.outline.nodes[index];
        let bind = || self.refs.bind(&self.outline, index);
        let reference = node.is(States::TARGET).then(|| *self.shown.entry(index).or_insert_with(bind));
        write_node(out, node, reference);
    }

    /// The most bytes that [`Self::write`] would take for a node, measured in `scratch`.
    pub fn cost(&self, scratch: &mut String, index: usize) -> usize {
        let node = &self.outline.nodes[index];
        let longest = Ref(self.refs.next_number() + self.outline.nodes.len() as u64);
        scratch.clear();
        write_node(
            scratch,
            node,
            node.is(States::TARGET).then(|| *self.shown.get(&index).unwrap_or(&longest)),
        );
        scratch.len()
    }

    fn become_baseline(self) {
        self.refs.baseline = Some(Baseline { screen: self.outline.screen.clone(), refs: self.shown });
    }
}

impl Refs {
    /// The part of `screen` that `scope` asks for, in at most `budget` bytes.
    pub fn snapshot(&mut self, screen: &Screen, reader: Reader, scope: &Scope, budget: usize) -> String {
        let sees_changes = reader == Reader::Holder && scope.is_whole();
        let mut view =
            View::open(self, screen, reader, if sees_changes { Since::OwnInput } else { Since::Nothing });
        let text = render::snapshot(&mut view, scope, budget);
        if reader == Reader::Holder {
            view.become_baseline();
        }
        text
    }

    /// What has changed since the holder last read, or a snapshot where that says it better.
    /// `acted_on` is expected to have the focus, so its getting it is not news.
    pub fn changes(&mut self, screen: &Screen, acted_on: Option<Key>, budget: usize) -> String {
        let mut view = View::open(self, screen, Reader::Holder, Since::OwnInput);
        let baseline = view.refs.baseline.take().filter(|it| it.screen.document == screen.document);
        let changes = baseline.and_then(|baseline| diff::changes(&baseline, &mut view, acted_on, budget));
        let text = changes.unwrap_or_else(|| render::snapshot(&mut view, &Scope::default(), budget));
        view.become_baseline();
        text
    }
}
