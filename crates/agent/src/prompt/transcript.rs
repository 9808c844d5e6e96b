//! Stored messages as a model reads them, with the screens that it no longer needs collapsed.

use std::collections::HashMap;

use serde_json::{Map, Value};
use tapwright_core::FrameId;
use tapwright_engine::{Tier, Tool};

use crate::message::{Message, Outcome, Role, ToolPart, text_of};
use crate::model::{Call, Entry};
use crate::text::clipped;

/// An entry, with what decides how long it is shown whole.
pub(super) struct Line {
    pub entry: Entry,
    screen: Option<Screen>,
    pub frame: Option<FrameId>,
}

struct Screen {
    device: String,
    /// It makes sense alone, as a diff or a search does not.
    is_whole: bool,
}

impl From<Entry> for Line {
    fn from(entry: Entry) -> Self {
        Self { entry, screen: None, frame: None }
    }
}

impl Message {
    /// Every call is followed by its result, whether or not it ran.
    pub(super) fn lines(&self, with_thoughts: bool) -> Vec<Line> {
        if self.role == Role::User {
            return vec![Entry::Person(text_of(&self.parts)).into()];
        }
        let mut lines: Vec<Line> = Vec::new();
        if self.metadata.command {
            lines.push(Entry::Person("(I made the next call myself, as a command.)".into()).into());
        }
        for (step, parts) in self.steps.iter().zip(self.step_parts()) {
            let (text, mut calls) = (text_of(parts), step.calls.clone());
            if text.trim().is_empty() && calls.is_empty() {
                continue;
            }
            let thoughts = if with_thoughts { step.thoughts.clone() } else { Vec::new() };
            calls.iter_mut().filter(|_| !with_thoughts).for_each(|call| call.signatures = None);
            lines.push(Entry::Model { text, calls, thoughts }.into());
            lines.extend(step.calls.iter().map(|call| result(call, self.tool(&call.id))));
        }
        lines
    }

    /// The form in which later turns read it.
    pub fn recap(&self) -> Vec<Entry> {
        let mut lines = self.lines(false);
        lines.iter_mut().for_each(Line::collapse);
        lines.into_iter().map(|line| line.entry).collect()
    }
}

fn result(call: &Call, part: Option<&ToolPart>) -> Line {
    let mut text = match part.and_then(|part| part.outcome.as_ref()) {
        Some(Outcome::Done(output) | Outcome::Failed(output)) => unversioned(&output.text),

        Some(Outcome::Denied) => {
            let reason = part.and_then(|part| part.approval.as_ref()?.reason.as_deref());
            format!("Not run: the person said no. {}", reason.unwrap_or_default()).trim_end().to_owned()
        }
        None => "Not run: the turn ended before this call.".into(),
    };
    let output = part.and_then(ToolPart::output);
    let screen = screen(call, &text);
    if let Some(edit) = part.and_then(|part| part.approval.as_ref()?.input.as_ref()) {
        text.insert_str(0, &format!("The person changed the arguments to {edit} "));
    }
    Line { entry: Entry::Result(text), screen, frame: output.and_then(|output| output.frame_id.clone()) }
}

/// The header's `server_version` tells a model nothing.
fn unversioned(text: &str) -> String {
    let (header, observation) = text.split_at(text.find('\n').unwrap_or(text.len()));
    let Ok(mut header) = serde_json::from_str::<Map<String, Value>>(header) else { return text.to_owned() };
    header.shift_remove("server_version");
    format!("{}{observation}", Value::Object(header))
}

fn screen(call: &Call, text: &str) -> Option<Screen> {
    let tool = Tool::named(&call.name)?;
    let is_partial = match tool.name {
        "snapshot" => ["find", "ref", "cursor"].iter().any(|name| !call.input[name].is_null()),
        "scroll" | "run_steps" => true,
        "wait_for" | "acquire_device" => false,
        _ if tool.tier == Tier::Act => false,
        _ => return None,
    };
    let has_elements = text.lines().skip(1).any(|line| !line.starts_with(['+', '-', '!', '…']));
    let device = call.input["deviceId"].as_str().unwrap_or_default().to_owned();
    Some(Screen { device, is_whole: has_elements && !is_partial })
}

impl Line {
    /// Leaves a result its header and the line after it, which names the page or the app.
    fn collapse(&mut self) {
        self.frame = None;
        let Entry::Result(text) = &mut self.entry else { return };
        let kept: Vec<_> = text.lines().zip([500, 200]).map(|(line, most)| clipped(line, most)).collect();
        let short = kept.join("\n") + "\n… the rest is old and has been removed";
        if short.len() < text.len() {
            *text = short;
        }
    }
}

/// Keeps whole each device's newest `screens` with the changes since, and of all results only the newest
/// that fit in `room`. The last step's are always kept.
pub(super) fn collapse_old(lines: &mut [Line], screens: usize, mut room: usize) {
    let mut newer_screens: HashMap<String, usize> = HashMap::new();
    let mut is_last_step = true;
    for line in lines.iter_mut().rev() {
        if !matches!(line.entry, Entry::Result(_)) {
            is_last_step = false;
            continue;
        }
        let is_superseded = line.screen.as_ref().is_some_and(|screen| {
            let newer = newer_screens.entry(screen.device.clone()).or_default();
            std::mem::replace(newer, *newer + usize::from(screen.is_whole)) >= screens
        });
        let size = if is_superseded { 0 } else { line.entry.size() };
        if !is_last_step && (is_superseded || size > room) {
            line.collapse();
        }
        room = room.saturating_sub(size);
    }
}
