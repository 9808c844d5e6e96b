//! The shell path: a command on the phone for each reading and each input. It needs nothing installed.

use tapwright_core::{Fault, FaultCode};
use tapwright_screen::Bounds;

use super::adb::{Link, Output, command, complaint};
use super::dump::{self, Dump};
use super::keys::keys;
use crate::driver::{Gesture, unknown};
use crate::tree::{Area, Display, Element, Reading};

/// `input` types slowly, and sends a key for each character that it deletes.
const MOST_TYPED_CHARS: usize = 1000;
const WINDOW_STATE: &str = "wm size; dumpsys input_method | grep -E mInputShown; dumpsys window | grep -E \
                            'Lockscreen|mIsShowing|mInputRestricted|screenState|type=ime|ITYPE_IME'";

/// What the window manager says.
pub(super) struct WindowState(String);

impl WindowState {
    pub async fn read(link: Link) -> Result<Self, Fault> {
        Ok(Self(link.script(WINDOW_STATE).await?.text()))
    }

    pub fn is_locked(&self) -> bool {
        let says = |fact: &str| self.0.contains(fact);
        says("mShowingLockscreen=true")
            || says("mDreamingLockscreen=true")
            || says("mIsShowing=true") && says("mInputRestricted=true")
    }

    pub fn is_asleep(&self) -> bool {
        self.0.contains("screenState=SCREEN_STATE_OFF")
    }

    /// An override comes after the physical size, and wins. Neither follows the rotation.
    pub fn size(&self, rotation: u8) -> Option<(i32, i32)> {
        let (width, height) = self
            .0
            .lines()
            .filter_map(|line| line.split_once(" size: ")?.1.trim().split_once('x'))
            .next_back()?;
        let (width, height) = (width.parse().ok()?, height.parse().ok()?);
        Some(if rotation % 2 == 1 { (height, width) } else { (width, height) })
    }

    /// Before Android 11 the keyboard's place is not told, and it is taken to fill the lower half.
    fn keyboard(&self, (width, height): (i32, i32)) -> Option<Bounds> {
        let insets =
            self.0.lines().filter(|line| line.contains("InsetsSource ") && line.contains("visible=true"));
        let frame = insets
            .filter_map(|line| dump::bounds(line.split_once(" frame=")?.1))
            .find(|frame| frame.area() > 0);
        let lower_half = Bounds { left: 0, top: height / 2, right: width, bottom: height };
        self.0.contains("mInputShown=true").then(|| frame.unwrap_or(lower_half))
    }
}

pub(super) fn unreadable(reason: impl std::fmt::Display) -> Fault {
    FaultCode::DeviceBusy.because(format!(
        "The phone's screen could not be read: {reason}. It may be animating, or another automation tool may be running. Try again, or use screenshot."
    ))
}

pub(super) async fn read(link: Link) -> Result<Reading, Fault> {
    // A dump to a file would leave the last screen there when this one fails.
    let dumping = link.exec(&["uiautomator", "dump", "/dev/tty"], tokio::io::empty());
    let (text, state) = tokio::try_join!(dumping, WindowState::read(link))?;
    let dump = match Dump::parse(&text) {
        Err(_) if state.is_asleep() => Dump { rotation: 0, windows: Vec::new() },
        Ok(dump) if dump.windows.is_empty() && !state.is_asleep() => {
            return Err(unreadable("it showed no window"));
        }
        dump => dump.map_err(unreadable)?,
    };
    let size = state.size(dump.rotation).ok_or_else(|| unreadable("its size is unknown"))?;
    let app = dump.windows.first().map(|(package, _)| package.to_string()).unwrap_or_default();
    let display = Display {
        app,
        size,
        density: 1.0,
        locked: state.is_locked(),
        asleep: state.is_asleep(),
        settled: true,
    };
    Ok(dump.into_reading(display, "", state.keyboard(size)))
}

pub(super) fn forbidden() -> Fault {
    FaultCode::ToolFailed.because("The phone forbids input over adb. In Developer options, turn on \"USB debugging (Security settings)\".")
}

/// `input` says nothing when it works, and nothing when its event is dropped.
fn check(output: &Output, reason: impl Fn(&str) -> String) -> Result<(), Fault> {
    match output.text() {
        text if text.contains("INJECT_EVENTS") => Err(forbidden()),
        text if output.code != 0 || text.contains("Error") => {
            Err(unknown(format!("The phone's input command failed: {}", reason(&text))))
        }
        _ => Ok(()),
    }
}

pub(super) async fn send(link: Link, gesture: &Gesture) -> Result<(), Fault> {
    let line = match *gesture {
        Gesture::Tap { at: (x, y), count } => vec![format!("input tap {x} {y}"); count.into()].join(" && "),
        Gesture::Stroke { from, to, millis } => {
            format!("input swipe {} {} {} {} {millis}", from.0, from.1, to.0, to.1)
        }
        Gesture::Key(ref chord) => {
            let keys = keys(chord)?;
            let held: String = keys.held.iter().map(|(code, _)| format!("{code} ")).collect();
            format!(
                "input {} {held}{}",
                if held.is_empty() { "keyevent" } else { "keycombination" },
                keys.code
            )
        }
    };
    check(&link.script(&line).await?, complaint)
}

pub(super) fn can_type(text: &str) -> bool {
    text.len() <= MOST_TYPED_CHARS && text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}

pub(super) async fn replace_text(link: Link, field: &Element, text: &str) -> Result<(), Fault> {
    // The cursor could be anywhere, so delete on both sides of it.
    let old = field.contents().chars().count();
    let clear = (old > 0).then(|| format!("input keyevent{}{}", " 67".repeat(old), " 112".repeat(old)));
    // `input` turns "%s" into a space, and has no escape for it.
    let pieces =
        text.split_inclusive('%').map(|piece| command(&["input", "text", &piece.replace(' ', "%s")]));
    let steps: Vec<String> = clear.into_iter().chain(pieces).collect();
    if steps.is_empty() {
        return Ok(());
    }
    check(&link.script(&steps.join(" && ")).await?, |_| {
        "its words are withheld, as they may repeat the text".into()
    })
}

/// Whether a window that is showing forbids screenshots.
pub(super) fn has_secure_window(windows: &str) -> bool {
    const FLAG_SECURE: u32 = 0x2000;
    let is_secure = |line: &str| {
        let flags = line.split_once(" fl=").map_or("", |(_, flags)| flags);
        let hex = flags
            .strip_prefix('#')
            .and_then(|flags| u32::from_str_radix(flags.split([' ', '}']).next()?, 16).ok());
        hex.is_some_and(|flags| flags & FLAG_SECURE != 0)
            || flags.split([' ', '}']).any(|flag| flag == "SECURE")
    };
    let shows = |window: &&str| {
        ["isVisible=true", "isOnScreen=true", "isReadyForDisplay()=true"].iter().any(|it| window.contains(it))
    };
    windows.split("Window #").filter(shows).any(|window| window.lines().any(is_secure))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overridden_size_wins_and_turns_with_the_screen() {
        let state = WindowState("Physical size: 1440x3120\nOverride size: 1080x2340\n".into());
        assert_eq!((state.size(0), state.size(3)), (Some((1080, 2340)), Some((2340, 1080))));
    }

    #[test]
    fn only_a_showing_window_with_the_flag_is_secure() {
        for (windows, secure) in [
            ("Window #1\n  fl=LAYOUT_IN_SCREEN SECURE\n isVisible=true", true),
            ("Window #1\n mAttrs=WM.LayoutParams{ty=1 fl=#81812100 wanim=0x1}\n isOnScreen=true", true),
            ("Window #1\n ty=SECURE_SYSTEM_OVERLAY\n  fl=NOT_FOCUSABLE\n isVisible=true", false),
            ("Window #1\n  fl=SECURE\n isVisible=false\nWindow #2\n isVisible=true", false),
        ] {
            assert_eq!(has_secure_window(windows), secure, "{windows}");
        }
    }
}
