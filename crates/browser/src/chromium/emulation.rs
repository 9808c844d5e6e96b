//! The size, input and surroundings that pages are shown.

use serde_json::json;
use tapwright_device::{ColorScheme, Orientation, Settings, Viewport};

use super::Link;
use super::cdp::{BROWSER, Reply};

const USUAL: Viewport = Viewport { width: 1280, height: 720 };

/// `settings` with what `change` sets.
pub fn merged(settings: &Settings, change: &Settings) -> Settings {
    Settings {
        viewport: change.viewport.or(settings.viewport),
        touch: change.touch.or(settings.touch),
        color_scheme: change.color_scheme.or(settings.color_scheme),
        // A new size says which way up it is.
        orientation: change.orientation.or(settings.orientation.filter(|_| change.viewport.is_none())),
        location: change.location.or(settings.location),
    }
}

/// Brings the settings into force in a tab's session, or with `is_tab` false a frame's.
pub fn apply(link: &Link, session: &str, is_tab: bool, settings: &Settings) -> Vec<Reply> {
    let mut replies = Vec::new();
    let mut send = |method, params| replies.push(link.cdp.send(session, method, params));
    if is_tab && (!link.headed || settings.viewport.is_some() || settings.orientation.is_some()) {
        let Viewport { width, height } = settings.viewport.unwrap_or(USUAL);
        let (short, long) = (width.min(height), width.max(height));
        let (width, height) = match settings.orientation {
            Some(Orientation::Portrait) => (short, long),
            Some(Orientation::Landscape) => (long, short),
            None => (width, height),
        };
        let way_up = if height > width { "portraitPrimary" } else { "landscapePrimary" };
        let metrics = json!({
            "width": width, "height": height, "screenWidth": width, "screenHeight": height,
            "deviceScaleFactor": 1, "mobile": false, "screenOrientation": {"type": way_up, "angle": 0},
        });
        send("Emulation.setDeviceMetricsOverride", metrics);
    }
    if let Some(enabled) = settings.touch {
        send("Emulation.setTouchEmulationEnabled", json!({"enabled": enabled}));
    }
    if let Some(scheme) = settings.color_scheme {
        let value = if scheme == ColorScheme::Dark { "dark" } else { "light" };
        send(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": value}]}),
        );
    }
    if let Some(place) = settings.location.filter(|_| is_tab) {
        let position = json!({"latitude": place.latitude, "longitude": place.longitude, "accuracy": 10});
        send("Emulation.setGeolocationOverride", position);
        let grant = json!({"permission": {"name": "geolocation"}, "setting": "granted"});
        replies.push(link.cdp.send(BROWSER, "Browser.setPermission", grant));
    }
    replies
}
