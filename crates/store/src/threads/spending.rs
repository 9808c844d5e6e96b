//! The model tokens that each organisation has used, by calendar month.

use sea_orm::sea_query::{Expr, ExprTrait, OnConflict};
use sea_orm::{DatabaseTransaction, EntityTrait};
use tapwright_core::{OrgId, Timestamp};

use self::rows::{ActiveModel, Column, Entity};
use crate::table::{Rows, Stored};
use crate::{Result, Store};

table! {
    Spending in rows "spending" {
        key: String as String,
        tokens: u64 as i64,
    }
}

/// One organisation in one month, by UTC.
#[derive(Clone, Debug)]
pub struct Account(String);

impl Account {
    pub fn of(org: &OrgId, now: Timestamp) -> Self {
        Self(format!("{org}/{:.7}", now.to_string()))
    }
}

pub(super) async fn add(db: &DatabaseTransaction, account: Account, tokens: u64) -> Result<()> {
    let sum = Expr::col((Entity, Column::Tokens)).add(tokens.store());
    let or_add = OnConflict::column(Column::Key).value(Column::Tokens, sum).to_owned();
    let first = ActiveModel::from(Spending { key: account.0, tokens }.store());
    Entity::insert(first).on_conflict(or_add).exec_without_returning(db).await?;
    Ok(())
}

impl Store {
    pub async fn tokens_spent(&self, account: Account) -> Result<u64> {
        let found: Option<Spending> = Entity::find_by_id(account.0).row(&self.reader).await?;
        Ok(found.map_or(0, |spending| spending.tokens))
    }
}
