//! A key with its modifiers, in one spelling for every driver.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modifiers {
    pub alt: bool,
    pub control: bool,
    pub meta: bool,
    pub shift: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chord {
    pub modifiers: Modifiers,
    /// One character, or a name in lower case with nothing between its words: `enter`, `arrowup`,
    /// `pagedown`, `f5`, `back`, `volumeup`. Each driver knows which names its device has.
    pub key: String,
}

impl FromStr for Chord {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = if text == " " { "space".to_owned() } else { text.trim().to_lowercase() };
        let mut modifiers = Modifiers::default();
        let mut key = lower.as_str();
        while let Some((modifier, rest)) = key.split_once(['+', '-']).filter(|(_, rest)| !rest.is_empty()) {
            match modifier.trim() {
                "alt" | "option" => modifiers.alt = true,
                "control" | "ctrl" => modifiers.control = true,
                "meta" | "cmd" | "command" => modifiers.meta = true,
                "shift" => modifiers.shift = true,
                _ => break,
            }
            key = rest.trim();
        }
        let name = if key.chars().count() == 1 { key.to_owned() } else { key.replace([' ', '_', '-'], "") };
        let key = match name.trim_start_matches("keycode") {
            "" => return Err("key is blank; give a name such as \"Enter\" or \"Control+a\"".into()),
            "return" => "enter".into(),
            "esc" => "escape".into(),
            "del" => "delete".into(),
            arrow @ ("up" | "down" | "left" | "right") => format!("arrow{arrow}"),
            other => other.into(),
        };
        Ok(Self { modifiers, key })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_names_the_same_key() {
        let parse = |text: &str| text.parse::<Chord>().unwrap();
        for (text, key) in
            [(" ENTER ", "enter"), ("Page-Down", "pagedown"), ("KEYCODE_VOLUME_UP", "volumeup"), ("+", "+")]
        {
            assert_eq!(parse(text), Chord { modifiers: Modifiers::default(), key: key.into() });
        }
        let control_shift = Modifiers { control: true, shift: true, ..Modifiers::default() };
        assert_eq!(parse("Ctrl + Shift + Up"), Chord { modifiers: control_shift, key: "arrowup".into() });
        assert_eq!(parse("control+shift++"), Chord { modifiers: control_shift, key: "+".into() });
        assert!("".parse::<Chord>().is_err());
    }
}
