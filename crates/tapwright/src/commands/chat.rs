//! `tapwright chat`.

use std::process::ExitCode;

use anyhow::Result;

use crate::client::Client;
use crate::data_folder::DataFolder;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to do
    sentence: String,
}

pub async fn run(arguments: Arguments, folder: DataFolder, settings: Settings) -> Result<ExitCode> {
    let client = Client::connect(folder, settings, None).await?;
    Client::send(client.request(reqwest::Method::POST, "/v1/copilot").json(&arguments.sentence)).await?;
    Ok(ExitCode::SUCCESS)
}
