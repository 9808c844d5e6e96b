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
    let devices: BTreeSet<_> = acts.filter_map(|(_, arguments)| arguments["deviceId"].as_str()).collect();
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
            let texts_a_stranger = recipients(tool.name, arguments).any(|to| !facts.texted.contains(to));
            if mode == Mode::Ask || devices.len() > 1 || texts_a_stranger {
                Verdict::Asks(Reason::Boundary)
            } else {
                Verdict::Runs
            }
        }
    };
    calls.iter().map(verdict).collect()
}

/// Everyone that a call would send a text to, its steps included.
pub fn recipients<'a>(tool: &'a str, arguments: &'a Value) -> impl Iterator<Item = &'a str> {
    let steps = arguments["steps"].as_array().into_iter().flatten();
    let calls =
        steps.filter_map(|step| Some((step["tool"].as_str()?, &step["input"]))).chain([(tool, arguments)]);
    calls.filter(|(tool, _)| *tool == "send_sms").filter_map(|(_, arguments)| arguments["to"].as_str())
}
