//! Keys, people and sign-in links. These write to the store directly, with or without a server.

use std::process::ExitCode;

use anyhow::Result;
use tapwright_auth::{Auth, NewKey, Role, Scope};
use tapwright_core::{Clock, Limits, Timestamp};
use tapwright_server::invitation_link;
use url::Url;

use crate::client::Socket;
use crate::data_folder::DataFolder;
use crate::settings::DEFAULT_LISTEN;

#[derive(clap::Subcommand)]
pub enum KeyCommand {
    /// Make an API key, and print only the key
    Create {
        /// Whose key it is [default: the owner]
        #[arg(long, value_name = "EMAIL")]
        person: Option<String>,
        /// Let it look and not act
        #[arg(long)]
        read_only: bool,
        /// What it is for
        #[arg(long, default_value = "", hide_default_value = true)]
        name: String,
        /// Let it expire after this many days
        #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
        days: Option<u16>,
    },
}

#[derive(clap::Subcommand)]
pub enum PersonCommand {
    /// Add a person
    #[command(after_help = "Example: tapwright person add ann@example.com --role admin")]
    Add {
        email: String,
        /// Their organisation, which is made if it is new [default: the first]
        #[arg(long, value_name = "NAME")]
        org: Option<String>,
        /// owner, admin, member or viewer
        #[arg(long, default_value_t = Role::Member, value_parser = role)]
        role: Role,
        /// Read their password from the first line of stdin
        #[arg(long)]
        password_stdin: bool,
    },
}

#[derive(clap::Args)]
pub struct LoginLink {
    /// Whom it signs in [default: the owner]
    #[arg(long, value_name = "EMAIL")]
    person: Option<String>,
    /// Let them choose a new password with it
    #[arg(long)]
    new_password: bool,
    /// The server's address [default: where it runs, or last ran]
    #[arg(long, value_name = "URL")]
    public_url: Option<Url>,
}

fn role(text: &str) -> Result<Role, &'static str> {
    text.trim().parse().map_err(|_| "give owner, admin, member or viewer")
}

async fn auth(folder: &DataFolder, limits: &Limits) -> Result<Auth> {
    Ok(Auth::new(folder.open_store().await?, Clock::default(), limits))
}

pub async fn key(command: KeyCommand, folder: DataFolder) -> Result<ExitCode> {
    let KeyCommand::Create { person, read_only, name, days } = command;
    let auth = auth(&folder, &Limits::default()).await?;
    let expires_at = days.map(|days| Timestamp::now().plus_millis(u64::from(days) * 86_400_000));
    let new = NewKey { name, scopes: Some(Scope::list(read_only)), expires_at };
    println!("{}", auth.create_key(&auth.person(person.as_deref()).await?, new).await?.0);
    Ok(ExitCode::SUCCESS)
}

pub async fn person(command: PersonCommand, folder: DataFolder) -> Result<ExitCode> {
    let PersonCommand::Add { email, org, role, password_stdin } = command;
    let password =
        password_stdin.then(|| std::io::stdin().lines().next().unwrap_or(Ok(String::new()))).transpose()?;
    let person =
        auth(&folder, &Limits::default()).await?.add_person(&email, org.as_deref(), role, password).await?;
    println!("Added {} as {}.", person.email, person.role);
    if !password_stdin {
        println!(
            "They have no password. `tapwright login-link --new-password --person {}` lets them choose one.",
            person.email
        );
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn login_link(arguments: LoginLink, folder: DataFolder) -> Result<ExitCode> {
    let running = Socket::of(&folder)?.about().await;
    let mut limits = Limits::default();
    let configured =
        running.as_ref().and_then(|about| about.settings.get("login-link-ttl-ms")?.first()?.parse().ok());
    limits.login_link_ttl_ms = configured.unwrap_or(limits.login_link_ttl_ms);
    let auth = auth(&folder, &limits).await?;
    let person = auth.person(arguments.person.as_deref()).await?;
    if running.is_none() {
        eprintln!("No server is running. Start `tapwright serve` before you open the link.");
    }
    let last = || std::fs::read_to_string(folder.url_file()).ok()?.parse().ok();
    let url = arguments.public_url.or(running.map(|about| about.url)).or_else(last);
    let url = url.map_or_else(|| format!("http://{DEFAULT_LISTEN}").parse(), Ok)?;
    match arguments.new_password {
        true => println!("{}", invitation_link(&url, &auth.create_invitation(&person).await?)),
        false => println!("{}", tapwright_server::login_link(&url, &auth.create_login_link(&person).await?)),
    }
    Ok(ExitCode::SUCCESS)
}
