//! OAuth clients, and what people have granted them. Deleting a grant deletes its tokens.

use sea_orm::sea_query::Expr;
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
};
use tapwright_core::{ClientId, GrantId, PersonId, Timestamp};

use self::rows::{Column, Entity};
use crate::table::{Rows, Stored};
use crate::{Credential, Page, Paged, Result, Store, credentials};

table! {
    Client in clients "oauth_clients" {
        id: ClientId as String,
        /// As the client gave it, so it proves nothing.
        name: String as String,
        redirect_uris: Vec<String> as String,
        /// Whether anyone has agreed to it. Such a registration is kept for good, as clients expect.
        used: bool as bool,
        created_at: Timestamp as i64,
    }
}

table! {
    Grant in rows "grants" {
        id: GrantId as String,
        person_id: PersonId as String,
        client_id: ClientId as String,
        read_only: bool as bool,
        /// Where its code was sent.
        redirect_uri: String as String,
        code_challenge: String as String,
        created_at: Timestamp as i64,
        /// When its client last got tokens.
        refreshed_at: Option<Timestamp> as Option<i64>,
        expires_at: Timestamp as i64,
    }
}

pub(crate) async fn end_all(db: &DatabaseTransaction, person: &PersonId) -> Result<()> {
    Ok(Entity::delete_many().filter(Column::PersonId.eq(person.as_str())).exec(db).await.map(drop)?)
}

/// A grant lasts as long as its newest refresh token.
pub(crate) async fn prolong(db: &DatabaseTransaction, refresh: &Credential) -> Result<()> {
    let update = Entity::update_many()
        .col_expr(Column::RefreshedAt, Expr::value(refresh.created_at.millis()))
        .col_expr(Column::ExpiresAt, Expr::value(refresh.expires_at.store()));
    Ok(update.filter(Column::Id.eq(refresh.grant_id.clone().store())).exec(db).await.map(drop)?)
}

impl Store {
    /// The oldest unused registrations give way, so that a flood of them can neither fill the disk nor
    /// keep new clients out.
    pub async fn add_client(&self, client: Client, most_unused: u64) -> Result<()> {
        use clients::{Column, Entity};
        self.writer
            .write(move |db| async move {
                client.insert(&db).await?;
                let newest = Entity::find()
                    .filter(Column::Used.eq(false))
                    .order_by_desc(Column::Id)
                    .limit(most_unused);
                let kept = newest.select_only().column(Column::Id).into_query();
                Entity::delete_many()
                    .filter(Column::Used.eq(false))
                    .filter(Column::Id.not_in_subquery(kept))
                    .exec(&*db)
                    .await?;
                Ok(())
            })
            .await
    }

    pub async fn client(&self, id: &ClientId) -> Result<Option<Client>> {
        clients::Entity::find_by_id(id.as_str()).row(&self.reader).await
    }

    pub async fn add_grant(&self, grant: Grant, code: Credential) -> Result<()> {
        let used = clients::Entity::update_many().col_expr(clients::Column::Used, Expr::value(true));
        let used = used.filter(clients::Column::Id.eq(grant.client_id.as_str()));
        self.writer
            .write(|db| async move {
                Entity::delete_many()
                    .filter(Column::ExpiresAt.lt(grant.created_at.millis()))
                    .exec(&*db)
                    .await?;
                used.exec(&*db).await?;
                grant.insert(&db).await?;
                credentials::add(&db, code).await
            })
            .await
    }

    pub async fn grant(&self, id: &GrantId) -> Result<Option<Grant>> {
        Entity::find_by_id(id.as_str()).row(&self.reader).await
    }

    /// Those whose client holds tokens.
    pub async fn grants(&self, person: &PersonId, now: Timestamp, page: &Page) -> Result<Paged<Grant>> {
        let live = Entity::find()
            .filter(Column::RefreshedAt.is_not_null())
            .filter(Column::ExpiresAt.gt(now.millis()));
        live.filter(Column::PersonId.eq(person.as_str())).page(&self.reader, Column::Id, page).await
    }

    pub async fn remove_grant(&self, id: &GrantId) -> Result<()> {
        let delete = Entity::delete_by_id(id.to_string());
        self.writer.write(|db| async move { Ok(delete.exec(&*db).await.map(drop)?) }).await
    }
}
