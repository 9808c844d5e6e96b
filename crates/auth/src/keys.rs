//! API keys. Each belongs to one person, who alone can see and revoke it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tapwright_core::{CredentialId, Timestamp};
use tapwright_store::{Credential, CredentialKind, Page, Paged};

use crate::secret::{random_text, spell};
use crate::{Auth, Error, Person, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Scope {
    #[serde(rename = "mcp:read")]
    Read,
    #[serde(rename = "mcp:write")]
    Write,
}

impl Scope {
    /// Whatever may write may read.
    pub fn list(read_only: bool) -> Vec<Self> {
        if read_only { vec![Self::Read] } else { vec![Self::Read, Self::Write] }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewKey {
    /// What it is for.
    #[serde(default)]
    #[schemars(length(max = 80))]
    pub name: String,
    /// By default, both.
    #[schemars(length(min = 1))]
    pub scopes: Option<Vec<Scope>>,
    pub expires_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Key")]
pub struct KeyView {
    pub id: CredentialId,
    pub name: String,
    pub scopes: Vec<Scope>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// To the minute.
    pub last_used_at: Option<Timestamp>,
}

impl From<Credential> for KeyView {
    fn from(key: Credential) -> Self {
        let Credential { id, name, created_at, expires_at, used_at: last_used_at, .. } = key;
        Self { id, name, scopes: Scope::list(key.read_only), created_at, expires_at, last_used_at }
    }
}

impl Auth {
    /// The key's secret, which is never available again, and its details.
    pub async fn create_key(&self, person: &Person, new: NewKey) -> Result<(String, KeyView)> {
        if new.expires_at.is_some_and(|end| end <= self.clock.now()) {
            return Err(Error::Refused("expiresAt is in the past".into()));
        }
        let secret = spell(CredentialKind::Key, &random_text());
        let key = Credential {
            name: new.name.trim().into(),
            read_only: new.scopes.is_some_and(|scopes| !scopes.contains(&Scope::Write)),
            expires_at: new.expires_at,
            ..self.credential(&person.id, CredentialKind::Key, &secret)
        };
        self.store.add_credential(key.clone()).await?;
        Ok((secret, key.into()))
    }

    pub async fn keys(&self, person: &Person, page: &Page) -> Result<Paged<KeyView>> {
        Ok(self.store.keys(&person.id, page).await?.map(Into::into))
    }

    pub async fn key(&self, person: &Person, id: &CredentialId) -> Result<KeyView> {
        Ok(self.store.key(&person.id, id).await?.ok_or(Error::NotFound("key"))?.into())
    }

    pub async fn revoke_key(&self, person: &Person, id: &CredentialId) -> Result<()> {
        self.store.remove_credential(self.key(person, id).await?.id).await?;
        Ok(())
    }
}
