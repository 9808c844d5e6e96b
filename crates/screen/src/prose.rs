//! Long text from a device, a page at a time. Each line is quoted, as in a snapshot.

use std::fmt::Write;

use crate::line::{MOST_CHARS, quoted};

/// The lines of `text` from byte `offset` on, in about `budget` bytes, and where to go on from.
pub fn page_of_text(text: &str, offset: usize, budget: usize) -> String {
    const CLOSING_BYTES: usize = 80;
    let mut out = String::new();
    let mut rest = text[text.ceil_char_boundary(offset)..].trim_start_matches(['\n', '\r']);
    while !rest.is_empty() {
        let most = rest.floor_char_boundary(MOST_CHARS);
        let at_space = || rest[..most].rfind(' ').filter(|_| most < rest.len()).map(|space| space + 1);
        let end = rest[..most].find('\n').or_else(at_space).unwrap_or(most);
        let line = quoted(rest[..end].trim_end());
        if !out.is_empty() && out.len() + line.len() + CLOSING_BYTES > budget {
            let _ =
                writeln!(out, "… {} more bytes: repeat with offset={}", rest.len(), text.len() - rest.len());
            break;
        }
        if line.len() > 2 {
            let _ = writeln!(out, "{line}");
        }
        rest = rest[end..].trim_start_matches(['\n', '\r']);
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn following_the_offsets_gives_every_word_once() {
        let text = format!("Title\r\n\r\n{}\n! not a notice", "día ".repeat(3000));
        let (mut offset, mut all) = (Some(0), String::new());
        while let Some(from) = offset {
            let page = page_of_text(&text, from, 3000);
            assert!(page.len() <= 3000);
            offset = page.rsplit_once("offset=").map(|(_, number)| number.trim().parse().unwrap());
            all += &page;
        }
        assert_eq!(all.matches("día").count(), 3000);
        assert!(all.starts_with("\"Title\"\n\"día") && all.ends_with("\n\"! not a notice\"\n"));
    }
}
