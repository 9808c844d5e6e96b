//! Runs. A run's status changes only from a status that its writer names.

use schemars::JsonSchema;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QueryTrait};
use serde::{Deserialize, Serialize};
use tapwright_core::{DeviceId, PersonId, RunId, ScheduleId, ThreadId, Timestamp};

use self::rows::{Column, Entity};
use super::{Account, schedules, spending};
use crate::table::{Rows, Stored};
use crate::{Page, Paged, Result, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RunStatus {
    Queued,
    Running,
    Paused,
    Succeeded,
    Failed,
    Cancelled,
}

impl RunStatus {
    pub const UNFINISHED: &[Self] = &[Self::Queued, Self::Running, Self::Paused];
}

/// What a run is to do, and within which budget.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub device_id: DeviceId,
    pub goal: String,
    pub max_steps: u64,
    pub deadline_ms: u64,
}

stored_as_word!(RunStatus);
stored_as_json!(Plan);
stored!(ScheduleId => String, Into::into, |raw| Ok(raw.into()));

table! {
    Run in rows "runs" {
        id: RunId as String,
        person_id: PersonId as String,
        thread_id: Option<ThreadId> as Option<String>,
        schedule_id: Option<ScheduleId> as Option<String>,
        plan: Plan as String,
        status: RunStatus as String,
        /// How it ended, or what it waits for.
        note: Option<String> as Option<String>,
        /// What its person said on resuming it.
        answer: Option<String> as Option<String>,
        created_at: Timestamp as i64,
        /// What the step loop needs in order to go on.
        progress: Option<String> as Option<String>,
    }
}

impl Run {
    pub fn queued(person_id: PersonId, plan: Plan, now: Timestamp) -> Self {
        Self {
            id: RunId::generate(),
            person_id,
            thread_id: None,
            schedule_id: None,
            plan,
            status: RunStatus::Queued,
            note: None,
            answer: None,
            created_at: now,
            progress: None,
        }
    }
}

#[derive(Debug)]
pub struct RunChange {
    pub status: RunStatus,
    pub note: Option<String>,
    pub answer: Option<String>,
    /// None keeps what is stored.
    pub progress: Option<String>,
    /// Counted even if the change is refused.
    pub spent: Option<(Account, u64)>,
}

impl From<RunStatus> for RunChange {
    fn from(status: RunStatus) -> Self {
        Self { status, note: None, answer: None, progress: None, spent: None }
    }
}

fn is_any_of(statuses: &[RunStatus]) -> Expr {
    Column::Status.is_in(statuses.iter().map(|status| status.store()))
}

pub(super) async fn has_unfinished(db: &DatabaseTransaction, schedule: &ScheduleId) -> Result<bool> {
    let of_schedule = Entity::find().filter(Column::ScheduleId.eq(schedule.as_str()));
    Ok(of_schedule.filter(is_any_of(RunStatus::UNFINISHED)).one(db).await?.is_some())
}

impl Store {
    pub async fn add_run(&self, run: Run) -> Result<()> {
        self.writer.write(|db| async move { run.insert(&db).await }).await
    }

    pub async fn run(&self, person: &PersonId, id: &RunId) -> Result<Option<Run>> {
        Entity::find_by_id(id.as_str()).filter(Column::PersonId.eq(person.as_str())).row(&self.reader).await
    }

    pub async fn runs(&self, person: &PersonId, page: &Page) -> Result<Paged<Run>> {
        Entity::find().filter(Column::PersonId.eq(person.as_str())).page(&self.reader, Column::Id, page).await
    }

    /// Everyone's, oldest first.
    pub async fn runs_with(&self, status: RunStatus) -> Result<Vec<Run>> {
        Entity::find().filter(is_any_of(&[status])).order_by_asc(Column::Id).rows(&self.reader).await
    }

    /// Deletes a person's schedules and cancels their unfinished runs.
    pub async fn end_runs_of(&self, person: &PersonId) -> Result<()> {
        let unschedule = schedules::delete_of(person);
        let cancel = Entity::update_many()
            .col_expr(Column::Status, Expr::value(RunStatus::Cancelled.store()))
            .col_expr(Column::Note, Expr::value(None::<String>))
            .filter(Column::PersonId.eq(person.as_str()))
            .filter(is_any_of(RunStatus::UNFINISHED));
        self.writer
            .write(|db| async move {
                unschedule.exec(&*db).await?;
                Ok(cancel.exec(&*db).await.map(drop)?)
            })
            .await
    }

    /// Answers false if the run's status was none of `from`.
    pub async fn change_run(&self, id: &RunId, from: &[RunStatus], change: RunChange) -> Result<bool> {
        let update = Entity::update_many()
            .col_expr(Column::Status, Expr::value(change.status.store()))
            .col_expr(Column::Note, Expr::value(change.note))
            .col_expr(Column::Answer, Expr::value(change.answer))
            .apply_if(change.progress, |update, progress| {
                update.col_expr(Column::Progress, Expr::value(progress))
            })
            .filter(Column::Id.eq(id.as_str()))
            .filter(is_any_of(from));
        self.writer
            .write(|db| async move {
                if let Some((account, tokens)) = change.spent {
                    spending::add(&db, account, tokens).await?;
                }
                Ok(update.exec(&*db).await?.rows_affected == 1)
            })
            .await
    }
}
