//! `set_device`. A phone is somebody's own, so each setting is put back when the lease ends.

use std::collections::BTreeMap;
use std::time::Duration;

use tapwright_core::{Fault, FaultCode};
use tapwright_device::{ColorScheme, Landed, Location, Orientation, Settings};
use tokio::time::Instant;

use super::adb::{Link, command};
use super::handset::AndroidHandset;
use super::shell::WindowState;
use crate::driver::{Hand, after_input, look, risk, unknown};
use crate::tree::Reading;

const TURNING: Duration = Duration::from_secs(2);
const MOCK_LOCATION: &str = "appops set com.android.shell android:mock_location";

#[derive(Default)]
pub(super) struct Undo {
    /// For each setting, the command line that restores what the holder found.
    scripts: BTreeMap<&'static str, String>,
    pub reversed: Vec<u16>,
}

impl Undo {
    pub fn is_empty(&self) -> bool {
        self.scripts.is_empty() && self.reversed.is_empty()
    }

    /// Whatever the phone does not get is kept for the next release.
    pub async fn run(&mut self, link: Link) {
        while let Some(port) = self.reversed.last() {
            let Ok(mut stream) = link.open(&format!("reverse:killforward:tcp:{port}")).await else { return };
            let _ = stream.status().await;
            self.reversed.pop();
        }
        let script = self.scripts.values().cloned().collect::<Vec<_>>().join("; ");
        if !script.is_empty() && link.script(&script).await.is_ok() {
            self.scripts.clear();
        }
    }
}

impl AndroidHandset {
    pub(super) async fn set(&mut self, settings: &Settings, deadline: Instant) -> Result<Landed, Fault> {
        if settings.viewport.is_some() || settings.touch.is_some() {
            return Err(FaultCode::Unsupported
                .because("On a phone, set_device takes orientation, colorScheme and location."));
        }
        let mut done = Vec::new();
        let stopped = |done: &[&str], fault: Fault| match done {
            [] => fault,
            _ => FaultCode::PartialEffect
                .because(format!("Set: {}. Then it stopped: {fault}", done.join(", "))),
        };
        if let Some(scheme) = settings.color_scheme {
            self.set_color_scheme(scheme, deadline).await?;
            done.push("colorScheme");
        }
        if let Some(location) = settings.location {
            self.set_location(location, deadline).await.map_err(|fault| stopped(&done, fault))?;
            done.push("location");
        }
        if let Some(orientation) = settings.orientation {
            self.set_orientation(orientation, deadline).await.map_err(|fault| stopped(&done, fault))?;
        }
        Ok(Landed { unneeded: *settings == Settings::default(), ..Landed::default() })
    }

    async fn set_color_scheme(&mut self, scheme: ColorScheme, deadline: Instant) -> Result<(), Fault> {
        let mode = |text: String| text.trim().strip_prefix("Night mode: ").map(str::to_owned);
        let found =
            mode(look(deadline, self.link.script("cmd uimode night")).await?.text()).ok_or_else(|| {
                FaultCode::Unsupported
                    .because("This phone's dark theme cannot be set over adb. Use open_app with Settings.")
            })?;
        self.undo.scripts.entry("night").or_insert(command(&["cmd", "uimode", "night", &found]));
        let wanted = if scheme == ColorScheme::Dark { "yes" } else { "no" };
        match mode(risk(deadline, self.link.run(&["cmd", "uimode", "night", wanted])).await?.text()) {
            Some(now) if now == wanted => Ok(()),
            _ => Err(unknown("The phone does not report the new colour scheme")),
        }
    }

    async fn set_location(
        &mut self,
        Location { latitude, longitude }: Location,
        deadline: Instant,
    ) -> Result<(), Fault> {
        let providers = "cmd location providers";
        self.undo
            .scripts
            .insert("location", format!("{providers} remove-test-provider gps; {MOCK_LOCATION} default"));
        let place = format!("{latitude:.6},{longitude:.6}");
        let script = format!(
            "{MOCK_LOCATION} allow && {providers} add-test-provider gps && {providers} set-test-provider-enabled gps true \
             && {providers} set-test-provider-location gps --location {place} && dumpsys location | grep -E 'last location'"
        );
        // The output has the phone's real whereabouts too, so none of it is repeated.
        let is_there = risk(deadline, self.link.script(&script)).await?.text().contains(&place);
        let why =
            "The phone does not report the new location. It needs Android 12 or later, with Location on";
        is_there.then_some(()).ok_or_else(|| unknown(why))
    }

    async fn set_orientation(&mut self, orientation: Orientation, deadline: Instant) -> Result<(), Fault> {
        let put = |free: &str, turns: &str| {
            let put = |name, value| command(&["settings", "put", "system", name, value]);
            format!("{}; {}", put("user_rotation", turns), put("accelerometer_rotation", free))
        };
        let found =
            self.link.script("settings get system accelerometer_rotation; settings get system user_rotation");
        let (found, state) =
            look(deadline, async { tokio::try_join!(found, WindowState::read(self.link)) }).await?;
        let found = found.text().replace("null", "0");
        let (free, turns) = found.trim().split_once('\n').unwrap_or(("1", "0"));
        self.undo.scripts.entry("rotation").or_insert(put(free, turns));

        // A tablet lies on its side when it is not turned.
        let fits = |(width, height): (i32, i32)| (width > height) == (orientation == Orientation::Landscape);
        risk(deadline, self.link.script(&put("0", if state.size(0).is_some_and(fits) { "0" } else { "1" })))
            .await?;
        let turned = |reading: &Reading| fits(reading.display.size);
        match (Hand { handset: self, deadline }).settle(TURNING, turned).await.map_err(after_input)? {
            reading if turned(&reading) => Ok(()),
            _ => {
                Err(FaultCode::PartialEffect
                    .because("The rotation is set, but the app in front does not turn."))
            }
        }
    }
}
