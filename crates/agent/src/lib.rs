//! The copilot: a model working the engine's tools. Chat turns, commands and runs all go through the
//! one step loop in `turn`, and differ only in who reads it and where it is stored.

mod card;
mod chat;
mod draft;
mod message;
mod meter;
mod model;
mod prompt;
mod runs;
mod stream;
mod targeting;
mod text;
mod turn;

use std::ops::Deref;
use std::sync::Arc;

use tapwright_core::Fault;
use tapwright_engine::{Caller, Engine, Rejection, Via};
use tapwright_store::Store;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::chat::{
    ChatRequest, CommandAnswer, CommandQuestion, CommandRequest, CommandResult, ThreadList, ThreadPage,
    ThreadQuery, ThreadView, ThreadsQuery,
};
use self::meter::Alerts;
pub use self::meter::Allowance;
pub use self::model::ModelSettings;
use self::model::{Model, Remote};
pub use self::stream::EventStream;

/// A request that was refused before anything ran.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It names every wrong field.
    #[error("{0}")]
    Invalid(String),
    #[error("no such {0}")]
    NotFound(&'static str),
    #[error("{0}")]
    Conflict(&'static str),
    #[error(
        "chat needs a model: start the server with --model PROVIDER/NAME, or with a provider's key such as \
         ANTHROPIC_API_KEY in its environment. Commands work without one"
    )]
    NoModel,
    #[error(transparent)]
    Rejected(#[from] Rejection),
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error(transparent)]
    Store(#[from] tapwright_store::Error),
    #[error(transparent)]
    Broken(#[from] tokio::task::JoinError),
}

type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone)]
pub struct Copilot(Arc<Shared>);

pub struct Shared {
    engine: Engine,
    store: Store,
    model: Option<(ModelSettings, Box<dyn Model>)>,
    alerts: Alerts,
    claims: chat::Claims,
    tasks: TaskTracker,
    stopping: CancellationToken,
}

impl Deref for Copilot {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Copilot {
    pub fn new(
        engine: Engine,
        store: Store,
        model: Option<ModelSettings>,
        alert_url: Option<String>,
    ) -> Self {
        Self(Arc::new(Shared {
            engine,
            store,
            model: model.map(|settings| (settings.clone(), Box::new(Remote::new(settings)) as _)),
            alerts: Alerts::new(alert_url),
            claims: chat::Claims::default(),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
        }))
    }

    /// Settles what the last server left unfinished, and starts carrying out runs.
    pub async fn start(&self) {
        if let Err(error) = tokio::try_join!(self.settle_threads(), self.settle_runs()) {
            tracing::error!(%error, "the last server's turns and runs could not be settled");
        }
        if self.model.is_some() {
            self.tasks.spawn(self.clone().carry_out_runs(self.engine.run_changes()));
        }
    }

    /// Stops every turn and run after the action that it is on, and waits until each is stored.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    pub fn model(&self) -> Option<&ModelSettings> {
        self.model.as_ref().map(|(settings, _)| settings)
    }

    /// The same person under the same restrictions, with leases that the server holds.
    fn acting_for(&self, person: &Caller, via: Via) -> Caller {
        let mut caller = self.engine.caller(person.identity.clone(), via);
        (caller.read_only, caller.kinds) = (person.read_only, person.kinds);
        caller.allowances = person.allowances.clone();
        caller
    }
}

/// It follows no redirect, which could carry a key to another host.
fn http_client() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).build()
}
