//! Who is calling: people, their sign-ins and keys, and the OAuth clients that act for them. The
//! database holds only hashes, so it alone lets nobody in.

mod keys;
pub mod oauth;
mod password;
mod people;
mod secret;
mod sign_in;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use tapwright_core::{Clock, CredentialId, Limits};
use tapwright_store::Store;
pub use tapwright_store::{Person, Role};

pub use self::keys::{KeyView, NewKey, Scope};
pub use self::people::plain_email;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input cannot be used. The message says why.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("{0}")]
    Conflict(String),
    #[error("no such {0}")]
    NotFound(&'static str),
    #[error(transparent)]
    Store(#[from] tapwright_store::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A person, and what they proved it with. Only this crate makes one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Identity {
    pub person: Person,
    pub proof: Proof,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    /// Whoever runs the CLI on the server's machine.
    Operator,
    SignIn(CredentialId),
    Key {
        read_only: bool,
    },
    /// An OAuth access token, which is good for MCP alone.
    Grant {
        read_only: bool,
    },
}

impl Identity {
    /// For a run, which acts with the rights that its person has at that moment.
    pub fn of_run(person: Person) -> Self {
        Self { person, proof: Proof::Key { read_only: false } }
    }

    /// Whether the caller has the scope `mcp:write`. No key or token exceeds its person's role.
    pub fn may_write(&self) -> bool {
        let is_limited =
            matches!(self.proof, Proof::Key { read_only: true } | Proof::Grant { read_only: true });
        self.person.role > Role::Viewer && !is_limited
    }
}

#[derive(Clone)]
pub struct Auth {
    store: Store,
    clock: Clock,
    limits: Arc<Limits>,
}

impl Auth {
    pub fn new(store: Store, clock: Clock, limits: &Limits) -> Self {
        Self { store, clock, limits: Arc::new(limits.clone()) }
    }
}
