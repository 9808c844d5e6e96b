//! Who is calling: people, their passwords, sign-ins, sign-in links and API keys. The database holds
//! only hashes, so it alone lets nobody in.

mod credentials;
mod password;
mod people;

use tapwright_core::{Clock, CredentialId, Limits};
use tapwright_store::Store;
pub use tapwright_store::{Person, Role};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input cannot be used. The message says why.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Store(#[from] tapwright_store::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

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
}

impl Identity {
    /// For a run, which acts with the rights that its person has at that moment.
    pub fn of_run(person: Person) -> Self {
        Self { person, proof: Proof::Key { read_only: false } }
    }

    /// Whether the caller has the scope `mcp:write`. A key never exceeds its person's role.
    pub fn may_write(&self) -> bool {
        self.person.role > Role::Viewer && self.proof != Proof::Key { read_only: true }
    }
}

#[derive(Clone)]
pub struct Auth {
    store: Store,
    clock: Clock,
    sign_in_ttl_ms: u64,
    login_link_ttl_ms: u64,
}

impl Auth {
    pub fn new(store: Store, clock: Clock, limits: &Limits) -> Self {
        Self {
            store,
            clock,
            sign_in_ttl_ms: limits.sign_in_ttl_ms,
            login_link_ttl_ms: limits.login_link_ttl_ms,
        }
    }
}
