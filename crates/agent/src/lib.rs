//! Model access, the step loop and threads.

mod model;

use std::sync::Arc;

use tapwright_engine::Engine;
use tapwright_store::Store;

pub use self::model::ModelSettings;

#[derive(Clone)]
pub struct Copilot(pub Arc<Shared>);

pub struct Shared {
    pub engine: Engine,
    pub store: Store,
    pub model: Option<ModelSettings>,
    pub alert_url: Option<String>,
}

impl Copilot {
    pub fn new(
        engine: Engine,
        store: Store,
        model: Option<ModelSettings>,
        alert_url: Option<String>,
    ) -> Self {
        Self(Arc::new(Shared { engine, store, model, alert_url }))
    }

    /// Settles what the last server left unfinished.
    pub async fn start(&self) {}
}
