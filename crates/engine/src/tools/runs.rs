//! Runs and schedules. These tools only write rows, which the copilot's step loop claims.

mod schedules;

use std::sync::atomic::{AtomicBool, Ordering};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tapwright_core::{Effect, Fault, FaultCode, PersonId, RunId};
use tapwright_screen::quoted;
use tapwright_store::threads::{Plan, Run, RunChange, RunStatus};
use tokio::sync::watch;

use super::{Paging, page_listing};
use crate::call::Call;
use crate::tool::Needs;
use crate::{Engine, Tier, Tool, ToolResult};

/// Where the tools that write runs meet whoever carries them out.
#[derive(Default)]
pub(crate) struct RunBoard {
    changed: watch::Sender<()>,
    has_runner: AtomicBool,
}

impl Engine {
    /// Ticks when a tool changes a run or a schedule. Until someone has asked for it, none can be started.
    pub fn run_changes(&self) -> watch::Receiver<()> {
        self.runs.has_runner.store(true, Ordering::Relaxed);
        self.runs.changed.subscribe()
    }

    /// Ends what would go on acting for a person who has been removed, and erases their threads.
    pub(crate) async fn end_copilot_work_of(&self, person: &PersonId) -> tapwright_store::Result<()> {
        self.store.end_runs_of(person).await?;
        self.runs.changed.send_replace(());
        self.store.delete_threads_of(person).await
    }

    /// Ticks when a lease is taken or ends.
    pub fn lease_changes(&self) -> watch::Receiver<()> {
        self.leases_changed.subscribe()
    }
}

pub(super) fn tools() -> Vec<Tool> {
    let mut tools = vec![
        Tool::new(
            "start_run",
            Tier::Asks,
            Needs::Device,
            "Hand a long job to a run, which works the device by itself towards the goal. Answers at once with its id.",
            start,
        ),
        Tool::new(
            "list_runs",
            Tier::Look,
            Needs::Nothing,
            "List your runs, newest first, each with its status and its outcome or what it waits for.",
            list,
        ),
        Tool::new(
            "cancel_run",
            Tier::Hold,
            Needs::Nothing,
            "Stop a run after the action that it is on.",
            cancel,
        ),
        Tool::new(
            "resume_run",
            Tier::Asks,
            Needs::Nothing,
            "Let a paused run go on. This agrees to what it waits for, or gives it the answer.",
            resume,
        ),
    ];
    tools.extend(schedules::tools());
    tools
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Goal {
    #[schemars(length(max = 4000), pattern(r"\S"))]
    goal: String,
    #[schemars(range(min = 1, max = 1000))]
    max_steps: Option<u64>,
    /// How long it may take
    #[schemars(range(min = 1000, max = 86_400_000))]
    deadline_ms: Option<u64>,
}

impl Goal {
    fn plan(self, call: &Call) -> Result<Plan, Fault> {
        check_runner(call)?;
        Ok(Plan {
            device_id: call.device()?.id.clone(),
            goal: self.goal,
            max_steps: self.max_steps.unwrap_or(call.engine.limits().run_steps),
            deadline_ms: self.deadline_ms.unwrap_or(call.engine.limits().run_deadline_ms),
        })
    }
}

fn check_runner(call: &Call) -> Result<(), Fault> {
    let refusal = || FaultCode::Unsupported.because("A run needs a model. Start the server with --model.");
    call.engine.runs.has_runner.load(Ordering::Relaxed).then_some(()).ok_or_else(refusal)
}

fn changed(call: &Call, said: &str) -> ToolResult {
    call.engine.runs.changed.send_replace(());
    ToolResult::new(Effect::Confirmed, format!("… {said}\n"))
}

fn plan_line(mut line: Value, plan: &Plan) -> Value {
    if let (Some(line), Value::Object(plan)) = (line.as_object_mut(), json!(plan)) {
        line.extend(plan);
    }
    line
}

async fn start(call: Call, goal: Goal) -> Result<ToolResult, Fault> {
    let run = Run::queued(call.caller.person().id.clone(), goal.plan(&call)?, call.engine.now());
    let id = run.id.clone();
    call.engine.store.add_run(Run { thread_id: call.caller.thread.clone(), ..run }).await?;
    Ok(changed(&call, "the run is queued; list_runs says how it goes").with("run", id))
}

async fn list(call: Call, paging: Paging) -> Result<ToolResult, Fault> {
    let line = |run: Run| {
        let mut line = json!({"run": run.id, "status": run.status, "createdAt": run.created_at});
        if let Some(note) = run.note {
            line[if run.status == RunStatus::Paused { "waitingFor" } else { "outcome" }] = note.into();
        }
        plan_line(line, &run.plan)
    };
    let runs = call.engine.store.runs(&call.caller.person().id, &paging.page()).await?;
    Ok(page_listing(runs.map(line), "no runs"))
}

#[derive(Deserialize, JsonSchema)]
struct Cancel {
    run: RunId,
}

#[derive(Deserialize, JsonSchema)]
struct Resume {
    run: RunId,
    #[schemars(length(max = 4000))]
    answer: Option<String>,
}

async fn change(call: &Call, id: &RunId, from: &[RunStatus], change: RunChange) -> Result<ToolResult, Fault> {
    let (id, to) = (RunId::from(id.as_str().trim()), change.status);
    let find = async || {
        let unknown = format!("You have no run {}. list_runs names them.", quoted(id.as_str()));
        call.engine
            .store
            .run(&call.caller.person().id, &id)
            .await?
            .ok_or(FaultCode::ToolFailed.because(unknown))
    };
    find().await?;
    if !call.engine.store.change_run(&id, from, change).await? {
        let status = find().await?.status;
        return Err(FaultCode::ToolFailed.because(format!("Nothing was done: the run's status is {status}.")));
    }
    Ok(changed(call, &format!("the run is {to}")).with("run", id))
}

async fn cancel(call: Call, it: Cancel) -> Result<ToolResult, Fault> {
    change(&call, &it.run, RunStatus::UNFINISHED, RunStatus::Cancelled.into()).await
}

async fn resume(call: Call, it: Resume) -> Result<ToolResult, Fault> {
    check_runner(&call)?;
    change(&call, &it.run, &[RunStatus::Paused], RunChange { answer: it.answer, ..RunStatus::Queued.into() })
        .await
}
