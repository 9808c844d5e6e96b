//! A request, read the same way whatever its wire format.

use serde::Serialize;
use serde_json::Value;

use super::wire::Wire;

#[derive(Serialize)]
pub(super) struct Transcript {
    pub instructions: String,
    pub tools: Vec<String>,
    pub entries: Vec<Entry>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Entry {
    Person { text: String },
    Model { text: String },
    Call { id: String, name: String },
    Result { id: String, text: String },
    Picture,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// A value that is not a list is a list of one.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn call(id: &Value, name: &Value) -> Entry {
    Entry::Call { id: text(id), name: text(name) }
}

fn result(id: &Value, content: &Value) -> Entry {
    Entry::Result { id: text(id), text: content.as_str().map_or_else(|| content.to_string(), Into::into) }
}

impl Transcript {
    pub fn read(wire: Wire, body: &Value) -> Self {
        let (messages, tools) = match wire {
            Wire::Gemini => (&body["contents"], &body["tools"][0]["functionDeclarations"]),
            Wire::Responses => (&body["input"], &body["tools"]),
            _ => (&body["messages"], &body["tools"]),
        };
        let name = |tool: &Value| text(&tool.get("function").unwrap_or(tool)["name"]);
        let mut read = Self {
            instructions: String::new(),
            tools: list(tools).iter().map(name).collect(),
            entries: Vec::new(),
        };
        for instructions in [&body["system"], &body["instructions"], &body["systemInstruction"]["parts"]] {
            list(instructions).iter().for_each(|part| read.add_part("system", part));
        }
        for message in list(messages) {
            match (text(&message["role"]).as_str(), text(&message["type"]).as_str()) {
                (_, "function_call") => read.entries.push(call(&message["call_id"], &message["name"])),
                (_, "function_call_output") => {
                    read.entries.push(result(&message["call_id"], &message["output"]))
                }
                ("tool", _) => read.entries.push(result(&message["tool_call_id"], &message["content"])),
                (role, _) => {
                    list(message.get("parts").unwrap_or(&message["content"]))
                        .iter()
                        .for_each(|part| read.add_part(role, part));
                    let calls = list(&message["tool_calls"]).iter();
                    read.entries.extend(calls.map(|it| call(&it["id"], &it["function"]["name"])));
                    read.entries.extend(list(&message["images"]).iter().map(|_| Entry::Picture));
                }
            }
        }
        read
    }

    fn add_part(&mut self, role: &str, part: &Value) {
        let (kind, said) = (text(&part["type"]), text(part.get("text").unwrap_or(part)));
        self.entries.push(match (role, part.get("functionCall"), part.get("functionResponse")) {
            ("system" | "developer", ..) => return self.instructions += &said,
            (_, Some(it), _) => call(&it["id"], &it["name"]),
            (_, _, Some(it)) => result(&it["id"], &it["response"]),
            _ if kind == "tool_use" => call(&part["id"], &part["name"]),
            _ if kind == "tool_result" => result(&part["tool_use_id"], &part["content"]),
            _ if kind.contains("image") || part.get("inline_data").is_some() => Entry::Picture,
            _ if said.is_empty() => return,
            ("user", ..) => Entry::Person { text: said },
            _ => Entry::Model { text: said },
        });
    }

    /// What a provider would refuse it for.
    pub fn flaw(&self) -> Option<String> {
        let (mut open, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for entry in &self.entries {
            match entry {
                Entry::Call { id, .. } if !id.is_empty() && !seen.insert(id) => {
                    return Some(format!("two calls are {id}"));
                }
                Entry::Call { id, .. } => open.push(id),
                Entry::Result { id, .. } if open.first() == Some(&id) => drop(open.remove(0)),
                Entry::Result { id, .. } => return Some(format!("the result {id} follows no call")),
                _ if !open.is_empty() => break,
                _ => {}
            }
        }
        let is_copilots = |entry: Option<&Entry>| {
            entry.is_none_or(|it| matches!(it, Entry::Model { .. } | Entry::Call { .. }))
        };
        let is_misplaced = is_copilots(self.entries.first()) || is_copilots(self.entries.last());
        let unanswered = open.first().map(|id| format!("the call {id} has no result"));
        unanswered.or(is_misplaced.then(|| "it starts or ends with the model's own words".into()))
    }
}
