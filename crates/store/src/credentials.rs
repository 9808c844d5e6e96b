//! Whatever proves who is calling. Only a hash of each secret is stored.

use sea_orm::sea_query::Expr;
use sea_orm::{
    ColumnTrait, DatabaseTransaction, DeleteMany, EntityTrait, JoinType, QueryFilter, QuerySelect, QueryTrait,
};
use tapwright_core::{CredentialId, GrantId, PersonId, Timestamp};

use self::rows::{Column, Entity};
use crate::table::{Rows, Stored};
use crate::{Page, Paged, Person, Result, Store, grants, people};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum CredentialKind {
    Key,
    SignIn,
    LoginLink,
    Invitation,
    Code,
    AccessToken,
    RefreshToken,
}

stored_as_word!(CredentialKind);

table! {
    Credential in rows "credentials" {
        id: CredentialId as String,
        person_id: PersonId as String,
        /// The OAuth grant that it goes with.
        grant_id: Option<GrantId> as Option<String>,
        kind: CredentialKind as String,
        name: String as String,
        secret_hash: String as String,
        read_only: bool as bool,
        /// With its own secret, this gives the secrets that a used refresh token was exchanged for.
        successor_salt: Option<String> as Option<String>,
        created_at: Timestamp as i64,
        /// When a key was last used, or when a code or a refresh token was exchanged.
        used_at: Option<Timestamp> as Option<i64>,
        expires_at: Option<Timestamp> as Option<i64>,
    }
}

#[derive(Debug)]
pub enum Exchange {
    Done,
    /// Nothing was changed. This is the credential as its first use left it.
    UsedBefore(Box<Credential>),
    Gone,
}

fn delete_of(person: &PersonId) -> DeleteMany<Entity> {
    Entity::delete_many().filter(Column::PersonId.eq(person.as_str()))
}

pub(crate) async fn end_all(db: &DatabaseTransaction, person: &PersonId) -> Result<()> {
    Ok(delete_of(person).exec(db).await.map(drop)?)
}

pub(crate) async fn end_sign_ins(
    db: &DatabaseTransaction,
    person: &PersonId,
    keeping: Option<CredentialId>,
) -> Result<()> {
    let kinds =
        [CredentialKind::SignIn, CredentialKind::LoginLink, CredentialKind::Invitation].map(Stored::store);
    let delete = delete_of(person).filter(Column::Kind.is_in(kinds));
    Ok(delete
        .apply_if(keeping, |delete, id| delete.filter(Column::Id.ne(id.store())))
        .exec(db)
        .await
        .map(drop)?)
}

/// Also clears out what has expired. A key stays, so that its owner can see why it stopped working.
pub(crate) async fn add(db: &DatabaseTransaction, credential: Credential) -> Result<()> {
    let expired = Entity::delete_many().filter(Column::ExpiresAt.lt(credential.created_at.millis()));
    expired.filter(Column::Kind.ne(CredentialKind::Key.store())).exec(db).await?;
    credential.insert(db).await
}

impl Store {
    pub async fn add_credential(&self, credential: Credential) -> Result<()> {
        self.writer.write(|db| async move { add(&db, credential).await }).await
    }

    pub async fn credential(&self, secret_hash: String) -> Result<Option<(Credential, Person)>> {
        use people::rows as person;
        let read = async {
            let owner = Entity::belongs_to(person::Entity).from(Column::PersonId).to(person::Column::Id);
            let joined = Entity::find()
                .filter(Column::SecretHash.eq(&secret_hash))
                .join(JoinType::InnerJoin, owner.into());
            match joined
                .filter(person::Column::Removed.eq(false))
                .select_also(person::Entity)
                .one(&self.reader)
                .await?
            {
                Some((credential, Some(person))) => {
                    Ok(Some((Credential::load(credential)?, Person::load(person)?)))
                }
                _ => Ok(None),
            }
        };
        self.cached_if_found(&self.caches.credentials, &secret_hash, read).await
    }

    pub async fn keys(&self, person: &PersonId, page: &Page) -> Result<Paged<Credential>> {
        keys_of(person).page(&self.reader, Column::Id, page).await
    }

    pub async fn key(&self, person: &PersonId, id: &CredentialId) -> Result<Option<Credential>> {
        keys_of(person).filter(Column::Id.eq(id.as_str())).row(&self.reader).await
    }

    pub async fn note_key_use(&self, id: &CredentialId, now: Timestamp) -> Result<()> {
        let update = Entity::update_many()
            .col_expr(Column::UsedAt, Expr::value(now.millis()))
            .filter(Column::Id.eq(id.as_str()));
        self.writer.write(|db| async move { Ok(update.exec(&*db).await.map(drop)?) }).await
    }

    /// True for exactly one caller, which is how a link works only once.
    pub async fn remove_credential(&self, id: CredentialId) -> Result<bool> {
        let delete = Entity::delete_by_id(id.store());
        self.writer.write(|db| async move { Ok(delete.exec(&*db).await?.rows_affected == 1) }).await
    }

    pub async fn end_sign_ins(&self, person: PersonId) -> Result<()> {
        self.writer.write(|db| async move { end_sign_ins(&db, &person, None).await }).await
    }

    /// Trades a code or a refresh token, once, for a new access token and refresh token.
    pub async fn exchange(
        &self,
        id: CredentialId,
        salt: Option<String>,
        [access, refresh]: [Credential; 2],
    ) -> Result<Exchange> {
        self.writer
            .write(|db| async move {
                let spend = Entity::update_many()
                    .col_expr(Column::UsedAt, Expr::value(refresh.created_at.millis()))
                    .col_expr(Column::SuccessorSalt, Expr::value(salt))
                    .filter(Column::Id.eq(id.as_str()))
                    .filter(Column::UsedAt.is_null());
                if spend.exec(&*db).await?.rows_affected == 0 {
                    let earlier = Entity::find_by_id(id.as_str()).row(&*db).await?;
                    return Ok(earlier.map_or(Exchange::Gone, |it| Exchange::UsedBefore(Box::new(it))));
                }
                // Once a successor has been used, nobody may be given it again.
                Entity::update_many()
                    .col_expr(Column::SuccessorSalt, Expr::value(None::<String>))
                    .filter(Column::GrantId.eq(refresh.grant_id.clone().store()))
                    .filter(Column::SuccessorSalt.is_not_null())
                    .filter(Column::Id.ne(id.as_str()))
                    .exec(&*db)
                    .await?;
                grants::prolong(&db, &refresh).await?;
                access.insert(&db).await?;
                add(&db, refresh).await.map(|()| Exchange::Done)
            })
            .await
    }
}

fn keys_of(person: &PersonId) -> sea_orm::Select<Entity> {
    Entity::find()
        .filter(Column::PersonId.eq(person.as_str()))
        .filter(Column::Kind.eq(CredentialKind::Key.store()))
}
