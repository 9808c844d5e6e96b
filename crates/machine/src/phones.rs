//! Every way in which phones reach this machine. None is started until someone asks about phones,
//! so a server that is used only for browsers leaves adb alone.

use std::sync::LazyLock;

use futures_util::future::join_all;
use tapwright_core::{Fault, FaultCode};
use tapwright_device::{Attachment, Driver, Home, Phone, PhoneSource};
use tapwright_net::AddressPolicy;
use tapwright_phone::android::{self, Android};
use tapwright_phone::ios::Ios;

use crate::Config;

type Sources = (Android, Ios);

pub(crate) struct Phones(LazyLock<Sources, Box<dyn FnOnce() -> Sources + Send>>);

impl Phones {
    pub fn new(config: &Config) -> Self {
        let config = android::Config { adb_port: config.adb_port, folder: config.folder.clone() };
        Self(LazyLock::new(Box::new(move || (Android::start(config.clone()), Ios::start(&config.folder)))))
    }

    fn sources(&self) -> [&dyn PhoneSource; 2] {
        let (android, ios) = &*self.0;
        [android, ios]
    }

    pub async fn attach(
        &self,
        attachment: Attachment,
        policy: Option<&AddressPolicy>,
    ) -> Result<String, Fault> {
        let ((android, ios), failed) = (&*self.0, |reason| FaultCode::ToolFailed.because(reason));
        match attachment {
            Attachment::Pair { address, code } => android.pair(&address, &code).await.map_err(failed),
            Attachment::Connect { address } => android.connect(&address).await.map_err(failed),
            Attachment::AddIos { url } => ios.add(&url, policy).await,
            Attachment::RemoveIos { url } => ios.remove(&url),
        }
    }

    pub async fn list(&self) -> Vec<Phone> {
        join_all(self.sources().map(|source| source.phones())).await.concat()
    }

    pub async fn problems(&self) -> Vec<String> {
        join_all(self.sources().map(|source| source.problem())).await.into_iter().flatten().collect()
    }

    pub async fn driver(&self, hardware_id: &str, home: Home) -> Result<Box<dyn Driver>, Fault> {
        for source in self.sources() {
            if source.phones().await.iter().any(|phone| phone.hardware_id == hardware_id) {
                return Ok(source.driver(hardware_id, home));
            }
        }
        let reasons = self.problems().await.join(" ");
        let message = format!("The phone is not attached. Plug it in or connect it again. {reasons}");
        Err(FaultCode::DeviceOffline.because(message.trim_end()))
    }
}
