//! The grammar of one line: `role "name" [ref] attribute="text" state`. Whatever came from a screen
//! is inside quotes, so it cannot pass for a line, a ref or a state of ours.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use crate::{Node, Ref, States};

/// Longer text is cut, so that no one line can fill a snapshot. `read_text` gives all of it.
pub(crate) const MOST_CHARS: usize = 1000;

/// `text` as a JSON string, cut at a length that suits one line or one message.
pub fn quoted(text: &str) -> String {
    let mut out = String::new();
    write_quoted(&mut out, text);
    out
}

fn write_quoted(out: &mut String, text: &str) {
    let mut letters = text.chars();
    out.push('"');
    for letter in letters.by_ref().take(MOST_CHARS) {
        match letter {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            // JSON leaves line separators and direction overrides bare, and readers obey them.
            '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                let _ = write!(out, "\\u{:04x}", u32::from(letter));
            }
            _ => out.push(letter),
        }
    }
    out.push('"');
    let cut = letters.count();
    if cut > 0 {
        let _ = write!(out, " (+{cut} characters)");
    }
}

fn write_attribute(out: &mut String, name: &str, text: &str) {
    let _ = write!(out, " {name}=");
    write_quoted(out, text);
}

pub(crate) fn write_node(out: &mut String, node: &Node, reference: Option<Ref>) {
    // A page chooses its roles, so only a plain word may stand outside quotes.
    let is_word = node.role.len() <= 24 && node.role.bytes().all(|byte| byte.is_ascii_lowercase());
    out.push_str(if is_word { &node.role } else { "generic" });
    if !node.name.is_empty() {
        out.push(' ');
        write_quoted(out, &node.name);
    }
    if let Some(reference) = reference {
        let _ = write!(out, " [{reference}]");
    }
    if let Some(value) = node.shown_value() {
        write_attribute(out, "value", value);
    }
    for (name, text) in &node.attributes {
        write_attribute(out, name, text);
    }
    for (state, _) in node.states.difference(States::UNWRITTEN).iter_names() {
        out.push(' ');
        out.extend(state.chars().map(|letter| letter.to_ascii_lowercase()));
    }
    out.push('\n');
}

/// Something that happened beside the screen, such as a dialog, a download or a failed request.
/// It is written as `! kind "text" attribute="text"`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice(String);

impl Notice {
    pub fn new(kind: &'static str, text: &str) -> Self {
        Self(format!("! {kind} {}", quoted(text)))
    }

    pub fn kind(&self) -> &str {
        self.0.split(' ').nth(1).unwrap_or_default()
    }

    #[must_use]
    pub fn with(mut self, name: &'static str, text: impl AsRef<str>) -> Self {
        write_attribute(&mut self.0, name, text.as_ref());
        self
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}
