//! The rules of our OAuth server: public clients, authorization codes with PKCE, and rotating tokens.

mod redirect;
mod tokens;

use schemars::JsonSchema;
use serde::Serialize;
use tapwright_core::{ClientId, GrantId, Timestamp};
pub use tapwright_store::Client;
use tapwright_store::{Credential, CredentialKind, Grant, Page, Paged};
use url::Url;

pub use self::redirect::resolve_redirect;
pub use self::tokens::Tokens;
use crate::secret::{random_text, spell};
use crate::{Auth, Error, Person, Result, Role, Scope};

const MOST_REDIRECTS: usize = 10;
const MOST_NAME_CHARS: usize = 200;

/// A refusal with its standard code, such as `invalid_grant`.
#[derive(Debug)]
pub struct Refusal {
    pub code: &'static str,
    pub description: String,
}

impl Refusal {
    pub fn new(code: &'static str, description: impl ToString) -> Self {
        Self { code, description: description.to_string() }
    }
}

/// The outer error is ours, and the inner one the client's.
pub type Outcome<T> = Result<Result<T, Refusal>>;

/// A client that a person has connected.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Grant")]
pub struct GrantView {
    pub id: GrantId,
    /// As the client gave it.
    pub client_name: String,
    pub redirect_uri: String,
    pub scopes: Vec<Scope>,
    pub created_at: Timestamp,
    /// When the client last got tokens.
    pub refreshed_at: Option<Timestamp>,
}

impl Auth {
    /// `private_uris` are the only redirects allowed that are neither https nor loopback.
    pub async fn register(
        &self,
        name: Option<String>,
        redirect_uris: Vec<String>,
        private_uris: &[String],
    ) -> Outcome<Client> {
        let name =
            name.as_deref().map(str::trim).filter(|name| !name.is_empty()).unwrap_or("An unnamed client");
        if name.chars().count() > MOST_NAME_CHARS {
            return Ok(Err(Refusal::new(
                "invalid_client_metadata",
                format!("client_name has over {MOST_NAME_CHARS} characters"),
            )));
        }
        let miscounted = (!(1..=MOST_REDIRECTS).contains(&redirect_uris.len()))
            .then(|| format!("give 1 to {MOST_REDIRECTS} redirect_uris"));
        if let Some(reason) = miscounted
            .or_else(|| redirect_uris.iter().find_map(|uri| redirect::check(uri, private_uris).err()))
        {
            return Ok(Err(Refusal::new("invalid_redirect_uri", reason)));
        }
        let client = Client {
            id: ClientId::generate(),
            name: name.into(),
            redirect_uris,
            used: false,
            created_at: self.clock.now(),
        };
        self.store.add_client(client.clone(), self.limits.max_unused_clients).await?;
        Ok(Ok(client))
    }

    pub async fn client(&self, id: &ClientId) -> Result<Option<Client>> {
        Ok(self.store.client(id).await?)
    }

    /// Records a person's consent, and gives the code that the client exchanges for tokens.
    pub async fn grant(
        &self,
        person: &Person,
        client: &Client,
        redirect: &Url,
        code_challenge: &str,
        may_write: bool,
    ) -> Result<String> {
        let secret = spell(CredentialKind::Code, &random_text());
        let code = self.credential(&person.id, CredentialKind::Code, &secret);
        let grant = Grant {
            id: GrantId::generate(),
            person_id: person.id.clone(),
            client_id: client.id.clone(),
            read_only: !may_write || person.role == Role::Viewer,
            redirect_uri: redirect.to_string(),
            code_challenge: code_challenge.into(),
            created_at: code.created_at,
            refreshed_at: None,
            expires_at: code.expires_at.unwrap_or(code.created_at),
        };
        let code = Credential { grant_id: Some(grant.id.clone()), ..code };
        self.store.add_grant(grant, code).await?;
        Ok(secret)
    }

    pub async fn grants(&self, person: &Person, page: &Page) -> Result<Paged<GrantView>> {
        let found = self.store.grants(&person.id, self.clock.now(), page).await?;
        let mut rows = Vec::new();
        for grant in found.rows {
            let client_name =
                self.client(&grant.client_id).await?.map(|client| client.name).unwrap_or_default();
            let Grant { id, redirect_uri, created_at, refreshed_at, .. } = grant;
            rows.push(GrantView {
                id,
                client_name,
                redirect_uri,
                scopes: Scope::list(grant.read_only),
                created_at,
                refreshed_at,
            });
        }
        Ok(Paged { rows, next_before: found.next_before })
    }

    pub async fn revoke_grant(&self, person: &Person, id: &GrantId) -> Result<()> {
        self.store
            .grant(id)
            .await?
            .filter(|grant| grant.person_id == person.id)
            .ok_or(Error::NotFound("grant"))?;
        Ok(self.store.remove_grant(id).await?)
    }
}
