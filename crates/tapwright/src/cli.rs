//! The commands, and which code runs each.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use tokio::runtime::Builder;
use tracing_subscriber::EnvFilter;

use crate::commands::{accounts, call, chat, device, doctor, mcp, pdf_text, serve};
use crate::data_folder::DataFolder;
use crate::settings::{self, Settings};

/// Lets AI agents and people work real phones and browsers, and says whether each action landed.
///
/// Each setting is also an environment variable, and a key in tapwright.toml in the data folder.
#[derive(Parser)]
#[command(name = "tapwright", version = concat!(env!("CARGO_PKG_VERSION"), " (", env!("TAPWRIGHT_COMMIT"), ")"))]
struct Cli {
    /// The folder for the database, profiles and files [default: your system's data folder]
    #[arg(long, global = true, env = "TAPWRIGHT_DATA_DIR", value_name = "FOLDER")]
    data_dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server: the console, the API and MCP over HTTP
    #[command(after_help = "Example: tapwright serve --allow-host localhost")]
    Serve(serve::Arguments),
    /// Speak MCP on stdin and stdout, through the local server, which is started if need be
    #[command(after_help = "Example: claude mcp add tapwright -- tapwright mcp --allow-host localhost")]
    Mcp,
    /// Call one tool and print its result
    #[command(after_help = "Example: tapwright call acquire_device '{\"url\": \"example.com\"}'")]
    Call(call::Arguments),
    /// Ask the copilot to do something
    #[command(after_help = "Example: tapwright chat \"open the Settings app\"")]
    Chat(chat::Arguments),
    /// Check the data folder, Chromium, adb and the model
    Doctor(doctor::Arguments),
    /// Pair, connect, add and rename phones
    Device(device::Arguments),
    /// Manage API keys
    #[command(subcommand)]
    Key(accounts::KeyCommand),
    /// Manage people
    #[command(subcommand)]
    Person(accounts::PersonCommand),
    /// Print a link that signs in to the console once
    LoginLink(accounts::LoginLink),
}

/// The commands that run a server, or may start one, and so take its settings.
const WITH_SETTINGS: [&str; 6] = ["serve", "mcp", "call", "chat", "device", "doctor"];

pub fn run() -> Result<ExitCode> {
    if std::env::args_os().nth(1).is_some_and(|first| first == pdf_text::NAME) {
        return pdf_text::run();
    }
    let parse = |file: &settings::File| {
        let add_settings = |cli: clap::Command, name| {
            cli.mut_subcommand(name, |command| command.args(settings::flags(file)))
        };
        WITH_SETTINGS.into_iter().fold(Cli::command(), add_settings).get_matches()
    };
    // The settings file is in the data folder, which is itself a flag.
    let mut matches = parse(&settings::File::default());
    let Cli { data_dir, command } = Cli::from_arg_matches(&matches)?;
    let folder = DataFolder::locate(data_dir)?;
    let file = settings::File::read(&folder.settings_file())?;
    if !file.is_empty() {
        matches = parse(&file);
    }
    let settings = || Settings::from_matches(matches.subcommand().map_or(&matches, |(_, given)| given));

    let filter = EnvFilter::try_from_env("TAPWRIGHT_LOG").unwrap_or_else(|_| "warn,genai=off".into());
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    let mut builder = if matches!(command, Command::Serve(_)) {
        Builder::new_multi_thread()
    } else {
        Builder::new_current_thread()
    };
    let runtime = builder.enable_all().build()?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Serve(arguments) => serve::run(arguments, folder, settings()?).await,
            Command::Mcp => mcp::run(folder, settings()?).await,
            Command::Call(arguments) => call::run(arguments, folder, settings()?).await,
            Command::Chat(arguments) => chat::run(arguments, folder, settings()?).await,
            Command::Doctor(arguments) => doctor::run(arguments, folder, settings()?).await,
            Command::Device(arguments) => device::run(arguments, folder, settings()?).await,
            Command::Key(command) => accounts::key(command, folder).await,
            Command::Person(command) => accounts::person(command, folder).await,
            Command::LoginLink(arguments) => accounts::login_link(arguments, folder).await,
        }
    });
    // A read of stdin cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    outcome
}
