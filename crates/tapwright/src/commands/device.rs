//! `tapwright device`: bringing phones to the server, and naming them.

use std::process::ExitCode;

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::Client;
use crate::data_folder::DataFolder;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Pair with an Android phone that shows "Pair device with pairing code"
    #[command(after_help = "Example: tapwright device pair 192.168.1.20:37099 482913")]
    Pair { address: String, code: String },
    /// Connect to a paired Android phone on Wi-Fi
    #[command(after_help = "Example: tapwright device connect 192.168.1.20:41235")]
    Connect { address: String },
    /// Add an iPhone or a simulator by the address of its WebDriverAgent
    #[command(after_help = "Example: tapwright device add-ios http://127.0.0.1:8100")]
    AddIos { url: String },
    /// Forget an iPhone's address
    RemoveIos { url: String },
    /// Give a device another name; its id stays
    #[command(after_help = "Example: tapwright device rename pixel-8-1 \"Work phone\"")]
    Rename { id: String, name: String },
}

pub async fn run(given: Arguments, folder: DataFolder, settings: Settings) -> Result<ExitCode> {
    let client = Client::connect(folder, settings, None).await?;
    let post = |path: &str, body: Value| client.request(Method::POST, path).json(&body);
    let request = match &given.command {
        Command::Pair { address, code } => post("/v1/phones/pair", json!({"address": address, "code": code})),
        Command::Connect { address } => post("/v1/phones/connect", json!({"address": address})),
        Command::AddIos { url } => post("/v1/phones/ios", json!({"url": url})),
        Command::RemoveIos { url } => client.request(Method::DELETE, "/v1/phones/ios").query(&[("url", url)]),
        Command::Rename { id, name } => {
            client.request(Method::PATCH, &device_path(id)).json(&json!({"name": name}))
        }
    };
    let answer: Value = Client::send(request).await?.json().await?;
    println!(
        "{}",
        answer["message"].as_str().map_or_else(|| format!("Renamed to {}.", answer["name"]), String::from)
    );
    Ok(ExitCode::SUCCESS)
}

pub(super) fn device_path(id: &str) -> String {
    format!("/v1/devices/{}", url::form_urlencoded::byte_serialize(id.trim().as_bytes()).collect::<String>())
}
