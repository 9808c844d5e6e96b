//! Text, forms and keys.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tapwright_device::{Chord, Field, Input};
use tapwright_screen::Ref;

use crate::Tool;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::input("type_text", "Replace the text of the field at ref, or of the focused one, and read it back.", |it: TypeText| {
            Ok(Input::Type { field: it.r#ref, text: it.text, submit: it.submit })
        })
        .withholding(|arguments| withhold(arguments, "text")),
        Tool::input(
            "fill_form",
            "Set several fields and read each back: text, a select by its option's label, a checkbox or radio by \"true\" or \"false\", a date.",
            |it: FillForm| Ok(Input::Fill { fields: it.fields.into_iter().map(|it| Field { target: it.r#ref, value: it.value }).collect() }),
        )
        .withholding(|arguments| each_of(arguments, "fields").for_each(|field| withhold(field, "value"))),
        Tool::input(
            "press_key",
            "Press a key, such as Enter, Tab, Escape, ArrowDown or Control+a; on a phone also Home, Back or VolumeUp.",
            |it: PressKey| it.key.parse().map(Input::PressKey),
        )
        .withholding(|arguments| {
            let types_a_letter = |chord: Chord| chord.key.chars().count() == 1 && !chord.modifiers.control && !chord.modifiers.meta;
            if arguments["key"].as_str().and_then(|key| key.parse().ok()).is_some_and(types_a_letter) {
                withhold(arguments, "key");
            }
        }),
    ]
}

pub(super) fn withhold(object: &mut Value, name: &str) {
    if let Some(text) = object.get_mut(name) {
        *text = "(withheld)".into();
    }
}

pub(super) fn each_of<'a>(
    object: &'a mut Value,
    name: &str,
) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    object.get_mut(name).and_then(Value::as_array_mut).into_iter().flatten()
}

#[derive(Deserialize, JsonSchema)]
struct TypeText {
    r#ref: Option<Ref>,
    text: String,
    /// Press Enter afterwards
    #[serde(default)]
    submit: bool,
}

#[derive(Deserialize, JsonSchema)]
struct FillForm {
    #[schemars(length(min = 1, max = 100))]
    fields: Vec<FormField>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FormField {
    r#ref: Ref,
    value: String,
}

#[derive(Deserialize, JsonSchema)]
struct PressKey {
    #[schemars(length(max = 64))]
    key: String,
}
