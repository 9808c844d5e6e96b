//! Which device a call is for, when it names none.

use serde_json::Value;
use tapwright_core::{DeviceId, DeviceKind};
use tapwright_engine::{DeviceView, Kinds, Tool};

const FIRST_PROFILE: &str = "browser-1";

/// The devices that a person has, and those that their request points at. It is never stored.
#[derive(Clone, Debug, Default)]
pub(crate) struct Targeting {
    pub devices: Vec<DeviceView>,
    /// The pinned device, or else the only one mentioned, or else the one whose page they are on.
    pub named: Option<DeviceId>,
    pub mentioned: Vec<DeviceId>,
}

/// Whether a call works on some device, and so must be given one.
pub(crate) fn is_for_a_device(tool: &Tool, input: &Value) -> bool {
    match tool.name {
        "wait_for" => input["job"].is_null(),
        "acquire_device" => input["kind"].is_null() && input["temporary"] != true && input["scripts"] != true,
        _ => tool.needs_device(),
    }
}

impl Targeting {
    pub fn find(&self, id: &str) -> Option<&DeviceView> {
        self.devices.iter().find(|device| device.id.as_str().eq_ignore_ascii_case(id.trim()))
    }

    /// The devices that a call could mean: one if that is settled. `touched` is the thread's, latest first.
    pub fn candidates(&self, call: Option<(&Tool, &Value)>, touched: &[DeviceId]) -> Vec<&DeviceView> {
        if let Some(named) = self.named.as_ref().and_then(|id| self.find(id.as_str())) {
            return vec![named];
        }
        let has_browser = self.devices.iter().any(|device| device.kind == DeviceKind::Browser);
        let kinds = call.map_or(Kinds::All, |(tool, input)| match tool.kinds {
            Kinds::All if input["app"].is_string() => Kinds::Phone,
            Kinds::All if input["url"].is_string() && has_browser => Kinds::Browser,
            kinds => kinds,
        });
        let mut suited: Vec<_> = self.devices.iter().filter(|device| kinds.includes(device.kind)).collect();
        if let Some(last) = touched.iter().find_map(|id| suited.iter().find(|device| device.id == *id)) {
            return vec![last];
        }
        if suited.iter().any(|device| device.kind.is_phone()) {
            suited.retain(|device| device.used || device.id.as_str() != FIRST_PROFILE);
        }
        suited
    }

    /// Gives a call the id of its device, if it needs one and that is settled. An id is spelt one way
    /// from here on, so that the approval table cannot take one device for two.
    pub fn address(&self, tool: &Tool, input: &mut Value, touched: &[DeviceId]) {
        let given = input["deviceId"].as_str().map(str::trim).filter(|id| !id.is_empty());
        let found = match given {
            Some(given) => match self.find(given) {
                Some(device) => vec![device],
                None => {
                    self.devices.iter().filter(|device| device.name.eq_ignore_ascii_case(given)).collect()
                }
            },
            None if !input["deviceId"].is_null() && !input["deviceId"].is_string() => return,
            None if is_for_a_device(tool, input) => self.candidates(Some((tool, input)), touched),
            // Asking for a kind must not lead away from the device that the person named.
            None if tool.name == "acquire_device"
                && input["temporary"] != true
                && input["scripts"] != true =>
            {
                let named = self.named.iter().filter_map(|id| self.find(id.as_str()));
                named.filter(|device| input["kind"] == device.kind.to_string()).collect()
            }
            None => Vec::new(),
        };
        let is_blank = given.is_none();
        match (input.as_object_mut(), found.as_slice()) {
            (Some(fields), [device]) => drop(fields.insert("deviceId".into(), device.id.as_str().into())),
            (Some(fields), _) if is_blank => drop(fields.shift_remove("deviceId")),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tapwright_engine::DeviceState;

    use super::*;

    /// A browser's id ends in `*` if it has been used.
    fn device(id: &str) -> DeviceView {
        DeviceView {
            id: id.trim_end_matches('*').into(),
            kind: if id.starts_with("pixel") { DeviceKind::Android } else { DeviceKind::Browser },
            name: format!("My {id}"),
            state: DeviceState::Free,
            detail: None,
            used: id.ends_with('*'),
            scripts: false,
            temporary: false,
            owner_id: None,
            shared: true,
            reserved_for: Vec::new(),
        }
    }

    #[test]
    fn a_call_goes_to_the_first_device_that_the_order_settles_on() {
        let (none, url, app) = (json!({}), json!({"url": "example.com"}), json!({"app": "Settings"}));
        // Devices, the one named, those touched, the call, and where it goes.
        let cases = [
            ("pixel-1 pixel-2", "pixel-2", "pixel-1", "snapshot", &none, "pixel-2"),
            ("browser-1 pixel-1", "pixel-1", "", "open_page", &url, "pixel-1"),
            ("pixel-1 pixel-2", "", "pixel-2 pixel-1", "snapshot", &none, "pixel-2"),
            ("pixel-1 pixel-2", "", "gone pixel-1", "snapshot", &none, "pixel-1"),
            ("pixel-1 pixel-2", "", "", "snapshot", &none, ""),
            ("browser-1", "", "", "snapshot", &none, "browser-1"),
            ("browser-1", "", "browser-1", "open_app", &app, ""),
            ("browser-1 pixel-1", "", "", "snapshot", &none, "pixel-1"),
            ("browser-1* pixel-1", "", "", "snapshot", &none, ""),
            ("browser-1* pixel-1", "", "browser-1", "open_app", &app, "pixel-1"),
            ("browser-1 pixel-1", "", "pixel-1", "open_page", &url, "browser-1"),
            ("browser-1 pixel-1", "", "", "acquire_device", &url, "browser-1"),
            ("pixel-1", "", "", "open_page", &url, "pixel-1"),
            ("pixel-1", "pixel-1", "", "list_receipts", &none, ""),
            ("pixel-1", "pixel-1", "", "wait_for", &json!({"job": "job_1"}), ""),
            ("pixel-1", "pixel-1", "", "acquire_device", &json!({"kind": "android"}), "pixel-1"),
            ("pixel-1", "pixel-1", "", "acquire_device", &json!({"kind": "browser"}), ""),
            ("pixel-1 pixel-2", "pixel-1", "", "snapshot", &json!({"deviceId": " PIXEL-2"}), "pixel-2"),
            ("pixel-1 pixel-2", "pixel-1", "", "snapshot", &json!({"deviceId": "my pixel-2"}), "pixel-2"),
            ("pixel-1", "pixel-1", "", "snapshot", &json!({"deviceId": "pixel-9"}), "pixel-9"),
            ("pixel-1", "", "", "snapshot", &json!({"deviceId": ""}), "pixel-1"),
        ];
        for case @ (devices, named, touched, tool, input, expected) in cases {
            let targeting = Targeting {
                devices: devices.split(' ').map(device).collect(),
                named: (!named.is_empty()).then(|| named.into()),
                mentioned: Vec::new(),
            };
            let touched: Vec<DeviceId> = touched.split(' ').map(Into::into).collect();
            let mut input = input.clone();
            targeting.address(Tool::named(tool).unwrap(), &mut input, &touched);
            assert_eq!(input["deviceId"].as_str().unwrap_or_default(), expected, "{case:?}");
        }
    }
}
