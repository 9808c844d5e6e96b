//! Adding and finding people.

use tapwright_core::{OrgId, PersonId};
use tapwright_store::Organisation;

use crate::{Auth, Error, Identity, Person, Proof, Result, Role, password};

const FIRST_ORGANISATION: &str = "Home";
const FIRST_OWNER: &str = "owner@localhost";
const MOST_EMAIL_BYTES: usize = 254;

/// One spelling for each address, however it was typed.
pub(crate) fn plain_email(email: &str) -> String {
    email.trim().to_lowercase()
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

    /// Adds a person to the first organisation, or to the one named, which is made if it is new.
    pub async fn add_person(
        &self,
        email: &str,
        organisation: Option<&str>,
        role: Role,
        password: Option<String>,
    ) -> Result<Person> {
        let email = plain_email(email);
        let has_parts =
            email.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
        if !has_parts
            || email.len() > MOST_EMAIL_BYTES
            || email.contains(|it: char| it.is_whitespace() || it.is_control())
        {
            return Err(Error::Refused(format!("{email:?} is not an email address")));
        }
        let password_hash = match password {
            Some(password) => Some(password::hash(password).await?),
            None => None,
        };
        let first = self.operator().await?.person.org_id;
        let taken = || Error::Refused(format!("{email} has an account already"));
        let org_id = match organisation.map(str::trim) {
            None => first,
            Some("") => return Err(Error::Refused("the organisation's name is blank".into())),
            Some(_) if self.store.person_with_email(&email).await?.is_some() => return Err(taken()),
            Some(name) => self.store.organisation_named(self.new_organisation(name)).await?.id,
        };
        let person = Person { password_hash, ..self.new_person(org_id, email.clone(), role) };
        if self.store.add_person(person.clone()).await? { Ok(person) } else { Err(taken()) }
    }

    /// The person with this email, or with none given the first owner.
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

    fn new_organisation(&self, name: &str) -> Organisation {
        Organisation { id: OrgId::generate(), name: name.into(), created_at: self.clock.now() }
    }

    fn new_person(&self, org_id: OrgId, email: String, role: Role) -> Person {
        Person {
            id: PersonId::generate(),
            org_id,
            email,
            role,
            password_hash: None,
            created_at: self.clock.now(),
        }
    }
}
