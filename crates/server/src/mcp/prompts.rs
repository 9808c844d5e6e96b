//! Ready-made requests that a person can pick in their MCP client.

use serde_json::{Value, json};

use super::revision::Era;
use super::rpc::{INVALID_PARAMS, RpcError};
use super::tools::unknown_name;

struct Prompt {
    name: &'static str,
    description: &'static str,
    /// The one argument, whose value follows the text.
    argument: &'static str,
    asks_for: &'static str,
    text: &'static str,
}

const PROMPTS: [Prompt; 3] = [
    Prompt {
        name: "do_task",
        description: "Do a task on a real account, with nothing done twice",
        argument: "task",
        asks_for: "What to do, and on which site or app",
        text: "Do the task below with Tapwright. Lease a device, and read each answer before the next action. Give anything \
               that pays, sends or deletes an idempotencyKey and an expect. If an effect is possible or partial, look for the \
               outcome instead of repeating the action. Stop and ask me at a login, a bot check or anything that I did not \
               ask for. Release the device, and tell me what landed and what is uncertain.",
    },
    Prompt {
        name: "test_flow",
        description: "Walk through a flow as a user and report what breaks",
        argument: "flow",
        asks_for: "The address or app, the steps, and what should happen",
        text: "Test the flow below with Tapwright, in a temporary browser unless it is on a phone. Give each step an expect \
               that shows it worked. Note every console error and failed request that the answers report, and take a \
               screenshot where something is wrong. Release the device, and report each step as passed or failed, with evidence.",
    },
    Prompt {
        name: "what_happened",
        description: "Find out from the receipts what was done on a device",
        argument: "question",
        asks_for: "What you want to know, such as whether an order was placed",
        text: "Answer the question below from Tapwright's records, and change nothing. Read list_receipts, and tell the story \
               in order. For each receipt whose effect is possible or partial, look at the device with snapshot for signs of \
               the outcome. Say what is proved and what is not.",
    },
];

pub(super) fn list() -> Value {
    let describe = |it: &Prompt| {
        let arguments = json!([{"name": it.argument, "description": it.asks_for, "required": true}]);
        json!({"name": it.name, "description": it.description, "arguments": arguments})
    };
    json!({"prompts": PROMPTS.iter().map(describe).collect::<Value>()})
}

pub(super) fn get(params: &Value, era: Era) -> Result<Value, RpcError> {
    let unknown = || unknown_name(era, format!("unknown prompt {}", params["name"]));
    let prompt = PROMPTS.iter().find(|prompt| params["name"] == prompt.name).ok_or_else(unknown)?;
    let missing = || {
        RpcError::new(INVALID_PARAMS, format!("the prompt needs the argument {:?}", prompt.argument))
            .with("code", "MCP_ARG_INVALID")
    };
    let value = params["arguments"][prompt.argument].as_str().ok_or_else(missing)?;
    let content = json!({"type": "text", "text": format!("{}\n\n{value}", prompt.text)});
    Ok(json!({"description": prompt.description, "messages": [{"role": "user", "content": content}]}))
}
