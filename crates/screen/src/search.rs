//! Finds text on a screen as a person would: in any case, with any spacing, across elements.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use crate::around::{MOST_ROW_NODES, is_row};
use crate::outline::Outline;
use crate::{Node, Screen};

/// Stands between the texts of two elements.
const BOUNDARY: char = '\u{1}';
const MOST_NEIGHBOURS: usize = 12;
const MOST_PHRASE_CHARS: usize = 1000;

/// Text to look for.
#[derive(Clone, Debug)]
pub struct Phrase {
    text: String,
    pattern: Regex,
}

impl Phrase {
    /// Whether `text` can be looked for, without the cost of preparing to.
    pub fn check(text: &str) -> Result<(), String> {
        match text.trim().chars().count() {
            0 => Err("the text to look for is blank".into()),
            1..=MOST_PHRASE_CHARS => Ok(()),
            _ => Err(format!("the text to look for is longer than {MOST_PHRASE_CHARS} characters")),
        }
    }

    pub fn new(text: &str) -> Result<Self, String> {
        Self::check(text)?;
        let words: Vec<String> = text.split_whitespace().map(word_pattern).collect();
        let pattern = RegexBuilder::new(&words.join(r"[\s\x01]+")).case_insensitive(true).build();
        let pattern = pattern.map_err(|error| error.to_string())?;
        Ok(Self { text: text.trim().to_lowercase(), pattern })
    }

    pub fn is_on(&self, screen: &Screen) -> bool {
        self.pattern.is_match(&joined(&screen.nodes).0)
    }

    pub fn is_in_view(&self, screen: &Screen) -> bool {
        screen.in_view.iter().any(|part| self.pattern.is_match(&joined(&screen.nodes[part.clone()]).0))
    }
}

/// A word may span elements only beside punctuation, so that "1" and "2" do not read as "12".
fn word_pattern(word: &str) -> String {
    let mut pattern = String::new();
    let mut previous: Option<char> = None;
    for letter in word.chars() {
        let may_split = |letter: char| !letter.is_alphanumeric() || letter >= '\u{2e80}';
        if previous.is_some_and(|previous| may_split(previous) || may_split(letter)) {
            pattern.push_str(r"\x01*");
        }
        match letter {
            '\'' | '’' => pattern.push_str("['’]"),
            _ => pattern.push_str(&regex::escape(letter.encode_utf8(&mut [0; 4]))),
        }
        previous = Some(letter);
    }
    pattern
}

/// All names and values in one string, and where each node's part starts.
fn joined(nodes: &[Node]) -> (String, Vec<usize>) {
    let (mut text, mut starts) = (String::new(), Vec::with_capacity(nodes.len()));
    for node in nodes {
        starts.push(text.len());
        for part in [Some(node.name.as_str()), node.shown_value()].into_iter().flatten() {
            text.push_str(part);
            text.push(BOUNDARY);
        }
    }
    (text, starts)
}

/// The nodes in `range` where the phrase starts, or that have it as their role or in an attribute.
pub(crate) fn matches(screen: &Screen, phrase: &Phrase, range: Range<usize>) -> Vec<usize> {
    let nodes = &screen.nodes[range.clone()];
    let (text, starts) = joined(nodes);
    let by_text = phrase
        .pattern
        .find_iter(&text)
        .map(|found| starts.partition_point(|&start| start <= found.start()) - 1);
    let describes = |node: &Node| {
        node.role == phrase.text || node.attributes.iter().any(|(_, text)| phrase.pattern.is_match(text))
    };
    let by_description = (0..nodes.len()).filter(|&index| describes(&nodes[index]));
    let mut found: Vec<usize> = by_text.chain(by_description).map(|index| range.start + index).collect();
    found.sort_unstable();
    found.dedup();
    found
}

/// What to show with a match so that it can be acted on: its row, or its closest neighbours.
pub(crate) fn setting(outline: &Outline, index: usize) -> Range<usize> {
    let within = |root, most| outline.screen.subtree_within(root, most);
    let lineage = || std::iter::once(index).chain(outline.ancestors(index));
    let row =
        lineage().find(|&above| is_row(&outline.nodes[above])).and_then(|row| within(row, MOST_ROW_NODES));
    let card =
        || lineage().take_while(|&above| above != 0).map_while(|above| within(above, MOST_NEIGHBOURS)).last();
    row.or_else(card).unwrap_or(index..index + 1)
}
