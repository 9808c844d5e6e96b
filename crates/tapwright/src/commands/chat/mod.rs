//! `tapwright chat`: the copilot in a terminal, over the same routes that any client uses.

mod conversation;
mod slash;
mod terminal;

use std::process::ExitCode;

use anyhow::Result;
use tapwright_core::ThreadId;
use tapwright_engine::approval::Mode;

use self::conversation::Conversation;
use self::terminal::{Terminal, note};
use crate::client::Client;
use crate::data_folder::DataFolder;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to do, or a command such as /screenshot; with none, lines are read until the input ends
    sentence: Vec<String>,
    /// Go on with this thread
    #[arg(long, value_name = "ID")]
    thread: Option<String>,
    /// The device that the chat is about
    #[arg(long, value_name = "ID")]
    device: Option<String>,
    /// auto acts at once, ask asks before each action, manual only looks
    #[arg(long, value_parser = mode)]
    mode: Option<Mode>,
    /// List your threads
    #[arg(long, conflicts_with_all = ["sentence", "thread"])]
    list: bool,
    /// Print the thread
    #[arg(long, requires = "thread", conflicts_with = "sentence")]
    show: bool,
}

fn mode(text: &str) -> Result<Mode, &'static str> {
    text.trim().to_lowercase().parse().map_err(|_| "the modes are auto, ask and manual")
}

pub async fn run(given: Arguments, folder: DataFolder, settings: Settings) -> Result<ExitCode> {
    let client = Client::connect(folder, settings, None).await?;
    let is_new = given.thread.is_none();
    let thread = given.thread.map_or_else(ThreadId::generate, |id| id.trim().into());
    let mut chat =
        Conversation { client, terminal: Terminal::new(), thread, device: given.device, mode: given.mode };
    let went_well = if given.list {
        chat.list_threads().await.map(|()| true)?
    } else if given.show {
        chat.print_thread().await.map(|()| true)?
    } else {
        let sentence = given.sentence.join(" ");
        let outcome =
            if sentence.is_empty() { converse(&mut chat, is_new).await } else { chat.hear(&sentence).await };
        chat.terminal.end_line();
        if chat.last_message().await.is_ok() {
            note(&format!("To go on: tapwright chat --thread {}", chat.thread));
        }
        outcome?
    };
    Ok(if went_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Says whether the last line went well.
async fn converse(chat: &mut Conversation, is_new: bool) -> Result<bool> {
    let mut went_well = is_new || chat.take_up().await?;
    if chat.terminal.is_interactive() {
        note("Say what to do. /help lists the commands, Ctrl-C stops a reply and Ctrl-D leaves.");
    }
    while let Some(line) = chat.terminal.read_line("> ").await {
        match line.as_str() {
            "" => {}
            "/quit" | "/exit" => break,
            line => {
                let outcome = chat.hear(line).await;
                chat.terminal.end_line();
                went_well =
                    outcome.inspect_err(|error| note(&format!("tapwright: {error:#}"))).unwrap_or(false);
            }
        }
    }
    Ok(went_well)
}
