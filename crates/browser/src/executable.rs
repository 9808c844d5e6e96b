//! Finds the browser to run.

use std::path::{Path, PathBuf};

use tapwright_core::{Fault, FaultCode};

const USUAL_PLACES: [&str; 7] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/opt/google/chrome/chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    /// The browser to run, in place of the installed one.
    pub chromium: Option<PathBuf>,
}

pub fn find_chromium(config: &Config) -> Result<PathBuf, Fault> {
    let found = match &config.chromium {
        Some(path) => which::which(path).map_err(|_| {
            format!(
                "{} is not a program that can be run; point --chromium at Chromium or Chrome.",
                path.display()
            )
        }),
        None => installed().ok_or_else(|| {
            "Chromium is not installed; run `sudo apt-get install chromium` (macOS: `brew install --cask \
             google-chrome`) or name it with --chromium PATH."
                .to_owned()
        }),
    };
    found.map_err(|message| FaultCode::DeviceOffline.because(message))
}

fn installed() -> Option<PathBuf> {
    USUAL_PLACES.iter().filter_map(|place| which::which(place).ok()).min_by_key(|path| is_snap(path))
}

/// Ubuntu's Chromium is a snap, or a script that starts one, and may not open a hidden data folder.
fn is_snap(path: &Path) -> bool {
    path.starts_with("/snap") || path.ends_with("chromium-browser") && Path::new("/snap").exists()
}
