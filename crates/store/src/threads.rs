//! The copilot's threads. One changes only from the revision that its writer read, so of racing
//! writers exactly one goes on.

#![expect(dead_code, reason = "rows that are upserted have no use for the `insert` that `table!` makes")]

mod messages;
mod runs;
mod schedules;
mod spending;

use sea_orm::sea_query::{Expr, LikeExpr, OnConflict};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait, Select, UpdateMany};
use serde_json::Value;
use tapwright_core::{ApprovalId, PersonId, ThreadId, Timestamp};

pub use self::messages::StoredMessage;
use self::rows::{ActiveModel, Column, Entity};
pub use self::runs::{Plan, Run, RunChange, RunStatus};
pub use self::schedules::Schedule;
pub use self::spending::Account;
use crate::table::{Rows, Stored};
use crate::{Page, Paged, Result, Store};

table! {
    Thread in rows "threads" {
        /// Ours. The `id` is its client's choice, and unique only among one person's threads.
        key: String as String,
        person_id: PersonId as String,
        id: ThreadId as String,
        title: String as String,
        /// The two databases disagree on how `LIKE` treats case.
        lowercase_title: String as String,
        mode: Option<String> as Option<String>,
        /// What the copilot knows of the thread without reading it.
        memory: Value as String,
        message_count: u64 as i64,
        /// The approval that its last message waits for.
        question: Option<ApprovalId> as Option<String>,
        /// A turn or a command is writing its last message.
        writing: bool as bool,
        deleted: bool as bool,
        /// Grows with every write, across threads too, so it also orders them by activity.
        revision: String as String,
        created_at: Timestamp as i64,
        updated_at: Timestamp as i64,
    }
}

fn next_revision() -> String {
    ThreadId::generate().into()
}

impl Thread {
    /// A thread that has not been saved yet.
    pub fn new(person_id: PersonId, id: ThreadId, title: String, now: Timestamp) -> Self {
        Self {
            key: ThreadId::generate().into(),
            person_id,
            id,
            lowercase_title: title.to_lowercase(),
            title,
            mode: None,
            memory: Value::Null,
            message_count: 0,
            question: None,
            writing: false,
            deleted: false,
            revision: String::new(),
            created_at: now,
            updated_at: now,
        }
    }
}

fn of_person(person: &PersonId) -> Select<Entity> {
    Entity::find().filter(Column::PersonId.eq(person.as_str()))
}

fn retitle(thread: &Thread, title: &str) -> UpdateMany<Entity> {
    Entity::update_many()
        .col_expr(Column::Title, Expr::value(title))
        .col_expr(Column::LowercaseTitle, Expr::value(title.to_lowercase()))
        .filter(Column::Key.eq(&thread.key))
        .filter(Column::Deleted.eq(false))
}

impl Store {
    /// A deleted thread is found too.
    pub async fn thread(&self, person: &PersonId, id: &ThreadId) -> Result<Option<Thread>> {
        of_person(person).filter(Column::Id.eq(id.as_str())).row(&self.reader).await
    }

    /// Newest activity first. `containing` is plain text, in any case.
    pub async fn threads(
        &self,
        person: &PersonId,
        containing: Option<&str>,
        page: &Page,
    ) -> Result<Paged<Thread>> {
        let pattern = |text: &str| {
            let plain = text.to_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_");
            LikeExpr::new(format!("%{plain}%")).escape('!')
        };
        of_person(person)
            .filter(Column::Deleted.eq(false))
            .apply_if(containing, |select, text| select.filter(Column::LowercaseTitle.like(pattern(text))))
            .page(&self.reader, Column::Revision, page)
            .await
    }

    pub async fn threads_being_written(&self) -> Result<Vec<Thread>> {
        Entity::find().filter(Column::Writing.eq(true)).rows(&self.reader).await
    }

    /// Writes the thread, apart from its title, and adds or replaces `messages`. Answers false, having
    /// written neither, if someone else wrote first. What was `spent` is counted either way.
    pub async fn save_thread(
        &self,
        thread: &mut Thread,
        messages: Vec<StoredMessage>,
        spent: Option<(Account, u64)>,
    ) -> Result<bool> {
        let (read, revision) = (thread.revision.clone(), next_revision());
        let next = Thread { revision: revision.clone(), ..thread.clone() };
        let write = self.writer.write(|db| async move {
            if let Some((account, tokens)) = spent {
                spending::add(&db, account, tokens).await?;
            }
            let changed = if read.is_empty() {
                let unless_taken =
                    OnConflict::columns([Column::PersonId, Column::Id]).do_nothing().to_owned();
                let insert = Entity::insert(ActiveModel::from(next.store())).on_conflict(unless_taken);
                insert.exec_without_returning(&*db).await?
            } else {
                let update = Entity::update_many()
                    .col_expr(Column::Mode, Expr::value(next.mode))
                    .col_expr(Column::Memory, Expr::value(next.memory.store()))
                    .col_expr(Column::MessageCount, Expr::value(next.message_count.store()))
                    .col_expr(Column::Question, Expr::value(next.question.store()))
                    .col_expr(Column::Writing, Expr::value(next.writing))
                    .col_expr(Column::Revision, Expr::value(next.revision))
                    .col_expr(Column::UpdatedAt, Expr::value(next.updated_at.store()))
                    .filter(Column::Key.eq(next.key))
                    .filter(Column::Revision.eq(read));
                update.exec(&*db).await?.rows_affected
            };
            if changed == 1 {
                messages::put(&db, messages).await?;
            }
            Ok(changed == 1)
        });
        let saved = write.await?;
        if saved {
            thread.revision = revision;
        }
        Ok(saved)
    }

    pub async fn rename_thread(&self, thread: &Thread, title: &str) -> Result<()> {
        let update = retitle(thread, title);
        self.writer.write(|db| async move { Ok(update.exec(&*db).await.map(drop)?) }).await
    }

    pub async fn delete_threads_of(&self, person: &PersonId) -> Result<()> {
        for thread in of_person(person).filter(Column::Deleted.eq(false)).rows(&self.reader).await? {
            self.delete_thread(&thread).await?;
        }
        Ok(())
    }

    /// Erases all but the id, screenshots included. A turn that is writing the thread fails its next save.
    pub async fn delete_thread(&self, thread: &Thread) -> Result<()> {
        let erase = retitle(thread, "")
            .col_expr(Column::Memory, Expr::value(Value::Null.store()))
            .col_expr(Column::Question, Expr::value(None::<String>))
            .col_expr(Column::Writing, Expr::value(false))
            .col_expr(Column::Deleted, Expr::value(true))
            .col_expr(Column::Revision, Expr::value(next_revision()));
        let key = thread.key.clone();
        let erased = self.writer.write(|db| async move {
            erase.exec(&*db).await?;
            messages::erase(&db, &key).await
        });
        for frame in erased.await? {
            self.blobs.delete(crate::Blob::Frame(&frame)).await?;
        }
        Ok(())
    }
}
