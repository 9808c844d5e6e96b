//! Who is calling, through what, and under which extra rules.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tapwright_auth::{Identity, Person, Role};
use tapwright_core::{DeviceKind, Fault, FaultCode, HolderId, ThreadId};
use tapwright_net::AllowedHost;

use crate::approval::Oversight;
use crate::leases::Holder;
use crate::{Engine, Error, Via};

#[derive(Clone)]
pub struct Caller {
    pub identity: Identity,
    pub via: Via,
    pub read_only: bool,
    pub kinds: Kinds,
    pub allowances: Allowances,
    /// Set for the copilot, commands and runs, whose calls the approval table judges.
    pub oversight: Option<Oversight>,
    /// The chat that its receipts belong to.
    pub thread: Option<ThreadId>,
    /// The most bytes of screen text in one answer.
    pub budget: usize,
    pub(crate) holder: Option<Arc<Holder>>,
}

/// How a surface names a device in a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// The caller takes leases, and acts with their handles.
    Handles,
    /// The server takes a lease when one is needed, and the caller sees only device ids.
    DeviceIds,
    /// A step of another call, on that call's device.
    Step,
}

/// The kinds of device that a tool suits, or that a caller works with.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Kinds {
    #[default]
    All,
    Phone,
    Browser,
}

impl Kinds {
    pub fn includes(self, kind: DeviceKind) -> bool {
        self.overlaps(if kind.is_phone() { Self::Phone } else { Self::Browser })
    }

    pub fn overlaps(self, other: Self) -> bool {
        self == other || self == Self::All || other == Self::All
    }
}

/// What the operator allowed for one connection and its leases, beyond the server's own settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Allowances {
    pub hosts: Vec<AllowedHost>,
    pub schemes: Vec<String>,
    pub headed: bool,
}

impl Caller {
    pub fn person(&self) -> &Person {
        &self.identity.person
    }

    pub fn addressing(&self) -> Addressing {
        match self.via {
            Via::Mcp | Via::Rest | Via::Cli => Addressing::Handles,
            Via::Copilot | Via::Command | Via::Run => Addressing::DeviceIds,
        }
    }

    /// Ends the leases that last as long as this caller. Dropping its last clone does so too, later.
    pub async fn release_leases(&self) {
        if let Some(holder) = &self.holder {
            holder.release().await;
        }
    }

    pub(crate) fn holder_id(&self) -> Option<&HolderId> {
        self.holder.as_deref().map(Holder::id)
    }

    pub fn check_not_read_only(&self) -> Result<(), Fault> {
        let message = "Tapwright runs with --read-only here, so only the tools that look are allowed.";
        if self.read_only { Err(FaultCode::ReadOnlyMode.because(message)) } else { Ok(()) }
    }

    pub fn check_may_change(&self) -> Result<(), Error> {
        if !self.identity.may_write() {
            return Err(Error::MissingScope);
        }
        Ok(self.check_not_read_only()?)
    }
}

impl Engine {
    /// For what concerns the whole machine, and not one organisation.
    pub fn check_machine_admin(&self, caller: &Caller) -> Result<(), Error> {
        let is_admin = caller.person().org_id == self.home && caller.person().role >= Role::Admin;
        if is_admin {
            Ok(())
        } else {
            Err(Error::Forbidden("only an admin of the machine's organisation can do this"))
        }
    }

    /// A caller under the server's own settings. One for a chat turn, a command or a run holds the
    /// leases that its calls need, until [`Caller::release_leases`].
    pub fn caller(&self, identity: Identity, via: Via) -> Caller {
        let mut caller = Caller {
            identity,
            via,
            read_only: self.config.read_only,
            kinds: self.config.kinds,
            allowances: Allowances::default(),
            oversight: None,
            thread: None,
            budget: self.limits().snapshot_bytes as usize,
            holder: None,
        };
        if caller.addressing() == Addressing::DeviceIds {
            caller.holder = Some(Holder::new(self, HolderId::generate(), false));
            caller.oversight = Some(Oversight::default());
        }
        caller
    }

    /// Makes the caller's leases last as long as its connection. After a restart, the same id gets
    /// back those that nobody else has taken.
    pub async fn connect(&self, caller: &mut Caller, connection: HolderId) -> Result<(), Error> {
        let is_back =
            self.store.open_leases().await?.iter().any(|lease| lease.holder_id.as_ref() == Some(&connection));
        if is_back {
            self.store.adopt_leases(&connection).await?;
        }
        caller.holder = Some(Holder::new(self, connection, is_back));
        Ok(())
    }
}
