//! iPhones and simulators, through WebDriverAgent at addresses that people add.

mod errands;
mod handset;
mod source;
mod wda;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tapwright_core::{DeviceKind, Fault, FaultCode};
use tapwright_device::{Driver, Home, Phone, PhoneSource, PhoneState};
use tapwright_net::AddressPolicy;
use tokio::time::timeout;
use url::{Host, Url};

use self::handset::IosHandset;
pub use self::source::screen_from_xml;
use crate::driver::PhoneDriver;

const FILE_NAME: &str = "iphones.json";
/// WebDriverAgent answers one request at a time, so a busy one is slow.
const ANSWER_TIME: Duration = Duration::from_secs(10);
/// The longest that the first list waits for phones that do not answer.
const FIRST_LIST: Duration = Duration::from_secs(2);
const CHECK_EVERY: Duration = Duration::from_secs(2);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Added {
    url: Url,
    hardware_id: String,
    model: String,
    /// Nothing until it has been asked.
    #[serde(skip)]
    state: Option<PhoneState>,
    /// When it may be asked again.
    #[serde(skip)]
    next_check: Option<Instant>,
}

/// The iPhones whose addresses are kept in one folder.
#[derive(Clone)]
pub struct Ios(Arc<Shared>);

struct Shared {
    folder: PathBuf,
    /// A file that cannot be read is reported, and never written over.
    added: Mutex<Result<Vec<Added>, String>>,
}

fn ready() -> PhoneState {
    PhoneState::Ready { path: "WebDriverAgent".into() }
}

fn replaced(url: &Url) -> String {
    format!("Another iPhone now answers at {url}. To use that one, run: tapwright device add-ios {url}")
}

/// An address as people type it or as WebDriverAgent prints it.
fn base_url(address: &str) -> Result<Url, Fault> {
    let address = address.trim().trim_end_matches('/').trim_end_matches("/status");
    let url = Url::parse(&format!("{}{address}/", if address.contains("://") { "" } else { "http://" })).ok();
    let is_plain =
        |url: &Url| url.query().or(url.fragment()).or(url.password()).is_none() && url.username().is_empty();
    url.filter(|url| matches!(url.scheme(), "http" | "https") && is_plain(url)).ok_or_else(|| {
        FaultCode::ToolFailed.because("Give WebDriverAgent's address, such as http://127.0.0.1:8100.")
    })
}

impl Ios {
    pub fn start(folder: &Path) -> Self {
        let file = folder.join(FILE_NAME);
        let added = match std::fs::read(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            bytes => bytes.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        let added = added.map_err(|error| {
            format!("{} cannot be read ({error}); mend or delete it, and restart.", file.display())
        });
        Self(Arc::new(Shared { folder: folder.into(), added: Mutex::new(added) }))
    }

    /// Keeps the address of a WebDriverAgent that answers now. The operator's is held to no `policy`.
    pub async fn add(&self, address: &str, policy: Option<&AddressPolicy>) -> Result<String, Fault> {
        let url = base_url(address)?;
        if let Some(policy) = policy {
            // The address is dialled for months, and a name could be pointed inward after this check.
            if matches!(url.host(), Some(Host::Domain(name)) if name != "localhost") {
                return Err(FaultCode::UrlBlocked.because("Give an IP address. A name can be added only with `tapwright device add-ios` on the server."));
            }
            policy.admit(url.as_str()).await?;
        }
        let identity = timeout(ANSWER_TIME, wda::identify(&url)).await.ok().and_then(Result::ok);
        let wda::Identity { hardware_id, model, .. } =
            identity.ok_or_else(|| FaultCode::ToolFailed.because(wda::unreachable(&url)))?;
        let done = format!("Added {model} at {url}.");
        self.change(|added| {
            added.retain(|other| other.url != url && other.hardware_id != hardware_id);
            added.push(Added { url, hardware_id, model, state: Some(ready()), next_check: None });
            Ok(done)
        })
    }

    pub fn remove(&self, address: &str) -> Result<String, Fault> {
        let url = base_url(address)?;
        self.change(|added| {
            let index = added.iter().position(|other| other.url == url);
            let index = index
                .ok_or_else(|| FaultCode::DeviceNotFound.because(format!("No iPhone was added at {url}.")))?;
            Ok(format!("Removed {} at {url}.", added.remove(index).model))
        })
    }

    /// The change takes effect only once it is on disk.
    fn change(&self, change: impl FnOnce(&mut Vec<Added>) -> Result<String, Fault>) -> Result<String, Fault> {
        let (mut kept, folder) = (self.0.added.lock(), &self.0.folder);
        let mut added = kept.clone().map_err(|problem| FaultCode::ToolFailed.because(problem))?;
        let done = change(&mut added)?;
        crate::save(folder, FILE_NAME, &serde_json::to_vec_pretty(&added).unwrap_or_default()).map_err(
            |error| FaultCode::ToolFailed.because(format!("The list of iPhones could not be saved: {error}")),
        )?;
        *kept = Ok(added);
        Ok(done)
    }

    fn address_of(&self, hardware_id: &str) -> Result<Url, Fault> {
        let url = self
            .0
            .added
            .lock()
            .iter()
            .flatten()
            .find(|it| it.hardware_id == hardware_id)
            .map(|it| it.url.clone());
        url.ok_or_else(|| {
            FaultCode::DeviceOffline.because("This iPhone was removed. Run: tapwright device add-ios URL")
        })
    }

    async fn check(self, url: Url, hardware_id: String) {
        let state = match timeout(ANSWER_TIME, wda::identify(&url)).await {
            Ok(Ok(identity)) if identity.hardware_id == hardware_id => ready(),
            Ok(Ok(_)) => PhoneState::Unusable { remedy: replaced(&url) },
            _ => PhoneState::Unusable { remedy: wda::unreachable(&url) },
        };
        if let Some(added) =
            self.0.added.lock().iter_mut().flatten().find(|it| it.url == url && it.hardware_id == hardware_id)
        {
            (added.state, added.next_check) = (Some(state), Some(Instant::now() + CHECK_EVERY));
        }
    }
}

#[async_trait]
impl PhoneSource for Ios {
    /// Being asked is what makes it check each phone again, in the background.
    async fn phones(&self) -> Vec<Phone> {
        let (now, mut first_checks) = (Instant::now(), Vec::new());
        for added in
            self.0.added.lock().iter_mut().flatten().filter(|it| it.next_check.is_none_or(|then| then <= now))
        {
            added.next_check = Some(now + ANSWER_TIME + CHECK_EVERY);
            let check = tokio::spawn(self.clone().check(added.url.clone(), added.hardware_id.clone()));
            first_checks.extend(added.state.is_none().then_some(check));
        }
        let _ = timeout(FIRST_LIST, join_all(first_checks)).await;
        let phone = |added: &Added| Phone {
            hardware_id: added.hardware_id.clone(),
            kind: DeviceKind::Ios,
            model: added.model.clone(),
            state: added
                .state
                .clone()
                .unwrap_or_else(|| PhoneState::Unusable { remedy: wda::unreachable(&added.url) }),
        };
        self.0.added.lock().iter().flatten().map(phone).collect()
    }

    async fn problem(&self) -> Option<String> {
        self.0.added.lock().as_ref().err().cloned()
    }

    fn driver(&self, hardware_id: &str, _home: Home) -> Box<dyn Driver> {
        PhoneDriver::boxed(IosHandset::new(self.clone(), hardware_id))
    }
}
