//! Adding, finding, changing and removing people.

use tapwright_core::{OrgId, PersonId};
use tapwright_store::{Organisation, Page, Paged};

use crate::{Auth, Error, Identity, Person, Proof, Result, Role, password};

const FIRST_ORGANISATION: &str = "Home";
const FIRST_OWNER: &str = "owner@localhost";
const MOST_EMAIL_BYTES: usize = 254;

/// One spelling for each address, however it was typed.
pub fn plain_email(email: &str) -> String {
    email.trim().to_lowercase()
}

fn checked_email(email: &str) -> Result<String> {
    let email = plain_email(email);
    let has_parts = email.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
    let is_odd = |letter: char| letter.is_whitespace() || letter.is_control() || "<>,".contains(letter);
    if !has_parts || email.len() > MOST_EMAIL_BYTES || email.contains(is_odd) {
        return Err(Error::Refused(format!("{email:?} is not an email address")));
    }
    Ok(email)
}

fn taken(email: &str) -> Error {
    Error::Conflict(format!("{email} has an account already"))
}

/// Admins manage people, and only owners make or change owners.
fn check_may_manage(manager: &Identity, role: Role) -> Result<()> {
    match manager.person.role {
        Role::Viewer | Role::Member => Err(Error::Forbidden("only an admin or an owner can manage people")),
        own if own < role => Err(Error::Forbidden("only an owner can make or change an owner")),
        _ => Ok(()),
    }
}

impl Auth {
    /// The first organisation's owner. The first call on a new installation makes both.
    pub async fn operator(&self) -> Result<Identity> {
        let person = match self.store.first_owner().await? {
            Some(owner) => owner,
            None => {
                let organisation = self.new_organisation(FIRST_ORGANISATION);
                let owner = self.new_person(organisation.id.clone(), FIRST_OWNER.into(), Role::Owner);
                self.store.found(organisation, owner).await?
            }
        };
        Ok(Identity { person, proof: Proof::Operator })
    }

    /// For the operator: adds a person to the first organisation, or to the one named, which is made
    /// if it is new.
    pub async fn add_person(
        &self,
        email: &str,
        organisation: Option<&str>,
        role: Role,
        password: Option<String>,
    ) -> Result<Person> {
        let email = checked_email(email)?;
        let password_hash = match password {
            Some(password) => Some(password::hash(password).await?),
            None => None,
        };
        let first = self.operator().await?.person.org_id;
        let org_id = match organisation.map(str::trim) {
            None => first,
            Some("") => return Err(Error::Refused("the organisation's name is blank".into())),
            Some(_) if self.store.person_with_email(&email).await?.is_some() => return Err(taken(&email)),
            Some(name) => self.store.organisation_named(self.new_organisation(name)).await?.id,
        };
        self.add(Person { password_hash, ..self.new_person(org_id, email, role) }).await
    }

    /// For the operator: the person with this email, or with none given the first owner.
    pub async fn person(&self, email: Option<&str>) -> Result<Person> {
        let owner = self.operator().await?.person;
        let Some(email) = email.map(plain_email) else { return Ok(owner) };
        let unknown = || {
            Error::Refused(format!(
                "nobody has the email {email}. Add them with `tapwright person add {email}`"
            ))
        };
        self.store.person_with_email(&email).await?.ok_or_else(unknown)
    }

    /// Adds a person to the manager's organisation, and gives their invitation's secret.
    pub async fn invite(&self, manager: &Identity, email: &str, role: Role) -> Result<(Person, String)> {
        check_may_manage(manager, role)?;
        let person =
            self.add(self.new_person(manager.person.org_id.clone(), checked_email(email)?, role)).await?;
        let secret = self.create_invitation(&person).await?;
        Ok((person, secret))
    }

    pub async fn colleagues(&self, asker: &Person, page: &Page) -> Result<Paged<Person>> {
        Ok(self.store.people(&asker.org_id, page).await?)
    }

    pub async fn colleague(&self, asker: &Person, id: &PersonId) -> Result<Person> {
        self.store
            .person(id)
            .await?
            .filter(|person| person.org_id == asker.org_id)
            .ok_or(Error::NotFound("person"))
    }

    /// Gives a colleague a role or, with none, removes them with their sign-ins, keys and grants.
    pub async fn set_role(&self, manager: &Identity, id: &PersonId, role: Option<Role>) -> Result<Person> {
        let person = self.colleague(&manager.person, id).await?;
        check_may_manage(manager, person.role.max(role.unwrap_or(Role::Viewer)))?;
        if role != Some(Role::Owner) && person.id == self.operator().await?.person.id {
            return Err(Error::Conflict(
                "the first owner stays an owner, since the command line acts as them".into(),
            ));
        }
        if !self.store.set_role(person.clone(), role).await? {
            return Err(Error::Conflict("an organisation needs an owner; make another one first".into()));
        }
        Ok(Person { role: role.unwrap_or(person.role), ..person })
    }

    async fn add(&self, person: Person) -> Result<Person> {
        if self.store.add_person(person.clone()).await? { Ok(person) } else { Err(taken(&person.email)) }
    }

    fn new_organisation(&self, name: &str) -> Organisation {
        Organisation { id: OrgId::generate(), name: name.into(), created_at: self.clock.now() }
    }

    fn new_person(&self, org_id: OrgId, email: String, role: Role) -> Person {
        let created_at = self.clock.now();
        Person {
            id: PersonId::generate(),
            org_id,
            email,
            role,
            password_hash: None,
            removed: false,
            created_at,
        }
    }
}
