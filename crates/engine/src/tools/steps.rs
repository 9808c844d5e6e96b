//! `run_steps`: several calls on one device in one round trip, stopping at the first that fails.

use std::fmt::Write;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tapwright_core::{Effect, Fault, FaultCode};

use super::typing::each_of;
use crate::arguments::Accepted;
use crate::call::Call;
use crate::tool::{Needs, Work, work};
use crate::{Addressing, Tier, Tool, ToolResult};

/// However many steps there are, each may say this much.
const LEAST_STEP_BYTES: usize = 400;

pub(super) fn tools() -> Vec<Tool> {
    let description = "Run several look and act tools on this device in one call, such as fill_form and then tap. \
                       It stops at the first that fails, and says which landed.";
    vec![Tool::checked("run_steps", Tier::Act, Needs::Lease, description, accept).withholding(|arguments| {
        for step in each_of(arguments, "steps") {
            if let (Some(tool), Some(input)) =
                (step["tool"].as_str().and_then(Tool::named), step.get_mut("input"))
            {
                (tool.withhold)(input);
            }
        }
    })]
}

#[derive(Deserialize, JsonSchema)]
struct RunSteps {
    #[schemars(length(min = 1, max = 30))]
    steps: Vec<Step>,
    #[schemars(skip)]
    expect: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
    tool: String,
    /// The tool's arguments, without the handle
    #[serde(default)]
    input: Map<String, Value>,
}

/// Checks every step before the first runs.
fn accept(mut it: RunSteps) -> Result<Work, String> {
    if it.steps.iter().filter(|step| step.tool == "screenshot").count() > 1 {
        return Err("an answer carries one picture, so steps can hold only one screenshot".into());
    }
    let waits_at_end = it.expect.is_some();
    if let Some(text) = it.expect {
        it.steps
            .push(Step { tool: "wait_for".into(), input: Map::from_iter([("text".into(), text.into())]) });
    }
    let accept_step = |(index, step): (usize, Step)| {
        let may_be_a_step = |tool: &&Tool| {
            matches!(tool.tier, Tier::Look | Tier::Act)
                && tool.needs != Needs::Nothing
                && tool.name != "run_steps"
        };
        let not_a_step = || {
            format!("steps.{index}.tool: {:?} is not a tool that looks at or acts on this device", step.tool)
        };
        let tool = Tool::named(&step.tool).filter(may_be_a_step).ok_or_else(not_a_step)?;
        tool.accept(Addressing::Step, step.input.into()).map_err(|bad| format!("steps.{index}.input: {bad}"))
    };
    let steps: Vec<_> = it.steps.into_iter().enumerate().map(accept_step).collect::<Result<_, _>>()?;
    Ok(work(move |call| run(call, steps, waits_at_end)))
}

async fn run(call: Call, steps: Vec<Accepted>, waits_at_end: bool) -> Result<ToolResult, Fault> {
    let time_up = Instant::now() + Duration::from_millis(call.engine.limits().max_wait_ms * 2 / 3);
    let count = steps.len();
    let mut all = ToolResult::new(Effect::None, String::new());
    let mut landed = Vec::new();
    for (step, number) in steps.into_iter().zip(1..) {
        let name = step.tool.name;
        // The last step's screen is the one that the caller goes on from.
        let room = call.caller.budget.saturating_sub(all.observation.len());
        let budget = if number == count { room } else { room / (count - number + 2) };
        let mut result = match Instant::now() < time_up {
            true => call.step(step, budget.max(LEAST_STEP_BYTES)).await,
            false => FaultCode::DeviceBusy.because("The steps before it used up this call's time.").into(),
        };
        let receipt =
            result.ids.shift_remove("receipt").map(|id| format!(" receipt={id}")).unwrap_or_default();
        let _ = write!(
            all.observation,
            "step {number} {name} effect=\"{}\"{receipt}\n{}",
            result.effect, result.observation
        );
        result.ids.shift_remove("server_version");
        all.ids.extend(result.ids);
        all.image = result.image.or(all.image);
        if result.effect == Effect::Confirmed {
            landed.push(number.to_string());
            all.effect = Effect::Confirmed;
        }
        if let Some(fault) = result.fault {
            let only_unmet = waits_at_end && number == count && !landed.is_empty();
            let fault = if only_unmet {
                FaultCode::ExpectationUnmet.because(format!("The steps already happened, but {fault}"))
            } else {
                fault
            };
            all.fail(stopped_at(number, count, name, &landed, fault));
            break;
        }
    }
    Ok(all)
}

fn stopped_at(number: usize, count: usize, tool: &str, landed: &[String], cause: Fault) -> Fault {
    let unrun =
        if number < count { format!(" The {} after it did not run.", count - number) } else { String::new() };
    let message = format!("Step {number} ({tool}) failed with {}: {cause}{unrun}", cause.code);
    let all_landed = number == count && cause.code.effect() == Effect::Confirmed;
    if landed.is_empty() || all_landed {
        return Fault { message, ..cause };
    }
    FaultCode::PartialEffect.because(format!("Steps that landed: {}. {message}", landed.join(", ")))
}
