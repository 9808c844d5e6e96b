//! A screen with the indexes that make climbing and comparing cheap.

use std::cell::OnceCell;

use compact_str::CompactString;
use foldhash::HashMap;

use crate::{Node, Screen, States};

pub(crate) struct Outline<'a> {
    pub screen: &'a Screen,
    pub nodes: &'a [Node],
    parents: OnceCell<Vec<u32>>,
    twins: OnceCell<HashMap<(CompactString, CompactString), Vec<usize>>>,
}

impl<'a> Outline<'a> {
    pub fn of(screen: &'a Screen) -> Self {
        Self { screen, nodes: &screen.nodes, parents: OnceCell::new(), twins: OnceCell::new() }
    }

    /// The indexes of a node's ancestors, nearest first.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        let parents = self.parents.get_or_init(|| self.find_parents());
        let parent = |&child: &usize| Some(parents[child] as usize).filter(|&parent| parent != child);
        std::iter::successors(Some(index), parent).skip(1)
    }

    fn find_parents(&self) -> Vec<u32> {
        let mut open: Vec<u32> = Vec::new();
        let parent_of = |(node, index): (&Node, u32)| {
            while open.pop_if(|last| self.nodes[*last as usize].depth >= node.depth).is_some() {}
            let parent = open.last().copied().unwrap_or(index);
            open.push(index);
            parent
        };
        self.nodes.iter().zip(0..).map(parent_of).collect()
    }

    /// How far a node's line is indented. The root's children start at the margin, to save room.
    pub fn indent(&self, index: usize) -> usize {
        const MOST_LEVELS: usize = 24;
        let levels = self.ancestors(index).filter(|&above| above != 0 && self.nodes[above].has_line());
        levels.take(MOST_LEVELS).count() * 2
    }

    /// Every target that has the role and name of `like`, in reading order.
    pub fn twins(&self, like: &Node) -> &[usize] {
        let groups = self.twins.get_or_init(|| {
            let mut groups = HashMap::<_, Vec<_>>::default();
            for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.is(States::TARGET)) {
                groups.entry((node.role.clone(), node.name.clone())).or_default().push(index);
            }
            groups
        });
        groups.get(&(like.role.clone(), like.name.clone())).map_or(&[], Vec::as_slice)
    }
}
