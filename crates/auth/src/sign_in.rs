//! The ways to sign in. Each gives the sign-in's token, or nothing if the proof is wrong.

use tapwright_store::CredentialKind;

use crate::people::plain_email;
use crate::{Auth, Error, Identity, Person, Proof, Result, password};

impl Auth {
    /// A new sign-in for someone who has just proved who they are.
    pub async fn sign_in(&self, person: &Person) -> Result<String> {
        self.issue(person, CredentialKind::SignIn).await
    }

    /// The secret of a link that signs `person` in once.
    pub async fn create_login_link(&self, person: &Person) -> Result<String> {
        self.issue(person, CredentialKind::LoginLink).await
    }

    /// The secret of a link with which `person` chooses a password, once.
    pub async fn create_invitation(&self, person: &Person) -> Result<String> {
        self.issue(person, CredentialKind::Invitation).await
    }

    pub async fn sign_in_by_link(&self, secret: &str) -> Result<Option<String>> {
        match self.find(secret, &[CredentialKind::LoginLink]).await? {
            Some((link, person)) if self.store.remove_credential(link.id.clone()).await? => {
                self.sign_in(&person).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Whom an invitation is for. Asking does not spend it.
    pub async fn invited(&self, secret: &str) -> Result<Option<Person>> {
        Ok(self.find(secret, &[CredentialKind::Invitation]).await?.map(|(_, person)| person))
    }

    pub async fn sign_in_by_invitation(&self, secret: &str, password: String) -> Result<Option<String>> {
        let Some((invitation, person)) = self.find(secret, &[CredentialKind::Invitation]).await? else {
            return Ok(None);
        };
        let hash = password::hash(password).await?;
        if !self.store.remove_credential(invitation.id).await? {
            return Ok(None);
        }
        self.store.set_password(person.id.clone(), hash, None).await?;
        self.sign_in(&person).await.map(Some)
    }

    pub async fn sign_in_by_password(&self, email: &str, password: String) -> Result<Option<String>> {
        let person = self.store.person_with_email(&plain_email(email)).await?;
        let matches =
            password::matches(password, person.as_ref().and_then(|it| it.password_hash.clone())).await;
        match person.filter(|_| matches) {
            Some(person) => self.sign_in(&person).await.map(Some),
            None => Ok(None),
        }
    }

    /// For an email that an identity provider has just vouched for.
    pub async fn sign_in_by_verified_email(&self, email: &str) -> Result<Option<String>> {
        match self.store.person_with_email(&plain_email(email)).await? {
            Some(person) => self.sign_in(&person).await.map(Some),
            None => Ok(None),
        }
    }

    /// Ends the person's other sign-ins too.
    pub async fn change_password(
        &self,
        identity: &Identity,
        current: Option<String>,
        new: String,
    ) -> Result<()> {
        let stored = identity.person.password_hash.clone();
        if stored.is_some() && !password::matches(current.unwrap_or_default(), stored).await {
            return Err(Error::Forbidden("the current password is wrong"));
        }
        let own = if let Proof::SignIn(id) = &identity.proof { Some(id.clone()) } else { None };
        Ok(self.store.set_password(identity.person.id.clone(), password::hash(new).await?, own).await?)
    }

    pub async fn sign_out(&self, identity: &Identity, everywhere: bool) -> Result<()> {
        if everywhere {
            self.store.end_sign_ins(identity.person.id.clone()).await?;
        } else if let Proof::SignIn(id) = &identity.proof {
            self.store.remove_credential(id.clone()).await?;
        }
        Ok(())
    }
}
