//! The words that every other crate shares: ids, time, faults and limits. Nothing here does I/O.

mod fault;
mod id;
mod kind;
mod limits;
mod rest;
mod time;

pub use fault::{Effect, Fault, FaultCode, Phase};
pub use id::*;
pub use kind::DeviceKind;
pub use limits::{LimitInfo, Limits};
pub use rest::RestCode;
pub use time::{Clock, Timestamp};
