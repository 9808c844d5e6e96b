//! The one door. Every surface calls [`Engine::call`], and nothing else reaches a machine.

pub mod approval;
mod arguments;
mod artifacts;
mod attach;
mod call;
mod caller;
mod devices;
mod error;
mod extract;
mod jobs;
mod leases;
mod pipeline;
mod receipts;
mod result;
mod schema;
mod tool;
mod tools;

use std::collections::HashSet;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tapwright_auth::Identity;
use tapwright_core::{Clock, FaultCode, Handle, Limits, OrgId, Timestamp};
pub use tapwright_device::Attachment;
use tapwright_device::Machine;
use tapwright_net::AddressPolicy;
use tapwright_store::Store;
pub use tapwright_store::Via;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::arguments::BadArguments;
pub use self::artifacts::ArtifactView;
pub use self::caller::{Addressing, Allowances, Caller, Kinds};
pub use self::devices::{DeviceState, DeviceView};
pub use self::error::{Error, Rejection};
pub use self::jobs::JobView;
pub use self::receipts::ReceiptView;
pub use self::result::{Output, ToolResult};
pub use self::schema::name_problems;
pub use self::tool::{Tier, Tool};
pub use self::tools::all as all_tools;

pub struct Config {
    pub limits: Limits,
    pub policy: AddressPolicy,
    pub headed: bool,
    pub read_only: bool,
    pub kinds: Kinds,
    pub server_version: &'static str,
    /// Kept outside the database, so that a stored hash of a call cannot be used to guess its text.
    pub master_key: [u8; 32],
    /// A program and its argument, which turn a PDF on stdin into text on stdout.
    pub pdf_reader: (PathBuf, &'static str),
    pub clock: Clock,
}

#[derive(Clone)]
pub struct Engine(Arc<Shared>);

pub struct Shared {
    pub config: Config,
    store: Store,
    machine: Arc<dyn Machine>,
    /// The organisation that this machine's phones and `browser-1` belong to.
    home: OrgId,
    started_at: Timestamp,
    /// Leases from before this server, whose holders have not yet heard that their page is gone.
    survivors: Mutex<HashSet<Handle>>,
    /// Each says only that rows of its kind have changed; whoever waits reads them again.
    leases_changed: watch::Sender<()>,
    receipts_changed: watch::Sender<()>,
    jobs_changed: watch::Sender<()>,
    runs: tools::runs::RunBoard,
    actions: TaskTracker,
    stopping: CancellationToken,
}

impl Deref for Engine {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Engine {
    /// Settles what the last server left behind, and starts ending leases as they expire.
    pub async fn start(
        config: Config,
        store: Store,
        machine: Arc<dyn Machine>,
        operator: &Identity,
    ) -> Result<Self, Error> {
        let engine = Self(Arc::new(Shared {
            started_at: config.clock.now(),
            survivors: Mutex::new(store.open_leases().await?.into_iter().map(|lease| lease.handle).collect()),
            home: operator.person.org_id.clone(),
            config,
            store,
            machine,
            leases_changed: watch::Sender::default(),
            receipts_changed: watch::Sender::default(),
            jobs_changed: watch::Sender::default(),
            runs: Default::default(),
            actions: TaskTracker::new(),
            stopping: CancellationToken::new(),
        }));
        tokio::try_join!(
            engine.add_first_profile(),
            engine.store.orphan_leases(engine.now().plus_millis(engine.limits().lease_ttl_ms)),
            engine
                .store
                .fail_running_jobs(FaultCode::ToolFailed.because("The server stopped before the job ended.")),
        )?;
        engine.delete_abandoned_profiles().await?;
        tokio::spawn(engine.clone().end_leases_as_they_expire());
        Ok(engine)
    }

    /// Refuses new actions and waits for those under way. Leases stay, for the next server.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.actions.close();
        self.actions.wait().await;
    }

    /// The organisation that this machine belongs to.
    pub fn home(&self) -> &OrgId {
        &self.home
    }

    pub fn limits(&self) -> &Limits {
        &self.config.limits
    }

    pub fn now(&self) -> Timestamp {
        self.config.clock.now()
    }
}
