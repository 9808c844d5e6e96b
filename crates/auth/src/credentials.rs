//! Keys, sign-ins and sign-in links. Each is 256 random bits, so a plain hash is enough to store it.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use tapwright_core::CredentialId;
use tapwright_store::{Credential, CredentialKind};

use crate::people::plain_email;
use crate::{Auth, Identity, Person, Proof, Result, password};

fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret.trim()))
}

impl Auth {
    pub async fn create_key(&self, person: &Person, read_only: bool) -> Result<String> {
        self.issue(person, CredentialKind::Key, read_only).await
    }

    /// The secret of a link that signs `person` in once.
    pub async fn create_login_link(&self, person: &Person) -> Result<String> {
        self.issue(person, CredentialKind::LoginLink, false).await
    }

    /// Spends the link, and gives the sign-in's token.
    pub async fn sign_in_by_link(&self, secret: &str) -> Result<Option<String>> {
        let link =
            self.find(secret).await?.filter(|(credential, _)| credential.kind == CredentialKind::LoginLink);
        match link {
            Some((link, person)) if self.store.remove_credential(link.id.clone()).await? => {
                self.sign_in(&person).await
            }
            _ => Ok(None),
        }
    }

    /// The sign-in's token, if the email and the password go together.
    pub async fn sign_in_by_password(&self, email: &str, password: String) -> Result<Option<String>> {
        let person = self.store.person_with_email(&plain_email(email)).await?;
        let matches =
            password::matches(password, person.as_ref().and_then(|it| it.password_hash.clone())).await;
        match person.filter(|_| matches) {
            Some(person) => self.sign_in(&person).await,
            None => Ok(None),
        }
    }

    pub async fn sign_out(&self, identity: &Identity) -> Result<()> {
        if let Proof::SignIn(id) = &identity.proof {
            self.store.remove_credential(id.clone()).await?;
        }
        Ok(())
    }

    /// Who a key or a sign-in's token belongs to.
    pub async fn identify(&self, secret: &str) -> Result<Option<Identity>> {
        Ok(self.find(secret).await?.and_then(|(credential, person)| {
            let proof = match credential.kind {
                CredentialKind::Key => Proof::Key { read_only: credential.read_only },
                CredentialKind::SignIn => Proof::SignIn(credential.id),
                CredentialKind::LoginLink => return None,
            };
            Some(Identity { person, proof })
        }))
    }

    /// A new sign-in for someone who has just proved who they are.
    pub async fn sign_in(&self, person: &Person) -> Result<Option<String>> {
        self.issue(person, CredentialKind::SignIn, false).await.map(Some)
    }

    async fn find(&self, secret: &str) -> Result<Option<(Credential, Person)>> {
        let found = self.store.credential(&hash(secret)).await?;
        Ok(found
            .filter(|(credential, _)| credential.expires_at.is_none_or(|expiry| self.clock.now() < expiry)))
    }

    async fn issue(&self, person: &Person, kind: CredentialKind, read_only: bool) -> Result<String> {
        let (prefix, ttl_ms) = match kind {
            CredentialKind::Key => ("twk", None),
            CredentialKind::SignIn => ("tws", Some(self.sign_in_ttl_ms)),
            CredentialKind::LoginLink => ("twl", Some(self.login_link_ttl_ms)),
        };
        let secret = format!("{prefix}_{}", BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()));
        let now = self.clock.now();
        let credential = Credential {
            id: CredentialId::generate(),
            person_id: person.id.clone(),
            kind,
            secret_hash: hash(&secret),
            read_only,
            created_at: now,
            expires_at: ttl_ms.map(|ttl| now.plus_millis(ttl)),
        };
        self.store.add_credential(credential).await?;
        Ok(secret)
    }
}

#[cfg(test)]
mod tests {
    use tapwright_core::{Clock, Limits};
    use tapwright_store::Store;

    use super::*;

    #[tokio::test]
    async fn links_work_once_and_nothing_works_past_its_time() {
        let (folder, clock, limits) = (tempfile::tempdir().unwrap(), Clock::default(), Limits::default());
        let auth = Auth::new(Store::open(folder.path()).await.unwrap(), clock.clone(), &limits);
        let owner = auth.person(None).await.unwrap();
        let (link, unused) =
            (auth.create_login_link(&owner).await.unwrap(), auth.create_login_link(&owner).await.unwrap());
        assert!(auth.identify(&link).await.unwrap().is_none());

        let (first, second) = tokio::join!(auth.sign_in_by_link(&link), auth.sign_in_by_link(&link));
        let token = first.unwrap().xor(second.unwrap()).expect("exactly one use succeeds");
        assert_eq!(auth.identify(&token).await.unwrap().unwrap().person, owner);

        clock.advance(limits.sign_in_ttl_ms);
        assert!(auth.identify(&token).await.unwrap().is_none());
        assert!(auth.sign_in_by_link(&unused).await.unwrap().is_none());
    }
}
