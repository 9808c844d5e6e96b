//! Follow-ups for a finished turn, worked out from what it did and not by asking the model again.

use serde_json::{Value, json};

use super::{Journal, Turn};
use crate::message::Part;

const MOST_SUGGESTIONS: usize = 3;

impl<J: Journal> Turn<J> {
    pub(super) fn suggest(&mut self) {
        let message = &self.draft.message;
        if message.parts.iter().any(|part| matches!(part, Part::DeviceChoice(_))) {
            return;
        }
        let did = |names: &[&str]| message.tools().any(|tool| names.contains(&tool.name.as_str()));
        let devices = self.targeting.candidates(None, &self.memory.devices);
        let follow_ups = devices.iter().flat_map(|device| {
            let name = &device.name;
            let back = if device.kind.is_phone() { "Go to the home screen" } else { "Go back a page" };
            let texts = [
                did(&["start_run", "resume_run"]).then(|| format!("How is the run on {name} going?")),
                (!did(&["snapshot"])).then(|| format!("What is on the screen of {name}?")),
                (!did(&["screenshot"])).then(|| format!("Take a screenshot of {name}")),
                did(&["open_app", "open_page", "tap", "snapshot"]).then(|| format!("{back} on {name}")),
            ];
            let texts =
                texts.into_iter().flatten().take(if devices.len() == 1 { MOST_SUGGESTIONS } else { 1 });
            texts.map(|text| json!({"text": text, "deviceId": device.id}))
        });
        let items: Vec<Value> = follow_ups.take(MOST_SUGGESTIONS).collect();
        if !items.is_empty() {
            self.draft.add_suggestions(json!({"items": items}));
        }
    }
}
