//! Key names as Android's key codes.

use tapwright_core::{Fault, FaultCode};
use tapwright_device::Chord;

#[rustfmt::skip]
const NAMED: &[(&str, u32)] = &[
    ("home", 3), ("back", 4), ("arrowup", 19), ("arrowdown", 20), ("arrowleft", 21), ("arrowright", 22),
    ("dpadup", 19), ("dpaddown", 20), ("dpadleft", 21), ("dpadright", 22), ("dpadcenter", 23),
    ("volumeup", 24), ("volumedown", 25), ("power", 26), ("camera", 27), (",", 55), (".", 56), ("tab", 61),
    ("space", 62), ("enter", 66), ("backspace", 67), ("-", 69), ("=", 70), ("/", 76), ("@", 77), ("+", 81),
    ("menu", 82), ("search", 84), ("playpause", 85), ("pageup", 92), ("pagedown", 93), ("escape", 111),
    ("delete", 112), ("end", 123), ("mute", 164), ("recents", 187), ("appswitch", 187), ("sleep", 223),
    ("wakeup", 224),
];

pub(super) struct Keys {
    pub code: u32,
    /// The key code and the meta-state bit of each modifier that is held.
    pub held: Vec<(u32, u32)>,
}

pub(super) fn keys(chord: &Chord) -> Result<Keys, Fault> {
    let code = match *chord.key.as_bytes() {
        [digit @ b'0'..=b'9'] => Some(7 + u32::from(digit - b'0')),
        [letter @ b'a'..=b'z'] => Some(29 + u32::from(letter - b'a')),
        _ => NAMED.iter().find(|(name, _)| *name == chord.key).map(|(_, code)| *code),
    };
    let code = code.ok_or_else(|| {
        let names: Vec<_> = NAMED.iter().map(|(name, _)| *name).filter(|name| name.len() > 1).collect();
        FaultCode::ValueRefused.because(format!(
            "Android has no such key. Give a letter, a digit or one of: {}.",
            names.join(", ")
        ))
    })?;
    let held = chord.modifiers;
    let modifiers = [
        (held.shift, (59, 0x41)),
        (held.alt, (57, 0x12)),
        (held.control, (113, 0x3000)),
        (held.meta, (117, 0x30000)),
    ];
    Ok(Keys {
        code,
        held: modifiers.into_iter().filter_map(|(is_held, key)| is_held.then_some(key)).collect(),
    })
}
