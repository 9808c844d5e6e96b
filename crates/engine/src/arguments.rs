//! Checks a call's arguments, and parts the surface's own from the tool's.

use serde_json::{Map, Value};
use tapwright_core::{DeviceId, Handle};
use tapwright_screen::Phrase;

use crate::tool::{Needs, Work};
use crate::{Addressing, Tool, name_problems};

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct BadArguments {
    pub message: String,
    pub has_unknown_keys: bool,
    pub valid_keys: Vec<String>,
}

/// A call that is fit to run.
pub(crate) struct Accepted {
    pub tool: &'static Tool,
    /// The tool's own, and `expect`.
    pub arguments: Value,
    pub handle: Option<Handle>,
    pub device_id: Option<DeviceId>,
    pub idempotency_key: Option<String>,
    pub work: Work,
}

impl Tool {
    /// Whether a call would be accepted, without making it.
    pub fn check(&'static self, addressing: Addressing, arguments: &Value) -> Result<(), BadArguments> {
        self.accept(addressing, arguments.clone()).map(drop)
    }

    pub(crate) fn accept(
        &'static self,
        addressing: Addressing,
        arguments: Value,
    ) -> Result<Accepted, BadArguments> {
        let published = self.published(addressing);
        let properties = published.schema["properties"].as_object().expect("every tool has properties");
        let refuse = |message: String, has_unknown_keys| BadArguments {
            message,
            has_unknown_keys,
            valid_keys: properties.keys().cloned().collect(),
        };
        let invalid = |problem: String| {
            refuse(format!("invalid arguments for tool \"{}\": {problem}", self.name), false)
        };
        let mut given = match arguments {
            Value::Object(given) => given,
            Value::Null => Map::new(),
            _ => return Err(invalid("the arguments must be a JSON object".into())),
        };
        // Naming the device where a lease is needed is `handle_required`, which says what to do.
        if self.needs == Needs::Lease && addressing == Addressing::Handles && !given.contains_key("handle") {
            given.shift_remove("deviceId");
        }
        let unknown: Vec<_> =
            given.keys().filter(|key| !properties.contains_key(*key)).map(|key| format!("{key:?}")).collect();
        given.retain(|key, value| properties.get(key).is_some_and(|schema| tidy(value, schema)));

        let mut arguments = Value::Object(given);
        let problems = name_problems(published.validator(), &arguments);
        if !unknown.is_empty() {
            let valid = properties.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            let stray = format!(
                "unknown argument {} for tool \"{}\" (valid: {valid})",
                unknown.join(", "),
                self.name
            );
            return Err(refuse([stray].into_iter().chain(problems).collect::<Vec<_>>().join("; "), true));
        } else if !problems.is_empty() {
            return Err(invalid(problems.join("; ")));
        }
        if let Some(expect) = arguments["expect"].as_str() {
            Phrase::check(expect).map_err(|reason| invalid(format!("expect: {reason}")))?;
        }

        let mut take = |key: &str| {
            let value = arguments.as_object_mut()?.shift_remove(key)?;
            value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
        };
        let (handle, idempotency_key) = (take("handle").map(Into::into), take("idempotencyKey"));
        let device_id = if self.needs == Needs::Nothing { None } else { take("deviceId").map(Into::into) };
        let work = (self.parse)(&arguments).map_err(invalid)?;
        Ok(Accepted { tool: self, arguments, handle, device_id, idempotency_key, work })
    }
}

/// Reads a value as its sender meant it: a choice in any case, and null as leaving it out.
fn tidy(value: &mut Value, schema: &Value) -> bool {
    let mut choices = schema["enum"].as_array().into_iter().flatten();
    if let Some(text) = value.as_str()
        && let Some(choice) =
            choices.find(|choice| choice.as_str().is_some_and(|it| it.eq_ignore_ascii_case(text.trim())))
    {
        *value = choice.clone();
    }
    !value.is_null()
}
