//! The client's side of the private link, for `mcp`, `call` and `chat`.

mod bridge;
mod local_files;
mod path_rules;
mod session;
mod socket;

use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use reqwest::{Method, RequestBuilder, Response, StatusCode, header};
use tapwright_core::HolderId;
use tapwright_engine::Allowances;
use tapwright_server::link::{self, About, OPTIONS_HEADER, Options};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::Mutex;

pub use self::bridge::Bridge;
use self::session::Session;
pub use self::socket::Socket;
use crate::commands::serve::READY;
use crate::data_folder::DataFolder;
use crate::settings::{OF_A_CLIENT, Settings, variable};

/// Where a server that a client started writes its log.
const LOG: &str = "server.log";

/// A client of the local server. While it lives, a server that it started stays up.
pub struct Client {
    folder: DataFolder,
    settings: Settings,
    socket: Socket,
    options: String,
    session: Mutex<Option<Arc<Session>>>,
}

impl Client {
    /// Joins the server of the data folder, starting one if none runs. Leases last as long as
    /// `connection`, if there is one.
    pub async fn connect(
        folder: DataFolder,
        settings: Settings,
        connection: Option<HolderId>,
    ) -> Result<Self> {
        let flags = &settings.flags;
        let allowances = Allowances {
            hosts: flags.allow_host.clone(),
            schemes: flags.allow_scheme.clone(),
            headed: flags.headed,
        };
        let options =
            Options { connection, read_only: flags.read_only, kinds: flags.tools, allowances }.to_header();
        let client =
            Self { socket: Socket::of(&folder)?, folder, settings, options, session: Mutex::default() };
        client.session().await?;
        Ok(client)
    }

    /// A request to any route, as the operator.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.socket.request(method, path).header(OPTIONS_HEADER, &self.options)
    }

    /// Sends a request, and turns a refusal into its message.
    pub async fn send(request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.context("the server did not answer")?;
        if response.status().is_success() { Ok(response) } else { Err(refusal(response).await) }
    }

    /// The open session, or a new one if its server has gone.
    async fn session(&self) -> Result<Arc<Session>> {
        /// A server can stop between answering one request and the next.
        const MOST_TRIES: usize = 5;
        let mut current = self.session.lock().await;
        if let Some(session) = current.as_ref().filter(|session| session.is_open()) {
            return Ok(session.clone());
        }
        for _ in 0..MOST_TRIES {
            let Some(about) = self.socket.about().await else {
                self.start_server().await?;
                continue;
            };
            self.check_settings(&about)?;
            let upgrade = self
                .request(Method::GET, link::SESSION)
                .header(header::CONNECTION, "upgrade")
                .header(header::UPGRADE, "mcp");
            match upgrade.send().await {
                Ok(response) if response.status() == StatusCode::SWITCHING_PROTOCOLS => {
                    return Ok(current.insert(Session::start(response.upgrade().await?)).clone());
                }
                Ok(response) if response.status().is_client_error() => return Err(refusal(response).await),
                _ => {}
            }
        }
        bail!("the server keeps stopping; see {}", self.folder.path().join(LOG).display())
    }

    fn check_settings(&self, about: &About) -> Result<()> {
        let differing =
            self.settings.given.iter().filter(|(name, given)| about.settings.get(*name) != Some(given));
        let names: Vec<_> = differing.map(|(name, _)| format!("--{name}")).collect();
        ensure!(
            names.is_empty(),
            "the server that runs on this data folder has another {}; leave that out, or stop that server first",
            names.join(", ")
        );
        Ok(())
    }

    async fn start_server(&self) -> Result<()> {
        let mut command = tokio::process::Command::new(std::env::current_exe()?);
        command.args(["serve", "--on-demand", "--data-dir"]).arg(self.folder.path());
        // As variables, since anyone on the machine can read a command line and a setting can be a secret.
        command.envs(self.settings.given.iter().map(|(name, values)| (variable(name), values.join(","))));
        for name in OF_A_CLIENT {
            command.env_remove(variable(name));
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(self.folder.open(LOG)?);
        let mut server = command.spawn().context("cannot start the server")?;
        let said = BufReader::new(server.stdout.take().context("the server has no output")?)
            .lines()
            .next_line()
            .await?;
        tokio::spawn(async move { server.wait().await });
        match said {
            Some(line) if line.starts_with(READY) => Ok(()),
            Some(reason) => bail!(reason),
            None => bail!("the server did not start; see {}", self.folder.path().join(LOG).display()),
        }
    }
}

async fn refusal(response: Response) -> anyhow::Error {
    let (status, body) = (response.status(), response.json::<serde_json::Value>().await.unwrap_or_default());
    anyhow::anyhow!("{}", body["message"].as_str().unwrap_or(status.as_str()))
}
