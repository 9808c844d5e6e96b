//! Schedules. Moving one to its next time and queueing its run are one write, so a time fires once.

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, DeleteMany, EntityTrait, QueryFilter, QueryOrder};
use tapwright_core::{PersonId, ScheduleId, Timestamp};

use self::rows::{Column, Entity};
use super::{Plan, Run, runs};
use crate::table::{Rows, Stored};
use crate::{Page, Paged, Result, Store};

table! {
    Schedule in rows "schedules" {
        id: ScheduleId as String,
        person_id: PersonId as String,
        plan: Plan as String,
        cron: String as String,
        time_zone: String as String,
        due_at: Timestamp as i64,
    }
}

pub(super) fn delete_of(person: &PersonId) -> DeleteMany<Entity> {
    Entity::delete_many().filter(Column::PersonId.eq(person.as_str()))
}

impl Store {
    pub async fn add_schedule(&self, schedule: Schedule) -> Result<()> {
        self.writer.write(|db| async move { schedule.insert(&db).await }).await
    }

    pub async fn schedules(&self, person: &PersonId, page: &Page) -> Result<Paged<Schedule>> {
        Entity::find().filter(Column::PersonId.eq(person.as_str())).page(&self.reader, Column::Id, page).await
    }

    pub async fn remove_schedule(&self, person: &PersonId, id: &ScheduleId) -> Result<bool> {
        let delete = delete_of(person).filter(Column::Id.eq(id.as_str()));
        self.writer.write(|db| async move { Ok(delete.exec(&*db).await?.rows_affected == 1) }).await
    }

    /// Of everyone's, the one that is due first.
    pub async fn next_schedule(&self) -> Result<Option<Schedule>> {
        Entity::find().order_by_asc(Column::DueAt).row(&self.reader).await
    }

    /// Moves a due schedule on to `next`, and queues its run unless its last one is unfinished.
    pub async fn fire_schedule(&self, schedule: Schedule, now: Timestamp, next: Timestamp) -> Result<()> {
        let move_on = Entity::update_many()
            .col_expr(Column::DueAt, Expr::value(next.store()))
            .filter(Column::Id.eq(schedule.id.as_str()))
            .filter(Column::DueAt.eq(schedule.due_at.store()));
        self.writer
            .write(move |db| async move {
                if move_on.exec(&*db).await?.rows_affected == 1
                    && !runs::has_unfinished(&db, &schedule.id).await?
                {
                    let run = Run::queued(schedule.person_id, schedule.plan, now);
                    Run { schedule_id: Some(schedule.id), ..run }.insert(&db).await?;
                }
                Ok(())
            })
            .await
    }
}
