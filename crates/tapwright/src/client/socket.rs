//! HTTP to whichever server has the data folder.

use std::time::Duration;

use anyhow::Result;
use reqwest::{Method, RequestBuilder};
use tapwright_server::link::{ABOUT, About, GIVE_WAY};

use crate::data_folder::DataFolder;

const PATIENCE: Duration = Duration::from_secs(10);

pub struct Socket(reqwest::Client);

impl Socket {
    pub fn of(folder: &DataFolder) -> Result<Self> {
        // There is no TLS here, and loading the system's certificates would slow every start.
        let client = reqwest::Client::builder().unix_socket(folder.socket()?).tls_certs_only([]).no_proxy();
        Ok(Self(client.pool_max_idle_per_host(0).build()?))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.0.request(method, format!("http://localhost{path}"))
    }

    /// Nothing if no server answers.
    pub async fn about(&self) -> Option<About> {
        self.request(Method::GET, ABOUT).timeout(PATIENCE).send().await.ok()?.json().await.ok()
    }

    pub async fn ask_to_give_way(&self) {
        let _ = self.request(Method::POST, GIVE_WAY).timeout(PATIENCE).send().await;
    }
}
