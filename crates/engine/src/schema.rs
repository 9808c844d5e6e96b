//! Tools' argument schemas, kept small because every agent pays for them in every request.

use std::sync::OnceLock;

use jsonschema::{ValidationError, Validator};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use crate::tool::Needs;
use crate::{Addressing, Tier, Tool};

pub(crate) fn own_schema<A: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify));
    (settings.meta_schema, settings.inline_subschemas) = (None, true);
    let mut schema = settings.into_generator().into_root_schema_for::<A>();
    schema.remove("description");
    schema.to_value()
}

/// Optional means absent, not null; some providers refuse unions and Rust's number formats.
fn simplify(schema: &mut Schema) {
    for noise in ["title", "format", "default"] {
        schema.remove(noise);
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        let plain = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        schema.insert("type".into(), plain);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
}

/// A tool's schema on one surface.
pub(crate) struct Published {
    pub schema: Value,
    validator: OnceLock<Validator>,
}

impl Published {
    pub fn new(tool: &Tool, mut schema: Value, addressing: Addressing) -> Self {
        let text = || json!({"type": "string"});
        let mut properties = Map::new();
        let names_device = tool.needs != Needs::Nothing && addressing != Addressing::Step;
        if names_device && addressing == Addressing::Handles {
            properties.insert("handle".into(), text());
        }
        if names_device && (addressing == Addressing::DeviceIds || tool.needs != Needs::Lease) {
            properties.insert("deviceId".into(), text());
        }
        if let Value::Object(own) = schema["properties"].take() {
            properties.extend(own);
        }
        if tool.tier >= Tier::Act && tool.needs == Needs::Lease {
            // MCP's instructions explain it once, which saves saying so in twenty tools.
            let explained = json!({"type": "string", "description": "Text to wait for"});
            let expect = if addressing == Addressing::Handles { text() } else { explained };
            properties.insert("expect".into(), expect);
        }
        if tool.tier >= Tier::Act && addressing != Addressing::Step {
            properties.insert("idempotencyKey".into(), json!({"type": "string", "maxLength": 200}));
        }
        schema["properties"] = properties.into();
        schema["additionalProperties"] = false.into();
        Self { schema, validator: OnceLock::new() }
    }

    pub fn validator(&self) -> &Validator {
        self.validator
            .get_or_init(|| jsonschema::validator_for(&self.schema).expect("schemars makes valid schemas"))
    }
}

/// Every way in which `value` fails its schema, each under the dotted name of its field. No value is
/// repeated, since one may be a password.
pub fn name_problems(validator: &Validator, value: &Value) -> Vec<String> {
    const MOST_PROBLEMS: usize = 20;
    let describe = |error: ValidationError| {
        let field = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
        let problem = error.masked().to_string();
        if field.is_empty() { problem } else { format!("{field}: {problem}") }
    };
    validator.iter_errors(value).take(MOST_PROBLEMS).map(describe).collect()
}
