//! A server whose browser is leased and shows one page of a test site.

use rustix::process::Signal;
use serde_json::{Value, json};
use tapwright_testkit::site::Site;

use super::server::Server;
use super::{Answer, Api, Installation, eventually};

const LOCALHOST: [&str; 2] = ["--allow-host", "localhost"];

pub struct Visit {
    pub server: Server,
    pub api: Api,
    pub site: Site,
    /// The answer that leased the browser and opened the page.
    pub page: Answer,
    pub installation: Installation,
}

impl Visit {
    pub async fn start(html: &str, flags: &[&str]) -> Self {
        let (installation, site) = (Installation::new(), Site::start().await);
        let server = installation.serve(&[&LOCALHOST, flags].concat()).await;
        let api = installation.api(&server, &[]).await;
        let page = api.tool("acquire_device", json!({"url": site.page("/", html)})).await.is("confirmed");
        Self { server, api, site, page, installation }
    }

    pub fn reference(&self, name: &str) -> &str {
        self.page.reference(name)
    }

    /// Calls a tool under the lease.
    pub async fn tool(&self, name: &str, mut arguments: Value) -> Answer {
        arguments["handle"] = self.page.get("handle").into();
        self.api.tool(name, arguments).await
    }

    /// Stops the server, checks that its browser goes with it, and starts another.
    pub async fn restart(self, signal: Signal) -> Self {
        assert!(!self.installation.processes().await.is_empty());
        self.server.stop_with(signal).await;
        eventually("no browser runs", async || self.installation.processes().await.is_empty()).await;
        let server = self.installation.serve(&LOCALHOST).await;
        Self { api: server.with_token(&self.api.token), server, ..self }
    }
}
