//! Organisations and their people.

use schemars::JsonSchema;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, Select, UpdateMany};
use serde::{Deserialize, Serialize};
use tapwright_core::{CredentialId, OrgId, PersonId, Timestamp};

use self::rows::{Column, Entity};
use crate::table::{Rows, Stored};
use crate::{Page, Paged, Result, Store, credentials, grants};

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

stored_as_word!(Role);

table! {
    Organisation in organisations "organisations" {
        id: OrgId as String,
        name: String as String,
        created_at: Timestamp as i64,
    }
}

table! {
    Person in rows "people" {
        id: PersonId as String,
        org_id: OrgId as String,
        /// In lower case.
        email: String as String,
        role: Role as String,
        password_hash: Option<String> as Option<String>,
        /// The row stays for the records that name it, and no query here finds it.
        removed: bool as bool,
        created_at: Timestamp as i64,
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
        with_id(id).row(&self.reader).await
    }

    pub async fn person_with_email(&self, email: &str) -> Result<Option<Person>> {
        with_email(email).row(&self.reader).await
    }

    pub async fn people(&self, org: &OrgId, page: &Page) -> Result<Paged<Person>> {
        present().filter(Column::OrgId.eq(org.as_str())).page(&self.reader, Column::Id, page).await
    }

    /// Sets the password, and ends the person's other sign-ins and links.
    pub async fn set_password(
        &self,
        id: PersonId,
        hash: String,
        keeping: Option<CredentialId>,
    ) -> Result<()> {
        self.writer
            .write(|db| async move {
                update(&id).col_expr(Column::PasswordHash, Expr::value(hash)).exec(&*db).await?;
                credentials::end_sign_ins(&db, &id, keeping).await
            })
            .await
    }

    /// Gives a role or, with none, removes the person with their credentials and grants. False, with
    /// nothing changed, if their organisation would have no owner.
    pub async fn set_role(&self, person: Person, role: Option<Role>) -> Result<bool> {
        self.writer
            .write(move |db| async move {
                let others = owners()
                    .filter(Column::OrgId.eq(person.org_id.as_str()))
                    .filter(Column::Id.ne(person.id.as_str()));
                if person.role == Role::Owner
                    && role != Some(Role::Owner)
                    && others.one(&*db).await?.is_none()
                {
                    return Ok(false);
                }
                let change = match role {
                    Some(role) => update(&person.id).col_expr(Column::Role, Expr::value(role.store())),
                    None => {
                        grants::end_all(&db, &person.id).await?;
                        credentials::end_all(&db, &person.id).await?;
                        // The email is free again, for a new account.
                        update(&person.id)
                            .col_expr(Column::Removed, Expr::value(true))
                            .col_expr(Column::Email, Expr::col(Column::Id))
                            .col_expr(Column::PasswordHash, Expr::value(None::<String>))
                    }
                };
                change.exec(&*db).await?;
                Ok(true)
            })
            .await
    }
}

fn present() -> Select<Entity> {
    Entity::find().filter(Column::Removed.eq(false))
}

fn owners() -> Select<Entity> {
    present().filter(Column::Role.eq(Role::Owner.store()))
}

fn first_owner() -> Select<Entity> {
    owners().order_by_asc(Column::Id)
}

pub(crate) fn with_id(id: &PersonId) -> Select<Entity> {
    present().filter(Column::Id.eq(id.as_str()))
}

fn with_email(email: &str) -> Select<Entity> {
    present().filter(Column::Email.eq(email))
}

fn update(id: &PersonId) -> UpdateMany<Entity> {
    Entity::update_many().filter(Column::Id.eq(id.as_str()))
}
