//! Making and recognising secrets. Each is 256 random bits, so a plain hash is enough to store it.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use tapwright_core::{CredentialId, PersonId};
use tapwright_store::{Credential, CredentialKind};

use crate::{Auth, Identity, Person, Proof, Result};

const CODE_TTL_MS: u64 = 5 * 60_000;
/// A key's last use is recorded no more often, so that a busy key does not write on every call.
const KEY_USE_STEP_MS: u64 = 60_000;

pub(crate) fn random_text() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

pub(crate) fn digest(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(text))
}

/// The prefix tells a person, or a scanner for leaked secrets, what they have found.
pub(crate) fn spell(kind: CredentialKind, body: &str) -> String {
    let letter = match kind {
        CredentialKind::Key => 'k',
        CredentialKind::SignIn => 's',
        CredentialKind::LoginLink => 'l',
        CredentialKind::Invitation => 'i',
        CredentialKind::Code => 'c',
        CredentialKind::AccessToken => 'a',
        CredentialKind::RefreshToken => 'r',
    };
    format!("tw{letter}_{body}")
}

impl Auth {
    /// The row for a new secret, with its kind's usual lifetime.
    pub(crate) fn credential(&self, person: &PersonId, kind: CredentialKind, secret: &str) -> Credential {
        let ttl_ms = match kind {
            CredentialKind::Key => None,
            CredentialKind::SignIn => Some(self.limits.sign_in_ttl_ms),
            CredentialKind::LoginLink => Some(self.limits.login_link_ttl_ms),
            CredentialKind::Invitation => Some(self.limits.invitation_ttl_ms),
            CredentialKind::Code => Some(CODE_TTL_MS),
            CredentialKind::AccessToken => Some(self.limits.access_token_ttl_ms),
            CredentialKind::RefreshToken => Some(self.limits.refresh_token_ttl_ms),
        };
        let now = self.clock.now();
        Credential {
            id: CredentialId::generate(),
            person_id: person.clone(),
            grant_id: None,
            kind,
            name: String::new(),
            secret_hash: digest(secret),
            read_only: false,
            successor_salt: None,
            created_at: now,
            used_at: None,
            expires_at: ttl_ms.map(|ttl| now.plus_millis(ttl)),
        }
    }

    pub(crate) async fn issue(&self, person: &Person, kind: CredentialKind) -> Result<String> {
        let secret = spell(kind, &random_text());
        self.store.add_credential(self.credential(&person.id, kind, &secret)).await?;
        Ok(secret)
    }

    /// The credential even if it has expired, for as long as its row lasts.
    pub(crate) async fn find_any(&self, secret: &str) -> Result<Option<(Credential, Person)>> {
        Ok(self.store.credential(digest(secret.trim())).await?)
    }

    pub(crate) async fn find(
        &self,
        secret: &str,
        kinds: &[CredentialKind],
    ) -> Result<Option<(Credential, Person)>> {
        let is_good = |it: &Credential| {
            kinds.contains(&it.kind) && it.expires_at.is_none_or(|end| self.clock.now() < end)
        };
        Ok(self.find_any(secret).await?.filter(|(credential, _)| is_good(credential)))
    }

    /// Who a key, a sign-in's token or an access token belongs to.
    pub async fn identify(&self, secret: &str) -> Result<Option<Identity>> {
        let kinds = [CredentialKind::Key, CredentialKind::SignIn, CredentialKind::AccessToken];
        let Some((credential, person)) = self.find(secret, &kinds).await? else { return Ok(None) };
        let (read_only, now) = (credential.read_only, self.clock.now());
        let proof = match credential.kind {
            CredentialKind::SignIn => Proof::SignIn(credential.id),
            CredentialKind::AccessToken => Proof::Grant { read_only },
            _ => {
                if credential.used_at.is_none_or(|last| last.millis_until(now) >= KEY_USE_STEP_MS) {
                    // A full disk must not stop people from reading their receipts.
                    self.store.note_key_use(&credential.id, now).await.ok();
                }
                Proof::Key { read_only }
            }
        };
        Ok(Some(Identity { person, proof }))
    }
}
