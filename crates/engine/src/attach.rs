//! Bringing phones to the machine: pairing, connecting and adding them.

use tapwright_auth::Proof;
use tapwright_device::Attachment;
use tapwright_store::Role;

use crate::{Caller, Engine, Error};

impl Engine {
    /// Answers with a sentence that says what was done.
    pub async fn attach(&self, caller: &Caller, attachment: Attachment) -> Result<String, Error> {
        caller.check_may_change()?;
        let person = caller.person();
        if person.org_id != self.home || !matches!(person.role, Role::Admin | Role::Owner) {
            return Err(Error::Forbidden("only an admin of the machine's organisation can do this"));
        }
        let policy = (caller.identity.proof != Proof::Operator).then(|| self.config.policy.clone());
        Ok(self.machine.attach(attachment, policy).await?)
    }
}
