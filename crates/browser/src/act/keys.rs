//! Key presses, as a US keyboard makes them.

use serde::Deserialize;
use serde_json::{Value, json};
use tapwright_core::{Fault, FaultCode};
use tapwright_device::{Cause, Chord, Landed, Modifiers};
use tapwright_screen::quoted;

use super::Outcome;
use super::deliver::Command;
use crate::visit::Visit;

/// Each key's `key` (which is also its `code`) and its `keyCode`.
const NAMED: [(&str, u8); 20] = [
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Shift", 16),
    ("Control", 17),
    ("Alt", 18),
    ("CapsLock", 20),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Insert", 45),
    ("Delete", 46),
    ("Meta", 91),
    ("ContextMenu", 93),
];

/// The character, the character with Shift, the `code` and the `keyCode`.
const PUNCTUATION: [(char, char, &str, u8); 12] = [
    (' ', ' ', "Space", 32),
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];
const INSERT: &str = "Input.insertText";
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

struct KeyCap {
    key: String,
    code: String,
    key_code: u8,
    text: String,
    shift: bool,
}

impl KeyCap {
    fn named(name: &str) -> Option<Self> {
        let function = name.strip_prefix('f').and_then(|number| number.parse::<u8>().ok());
        let function =
            function.filter(|number| (1..=12).contains(number)).map(|it| (format!("F{it}"), 111 + it));
        let listed = NAMED.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        let (key, key_code) = listed.map(|&(key, key_code)| (key.to_owned(), key_code)).or(function)?;
        let text = if key == "Enter" { "\r" } else { "" }.to_owned();
        Some(Self { code: key.clone(), key, key_code, text, shift: false })
    }

    /// The key that types `letter`, or with `shift` what it types then.
    fn typing(letter: char, shift: bool) -> Self {
        let digit = letter.to_digit(10).map(|digit| digit as usize).or_else(|| SHIFTED_DIGITS.find(letter));
        let punctuation =
            PUNCTUATION.iter().find(|&&(plain, shifted, ..)| letter == plain || letter == shifted);
        let upper = letter.to_ascii_uppercase();
        let (plain, shifted, code, key_code) = match (digit, punctuation) {
            (Some(digit), _) => {
                let plain = b'0' + digit as u8;
                (plain.into(), SHIFTED_DIGITS.as_bytes()[digit].into(), format!("Digit{digit}"), plain)
            }
            (_, Some(&(plain, shifted, code, key_code))) => (plain, shifted, code.to_owned(), key_code),
            _ if letter.is_ascii_alphabetic() => {
                (letter.to_ascii_lowercase(), upper, format!("Key{upper}"), upper as u8)
            }
            _ => (letter, letter, String::new(), 0),
        };
        let text = if shift { shifted } else { letter }.to_string();
        Self { key: text.clone(), code, key_code, text, shift: letter != plain }
    }

    fn pressed(&self, held: Modifiers) -> [Command; 2] {
        let bits = [held.alt, held.control, held.meta, held.shift || self.shift];
        let modifiers: u8 =
            bits.iter().zip([1, 2, 4, 8]).map(|(&is_held, bit)| u8::from(is_held) * bit).sum();
        let is_shortcut = held.control || held.meta;
        let event = |kind| json!({"type": kind, "key": self.key, "code": self.code, "windowsVirtualKeyCode": self.key_code, "modifiers": modifiers});
        let mut down = event("keyDown");
        if !is_shortcut && !held.alt {
            down["text"] = self.text.as_str().into();
        }
        // On macOS the menu bar runs these, and injected keys never reach it.
        let editing =
            [("a", "selectAll"), ("c", "copy"), ("v", "paste"), ("x", "cut"), ("z", "undo"), ("Z", "redo")];
        if let Some((_, command)) = editing.iter().find(|(key, _)| is_shortcut && *key == self.key) {
            down["commands"] = json!([command]);
        }
        [("Input.dispatchKeyEvent", down), ("Input.dispatchKeyEvent", event("keyUp"))]
    }
}

pub fn press(name: &str) -> Vec<Command> {
    KeyCap::named(name).into_iter().flat_map(|cap| cap.pressed(Modifiers::default())).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Manner {
    Keyed,
    /// At once, and then the last key is let go, which is what validators and searches listen for.
    Released,
    Pasted,
}

/// Replaces the selection with `text`.
pub fn typing(text: &str, manner: Manner) -> Vec<Command> {
    let pressed = |letter| KeyCap::typing(letter, false).pressed(Modifiers::default());
    let Some(last) = text.chars().next_back() else { return press("backspace") };
    if manner == Manner::Keyed && !text.contains(char::is_control) {
        return text.chars().flat_map(pressed).collect();
    }
    let [_, release] = pressed(last);
    let release = (manner != Manner::Pasted && !last.is_control()).then_some(release);
    [(INSERT, json!({"text": text}))].into_iter().chain(release).collect()
}

fn cap_of(chord: &Chord) -> Result<KeyCap, Fault> {
    let mut letters = chord.key.chars();
    match (letters.next(), letters.next(), chord.key.as_str()) {
        (Some(letter), None, _) => Ok(KeyCap::typing(letter, chord.modifiers.shift)),
        (_, _, "space" | "spacebar") => Ok(KeyCap::typing(' ', false)),
        (_, _, name) => KeyCap::named(name).ok_or_else(|| {
            let names = NAMED.map(|(key, _)| key).join(", ");
            FaultCode::Unsupported.because(format!(
                "A browser has no key {}. Give one character, Space, F1 to F12, or one of {names}. \
                 For history use navigate, and for text type_text.",
                quoted(name)
            ))
        }),
    }
}

impl Visit {
    /// Sends keys to a guard that is armed for them.
    pub(super) async fn send_keys(&self, commands: Vec<Command>) -> Result<(), Cause> {
        self.forget_proof();
        let is_one_event = commands.first().is_some_and(|(method, _)| *method == INSERT);
        let is_one_key = commands.len() <= 2;
        let sent = self.dispatch(commands).await;
        // Its one report is in, and the guard can stay armed until the next field or the end of the call.
        if is_one_event && sent.is_ok() && self.proof().began {
            return Ok(());
        }
        let delivery = self.conclude(sent).await;
        let is_whole = delivery.proof.blocked.is_none() && (is_one_key || delivery.halt.is_none());
        let arrived = delivery.proof.began && is_whole;
        delivery.verdict(arrived)
    }

    pub(super) async fn press_key(&self, chord: &Chord) -> Outcome {
        let cap = cap_of(chord)?;
        let scrolls = (32..=40).contains(&cap.key_code);
        let mut world = self.main_world().await?;
        let focus = loop {
            let focus: Value = self.arm(&world, "aimKeys", json!({"scrolls": scrolls})).await?;
            let Some(frame) = focus["frame"].as_u64() else { break focus };
            self.observe(None).await?;
            world = self.frame_world(&world, frame)?;
        };
        self.send_keys(cap.pressed(chord.modifiers).into()).await?;
        Ok(Landed { focused_field_is_public: focus["secret"] == false, ..self.settle(Some(&world)).await? })
    }
}
