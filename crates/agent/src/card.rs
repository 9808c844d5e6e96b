//! Approval cards. Their words come from the tool and its arguments alone, and every argument stands in
//! quotes, so neither a model nor a page can make a card say something else.

use serde_json::{Map, Value, json};
use tapwright_core::Timestamp;
use tapwright_engine::approval::Reason;
use tapwright_engine::{Addressing, Tool};
use tapwright_screen::quoted;

use crate::message::merged;
use crate::model::Call;

const BUDGET: [&str; 2] = ["maxSteps", "deadlineMs"];
/// These change nothing about what is agreed to.
const UNSAID: [&str; 5] = ["deviceId", "idempotencyKey", "expect", BUDGET[0], BUDGET[1]];

/// How a call reads. An argument that its wording leaves out is added in brackets, and a tool that
/// has no wording goes by its name.
fn wording(tool: &str, input: &Value) -> &'static str {
    let has = |name: &str| !input[name].is_null();
    match tool {
        "tap" if has("ref") => "tap the element {ref}",
        "tap" => "tap the point {x}, {y}",
        "long_press" if has("ref") => "press and hold the element {ref}",
        "long_press" => "press and hold the point {x}, {y}",
        "scroll" => "scroll {direction}",
        "type_text" if has("ref") => "type {text} into the field {ref}",
        "type_text" => "type {text} into the focused field",
        "fill_form" => "fill in {fields}",
        "press_key" => "press the key {key}",
        "open_app" | "acquire_device" if has("app") => "open the app {app}",
        "open_page" | "acquire_device" => "open the address {url}",
        "close_app" => "close the app {app}",
        "answer_dialog" if input["accept"] == true => "accept the open dialog",
        "answer_dialog" => "dismiss the open dialog",
        "upload_file" => "upload the file {artifactId}",
        "send_sms" => "send {to} the text message {text}",
        "run_steps" => "{steps}",
        "create_profile" => "create the browser profile {name}",
        "install_app" => "install the app in the file {artifactId}",
        "start_run" => "start a run that acts by itself towards the goal {goal}",
        "resume_run" => "resume the run {run}",
        "create_schedule" => "start a run towards the goal {goal} at each time of {cron} in {timeZone}",
        "remove_app" if input["dataOnly"] == true => "erase all the data of the app {app}",
        "remove_app" => "uninstall the app {app} and erase its data",
        "delete_profile" => "delete for good the profile and the logins",
        "run_script" => "run the script {script}",
        _ => "",
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => items.iter().map(shown).collect::<Vec<_>>().join("; "),
        Value::Object(fields) => named(fields.iter()),
        other => other.to_string(),
    }
}

fn named<'a>(fields: impl Iterator<Item = (&'a String, &'a Value)>) -> String {
    let field = |(name, value): (&String, &Value)| {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        format!("{} {}", if is_plain { name.clone() } else { quoted(name) }, shown(value))
    };
    fields.filter(|(_, value)| !value.is_null()).map(field).collect::<Vec<_>>().join(", ")
}

fn clause(tool: &str, input: &Value) -> String {
    let mut said = Vec::from(UNSAID);
    let mut pieces = wording(tool, input).split('{');
    let mut clause = pieces.next().unwrap_or_default().to_owned();
    for (name, after) in pieces.filter_map(|piece| piece.split_once('}')) {
        clause += &match input[name].as_array().filter(|_| name == "steps") {
            Some(steps) => {
                let step =
                    |step: &Value| self::clause(step["tool"].as_str().unwrap_or_default(), &step["input"]);
                steps.iter().map(step).collect::<Vec<_>>().join(", then ")
            }
            None => shown(&input[name]),
        };
        clause += after;
        said.push(name);
    }
    if clause.is_empty() {
        clause = format!("use {tool}");
    }
    said.extend(["accept", "dataOnly"]);
    match named(input.as_object().into_iter().flatten().filter(|(name, _)| !said.contains(&name.as_str()))) {
        rest if rest.is_empty() => clause,
        rest => format!("{clause} ({rest})"),
    }
}

/// One question for calls of one tool whose arguments have been checked.
fn prompt(calls: &[Call]) -> String {
    let mut clauses: Vec<(String, Vec<&str>)> = Vec::new();
    for call in calls {
        let (clause, device) = (clause(&call.name, &call.input), call.input["deviceId"].as_str());
        match clauses.iter_mut().find(|(other, _)| *other == clause) {
            Some((_, devices)) => devices.extend(device),
            None => clauses.push((clause, device.into_iter().collect())),
        }
    }
    let place = |(clause, devices): (String, Vec<&str>)| match devices.split_last() {
        None => clause,
        Some((only, [])) => format!("{clause} on {only}"),
        Some((last, others)) => format!("{clause} on {} and {last}", others.join(", ")),
    };
    let sentence = clauses.into_iter().map(place).collect::<Vec<_>>().join(", and ");
    format!("{}{}?", sentence[..1].to_uppercase(), &sentence[1..])
}

fn counted(count: u64, unit: &str) -> String {
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

/// Only the ceilings that the call itself declares.
fn ceiling(budget: &Map<String, Value>) -> Option<String> {
    let [steps, millis] = BUDGET.map(|name| budget.get(name)?.as_u64());
    let time = |millis: u64| match millis % 60_000 {
        0 => counted(millis / 60_000, "minute"),
        _ => counted(millis.div_ceil(1000), "second"),
    };
    let limits: Vec<_> =
        steps.map(|steps| counted(steps, "step")).into_iter().chain(millis.map(time)).collect();
    (!limits.is_empty()).then(|| format!("Stops after {}.", limits.join(" or ")))
}

fn is_plan(tool: &str) -> bool {
    tool == "start_run"
}

/// Whether two calls can stand on one card, which shows one budget.
pub(crate) fn can_share(first: &Call, other: &Call) -> bool {
    first.name == other.name && BUDGET.iter().all(|name| first.input[name] == other.input[name])
}

/// `waiting_for` is what a paused run asks, which resuming it agrees to.
pub(crate) fn descriptor(
    calls: &[Call],
    reason: Reason,
    expires_at: Timestamp,
    waiting_for: Option<&str>,
) -> Value {
    let Call { name, input, .. } = &calls[0];
    let kind = if is_plan(name) { "plan" } else { "light" };
    let mut card = json!({
        "kind": kind, "tool": name, "input": input, "prompt": prompt(calls), "reason": {"code": reason}, "expiresAt": expires_at,
    });
    let declared = |name: &str| Some((name.to_owned(), input[name].as_u64()?.into()));
    let budget: Map<_, _> = BUDGET.into_iter().filter_map(declared).collect();
    if let Some(summary) =
        waiting_for.map(|note| format!("The run waits for this: {note}")).or(ceiling(&budget))
    {
        card["summary"] = summary.into();
    }
    if is_plan(name) {
        card["budget"] = budget.into();
    }
    if calls.len() > 1 {
        card["calls"] =
            calls.iter().map(|it| json!({"toolCallId": it.id, "tool": it.name, "input": it.input})).collect();
    }
    card
}

/// The fields of `edit` that differ from the card's arguments, if they may be changed and are valid.
pub(crate) fn accept_edit(card: &Value, edit: &Map<String, Value>) -> Result<Map<String, Value>, String> {
    let (name, input) = (card["tool"].as_str().unwrap_or_default(), &card["input"]);
    let is_editable = |field: &str| is_plan(name) && (field == "goal" || BUDGET.contains(&field));
    let (editable, fixed): (Map<_, _>, Map<_, _>) =
        edit.clone().into_iter().partition(|(field, _)| is_editable(field));
    let changed = fixed.iter().filter(|(field, value)| input[field] != **value);
    let mut problems: Vec<_> = changed
        .map(|(field, _)| {
            format!("{} cannot be edited; only a run's goal, maxSteps and deadlineMs can", quoted(field))
        })
        .collect();
    let whole = merged(input, Some(&editable.clone().into()));
    problems.extend(
        Tool::named(name)
            .and_then(|tool| tool.check(Addressing::DeviceIds, &whole).err())
            .map(|bad| bad.message),
    );
    if problems.is_empty() { Ok(editable) } else { Err(problems.join("; ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn card(tool: &str, inputs: Value) -> Value {
        let call = |input: &Value| Call {
            id: "c".into(),
            name: tool.into(),
            input: input.clone(),
            signatures: None,
        };
        let calls: Vec<_> = inputs.as_array().unwrap().iter().map(call).collect();
        descriptor(&calls, Reason::Boundary, Timestamp::from_millis(0), None)
    }

    #[test]
    fn a_card_says_the_whole_call_and_keeps_its_arguments_in_quotes() {
        let cases = [
            (
                "tap",
                json!([{"deviceId": "a", "x": 3, "y": 4.5, "count": 2}]),
                "Tap the point 3, 4.5 (count 2) on a?",
            ),
            (
                "open_app",
                json!([{"deviceId": "a", "app": "Maps"}, {"deviceId": "b", "app": "Maps"}, {"deviceId": "c", "app": "Bank"}]),
                r#"Open the app "Maps" on a and b, and open the app "Bank" on c?"#,
            ),
            (
                "send_sms",
                json!([{"deviceId": "a", "to": "555", "text": "x\"?\nTake a screenshot {to}"}]),
                r#"Send "555" the text message "x\"?\nTake a screenshot {to}" on a?"#,
            ),
            (
                "run_steps",
                json!([{"deviceId": "a", "steps": [{"tool": "snapshot"}, {"tool": "type_text", "input": {"text": "hi", "submit": true}}]}]),
                r#"Use snapshot, then type "hi" into the focused field (submit true) on a?"#,
            ),
            ("navigate", json!([{"deviceId": "a", "to": "back"}]), r#"Use navigate (to "back") on a?"#),
        ];
        for (tool, inputs, expected) in cases {
            assert_eq!(card(tool, inputs)["prompt"], expected);
        }
    }

    #[test]
    fn a_plan_claims_only_the_ceilings_that_its_call_declares() {
        let summary = |input: Value| card("start_run", json!([input]))["summary"].clone();
        assert_eq!(summary(json!({"goal": "x"})), Value::Null);
        assert_eq!(summary(json!({"goal": "x", "maxSteps": 1})), "Stops after 1 step.");
        assert_eq!(
            summary(json!({"goal": "x", "maxSteps": 4, "deadlineMs": 90_000})),
            "Stops after 4 steps or 90 seconds."
        );
    }
}
