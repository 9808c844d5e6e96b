//! Receipts. One is written as `possible` before its action is sent, and completed afterwards.

use schemars::JsonSchema;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QueryTrait, Select};
use serde::Serialize;
use serde_json::Value;
use tapwright_core::{DeviceId, Effect, FaultCode, OrgId, PersonId, ReceiptId, ThreadId, Timestamp};

use self::rows::{Column, Entity};
use crate::table::{Rows, Stored};
use crate::{Page, Paged, Person, Renewal, Result, Store, leases};

/// The surface through which a call came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Via {
    Mcp,
    Rest,
    Cli,
    Copilot,
    Command,
    Run,
}

stored_as_word!(Via);

table! {
    Receipt in rows "receipts" {
        id: ReceiptId as String,
        org_id: OrgId as String,
        person_id: PersonId as String,
        device_id: Option<DeviceId> as Option<String>,
        thread_id: Option<ThreadId> as Option<String>,
        /// It is about a private profile, so only its person sees it.
        private: bool as bool,
        via: Via as String,
        /// The reason on the card that a person agreed to.
        approved_for: Option<String> as Option<String>,
        tool: String as String,
        /// Typed text is withheld until it is known not to be a password.
        arguments: Value as String,
        /// A keyed hash of the whole call, by which a repeat is recognised.
        fingerprint: String as String,
        idempotency_key: Option<String> as Option<String>,
        effect: Effect as String,
        fault: Option<FaultCode> as Option<String>,
        /// The text of the answer.
        result: Option<String> as Option<String>,
        started_at: Timestamp as i64,
        /// Stays empty if the server stopped during the action.
        finished_at: Option<Timestamp> as Option<i64>,
    }
}

#[derive(Debug)]
pub enum Begun {
    Written,
    /// Nothing was written: this earlier receipt has the idempotency key.
    KeyUsed(Box<Receipt>),
    /// Nothing was written.
    LeaseEnded,
}

#[derive(Debug)]
pub struct Completion {
    pub effect: Effect,
    pub fault: Option<FaultCode>,
    pub result: String,
    /// Replaces the arguments that had text withheld.
    pub arguments: Option<Value>,
    pub finished_at: Timestamp,
}

#[derive(Clone, Debug, Default)]
pub struct ReceiptFilter {
    pub device: Option<DeviceId>,
    pub effect: Option<Effect>,
}

fn with_key(person: &PersonId, key: &str) -> Select<Entity> {
    Entity::find().filter(Column::PersonId.eq(person.as_str())).filter(Column::IdempotencyKey.eq(key))
}

fn visible_to(person: &Person) -> Select<Entity> {
    let readable =
        Condition::any().add(Column::Private.eq(false)).add(Column::PersonId.eq(person.id.as_str()));
    Entity::find().filter(Column::OrgId.eq(person.org_id.as_str())).filter(readable)
}

impl Store {
    /// Writes the receipt and renews its lease, both or neither.
    pub async fn begin_receipt(&self, receipt: Receipt, renewal: Option<Renewal>) -> Result<Begun> {
        self.writer
            .write_outdating(renewal.is_some(), |db| async move {
                if let Some(key) = &receipt.idempotency_key
                    && let Some(first) = with_key(&receipt.person_id, key).row(&*db).await?
                {
                    return Ok(Begun::KeyUsed(Box::new(first)));
                }
                if let Some(renewal) = renewal
                    && !leases::renew(&db, renewal).await?
                {
                    return Ok(Begun::LeaseEnded);
                }
                receipt.insert(&db).await.map(|()| Begun::Written)
            })
            .await
    }

    /// An effect of `none` frees the idempotency key.
    pub async fn complete_receipt(
        &self,
        id: &ReceiptId,
        done: Completion,
        renewal: Option<Renewal>,
    ) -> Result<()> {
        let update = Entity::update_many()
            .col_expr(Column::Effect, Expr::value(done.effect.store()))
            .col_expr(Column::Fault, Expr::value(done.fault.store()))
            .col_expr(Column::Result, Expr::value(done.result))
            .col_expr(Column::FinishedAt, Expr::value(done.finished_at.store()))
            .apply_if(done.arguments, |update, all| {
                update.col_expr(Column::Arguments, Expr::value(all.store()))
            })
            .apply_if((done.effect == Effect::None).then_some(None::<String>), |update, freed| {
                update.col_expr(Column::IdempotencyKey, Expr::value(freed))
            })
            .filter(Column::Id.eq(id.as_str()));
        self.writer
            .write_outdating(renewal.is_some(), |db| async move {
                update.exec(&*db).await?;
                if let Some(renewal) = renewal {
                    leases::renew(&db, renewal).await?;
                }
                Ok(())
            })
            .await
    }

    pub async fn receipt_with_key(&self, person: &PersonId, key: &str) -> Result<Option<Receipt>> {
        with_key(person, key).row(&self.reader).await
    }

    pub async fn receipt(&self, reader: &Person, id: &ReceiptId) -> Result<Option<Receipt>> {
        visible_to(reader).filter(Column::Id.eq(id.as_str())).row(&self.reader).await
    }

    pub async fn receipts(
        &self,
        reader: &Person,
        filter: ReceiptFilter,
        page: &Page,
    ) -> Result<Paged<Receipt>> {
        visible_to(reader)
            .apply_if(filter.device, |select, device| select.filter(Column::DeviceId.eq(device.store())))
            .apply_if(filter.effect, |select, effect| select.filter(Column::Effect.eq(effect.store())))
            .page(&self.reader, Column::Id, page)
            .await
    }
}
