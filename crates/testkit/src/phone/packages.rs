//! The package manager and the activity manager.
//!
//! A test APK is any bytes whose first line is `PK package.name`, or `PK package.name split`.

use super::apps::{BROWSER, CAMERA, LAUNCHER, LOGIN, MESSAGES, SETTINGS};
use super::shell::Output;
use super::state::State;

fn option<'a>(words: &[&'a str], name: &str) -> Option<&'a str> {
    words.windows(2).find(|pair| pair[0] == name).map(|pair| pair[1])
}

fn is_system(package: &str) -> bool {
    package.starts_with("com.android.") || package.starts_with("com.google.")
}

/// The app that an intent reaches.
fn resolve(state: &State, words: &[&str]) -> Option<String> {
    let scheme = option(words, "-d").and_then(|data| data.split_once(':')).map(|(scheme, _)| scheme);
    let package =
        match (option(words, "-a").unwrap_or_default(), option(words, "-c").unwrap_or_default(), scheme) {
            _ if words.contains(&"-n") => option(words, "-n")?.split_once('/')?.0,
            ("android.settings.SETTINGS", ..) => SETTINGS,
            ("android.media.action.STILL_IMAGE_CAMERA", ..) => CAMERA,
            (_, "android.intent.category.APP_MESSAGING", _) | (.., Some("smsto")) => MESSAGES,
            (_, "android.intent.category.APP_BROWSER", _) | (.., Some("http" | "https")) => BROWSER,
            (_, "android.intent.category.LAUNCHER", _) => words.last()?,
            (.., Some("acme")) => LOGIN,
            _ => return None,
        };
    state.record.installed.get(package).cloned()
}

pub(super) fn manage(state: &mut State, words: &[&str], stdin: Vec<u8>) -> Output {
    let found = |package: &str| {
        format!("priority=0 preferredOrder=0 match=0x108000 isDefault=true\n{package}/.Main$Start\n")
    };
    let installed = &state.record.installed;
    match *words {
        ["list", "packages", ref flags @ ..] => {
            let listed = installed.iter().filter(|package| !flags.contains(&"-3") || !is_system(package));
            Output::ok(listed.map(|package| format!("package:{package}\n")).collect::<String>())
        }
        ["list", "features"] => Output::ok("feature:android.hardware.touchscreen\n"),
        ["path", package] if installed.contains(package) => {
            Output::ok(format!("package:/data/app/{package}/base.apk\n"))
        }
        ["path", _] => Output { code: 1, ..Output::default() },
        ["resolve-activity", ..] => {
            Output::ok(resolve(state, words).map_or("No activity found\n".into(), |it| found(&it)))
        }
        ["query-activities", ..] => {
            let apps = installed.iter().filter(|package| *package != LAUNCHER).enumerate();
            let listed: Vec<_> = apps
                .map(|(index, package)| format!("  Activity #{index}:\n    {}", found(package)))
                .collect();
            Output::ok(format!("{} activities found:\n{}", listed.len(), listed.concat()))
        }
        ["install", ..] => install(state, &[stdin]),
        ["install-create", ..] => {
            state.staged.clear();
            Output::ok("Success: created install session [1234]\n")
        }
        ["install-write", ..] => {
            let streamed = format!("Success: streamed {} bytes\n", stdin.len());
            state.staged.push(stdin);
            Output::ok(streamed)
        }
        ["install-commit", "1234"] => {
            let parts = std::mem::take(&mut state.staged);
            install(state, &parts)
        }
        ["install-abandon", _] => Output::ok("Success\n"),
        ["uninstall", package] if installed.contains(package) && !is_system(package) => {
            state.stop(package);
            state.record.installed.remove(package);
            Output::ok("Success\n")
        }
        ["uninstall", _] => Output { code: 1, ..Output::ok("Failure [DELETE_FAILED_INTERNAL_ERROR]\n") },
        ["clear", package] if installed.contains(package) => {
            state.stop(package);
            state.record.cleared.push(package.into());
            Output::ok("Success\n")
        }
        _ => Output::failed(1, "Failed"),
    }
}

fn install(state: &mut State, parts: &[Vec<u8>]) -> Output {
    let first_line = |part: &Vec<u8>| {
        let line = part.strip_prefix(b"PK ")?.split(|byte| *byte == b'\n').next()?;
        String::from_utf8(line.to_vec()).ok()
    };
    let Some(names) = parts.iter().map(first_line).collect::<Option<Vec<_>>>() else {
        return Output::failed(1, "Failure [INSTALL_PARSE_FAILED_NOT_APK: Failed to parse base.apk]");
    };
    let Some(base) = names.iter().find(|name| !name.ends_with(" split")) else {
        return Output::failed(
            1,
            "Failure [INSTALL_FAILED_INVALID_APK: Full install must include a base package]",
        );
    };
    state.record.installed.insert(base.clone());
    state.record.installs.push(parts.iter().map(Vec::len).collect());
    Output::ok("Success\n")
}

pub(super) fn activity(state: &mut State, words: &[&str]) -> Output {
    match *words {
        ["force-stop", package] => state.stop(package),
        ["broadcast", ..] => return Output::ok("Broadcast completed: result=0\n"),
        ["start", ..] => {
            let starting =
                format!("Starting: Intent {{ dat={} }}\n", option(words, "-d").unwrap_or_default());
            let Some(package) = resolve(state, words) else {
                let refusal = Output::failed(0, "Error: Activity not started, unable to resolve Intent");
                return Output { out: starting.into(), ..refusal };
            };
            match option(words, "-d") {
                Some(data) => state.open_link(&package, data, option(words, "sms_body")),
                None => state.open(&package),
            }
            return Output::ok(format!(
                "{starting}Status: ok\nLaunchState: WARM\nActivity: {package}/.Main\nTotalTime: 90\nWaitTime: 95\nComplete\n"
            ));
        }
        _ => return Output::failed(255, "Unknown command"),
    }
    Output::default()
}
