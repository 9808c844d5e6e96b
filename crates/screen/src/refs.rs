//! A device's refs: which element each names, and whether it still does.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::meaning::{Meaning, Since};
use crate::outline::Outline;
use crate::{Key, Ref, Screen, States};

/// Older refs are forgotten, which makes them stale, so that memory stays flat.
const MOST_REFS: usize = 10_000;
const MOST_REFS_OF_AN_ELEMENT: usize = 4;

/// Why a ref names nothing on a screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unresolved {
    Unknown,
    OtherDocument,
    /// The element with this key is gone or hidden.
    Gone(Key),
    /// The element is there, and its name or its row says something else.
    Changed,
    Ambiguous,
}

struct Binding {
    document: u64,
    key: Key,
    meaning: Meaning,
}

/// The screen that the holder last read, and the refs that it showed, by node index.
pub(crate) struct Baseline {
    pub screen: Screen,
    pub refs: HashMap<usize, Ref>,
}

pub struct Refs {
    next: u64,
    bindings: BTreeMap<Ref, Binding>,
    by_element: HashMap<(u64, Key), Vec<Ref>>,
    pub(crate) baseline: Option<Baseline>,
}

/// A ref found on a screen.
pub(crate) struct Found {
    pub reference: Ref,
    pub index: usize,
    pub meaning: Meaning,
}

impl Refs {
    pub fn starting_at(number: u64) -> Self {
        Self { next: number, bindings: BTreeMap::new(), by_element: HashMap::default(), baseline: None }
    }

    /// Every ref given out so far is below this number.
    pub fn next_number(&self) -> u64 {
        self.next
    }

    /// Makes the next answer a whole snapshot, as a new holder needs. Refs stay.
    pub fn forget_baseline(&mut self) {
        self.baseline = None;
    }

    /// The index of the node that `reference` names on `screen`.
    pub fn resolve(&self, reference: Ref, screen: &Screen, since: Since) -> Result<usize, Unresolved> {
        let binding = self.bindings.get(&reference).ok_or(Unresolved::Unknown)?;
        if binding.document != screen.document {
            return Err(Unresolved::OtherDocument);
        }
        let outline = Outline::of(screen);
        if let Some(index) = screen.nodes.iter().position(|node| node.key == binding.key) {
            let holds = binding.meaning.holds(&Meaning::of(&outline, index), since);
            return if holds { Ok(index) } else { Err(Unresolved::Changed) };
        }
        let followed = self.follow_remade(&outline, since, |other| other == reference).pop();
        followed.map_or(Err(Unresolved::Gone(binding.key)), |found| found.map(|found| found.index))
    }

    /// Every ref that names something on the screen.
    pub(crate) fn find_all(&self, outline: &Outline, since: Since) -> Vec<Found> {
        let (mut found, mut present) = (Vec::new(), HashSet::default());
        for (index, node) in outline.nodes.iter().enumerate().filter(|(_, node)| node.is(States::TARGET)) {
            let Some(refs) = self.by_element.get(&(outline.screen.document, node.key)) else { continue };
            present.extend(refs.iter().copied());
            let meaning = Meaning::of(outline, index);
            let holding =
                refs.iter().rfind(|reference| self.bindings[reference].meaning.holds(&meaning, since));
            found.extend(holding.map(|&reference| Found { reference, index, meaning }));
        }
        let mut taken: HashSet<usize> = found.iter().map(|found| found.index).collect();
        let followed = self.follow_remade(outline, since, |reference| !present.contains(&reference));
        found.extend(followed.into_iter().flatten().filter(|found| taken.insert(found.index)));
        found
    }

    /// Follows the baseline's `lost` refs to the elements that a re-render made in their place.
    fn follow_remade(
        &self,
        new: &Outline,
        since: Since,
        lost: impl Fn(Ref) -> bool,
    ) -> Vec<Result<Found, Unresolved>> {
        let Some(baseline) = self.baseline.as_ref().filter(|it| it.screen.document == new.screen.document)
        else {
            return Vec::new();
        };
        let old = Outline::of(&baseline.screen);
        let mut groups = HashMap::default();
        let lost = baseline.refs.iter().filter(|(_, reference)| lost(**reference));
        lost.filter_map(|(&index, &reference)| {
            let binding = self.bindings.get(&reference)?;
            let node = &old.nodes[index];
            let (before, after) = (old.twins(node), new.twins(node));
            let remade = groups
                .entry((&node.role, &node.name))
                .or_insert_with(|| Remade::among(&old, before, new, after));
            let same_place =
                (before.len() == after.len()).then(|| after[before.partition_point(|&twin| twin < index)]);
            let successor = remade.successor(&binding.meaning, same_place, since)?;
            Some(successor.map(|(index, meaning)| Found { reference, index, meaning }))
        })
        .collect()
    }

    /// Records that the holder has seen the element as it now is.
    pub(crate) fn refresh(&mut self, found: Found, screen: &Screen) {
        let key = screen.nodes[found.index].key;
        let Some(binding) = self.bindings.get_mut(&found.reference) else { return };
        if binding.key == key {
            binding.meaning.refresh(found.meaning);
        } else if let Some(mut binding) = self.remove(found.reference) {
            binding.key = key;
            binding.meaning.refresh(found.meaning);
            self.insert(found.reference, binding);
        }
    }

    pub(crate) fn bind(&mut self, outline: &Outline, index: usize) -> Ref {
        let reference = Ref(self.next);
        self.next += 1;
        let (document, key) = (outline.screen.document, outline.nodes[index].key);
        self.insert(reference, Binding { document, key, meaning: Meaning::of(outline, index) });
        if self.bindings.len() > MOST_REFS {
            self.evict();
        }
        reference
    }

    /// Forgets the older half, except what the holder has in front of it.
    fn evict(&mut self) {
        let shown = self.baseline.iter().flat_map(|baseline| baseline.refs.values().copied());
        let mut shown: Vec<Ref> = shown.collect();
        shown.sort_unstable();
        let kept = &shown[shown.len().saturating_sub(MOST_REFS / 4)..];
        let older = self.bindings.keys().take(MOST_REFS / 2).filter(|old| kept.binary_search(old).is_err());
        for reference in older.copied().collect::<Vec<_>>() {
            self.remove(reference);
        }
    }

    fn insert(&mut self, reference: Ref, binding: Binding) {
        let refs = self.by_element.entry((binding.document, binding.key)).or_default();
        refs.push(reference);
        let crowded_out = (refs.len() > MOST_REFS_OF_AN_ELEMENT).then(|| refs[0]);
        self.bindings.insert(reference, binding);
        crowded_out.and_then(|oldest| self.remove(oldest));
    }

    fn remove(&mut self, reference: Ref) -> Option<Binding> {
        let binding = self.bindings.remove(&reference)?;
        let element = (binding.document, binding.key);
        let refs = self.by_element.get_mut(&element)?;
        refs.retain(|other| *other != reference);
        if refs.is_empty() {
            self.by_element.remove(&element);
        }
        Some(binding)
    }
}

/// Among elements of one role and name, those that went and those that came.
struct Remade {
    went: Vec<Meaning>,
    came: Vec<(usize, Meaning)>,
}

impl Remade {
    fn among(old: &Outline, before: &[usize], new: &Outline, after: &[usize]) -> Self {
        let only_in =
            |outline: &Outline, twins: &[usize], other: &Outline, other_twins: &[usize]| -> Vec<_> {
                let shared: HashSet<Key> = other_twins.iter().map(|&twin| other.nodes[twin].key).collect();
                let own = twins.iter().filter(|&&twin| !shared.contains(&outline.nodes[twin].key));
                own.map(|&twin| (twin, Meaning::of(outline, twin))).collect()
            };
        let went = only_in(old, before, new, after).into_iter().map(|(_, meaning)| meaning).collect();
        Self { went, came: only_in(new, after, old, before) }
    }

    /// The one in the same place if it says the same, or else the only one that does.
    fn successor(
        &self,
        was: &Meaning,
        same_place: Option<usize>,
        since: Since,
    ) -> Option<Result<(usize, Meaning), Unresolved>> {
        let in_place =
            same_place.and_then(|place| self.came.binary_search_by_key(&place, |(index, _)| *index).ok());
        if let Some(found) = in_place.map(|at| &self.came[at]).filter(|(_, new)| was.carries_to(new, since)) {
            return Some(Ok(found.clone()));
        }
        let mut alike = self.came.iter().filter(|(_, new)| was.carries_to(new, since));
        let first = alike.next()?;
        let claimants = self.went.iter().filter(|other| other.carries_to(&first.1, since)).count();
        Some(if alike.next().is_none() && claimants <= 1 {
            Ok(first.clone())
        } else {
            Err(Unresolved::Ambiguous)
        })
    }
}
