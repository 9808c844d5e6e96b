//! Android phones, through the adb server.
//!
//! A phone is read and touched through a resident process on one adb stream, or else with a shell
//! command for each step. Both go through the same checks and give the same snapshots.

mod adb;
mod apps;
mod dump;
mod errands;
mod handset;
pub mod helper;
mod install;
mod keys;
mod resident;
mod roster;
mod settings;
mod shell;
mod sms;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tapwright_core::{DeviceKind, Fault, FaultCode};
use tapwright_device::{Driver, Home, Phone, PhoneSource, PhoneState};
use tokio::sync::{Notify, watch};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use self::adb::{Link, Stream};
pub use self::dump::screen_from_xml;
use self::handset::AndroidHandset;
use self::roster::{Entry, Follower, Roster, Standing};
use crate::driver::PhoneDriver;

/// The longest that a caller waits for the server's first list, or for a phone to say who it is.
const FIRST_LIST: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct Config {
    pub adb_port: u16,
    /// Where this machine keeps u2.jar.
    pub folder: PathBuf,
}

/// The phones of one adb server.
#[derive(Clone)]
pub struct Android(Arc<Shared>);

struct Shared {
    config: Config,
    roster: watch::Receiver<Roster>,
    wanted: Arc<Notify>,
    first_list: tokio::sync::OnceCell<()>,
    jar: helper::Checked,
    /// By hardware id, why the resident process last failed to run.
    fallbacks: Mutex<HashMap<String, String>>,
    _follower: AbortOnDropHandle<()>,
}

impl Android {
    /// Returns at once, and follows the adb server in the background, starting it if none runs.
    pub fn start(config: Config) -> Self {
        let ((sender, roster), wanted) = (watch::channel(Roster::default()), Arc::<Notify>::default());
        let follower = Follower { port: config.adb_port, roster: sender, wanted: wanted.clone() };
        Self(Arc::new(Shared {
            jar: helper::Checked::new(&config.folder),
            config,
            roster,
            wanted,
            first_list: tokio::sync::OnceCell::new(),
            fallbacks: Mutex::default(),
            _follower: AbortOnDropHandle::new(tokio::spawn(follower.run())),
        }))
    }

    /// Pairs with a phone that shows "Pair device with pairing code". Either result is a sentence.
    pub async fn pair(&self, address: &str, code: &str) -> Result<String, String> {
        let (address, code) = (endpoint(address, None)?, code.replace([' ', '-'], ""));
        if code.len() != 6 || !code.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(
                "The pairing code is the six digits that the phone shows under Wireless debugging.".into()
            );
        }
        match self.ask_server(&format!("host:pair:{code}:{address}")).await {
            Ok(answer) if answer.starts_with("Successfully paired") => Ok(format!(
                "Paired with {address}. Connect to the address on the phone's Wireless debugging page, whose port differs."
            )),
            Err(answer) if answer.contains("unknown host service") => Err(
                "This adb is too old to pair. Install platform-tools 30 or later, and restart its server."
                    .into(),
            ),
            Ok(answer) | Err(answer) => Err(format!(
                "Pairing failed ({answer}). Keep the code on the phone's screen, and check the address."
            )),
        }
    }

    /// Connects to a phone on the network, and waits until it is listed. Either result is a sentence.
    pub async fn connect(&self, address: &str) -> Result<String, String> {
        let address = endpoint(address, Some(5555))?;
        let answer =
            self.ask_server(&format!("host:connect:{address}")).await.unwrap_or_else(|failure| failure);
        if !["connected to", "already connected", "failed to authenticate"]
            .iter()
            .any(|start| answer.starts_with(start))
        {
            return Err(format!(
                "adb could not connect ({answer}). Turn on Wireless debugging, and pair the phone first."
            ));
        }
        let entry = |roster: &Roster| roster.entries.iter().find(|entry| entry.serial == address).cloned();
        let is_known = |entry: Entry| entry.standing == Standing::Ready || entry.state == "unauthorized";
        let roster = self.wait_for(|roster| entry(roster).is_some_and(is_known)).await;
        match entry(&roster) {
            Some(Entry { standing: Standing::Ready, identity: Some(identity), .. }) => {
                Ok(format!("Connected to {} at {address}.", identity.model))
            }
            Some(Entry { standing: Standing::Unusable(remedy), .. }) => {
                Err(format!("adb reached {address}. {remedy}"))
            }
            _ => Err(format!("adb reached {address}, but no phone answers there. Check the address.")),
        }
    }

    async fn ask_server(&self, request: &str) -> Result<String, String> {
        if let Some(problem) = self.roster().await.problem {
            return Err(problem);
        }
        let asking = Stream::ask(self.0.config.adb_port, request);
        let answer = timeout(FIRST_LIST * 6, asking).await.map_err(|_| "no answer")?;
        answer.map(|answer| answer.trim().to_owned()).map_err(|error| error.to_string())
    }

    async fn wait_for(&self, holds: impl Fn(&Roster) -> bool) -> Roster {
        let mut roster = self.0.roster.clone();
        let _ = timeout(FIRST_LIST, roster.wait_for(holds)).await;
        roster.borrow().clone()
    }

    async fn roster(&self) -> Roster {
        let is_whole = |roster: &Roster| {
            roster.tried && roster.entries.iter().all(|it| it.standing != Standing::Identifying)
        };
        self.0.first_list.get_or_init(async || drop(self.wait_for(is_whole).await)).await;
        let roster = self.0.roster.borrow().clone();
        if roster.problem.is_some() {
            self.0.wanted.notify_one();
        }
        roster
    }

    /// The way to a phone now, and the number of that attachment.
    async fn link(&self, hardware_id: &str) -> Result<(Link, u64), Fault> {
        let is_arriving = |roster: &Roster| {
            best(roster, hardware_id).is_some_and(|it| it.standing == Standing::Identifying)
        };
        let mut roster = self.roster().await;
        if is_arriving(&roster) {
            roster = self.wait_for(|roster| !is_arriving(roster)).await;
        }
        let remedy = match best(&roster, hardware_id) {
            Some(entry @ Entry { standing: Standing::Ready, .. }) => {
                return Ok((
                    Link { port: self.0.config.adb_port, transport: entry.transport },
                    entry.attachment,
                ));
            }
            Some(Entry { standing: Standing::Unusable(remedy), .. }) => remedy,
            _ => roster
                .problem
                .as_deref()
                .unwrap_or("Plug it in, or for Wi-Fi run: tapwright device connect ADDRESS"),
        };
        Err(FaultCode::DeviceOffline.because(format!("The phone cannot be reached. {remedy}")))
    }

    fn path(&self, hardware_id: &str) -> String {
        let reason = self.0.jar.bytes().err().or_else(|| self.0.fallbacks.lock().get(hardware_id).cloned());
        reason.map_or("resident".into(), |reason| format!("shell, because {reason}"))
    }
}

/// Of a phone's attachments, a ready one before any other, and USB before Wi-Fi.
fn best<'a>(roster: &'a Roster, hardware_id: &str) -> Option<&'a Entry> {
    let its = roster
        .entries
        .iter()
        .filter(|entry| entry.identity.as_ref().is_some_and(|it| it.hardware_id == hardware_id));
    its.min_by_key(|entry| (entry.standing != Standing::Ready, entry.is_networked(), entry.attachment))
}

/// `host:port` as adb spells it, from an address as people type it.
fn endpoint(address: &str, default_port: Option<u16>) -> Result<String, String> {
    let url = url::Url::parse(&format!("adb://{}", address.trim().to_lowercase()))
        .ok()
        .filter(|url| url.path().is_empty() && url.username().is_empty());
    let endpoint = url.and_then(|url| Some(format!("{}:{}", url.host_str()?, url.port().or(default_port)?)));
    endpoint.ok_or_else(|| {
        "Give the address as the phone shows it, with its port, such as 192.168.1.20:37099.".into()
    })
}

#[async_trait]
impl PhoneSource for Android {
    async fn phones(&self) -> Vec<Phone> {
        let roster = self.roster().await;
        let phone = |entry: &Entry| {
            let identity = entry.identity.clone()?;
            best(&roster, &identity.hardware_id).filter(|best| best.attachment == entry.attachment)?;
            let state = match entry.standing {
                Standing::Ready => PhoneState::Ready { path: self.path(&identity.hardware_id) },
                Standing::Identifying => return None,
                Standing::Unusable(remedy) => PhoneState::Unusable { remedy: remedy.into() },
            };
            Some(Phone {
                hardware_id: identity.hardware_id,
                kind: DeviceKind::Android,
                model: identity.model,
                state,
            })
        };
        roster.entries.iter().filter_map(phone).collect()
    }

    /// A phone that has never said who it is cannot be listed, so it is named here.
    async fn problem(&self) -> Option<String> {
        let roster = self.roster().await;
        let stranger = |entry: &Entry| match (&entry.identity, &entry.standing) {
            (None, Standing::Unusable(remedy)) => {
                Some(format!("A phone is attached as {}. {remedy}", entry.serial))
            }
            _ => None,
        };
        let strangers: Vec<_> = roster.entries.iter().filter_map(stranger).collect();
        let starting =
            || (!roster.tried).then(|| "The adb server has not answered yet. Try again in a moment.".into());
        roster.problem.clone().or_else(starting).or((!strangers.is_empty()).then(|| strangers.join(" ")))
    }

    fn driver(&self, hardware_id: &str, home: Home) -> Box<dyn Driver> {
        PhoneDriver::boxed(AndroidHandset::new(self.clone(), hardware_id, home))
    }
}
