//! The seam between the service and its devices. A [`Machine`] takes plain [`Request`]s; beside each
//! device a [`Worker`] turns them into calls on its [`Driver`].

mod chord;
mod driver;
mod home;
mod input;
mod jobs;
mod machine;
mod message;
mod worker;

pub use chord::{Chord, Modifiers};
pub use driver::{Answer, Cause, Driver, Landed, Scene, Stopped};
pub use home::{Home, safe_file_name};
pub use input::*;
pub use jobs::{JobKind, JobStarted, Jobs, RunningJob};
pub use machine::{Attachment, ByteStream, Machine, Phone, PhoneSource, PhoneState};
pub use message::*;
pub use worker::Worker;
