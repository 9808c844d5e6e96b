//! A thread's messages. What a body and a recap hold is the copilot's business.

use std::ops::Range;

use sea_orm::sea_query::OnConflict;
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
};
use tapwright_core::{FrameId, MessageId};

use self::rows::{ActiveModel, Column, Entity};
use super::Thread;
use crate::files::frames;
use crate::table::{Rows, Stored};
use crate::{Result, Store};

stored_as_json!(Vec<FrameId>);

table! {
    StoredMessage in rows "messages" {
        key: String as String,
        thread_key: String as String,
        /// Counted from 0, with no gaps.
        position: u64 as i64,
        from_person: bool as bool,
        /// The screenshots that go when the thread does.
        frames: Vec<FrameId> as String,
        /// The short form that later turns read instead of the body.
        recap: String as String,
        body: String as String,
    }
}

impl Thread {
    pub fn message_key(&self, id: &MessageId) -> String {
        format!("{}/{id}", self.key)
    }
}

fn of_thread(key: &str) -> Select<Entity> {
    Entity::find().filter(Column::ThreadKey.eq(key))
}

fn within(thread: &Thread, positions: Range<u64>) -> Select<Entity> {
    of_thread(&thread.key)
        .filter(Column::Position.gte(positions.start.store()))
        .filter(Column::Position.lt(positions.end.store()))
        .order_by_asc(Column::Position)
}

pub(super) async fn put(db: &DatabaseTransaction, messages: Vec<StoredMessage>) -> Result<()> {
    let replace = OnConflict::column(Column::Key)
        .update_columns([Column::Frames, Column::Recap, Column::Body])
        .to_owned();
    let models = messages.into_iter().map(|message| ActiveModel::from(message.store()));
    Entity::insert_many(models).on_conflict(replace).exec_without_returning(db).await?;
    Ok(())
}

/// Gives the frames whose rows went with the messages.
pub(super) async fn erase(db: &DatabaseTransaction, thread_key: &str) -> Result<Vec<FrameId>> {
    const IDS_IN_A_STATEMENT: usize = 500;
    let lists: Vec<String> =
        of_thread(thread_key).select_only().column(Column::Frames).into_tuple().all(db).await?;
    let ids = lists.into_iter().map(Vec::<FrameId>::load).collect::<Result<Vec<_>>>()?.concat();
    for some in ids.chunks(IDS_IN_A_STATEMENT) {
        let listed = frames::Column::Id.is_in(some.iter().map(FrameId::as_str));
        frames::Entity::delete_many().filter(listed).exec(db).await?;
    }
    Entity::delete_many().filter(Column::ThreadKey.eq(thread_key)).exec(db).await?;
    Ok(ids)
}

impl Store {
    pub async fn messages(&self, thread: &Thread, positions: Range<u64>) -> Result<Vec<StoredMessage>> {
        within(thread, positions).rows(&self.reader).await
    }

    pub async fn recaps(&self, thread: &Thread, positions: Range<u64>) -> Result<Vec<String>> {
        Ok(within(thread, positions)
            .select_only()
            .column(Column::Recap)
            .into_tuple()
            .all(&self.reader)
            .await?)
    }

    pub async fn message_position(&self, thread: &Thread, id: &MessageId) -> Result<Option<u64>> {
        let position = Entity::find_by_id(thread.message_key(id)).select_only().column(Column::Position);
        Stored::load(position.into_tuple::<i64>().one(&self.reader).await?)
    }

    /// The copilot's message with this id, or else its newest.
    pub async fn reply(&self, thread: &Thread, id: Option<&MessageId>) -> Result<Option<StoredMessage>> {
        of_thread(&thread.key)
            .filter(Column::FromPerson.eq(false))
            .apply_if(id, |select, id| select.filter(Column::Key.eq(thread.message_key(id))))
            .order_by_desc(Column::Position)
            .row(&self.reader)
            .await
    }
}
