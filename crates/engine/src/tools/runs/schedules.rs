//! Schedules: a goal that is run at the times that a cron pattern names.

use croner::parser::{CronParser, Seconds, Year};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tapwright_core::{Fault, FaultCode, ScheduleId, Timestamp};
use tapwright_screen::quoted;
use tapwright_store::threads::Schedule;

use super::{Goal, changed, plan_line};
use crate::call::Call;
use crate::tool::{Needs, work};
use crate::tools::{Paging, page_listing};
use crate::{Engine, Tier, Tool, ToolResult};

pub(super) fn tools() -> [Tool; 3] {
    [
        Tool::checked(
            "create_schedule",
            Tier::Asks,
            Needs::Device,
            "Start a run with this goal at each time that the cron pattern names.",
            |it: Create| {
                next_time(&it.cron, &it.time_zone, Timestamp::now()).map(|_| work(|call| create(call, it)))
            },
        ),
        Tool::new("list_schedules", Tier::Look, Needs::Nothing, "List your schedules.", list),
        Tool::new("delete_schedule", Tier::Act, Needs::Nothing, "Delete a schedule.", delete),
    ]
}

fn next_time(cron: &str, time_zone: &str, after: Timestamp) -> Result<Timestamp, String> {
    let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).build();
    let pattern = parser.parse(cron).map_err(|error| format!("cron: {error}"))?;
    let after = jiff::Timestamp::from_second(after.millis() / 1000)
        .and_then(|after| after.in_tz(time_zone.trim()))
        .map_err(|_| "timeZone: it must be a name such as Europe/Paris or UTC")?;
    let next = pattern.find_next_occurrence(&after, false).map_err(|_| "cron: it names no time to come")?;
    Ok(Timestamp::from_millis(next.timestamp().as_millisecond()))
}

impl Engine {
    /// Queues a run for each schedule that is due, one however many times it has missed, and gives the
    /// moment when the next is due.
    pub async fn fire_schedules(&self) -> tapwright_store::Result<Option<Timestamp>> {
        while let Some(schedule) = self.store.next_schedule().await? {
            let now = self.now();
            if schedule.due_at > now {
                return Ok(Some(schedule.due_at));
            }
            let next = next_time(&schedule.cron, &schedule.time_zone, now).unwrap_or_else(|error| {
                tracing::error!(schedule = %schedule.id, error, "a schedule will not fire again");
                now.plus_millis(u64::MAX)
            });
            self.store.fire_schedule(schedule, now, next).await?;
        }
        Ok(None)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Create {
    #[serde(flatten)]
    goal: Goal,
    /// Five fields, such as "0 9 * * MON-FRI"
    #[schemars(length(max = 200))]
    cron: String,
    /// Such as Europe/Paris
    time_zone: String,
}

async fn create(call: Call, it: Create) -> Result<ToolResult, Fault> {
    let due_at = next_time(&it.cron, &it.time_zone, call.engine.now())
        .map_err(|why| FaultCode::ToolFailed.because(why))?;
    let (id, person_id) = (ScheduleId::generate(), call.caller.person().id.clone());
    let plan = it.goal.plan(&call)?;
    let schedule =
        Schedule { id: id.clone(), person_id, plan, cron: it.cron, time_zone: it.time_zone, due_at };
    call.engine.store.add_schedule(schedule).await?;
    Ok(changed(&call, &format!("it is first due at {due_at}")).with("schedule", id))
}

async fn list(call: Call, paging: Paging) -> Result<ToolResult, Fault> {
    let line = |it: Schedule| {
        plan_line(
            json!({"schedule": it.id, "cron": it.cron, "timeZone": it.time_zone, "dueAt": it.due_at}),
            &it.plan,
        )
    };
    let schedules = call.engine.store.schedules(&call.caller.person().id, &paging.page()).await?;
    Ok(page_listing(schedules.map(line), "no schedules"))
}

#[derive(Deserialize, JsonSchema)]
struct Delete {
    schedule: ScheduleId,
}

async fn delete(call: Call, it: Delete) -> Result<ToolResult, Fault> {
    let id = ScheduleId::from(it.schedule.as_str().trim());
    if !call.engine.store.remove_schedule(&call.caller.person().id, &id).await? {
        let unknown = format!("You have no schedule {}. list_schedules names them.", quoted(id.as_str()));
        return Err(FaultCode::ToolFailed.because(unknown));
    }
    Ok(changed(&call, "the schedule is deleted").with("schedule", id))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(cron: &str, zone: &str, after: &str) -> Result<String, String> {
        next_time(cron, zone, serde_json::from_value(json!(after)).unwrap()).map(|time| time.to_string())
    }

    #[test]
    fn a_time_is_read_in_its_zone_and_fires_once_when_the_clocks_change() {
        let paris = |cron, after| next(cron, " europe/paris", after).unwrap();
        assert_eq!(paris("0 9 * * mon-fri", "2027-01-02T12:00:00.123Z"), "2027-01-04T08:00:00Z");
        assert_eq!(paris("30 2 * * *", "2027-03-27T12:00:00Z"), "2027-03-28T01:00:00Z");
        assert_eq!(paris("30 2 * * *", "2027-10-31T00:30:00.004Z"), "2027-11-01T01:30:00Z");
    }

    #[test]
    fn a_bad_pattern_or_zone_is_named() {
        for (cron, zone, field) in
            [("* * * * * *", "UTC", "cron"), ("0 0 30 2 *", "UTC", "cron"), ("0 9 * * *", "Mars", "timeZone")]
        {
            assert!(next(cron, zone, "2027-01-02T12:00:00Z").unwrap_err().starts_with(field));
        }
    }
}
