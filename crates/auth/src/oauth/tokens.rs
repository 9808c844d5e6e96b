//! Exchanging codes and refresh tokens, and revoking them.

use tapwright_core::{ClientId, Timestamp};
use tapwright_store::{Credential, CredentialKind, Exchange, Grant};

use super::{Outcome, Refusal, resolve_redirect};
use crate::secret::{digest, random_text, spell};
use crate::{Auth, Person, Result, Role};

#[derive(Debug, PartialEq, Eq)]
pub struct Tokens {
    pub access_token: String,
    pub refresh_token: String,
    pub expires_at: Timestamp,
    pub read_only: bool,
}

/// A code or a refresh token that is real and is the client's own.
struct Presented<'a> {
    secret: &'a str,
    credential: Credential,
    person: Person,
    grant: Grant,
}

fn invalid_grant<T>(description: &str) -> Outcome<T> {
    Ok(Err(Refusal::new("invalid_grant", description)))
}

impl Auth {
    pub async fn exchange_code(
        &self,
        client: &ClientId,
        code: &str,
        verifier: &str,
        redirect: Option<&str>,
    ) -> Outcome<Tokens> {
        let Some(presented) = self.presented(code, CredentialKind::Code, Some(client)).await? else {
            return invalid_grant("the code is unknown, has expired or is another client's");
        };
        let sent_to = &presented.grant.redirect_uri;
        if resolve_redirect(std::slice::from_ref(sent_to), redirect).is_none_or(|url| url.as_str() != sent_to)
        {
            return invalid_grant("redirect_uri is not where the code was sent");
        }
        if !(43..=128).contains(&verifier.len()) || digest(verifier) != presented.grant.code_challenge {
            return invalid_grant("code_verifier does not match the challenge");
        }
        self.rotate(presented).await
    }

    pub async fn refresh(&self, client: Option<&ClientId>, token: &str) -> Outcome<Tokens> {
        match self.presented(token, CredentialKind::RefreshToken, client).await? {
            Some(presented) => self.rotate(presented).await,
            None => invalid_grant("the refresh token is unknown, has expired or was revoked"),
        }
    }

    /// Ends the whole grant of an access or a refresh token. Any other text is ignored.
    pub async fn revoke(&self, token: &str) -> Result<()> {
        match self.find_any(token).await?.and_then(|(credential, _)| credential.grant_id) {
            Some(grant) => Ok(self.store.remove_grant(&grant).await?),
            None => Ok(()),
        }
    }

    async fn presented<'a>(
        &self,
        secret: &'a str,
        kind: CredentialKind,
        client: Option<&ClientId>,
    ) -> Result<Option<Presented<'a>>> {
        let Some((credential, person)) = self.find(secret, &[kind]).await? else { return Ok(None) };
        let Some(id) = &credential.grant_id else { return Ok(None) };
        let grant = self
            .store
            .grant(id)
            .await?
            .filter(|grant| client.is_none_or(|client| *client == grant.client_id));
        Ok(grant.map(|grant| Presented { secret: secret.trim(), credential, person, grant }))
    }

    /// Clients refresh from several calls at once, and erase their tokens if any of those fails. So for
    /// a short time a used refresh token gives the same pair again. The pair is derived from that token
    /// and a stored salt, so that the database alone does not hold it.
    async fn rotate(&self, presented: Presented<'_>) -> Outcome<Tokens> {
        let Presented { secret, credential, person, grant } = presented;
        let derive = |kind, salt: &str| spell(kind, &digest(&format!("{kind} {salt} {secret}")));
        let pair = |salt: &str, issued_at: Timestamp| Tokens {
            access_token: derive(CredentialKind::AccessToken, salt),
            refresh_token: derive(CredentialKind::RefreshToken, salt),
            expires_at: issued_at.plus_millis(self.limits.access_token_ttl_ms),
            read_only: grant.read_only || person.role == Role::Viewer,
        };
        let salt = random_text();
        let rows = [CredentialKind::AccessToken, CredentialKind::RefreshToken].map(|kind| Credential {
            grant_id: Some(grant.id.clone()),
            read_only: grant.read_only,
            ..self.credential(&person.id, kind, &derive(kind, &salt))
        });
        let (issued_at, kept_salt) =
            (rows[1].created_at, (credential.kind == CredentialKind::RefreshToken).then(|| salt.clone()));
        let earlier = match self.store.exchange(credential.id, kept_salt, rows).await? {
            Exchange::Done => return Ok(Ok(pair(&salt, issued_at))),
            Exchange::Gone => return invalid_grant("the grant was revoked"),
            Exchange::UsedBefore(earlier) => earlier,
        };
        match earlier.successor_salt.zip(earlier.used_at) {
            Some((salt, used_at))
                if used_at.millis_until(self.clock.now()) < self.limits.refresh_grace_ms =>
            {
                Ok(Ok(pair(&salt, used_at)))
            }
            // Two parties have held it, and we cannot tell which is the thief.
            _ => {
                self.store.remove_grant(&grant.id).await?;
                invalid_grant("it was used before, so the whole grant is revoked; sign in again")
            }
        }
    }
}
