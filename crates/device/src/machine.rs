//! A computer with devices, as the service sees it.

use std::io;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use serde::{Deserialize, Serialize};
use tapwright_core::{DeviceId, DeviceKind, Fault, FileId, JobId};
use tapwright_net::AddressPolicy;

use crate::{Address, Driver, Home, Reply, Request};

pub type ByteStream = BoxStream<'static, io::Result<Bytes>>;

#[async_trait]
pub trait Machine: Send + Sync {
    /// The phones attached now.
    async fn phones(&self) -> Vec<Phone>;

    /// Why phones may be missing from the list, with the remedy, such as adb not being installed.
    async fn phone_problems(&self) -> Vec<String>;

    /// Answers with a sentence. An iPhone's address is held to `policy`, if there is one.
    async fn attach(&self, attachment: Attachment, policy: Option<AddressPolicy>) -> Result<String, Fault>;

    /// Once started, the request runs to its end even if this future is dropped.
    async fn send(&self, request: Request) -> Reply;

    async fn put_file(&self, device: &Address, name: &str, bytes: ByteStream) -> Result<FileId, Fault>;

    /// Waits for a job to end, and gives its file if it made one.
    async fn collect_job(&self, job: &JobId) -> Result<Option<ByteStream>, String>;

    async fn cancel_job(&self, job: &JobId);

    /// Stops the profile's browser and erases its data.
    async fn delete_profile(&self, profile: &DeviceId) -> Result<(), Fault>;
}

/// A change to which phones a machine can reach. Addresses are as people typed them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Attachment {
    Pair { address: String, code: String },
    Connect { address: String },
    AddIos { url: String },
    RemoveIos { url: String },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Phone {
    /// The same however and whenever the phone is attached.
    pub hardware_id: String,
    pub kind: DeviceKind,
    /// Such as "Pixel 8".
    pub model: String,
    pub state: PhoneState,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PhoneState {
    /// `path` says how it is driven, and why if that is not the fastest way.
    Ready {
        path: String,
    },
    Unusable {
        remedy: String,
    },
}

/// One way in which phones reach a machine.
#[async_trait]
pub trait PhoneSource: Send + Sync {
    /// From memory, once the first list has come: this is asked on many calls.
    async fn phones(&self) -> Vec<Phone>;

    /// Why this source cannot list phones, with the remedy.
    async fn problem(&self) -> Option<String>;

    /// A driver that lasts across reconnects, and answers `device_offline` between them.
    fn driver(&self, hardware_id: &str, home: Home) -> Box<dyn Driver>;
}
