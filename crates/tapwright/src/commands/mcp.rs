//! `tapwright mcp`: MCP on stdin and stdout. Nothing but protocol is written to stdout.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::json;
use tapwright_core::HolderId;
use tokio::sync::mpsc;

use crate::client::{Bridge, Client};
use crate::data_folder::DataFolder;
use crate::settings::Settings;

const INVALID_REQUEST: i32 = -32600;
/// How long answers are still waited for once stdin has closed.
const LAST_ANSWERS: Duration = Duration::from_secs(10);

pub async fn run(folder: DataFolder, settings: Settings) -> Result<ExitCode> {
    let most_bytes = settings.limits.max_body_bytes;
    let bridge = Bridge::new(Client::connect(folder, settings, Some(HolderId::generate())).await?);
    let answer = async |line: Option<Vec<u8>>| match line {
        Some(line) => bridge.exchange(&line).await,
        None => {
            let error = json!({"code": INVALID_REQUEST, "message": format!("the message is larger than {most_bytes} bytes")});
            json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string().into_bytes()
        }
    };
    let (mut lines, mut pending) = (read_lines(most_bytes), FuturesUnordered::new());
    loop {
        tokio::select! {
            Some(answered) = pending.next() => write_line(answered)?,
            line = lines.recv() => match line {
                Some(line) => pending.push(answer(line)),
                None => break,
            },
        }
    }
    let deadline = tokio::time::Instant::now() + LAST_ANSWERS;
    while let Ok(Some(answered)) = tokio::time::timeout_at(deadline, pending.next()).await {
        write_line(answered)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Each line of stdin that is not blank, or nothing in place of one that is too long.
fn read_lines(most_bytes: u64) -> mpsc::Receiver<Option<Vec<u8>>> {
    use std::io::{BufRead, Read};
    let (sender, lines) = mpsc::channel(16);
    std::thread::spawn(move || {
        let mut stdin = std::io::stdin().lock();
        let mut line = Vec::new();
        while stdin.by_ref().take(most_bytes + 1).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
            let is_too_long = line.len() as u64 > most_bytes && !line.ends_with(b"\n");
            if is_too_long && stdin.skip_until(b'\n').is_err() {
                return;
            }
            let message = line.trim_ascii();
            if !message.is_empty() && sender.blocking_send((!is_too_long).then(|| message.to_vec())).is_err()
            {
                return;
            }
            line.clear();
        }
    });
    lines
}

fn write_line(mut answer: Vec<u8>) -> std::io::Result<()> {
    if answer.is_empty() {
        return Ok(());
    }
    answer.push(b'\n');
    std::io::stdout().lock().write_all(&answer)
}
