//! `tapwright doctor --device`: works a phone's Settings app without changing a setting, through the
//! same tools as any agent. The report has no text from the screen, so it can go in a bug ticket.

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};

use super::device::device_path;
use crate::VERSION;
use crate::client::Client;
use crate::data_folder::DataFolder;
use crate::settings::Settings;

struct Trial {
    client: Client,
    handle: Option<String>,
    is_sound: bool,
}

pub async fn run(id: &str, folder: DataFolder, settings: Settings) -> Result<ExitCode> {
    let mut trial =
        Trial { client: Client::connect(folder, settings, None).await?, handle: None, is_sound: true };
    let device = trial.device(id).await?;
    ensure!(
        device["kind"] != "browser",
        "--device tests a phone; plain `tapwright doctor` tests the browser"
    );
    println!("Tapwright {VERSION} on {} {}", std::env::consts::OS, std::env::consts::ARCH);
    println!("Device {}, {}, {}", device["id"], device["kind"], device["name"]);

    if trial.step("acquire_device", json!({"deviceId": device["id"]})).await?.is_some() {
        let worked = trial.work().await;
        trial.step("release_device", json!({})).await?;
        worked?;
    }
    println!("Path {}", trial.device(id).await?["detail"]);
    Ok(if trial.is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The ref on the first line that has this role and these words.
fn reference<'a>(screen: &'a str, role: &str, words: &str) -> Option<&'a str> {
    let mut lines = screen.lines().map(|line| line.trim_start_matches([' ', '+']));
    let line = lines.find(|line| line.starts_with(role) && line.contains(words))?;
    Some(line.rsplit_once(" [")?.1.split_once(']')?.0)
}

impl Trial {
    async fn device(&self, id: &str) -> Result<Value> {
        Ok(Client::send(self.client.request(Method::GET, &device_path(id))).await?.json().await?)
    }

    async fn work(&mut self) -> Result<()> {
        for tool in ["snapshot", "read_text", "screenshot", "list_apps", "read_logs"] {
            self.step(tool, json!({})).await?;
        }
        // Anything more could land in an app that is not harmless.
        if self.step("open_app", json!({"app": "Settings"})).await?.is_none() {
            return Ok(());
        }
        let mut screen = self.step("snapshot", json!({})).await?.unwrap_or_default();
        if reference(&screen, "list", "").is_some() {
            self.step("scroll", json!({"direction": "down"})).await?;
            screen = self.step("scroll", json!({"direction": "up"})).await?.unwrap_or_default();
        }
        if let Some(search) =
            reference(&screen, "button \"Search", "").or(reference(&screen, "textbox", "Search"))
        {
            self.step("tap", json!({"ref": search})).await?;
            screen = self.step("snapshot", json!({})).await?.unwrap_or_default();
        }
        match reference(&screen, "textbox", "Search") {
            Some(field) => {
                for text in ["tapwright 100%", ""] {
                    self.step("type_text", json!({"ref": field, "text": text})).await?;
                }
            }
            None => println!("skip type_text       Settings shows no field named Search"),
        }
        self.step("press_key", json!({"key": "Home"})).await.map(drop)
    }

    /// Calls a tool and prints how it went. Gives its observation unless it failed.
    async fn step(&mut self, tool: &str, mut arguments: Value) -> Result<Option<String>> {
        if let Some(handle) = &self.handle {
            arguments["handle"] = json!(handle);
        }
        let (request, start) =
            (self.client.request(Method::POST, &format!("/v1/tools/{tool}")), Instant::now());
        let answer: Value = Client::send(request.json(&arguments)).await?.json().await?;
        let text = answer["output"]["text"].as_str().unwrap_or_default();
        let (header, observation) = text.split_once('\n').unwrap_or((text, ""));
        let header: Value = serde_json::from_str(header)?;
        self.handle = self.handle.take().or(header["handle"].as_str().map(String::from));

        let field = |name: &str| header[name].as_str().unwrap_or_default();
        let (mark, detail) = match field("code") {
            "" => ("ok", format!("{} lines", observation.lines().count())),
            "unsupported" => ("skip", field("message").to_owned()),
            code => ("FAIL", format!("{code}: {}", field("message"))),
        };
        println!("{mark:<5}{tool:<16}{:>5} ms  {:<10}{detail}", start.elapsed().as_millis(), field("effect"));
        self.is_sound &= mark != "FAIL";
        Ok((mark == "ok").then(|| observation.to_owned()))
    }
}
