//! Runs a caller's script in the page's own world.

use serde_json::{Value, json};
use tapwright_core::FaultCode;
use tapwright_device::Landed;
use tapwright_screen::{page_of_text, quoted};

use super::Outcome;
use crate::chromium::logs::shown;
use crate::visit::{Halt, Visit};

const OBJECTS: &str = "script";
/// Calls a result that is a function, awaits one that is a promise, and writes it out.
const AS_TEXT: &str = "async function () {
    const value = await (typeof this === 'function' ? this() : this);
    if (typeof value === 'string') return value;
    const plain = (_, it) => it instanceof Element ? it.outerHTML : it instanceof Set || it instanceof Map
        || it instanceof NodeList ? [...it] : typeof it === 'bigint' || it instanceof Error ? String(it) : it;
    try { return JSON.stringify(value, plain) ?? 'undefined' } catch { return String(value) }
}";

/// What the script threw, and whether that was before any of it ran.
fn thrown(result: &Value) -> Option<(String, bool)> {
    let details = result.get("exceptionDetails")?;
    let error = shown(&details["exception"]);
    let has_stack = details.get("stackTrace").is_some() || error.contains("\n    at ");
    let never_ran = details["exception"]["className"] == "SyntaxError" && !has_stack;
    Some((error, never_ran))
}

impl Visit {
    async fn evaluate(&self, expression: &str) -> Result<Value, Halt> {
        let options =
            json!({"expression": expression, "replMode": true, "userGesture": true, "objectGroup": OBJECTS});
        self.ask("Runtime.evaluate", options).await
    }

    async fn script_result(&self, script: &str) -> Result<Value, Halt> {
        let mut result = self.evaluate(script).await?;
        // A script may be an expression, or the body of a function.
        if thrown(&result).is_some_and(|(_, never_ran)| never_ran) {
            result = self.evaluate(&format!("(async () => {{\n{script}\n}})()")).await?;
        }
        let Some(object) = result["result"].get("objectId").filter(|_| thrown(&result).is_none()) else {
            return Ok(result);
        };
        let call = json!({"objectId": object, "functionDeclaration": AS_TEXT, "awaitPromise": true, "userGesture": true});
        let written = self.ask("Runtime.callFunctionOn", call).await;
        drop(self.send("Runtime.releaseObjectGroup", json!({"objectGroup": OBJECTS})));
        written
    }

    pub(super) async fn run_script(&self, script: &str, budget: usize) -> Outcome {
        let world = self.main_world().await?;
        self.order::<()>(&world, "begin", json!({"redraws": false})).await?;
        let result = self.script_result(script).await.map_err(Halt::sent)?;
        if let Some((error, never_ran)) = thrown(&result) {
            let (code, what) = match never_ran {
                true => (FaultCode::ToolFailed, "is not valid JavaScript"),
                false => (FaultCode::EffectUnknown, "ran until it threw"),
            };
            return Err(code.because(format!("The script {what}: {}", quoted(&error))).into());
        }
        let value =
            if result["result"]["subtype"] == "null" { "null".into() } else { shown(&result["result"]) };
        let output = format!("result {}", page_of_text(&value, 0, budget * 3 / 4).trim_end());
        let output = output.replace(": repeat with offset=", " after byte ") + "\n";
        Ok(Landed { output, ..self.settle_after(Some(&world), true).await? })
    }
}
