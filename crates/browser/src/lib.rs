//! The Chromium driver.

mod executable;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use tapwright_core::{Fault, FaultCode};
use tapwright_device::{Answer, Driver, Home, Input, Landed, Query, Scene, Setup, Stopped};
use tapwright_screen::Screen;
use tokio::time::Instant;

pub use self::executable::{Config, find_chromium};

/// One profile's browser. It starts when it is first needed.
pub struct Browser {
    config: Config,
}

impl Browser {
    pub fn new(config: Config, _home: Home) -> Self {
        Self { config }
    }
}

fn not_running() -> Fault {
    FaultCode::DeviceOffline.because("This build cannot start a browser.")
}

#[async_trait]
impl Driver for Browser {
    async fn prepare(&mut self, _: &Setup, _: Instant) -> Result<(), Fault> {
        find_chromium(&self.config)?;
        Err(not_running())
    }

    async fn observe(&mut self, _: Instant) -> Result<Screen, Fault> {
        Err(not_running())
    }

    fn changed(&self) -> BoxFuture<'static, ()> {
        Box::pin(std::future::pending())
    }

    async fn act(&mut self, _: &Input, _: &Scene) -> Result<Landed, Stopped> {
        Err(not_running().into())
    }

    async fn query(&mut self, _: &Query, _: &Scene) -> Result<Answer, Fault> {
        Err(not_running())
    }

    async fn stop(&mut self) {}
}
