//! The phone's programs, with Android's own wording and its habit of exiting 0 after a failure.

use super::packages;
use super::shell::Output;
use super::state::{NATURAL_SIZE, State};
use super::view;

const KEY_NAMES: [(&str, u32); 5] = [("HOME", 3), ("BACK", 4), ("POWER", 26), ("ENTER", 66), ("WAKEUP", 224)];

pub(super) fn run(state: &mut State, words: &[&str], stdin: Vec<u8>, has_tty: bool) -> Output {
    match *words {
        ["echo", ref rest @ ..] => Output::ok(rest.join(" ") + "\n"),
        ["grep", "-E", pattern] => {
            let text = String::from_utf8_lossy(&stdin);
            let matches = |line: &&str| pattern.split('|').any(|word| line.contains(word));
            Output::ok(text.split_inclusive('\n').filter(matches).collect::<String>())
        }
        ["cat", "/proc/sys/kernel/random/boot_id"] => Output::ok(format!("boot-of-{}\n", state.serial)),
        ["cat", path] => match state.files.get(path) {
            Some(content) => Output::ok(content.clone()),
            None => Output::failed(1, format!("cat: {path}: No such file or directory")),
        },
        ["rm", .., path] => {
            state.files.remove(path);
            state.record.files.remove(path);
            Output::default()
        }
        ["getprop", name] => Output::ok(state.properties.get(name).cloned().unwrap_or_default() + "\n"),
        ["setprop", name, value] => {
            state.properties.insert(name.into(), value.into());
            Output::default()
        }
        ["settings", "get", _, name] => {
            Output::ok(format!("{}\n", state.record.settings.get(name).map_or("null", String::as_str)))
        }
        ["settings", "put", _, name, value] => {
            state.record.settings.insert(name.into(), value.into());
            if state.record.settings["accelerometer_rotation"] == "0" {
                state.conditions.rotation = state.record.settings["user_rotation"].parse().unwrap_or(0);
            }
            Output::default()
        }
        ["cmd", "uimode", "night", ref mode @ ..] => {
            let night = state.record.settings.entry("night".into()).or_default();
            mode.iter().for_each(|mode| *night = (*mode).into());
            Output::ok(format!("Night mode: {night}\n"))
        }
        ["appops", "set", _, "android:mock_location", mode] => {
            state.record.settings.insert("mock_location".into(), mode.into());
            Output::default()
        }
        ["cmd", "location", "providers", verb, "gps", ref rest @ ..] => location(state, verb, rest),
        ["wm", "size"] => Output::ok(format!("Physical size: {}x{}\n", NATURAL_SIZE.0, NATURAL_SIZE.1)),
        ["wm", "density"] => Output::ok("Physical density: 320\n"),
        ["wm", "dismiss-keyguard"] => Output::default(),
        ["input", ref rest @ ..] => input(state, rest),
        ["uiautomator", "dump", ref rest @ ..] => dump(state, rest.last().copied(), has_tty),
        ["screencap", .., "-p"] | ["screencap", "-p", ..] => Output::ok(view::picture(state, "png")),
        ["dumpsys", service, ..] => Output::ok(dumpsys(state, service)),
        ["logcat", ..] => {
            Output::ok(state.record.log.iter().map(|line| format!("{line}\n")).collect::<String>())
        }
        ["content", "query", "--uri", "content://sms", ..] => sms_rows(state),
        ["pm", ref rest @ ..] | ["cmd", "package", ref rest @ ..] => packages::manage(state, rest, stdin),
        ["am", ref rest @ ..] => packages::activity(state, rest),
        ["pidof", package] if state.record.running.contains(package) => Output::ok("4321\n"),
        ["pidof", _] => Output { code: 1, ..Output::default() },
        _ => Output::failed(127, format!("/system/bin/sh: {}: inaccessible or not found", words.join(" "))),
    }
}

fn location(state: &mut State, verb: &str, rest: &[&str]) -> Output {
    if state.record.settings.get("mock_location").is_none_or(|mode| mode != "allow") {
        return Output::failed(
            255,
            "java.lang.SecurityException: uid 2000 not allowed to perform MOCK_LOCATION",
        );
    }
    match (verb, rest) {
        ("set-test-provider-location", ["--location", place]) => {
            state.record.location = Some((*place).into())
        }
        ("remove-test-provider", _) => state.record.location = None,
        _ => {}
    }
    Output::default()
}

fn input(state: &mut State, words: &[&str]) -> Output {
    if state.conditions.forbids_input {
        return Output::failed(
            255,
            "java.lang.SecurityException: Injecting input events requires INJECT_EVENTS permission",
        );
    }
    let numbers: Vec<i32> =
        words.iter().filter_map(|word| word.parse::<f64>().ok()).map(|it| it as i32).collect();
    let code = |word: &&str| {
        let named = KEY_NAMES.iter().find(|(name, _)| *name == word.trim_start_matches("KEYCODE_"));
        named.map(|(_, code)| *code).or(word.parse().ok())
    };
    match (words, &numbers[..]) {
        (["tap", ..], &[x, y]) => _ = state.touch((x, y), (x, y), 0),
        (["swipe", ..], &[x, y, to_x, to_y, ref time @ ..]) => {
            state.touch((x, y), (to_x, to_y), time.first().map_or(300, |millis| *millis as u64));
        }
        (["keyevent" | "keycombination", keys @ ..], _) => {
            keys.iter().filter_map(code).for_each(|code| _ = state.press(code));
        }
        (["text", text], _) if text.is_ascii() => state.type_keys(&text.replace("%s", " ")),
        (["text", _], _) => {
            return Output::failed(
                255,
                "java.lang.NullPointerException: Attempt to get length of null array",
            );
        }
        _ => return Output::ok("Error: Unknown command\n"),
    }
    Output::default()
}

fn dump(state: &mut State, path: Option<&str>, has_tty: bool) -> Output {
    if state.record.resident_running {
        return Output::failed(137, "Killed");
    } else if state.conditions.dump_fails {
        return Output::failed(0, "ERROR: could not get idle state.");
    }
    let path = path.filter(|path| path.starts_with('/')).unwrap_or("/sdcard/window_dump.xml");
    let (xml, done) = (view::android_xml(state, false), format!("UI hierchary dumped to: {path}\n"));
    if path != "/dev/tty" {
        state.write_file(path, xml.clone().into());
    }
    Output::ok(if path == "/dev/tty" && has_tty { xml + &done } else { done })
}

fn dumpsys(state: &State, service: &str) -> String {
    let (conditions, app, (width, height)) = (&state.conditions, &state.record.foreground, state.size());
    let (locked, keyboard) = (conditions.locked, state.shows_keyboard());
    match service {
        "window" => format!(
            "  Window #0 Window{{2f953d5 u0 {app}/{app}.Main}}:\n      fl=LAYOUT_IN_SCREEN {}HARDWARE_ACCELERATED\n    \
             isVisible=true\n  mCurrentFocus=Window{{2f953d5 u0 {app}/{app}.Main}}\n    \
             InsetsSource id=3 type=ime frame=[0,{}][{width},{height}] visible={keyboard} flags=\n    \
             mDreamingLockscreen={locked}\n      screenState=SCREEN_STATE_{}\n      KeyguardStateMonitor\n        \
             mIsShowing={locked}\n        mInputRestricted={locked}\n",
            if conditions.secure { "SECURE " } else { "" },
            state.keyboard_top(),
            if conditions.asleep { "OFF" } else { "ON" },
        ),
        "input_method" => format!("  mInputShown={keyboard}\n"),
        "display" => format!(
            "  mViewports=[DisplayViewport{{type=INTERNAL, valid=true, isActive=true, displayId=0, \
             uniqueId='local:1', orientation={}, deviceWidth={width}, deviceHeight={height}}}]\n",
            conditions.rotation
        ),
        "location" => state
            .record
            .location
            .iter()
            .map(|at| format!("last location=Location[gps {at} mock]\n"))
            .collect(),
        _ => format!("Can't find service: {service}\n"),
    }
}

fn sms_rows(state: &State) -> Output {
    if state.conditions.hides_sms {
        return Output::failed(
            0,
            "Error while accessing provider:sms\njava.lang.SecurityException: Permission Denial",
        );
    }
    let rows = state.record.sms.iter().enumerate().rev().enumerate().map(|(row, (index, sms))| {
        let (id, kind) = (index + 1, if sms.sent { 2 } else { 5 });
        format!("Row: {row} _id={id}, type={kind}, address={}, body={}\n", sms.to, sms.text)
    });
    Output::ok(if state.record.sms.is_empty() {
        "No result found.\n".into()
    } else {
        rows.collect::<String>()
    })
}
