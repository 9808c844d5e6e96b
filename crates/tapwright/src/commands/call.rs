//! `tapwright call`: one tool, from the shell.

use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::client::{Bridge, Client};
use crate::data_folder::DataFolder;
use crate::settings::Settings;

/// The call was refused before it started, as for a wrong flag. A tool's own fault exits with 1.
const REFUSED: u8 = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// The tool's name; with none, the tools are listed
    tool: Option<String>,
    /// Its arguments as a JSON object, or - to read them from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
}

pub async fn run(given: Arguments, folder: DataFolder, settings: Settings) -> Result<ExitCode> {
    let text =
        if given.arguments == "-" { std::io::read_to_string(std::io::stdin())? } else { given.arguments };
    let arguments: Value = serde_json::from_str(&text)
        .context(r#"the arguments must be JSON in quotes, such as '{"kind": "browser"}'"#)?;
    let method = if given.tool.is_some() { "tools/call" } else { "tools/list" };
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"name": given.tool, "arguments": arguments}});
    let bridge = Bridge::new(Client::connect(folder, settings, None).await?);
    let answer: Value = serde_json::from_slice(&bridge.exchange(request.to_string().as_bytes()).await)?;
    if let Some(message) = answer["error"]["message"].as_str() {
        eprintln!("tapwright: {message}");
        return Ok(REFUSED.into());
    }
    let result = &answer["result"];
    let mut out = String::new();
    for tool in result["tools"].as_array().into_iter().flatten() {
        let keys =
            tool["inputSchema"]["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str());
        let [name, description] =
            ["name", "description"].map(|field| tool[field].as_str().unwrap_or_default());
        out += &format!("{name} {{{}}}\n    {description}\n", keys.collect::<Vec<_>>().join(", "));
    }
    for part in result["content"].as_array().into_iter().flatten() {
        out += part["text"].as_str().unwrap_or(r#"… a picture; add "path" to the arguments to save it"#);
        out.push('\n');
    }
    // A reader such as `head` may close the pipe early, which does not change what the tool did.
    let _ = std::io::Write::write_all(&mut std::io::stdout(), out.as_bytes());
    Ok(if result["isError"] == true { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
