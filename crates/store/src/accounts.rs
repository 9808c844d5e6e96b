//! Organisations, their people, and the credentials that prove who is calling.

use schemars::JsonSchema;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::{Deserialize, Serialize};
use tapwright_core::{CredentialId, OrgId, PersonId, Timestamp};

use crate::table::{Rows, Stored};
use crate::{Result, Store};

/// From least to most trusted.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Role {
    Viewer,
    Member,
    Admin,
    Owner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum CredentialKind {
    Key,
    SignIn,
    LoginLink,
}

stored_as_word!(Role, CredentialKind);

table! {
    Organisation in organisations "organisations" {
        id: OrgId as String,
        name: String as String,
        created_at: Timestamp as i64,
    }
}

table! {
    Person in people "people" {
        id: PersonId as String,
        org_id: OrgId as String,
        /// In lower case.
        email: String as String,
        role: Role as String,
        password_hash: Option<String> as Option<String>,
        created_at: Timestamp as i64,
    }
}

table! {
    Credential in credentials "credentials" {
        id: CredentialId as String,
        person_id: PersonId as String,
        kind: CredentialKind as String,
        /// The secret itself is never stored.
        secret_hash: String as String,
        read_only: bool as bool,
        created_at: Timestamp as i64,
        expires_at: Option<Timestamp> as Option<i64>,
    }
}

impl Store {
    /// The owner of the first organisation, whom the operator acts as.
    pub async fn first_owner(&self) -> Result<Option<Person>> {
        first_owner().row(&self.reader).await
    }

    /// Adds the first organisation and its owner, unless another process just has. Gives the owner.
    pub async fn found(&self, organisation: Organisation, owner: Person) -> Result<Person> {
        self.writer
            .write(|db| async move {
                if let Some(existing) = first_owner().row(&*db).await? {
                    return Ok(existing);
                }
                organisation.insert(&db).await?;
                owner.clone().insert(&db).await?;
                Ok(owner)
            })
            .await
    }

    /// The organisation that has this one's name, which is this one if none did.
    pub async fn organisation_named(&self, new: Organisation) -> Result<Organisation> {
        self.writer
            .write(|db| async move {
                let all: Vec<Organisation> = organisations::Entity::find().rows(&*db).await?;
                match all.into_iter().find(|other| other.name.to_lowercase() == new.name.to_lowercase()) {
                    Some(existing) => Ok(existing),
                    None => new.clone().insert(&db).await.map(|()| new),
                }
            })
            .await
    }

    pub async fn organisation(&self, id: &OrgId) -> Result<Option<Organisation>> {
        organisations::Entity::find_by_id(id.as_str()).row(&self.reader).await
    }

    /// False if someone has that email already.
    pub async fn add_person(&self, person: Person) -> Result<bool> {
        self.writer
            .write(|db| async move {
                if with_email(&person.email).one(&*db).await?.is_some() {
                    return Ok(false);
                }
                person.insert(&db).await.map(|()| true)
            })
            .await
    }

    pub async fn person(&self, id: &PersonId) -> Result<Option<Person>> {
        people::Entity::find_by_id(id.as_str()).row(&self.reader).await
    }

    pub async fn person_with_email(&self, email: &str) -> Result<Option<Person>> {
        with_email(email).row(&self.reader).await
    }

    pub async fn add_credential(&self, credential: Credential) -> Result<()> {
        self.writer
            .write(|db| async move {
                let expired = credentials::Column::ExpiresAt.lt(credential.created_at.millis());
                credentials::Entity::delete_many().filter(expired).exec(&*db).await?;
                credential.insert(&db).await
            })
            .await
    }

    pub async fn credential(&self, secret_hash: &str) -> Result<Option<(Credential, Person)>> {
        let owner = credentials::Entity::belongs_to(people::Entity)
            .from(credentials::Column::PersonId)
            .to(people::Column::Id);
        let select = credentials::Entity::find().filter(credentials::Column::SecretHash.eq(secret_hash));
        let joined = sea_orm::QuerySelect::join(select, sea_orm::JoinType::InnerJoin, owner.into());
        match joined.select_also(people::Entity).one(&self.reader).await? {
            Some((credential, Some(person))) => {
                Ok(Some((Credential::load(credential)?, Person::load(person)?)))
            }
            _ => Ok(None),
        }
    }

    /// True for exactly one caller, which is how a link works only once.
    pub async fn remove_credential(&self, id: CredentialId) -> Result<bool> {
        let delete = credentials::Entity::delete_by_id(id.store());
        self.writer.write(|db| async move { Ok(delete.exec(&*db).await?.rows_affected == 1) }).await
    }
}

fn first_owner() -> sea_orm::Select<people::Entity> {
    people::Entity::find()
        .filter(people::Column::Role.eq(Role::Owner.store()))
        .order_by_asc(people::Column::Id)
}

fn with_email(email: &str) -> sea_orm::Select<people::Entity> {
    people::Entity::find().filter(people::Column::Email.eq(email))
}
