//! Bringing phones to the machine: pairing, connecting and adding them.

use tapwright_auth::Proof;
use tapwright_device::Attachment;

use crate::{Caller, Engine, Error};

impl Engine {
    /// Answers with a sentence that says what was done.
    pub async fn attach(&self, caller: &Caller, attachment: Attachment) -> Result<String, Error> {
        caller.check_may_change()?;
        self.check_machine_admin(caller)?;
        let policy = (caller.identity.proof != Proof::Operator).then(|| self.config.policy.clone());
        Ok(self.machine.attach(attachment, policy).await?)
    }
}
