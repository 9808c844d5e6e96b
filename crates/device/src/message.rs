//! What a machine is asked and what it answers. All of it is plain data, so a machine can be far away.

use serde::{Deserialize, Serialize};
use tapwright_core::{DeviceId, Effect, Fault, ReceiptId};
use tapwright_net::AddressPolicy;
use tapwright_screen::{Cursor, Notice, Ref};

use crate::{Input, JobStarted, Query};

/// How a machine knows a device.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Address {
    Profile(DeviceId),
    /// By [`crate::Phone::hardware_id`].
    Phone(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub device: Address,
    /// The holder's fencing number, which grows with each lease. An onlooker has none.
    pub fence: Option<u64>,
    pub setup: Setup,
    /// Counted from arrival. No input is sent after it.
    pub timeout_ms: u64,
    /// The most bytes of screen text to answer with.
    pub budget: usize,
    pub operation: Operation,
}

/// What a device runs under. A holder's applies for as long as it holds the device.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub policy: AddressPolicy,
    pub headed: bool,
    pub max_download_bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Operation {
    Snapshot {
        find: Option<String>,
        within: Option<Ref>,
        cursor: Option<Cursor>,
    },
    /// `offset` is where to go on in a long text.
    Query {
        query: Query,
        offset: usize,
    },
    /// Until `text` is on the screen, or with `gone` until it is not.
    Wait {
        text: String,
        gone: bool,
        timeout_ms: u64,
    },
    Act(Action),
    /// Ends the lease. Its fencing number is refused from then on.
    Release,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Action {
    /// A worker that sees a recent id again answers as before, and sends nothing.
    pub receipt: ReceiptId,
    pub input: Input,
    pub expect: Option<Expectation>,
}

/// Text to see before answering.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expectation {
    pub text: String,
    pub timeout_ms: u64,
    /// Repeat the input, a scroll, until the text is in view.
    pub by_repeating: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub fault: Option<Fault>,
    /// Whether the target is proved to have received all of the input.
    pub landed: bool,
    /// Whether it is known that no text of the input was meant for a password field.
    pub text_is_public: bool,
    pub notices: Vec<Notice>,
    /// A snapshot, a diff or the answer to a query.
    pub text: String,
    pub image: Option<Image>,
    pub jobs: Vec<JobStarted>,
}

impl Reply {
    pub fn effect(&self) -> Effect {
        match &self.fault {
            Some(fault) => fault.code.effect(),
            None if self.landed => Effect::Confirmed,
            None => Effect::None,
        }
    }
}

impl From<Fault> for Reply {
    fn from(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub media_type: String,
    pub bytes: Vec<u8>,
    pub width: u32,
    pub height: u32,
}
