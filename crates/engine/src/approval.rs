//! The approval table: which of the copilot's calls run, which ask first and which are refused. It
//! reads only tools, arguments and the thread's facts, so nothing on a screen can sway it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Tier, Tool};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Mode {
    #[default]
    Auto,
    Ask,
    Manual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    StartRun,
    InstallApp,
    DangerousOperation,
    Boundary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Runs,
    Asks(Reason),
    Refused,
}

#[derive(Clone, Debug, Default)]
pub struct ThreadFacts {
    pub mode: Mode,
    /// The recipients that this thread has sent a text to.
    pub texted: BTreeSet<String>,
}

/// A person's yes, good for this tool with exactly these arguments.
#[derive(Clone, Debug)]
pub struct Consent {
    pub tool: String,
    pub arguments: Value,
    pub reason: Reason,
}

#[derive(Clone, Debug, Default)]
pub struct Oversight {
    pub facts: ThreadFacts,
    pub consent: Option<Consent>,
}

/// One verdict for each call of one model step.
pub fn judge(calls: &[(&Tool, &Value)], facts: &ThreadFacts) -> Vec<Verdict> {
    let acts = calls.iter().filter(|(tool, arguments)| tool.tier_of(arguments) >= Tier::Act);
    let device = |(index, (tool, arguments)): (usize, &(&Tool, &Value))| match arguments["deviceId"].as_str()
    {
        Some(id) => Some(Ok(id.trim().to_lowercase())),
        // It takes whichever device is free, and so counts as one more.
        None => (tool.name == "acquire_device").then_some(Err(index)),
    };
    let devices: BTreeSet<_> = acts.enumerate().filter_map(device).collect();
    let verdict = |&(tool, arguments): &(&Tool, &Value)| match (tool.tier_of(arguments), facts.mode) {
        (Tier::Look, _) => Verdict::Runs,
        (_, Mode::Manual) => Verdict::Refused,
        (Tier::Hold, _) => Verdict::Runs,
        (Tier::Dangerous, _) => Verdict::Asks(Reason::DangerousOperation),
        (Tier::Asks, _) => Verdict::Asks(match tool.name {
            "install_app" => Reason::InstallApp,
            "start_run" | "resume_run" => Reason::StartRun,
            _ => Reason::Boundary,
        }),
        (Tier::Act, mode) => {
            let texts_a_stranger = recipients(tool.name, arguments).any(|to| !facts.texted.contains(&to));
            if mode == Mode::Ask || devices.len() > 1 || texts_a_stranger {
                Verdict::Asks(Reason::Boundary)
            } else {
                Verdict::Runs
            }
        }
    };
    calls.iter().map(verdict).collect()
}

/// Everyone that a call would send a text to, its steps included. A number's spacing is left out.
pub fn recipients<'a>(tool: &'a str, arguments: &'a Value) -> impl Iterator<Item = String> {
    let steps = arguments["steps"].as_array().into_iter().flatten();
    let calls =
        steps.filter_map(|step| Some((step["tool"].as_str()?, &step["input"]))).chain([(tool, arguments)]);
    let texts = calls.filter(|(tool, _)| *tool == "send_sms");
    texts.filter_map(|(_, arguments)| Some(arguments["to"].as_str()?.replace([' ', '-', '.', '(', ')'], "")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// One word for each call: `runs`, `refused`, or the reason that it asks with.
    fn verdicts(step: &Value, mode: Mode) -> String {
        let calls = step.as_array().unwrap().chunks(2);
        let calls: Vec<_> =
            calls.map(|call| (Tool::named(call[0].as_str().unwrap()).unwrap(), &call[1])).collect();
        let word = |verdict| match verdict {
            Verdict::Runs => "runs".to_owned(),
            Verdict::Refused => "refused".to_owned(),
            Verdict::Asks(reason) => reason.to_string(),
        };
        let facts = ThreadFacts { mode, texted: ["+15550100".to_owned()].into() };
        judge(&calls, &facts).into_iter().map(word).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_table() {
        let (a, b) = (json!({"deviceId": "a"}), json!({"deviceId": "b"}));
        let steps = |tool: &str, input: Value| json!({"deviceId": "a", "steps": [{"tool": "snapshot"}, {"tool": tool, "input": input}]});
        let open = json!({"kind": "browser", "url": "example.com"});
        // A step's calls, and the verdicts under auto, ask and manual.
        let scenarios = [
            (json!(["snapshot", a]), "runs", "runs", "runs"),
            (json!(["screenshot", a, "screenshot", b]), "runs runs", "runs runs", "runs runs"),
            (json!(["acquire_device", a]), "runs", "runs", "refused"),
            (json!(["cancel_run", {}]), "runs", "runs", "refused"),
            (json!(["tap", a]), "runs", "boundary", "refused"),
            (json!(["acquire_device", open]), "runs", "boundary", "refused"),
            (
                json!(["tap", a, "tap", {"deviceId": " A"}]),
                "runs runs",
                "boundary boundary",
                "refused refused",
            ),
            (json!(["tap", a, "snapshot", b]), "runs runs", "boundary runs", "refused runs"),
            (json!(["tap", a, "open_app", b]), "boundary boundary", "boundary boundary", "refused refused"),
            (
                json!(["tap", a, "acquire_device", open]),
                "boundary boundary",
                "boundary boundary",
                "refused refused",
            ),
            (json!(["send_sms", {"to": "+15550199"}]), "boundary", "boundary", "refused"),
            (json!(["send_sms", {"to": "+1 (555) 01-00"}]), "runs", "boundary", "refused"),
            (json!(["run_steps", steps("read_text", json!({}))]), "runs", "runs", "runs"),
            (json!(["run_steps", steps("tap", json!({}))]), "runs", "boundary", "refused"),
            (
                json!(["run_steps", steps("send_sms", json!({"to": "911"}))]),
                "boundary",
                "boundary",
                "refused",
            ),
            (json!(["create_schedule", a]), "boundary", "boundary", "refused"),
            (json!(["install_app", a]), "install_app", "install_app", "refused"),
            (json!(["start_run", a]), "start_run", "start_run", "refused"),
            (json!(["resume_run", {}]), "start_run", "start_run", "refused"),
            (json!(["remove_app", a]), "dangerous_operation", "dangerous_operation", "refused"),
            (json!(["run_script", a]), "dangerous_operation", "dangerous_operation", "refused"),
            (json!(["delete_profile", a]), "dangerous_operation", "dangerous_operation", "refused"),
        ];
        for (step, auto, ask, manual) in scenarios {
            assert_eq!(
                [Mode::Auto, Mode::Ask, Mode::Manual].map(|mode| verdicts(&step, mode)),
                [auto, ask, manual],
                "{step}"
            );
        }
    }
}
