//! Finding apps by the names that people use, and opening, closing and removing them.

use std::time::Duration;

use tapwright_core::{Fault, FaultCode};
use tapwright_device::Landed;
use tapwright_screen::quoted;
use tokio::time::Instant;

use super::adb::{Link, command, complaint};
use super::handset::AndroidHandset;
use super::shell::WindowState;
use crate::driver::{Hand, Handset, locked, look, risk, unknown};
use crate::names::{best_matches, plain};

const MAIN: &str = "android.intent.action.MAIN";
/// How long a window may take to show after Android has said that its app started.
const FIRST_FRAME: Duration = Duration::from_millis(800);

/// Names that mean whichever app does the job on this phone, and the intent that finds it.
const ROLES: &[(&[&str], &[&str])] = &[
    (&["settings"], &["-a", "android.settings.SETTINGS"]),
    (&["camera"], &["-a", "android.media.action.STILL_IMAGE_CAMERA"]),
    (&["phone", "dialer"], &["-a", "android.intent.action.DIAL"]),
    (&["clock", "alarm", "alarms"], &["-a", "android.intent.action.SHOW_ALARMS"]),
    (
        &["messages", "messaging", "sms", "texts"],
        &["-a", MAIN, "-c", "android.intent.category.APP_MESSAGING"],
    ),
    (&["browser", "internet"], &["-a", MAIN, "-c", "android.intent.category.APP_BROWSER"]),
    (&["email", "mail"], &["-a", MAIN, "-c", "android.intent.category.APP_EMAIL"]),
    (&["contacts"], &["-a", MAIN, "-c", "android.intent.category.APP_CONTACTS"]),
    (&["gallery", "photos"], &["-a", MAIN, "-c", "android.intent.category.APP_GALLERY"]),
    (&["files"], &["-a", MAIN, "-c", "android.intent.category.APP_FILES"]),
];

/// Well-known apps whose packages do not say their names. The shell cannot read an app's label.
const ALIASES: &[(&str, &str)] = &[
    ("gmail", "com.google.android.gm"),
    ("google", "com.google.android.googlequicksearchbox"),
    ("drive", "com.google.android.apps.docs"),
    ("googledrive", "com.google.android.apps.docs"),
    ("playstore", "com.android.vending"),
    ("googleplay", "com.android.vending"),
    ("facebook", "com.facebook.katana"),
    ("messenger", "com.facebook.orca"),
    ("signal", "org.thoughtcrime.securesms"),
    ("tiktok", "com.zhiliaoapp.musically"),
    ("x", "com.twitter.android"),
];

/// The `package/activity` lines of the package manager's brief answers.
fn components(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.contains(' '))
        .filter_map(|line| Some((line.split_once('/')?.0, line)))
}

async fn launchable(link: Link) -> Result<String, Fault> {
    let words = [
        "cmd",
        "package",
        "query-activities",
        "--brief",
        "-a",
        MAIN,
        "-c",
        "android.intent.category.LAUNCHER",
    ];
    Ok(link.run(&words).await?.text())
}

fn packages(launchable: &str) -> Vec<&str> {
    let mut packages: Vec<_> = components(launchable).map(|(package, _)| package).collect();
    packages.sort_unstable();
    packages.dedup();
    packages
}

pub(super) async fn list(link: Link, budget: usize) -> Result<String, Fault> {
    let launchable = launchable(link).await?;
    let lines: Vec<_> =
        packages(&launchable).into_iter().map(|package| format!("app {}\n", quoted(package))).collect();
    let mut room = budget.saturating_sub(80);
    let shown = lines
        .iter()
        .take_while(|line| room.checked_sub(line.len()).inspect(|left| room = *left).is_some())
        .count();
    let more = (shown < lines.len())
        .then(|| format!("… {} more; open_app finds them by name\n", lines.len() - shown));
    Ok(lines[..shown].concat() + &more.unwrap_or_default())
}

/// The package that a name means, and the component that starts it.
async fn find(link: Link, name: &str) -> Result<(String, String), Fault> {
    let launchable = launchable(link).await?;
    let (packages, word) = (packages(&launchable), plain(name));
    let installed =
        |wanted: &str| packages.iter().copied().find(|package| package.eq_ignore_ascii_case(wanted));
    let alias = || installed(ALIASES.iter().find(|(alias, _)| *alias == word)?.1);
    let mut found = installed(name.trim()).or_else(alias);
    if let Some((_, intent)) =
        ROLES.iter().find(|(names, _)| found.is_none() && names.contains(&word.as_str()))
    {
        let answer =
            link.run(&[&["cmd", "package", "resolve-activity", "--brief"], *intent].concat()).await?.text();
        found = components(&answer).find_map(|(package, _)| installed(package));
    }
    let package = match found.map_or_else(|| best_matches(name, &packages), |package| vec![package])[..] {
        [package] => package,
        [] => {
            let message = format!(
                "No installed app is known as {}. Give its package from list_apps, or tap its icon.",
                quoted(name)
            );
            return Err(FaultCode::ToolFailed.because(message));
        }
        ref several => {
            let message = format!(
                "{} could be any of {}. Give the package.",
                quoted(name),
                quoted(&several.join(", "))
            );
            return Err(FaultCode::ToolFailed.because(message));
        }
    };
    let component = components(&launchable)
        .find(|(other, _)| *other == package)
        .map_or(package, |(_, component)| component);
    Ok((package.into(), component.into()))
}

impl AndroidHandset {
    pub(super) async fn open_app(&mut self, name: &str, deadline: Instant) -> Result<Landed, Fault> {
        let (_, component) = look(deadline, find(self.link, name)).await?;
        // As the launcher does it, so that a running app comes back where it was.
        self.start_activity(
            &["-a", MAIN, "-c", "android.intent.category.LAUNCHER", "-n", &component],
            deadline,
        )
        .await
    }

    /// Wakes the phone and lifts a lock screen that asks for nothing.
    async fn wake(&mut self) -> Result<(), Fault> {
        const LIFTING: Duration = Duration::from_secs(1);
        let is_shut =
            async |link| WindowState::read(link).await.map(|state| state.is_locked() || state.is_asleep());
        if !is_shut(self.link).await? {
            return Ok(());
        }
        self.link.script("input keyevent 224; wm dismiss-keyguard").await?;
        let until = Instant::now() + LIFTING;
        while is_shut(self.link).await? {
            if Instant::now() >= until {
                return Err(locked());
            }
            self.pause().await;
        }
        Ok(())
    }

    /// The proof is the activity manager's report that the activity came up.
    pub(super) async fn start_activity(
        &mut self,
        intent: &[&str],
        deadline: Instant,
    ) -> Result<Landed, Fault> {
        look(deadline, self.wake()).await?;
        let text = risk(deadline, self.link.run(&[&["am", "start", "-W"], intent].concat())).await?.text();
        // Its first line repeats the intent, which is not ours to trust.
        let field = |name: &str| text.lines().rev().find_map(|line| line.strip_prefix(name)).map(str::trim);
        if field("Error").or(field("java.lang.SecurityException")).or(field("Security exception")).is_some() {
            return Err(FaultCode::ToolFailed.because(
                "No app on the phone would open this. Check that it is installed, with list_apps.",
            ));
        } else if field("Status:") != Some("ok") {
            return Err(unknown("The app was asked to open, but Android did not report that it came up"));
        }
        let package =
            field("Activity:").and_then(|activity| activity.split_once('/')).map(|(package, _)| package);
        let shown = Hand { handset: self, deadline }
            .settle(FIRST_FRAME, |now| package.is_none_or(|it| it == now.display.app))
            .await;
        Ok(Landed { screen: shown.ok().map(|reading| reading.screen), ..Landed::default() })
    }

    pub(super) async fn close_app(&mut self, name: &str, deadline: Instant) -> Result<Landed, Fault> {
        let (package, _) = look(deadline, find(self.link, name)).await?;
        let (stop, pid) = (command(&["am", "force-stop", &package]), command(&["pidof", &package]));
        let output = risk(deadline, self.link.script(&format!("{stop} && {pid}"))).await?;
        if output.code != 1 || !output.text().trim().is_empty() {
            return Err(unknown("The app was told to stop, but it still runs or has started again"));
        }
        let shown =
            Hand { handset: self, deadline }.settle(FIRST_FRAME, |now| now.display.app != package).await;
        Ok(Landed { screen: shown.ok().map(|reading| reading.screen), ..Landed::default() })
    }

    /// This cannot be undone, so it takes only a package and never guesses from a name.
    pub(super) async fn remove_app(
        &mut self,
        package: &str,
        data_only: bool,
        deadline: Instant,
    ) -> Result<Landed, Fault> {
        let package = package.trim();
        let installed = look(deadline, self.link.run(&["pm", "list", "packages"])).await?.text();
        if !installed.lines().any(|line| line.trim().strip_prefix("package:") == Some(package)) {
            let guess = look(deadline, find(self.link, package))
                .await
                .map(|(guess, _)| format!(", such as {}", quoted(&guess)));
            let message = format!(
                "{} is not an installed package. Give the exact one from list_apps{}.",
                quoted(package),
                guess.unwrap_or_default()
            );
            return Err(FaultCode::ToolFailed.because(message));
        }
        let text =
            risk(deadline, self.link.run(&["pm", if data_only { "clear" } else { "uninstall" }, package]))
                .await?
                .text();
        match text.trim() {
            "Success" => Ok(Landed::default()),
            refusal if refusal.starts_with("Failure") => Err(FaultCode::ToolFailed.because(format!(
                "Android refused: {}. A built-in app cannot be removed.",
                complaint(refusal)
            ))),
            other => Err(unknown(format!("Android answered {}", complaint(other)))),
        }
    }
}
