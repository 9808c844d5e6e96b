//! Chromium's command line and process. It is controlled through pipes and exits when they close, so it
//! opens no port and cannot outlive us.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::process::Stdio;

use command_fds::{CommandFdExt, FdMapping};
use serde_json::json;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};

pub const LOG_FILE: &str = "chromium.log";

/// Chromium refuses this port without dialling it, which silences the services that no flag turns off.
const NOWHERE: &str = "http://127.0.0.1:1";
const SERVICE_URLS: [&str; 6] = [
    "--gaia-url=",
    "--google-base-url=",
    "--gcm-checkin-url=",
    "--gcm-registration-url=",
    "--gcm-mcs-endpoint=",
    "--component-updater=url-source=",
];

const ONLY_THROUGH_THE_PROXY: &[&str] = &[
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
];

const QUIET: &[&str] = &[
    "--disable-auto-reload",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-search-engine-choice-screen",
    "--disable-sync",
    "--hide-crash-restore-bubble",
    "--metrics-recording-only",
    "--no-default-browser-check",
    "--no-first-run",
    "--password-store=basic",
    "--use-mock-keychain",
];

/// Pages answer input at once, in any tab, and each is a fresh document when it is returned to.
const PROMPT: &[&str] = &[
    "--allow-pre-commit-input",
    "--disable-back-forward-cache",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-renderer-backgrounding",
    "--disable-smooth-scrolling",
];

const DISABLED_FEATURES: &[&str] = &[
    "AimServerRequestOnStartupEnabled",
    "AimEnabled",
    "AutofillServerCommunication",
    "DeferRendererTasksAfterInput",
    "DialMediaRouteProvider",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
    "Prerender2",
    "Translate",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
];

pub struct Process {
    pub child: Child,
    pub commands: pipe::Sender,
    pub messages: pipe::Receiver,
}

fn create_profile(profile: &Path) -> io::Result<()> {
    let preferences = profile.join("Default/Preferences");
    if preferences.exists() {
        return Ok(());
    }
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(profile.join("Default"))?;
    let settings = json!({
        "alternate_error_pages": {"enabled": false},
        "autofill": {"credit_card_enabled": false, "profile_enabled": false},
        "credentials_enable_service": false,
        "net": {"network_prediction_options": 2},
        "plugins": {"always_open_pdf_externally": true},
        "profile": {
            "password_manager_leak_detection": false,
            "default_content_setting_values": {"automatic_downloads": 1},
        },
        "safebrowsing": {"enabled": false},
        "search": {"suggest_enabled": false},
        "signin": {"allowed": false, "allowed_on_next_startup": false},
    });
    std::fs::write(preferences, settings.to_string())
}

pub fn spawn(program: &Path, folder: &Path, proxy_url: &str, headed: bool) -> io::Result<Process> {
    let profile = folder.join("chromium");
    create_profile(&profile)?;
    let (their_commands, commands) = io::pipe()?;
    let (messages, their_messages) = io::pipe()?;
    let mut command = Command::new(program);
    command
        .arg("--remote-debugging-pipe")
        .arg(format!("--user-data-dir={}", profile.display()))
        .arg(format!("--proxy-server={proxy_url}"))
        .arg(format!("--disable-features={}", DISABLED_FEATURES.join(",")))
        .args([ONLY_THROUGH_THE_PROXY, QUIET, PROMPT].concat())
        .args(SERVICE_URLS.map(|flag| format!("{flag}{NOWHERE}")))
        .args(if headed {
            &[][..]
        } else {
            &["--headless", "--disable-gpu", "--hide-scrollbars", "--mute-audio"]
        })
        .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
        .args(["--window-size=1280,860", super::BLANK])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(std::fs::File::create(folder.join(LOG_FILE))?)
        // Ctrl-C reaches only us, so that the browser is closed in good order and saves its state.
        .process_group(0)
        .fd_mappings(vec![
            FdMapping { parent_fd: their_commands.into(), child_fd: 3 },
            FdMapping { parent_fd: their_messages.into(), child_fd: 4 },
        ])
        .map_err(io::Error::other)?;
    Ok(Process {
        child: command.spawn()?,
        commands: pipe::Sender::from_owned_fd(OwnedFd::from(commands))?,
        messages: pipe::Receiver::from_owned_fd(OwnedFd::from(messages))?,
    })
}
