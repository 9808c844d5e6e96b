//! `tapwright doctor`: tries each part for real, and gives the remedy for any that fails.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use tapwright_core::DeviceId;
use tapwright_device::{Address, Machine, Operation, PhoneState, Request, Setup};
use tapwright_engine::Kinds;
use tapwright_machine::{LocalMachine, find_chromium, phone_helper};

use super::welcome::NO_MODEL;
use crate::VERSION;
use crate::client::Socket;
use crate::data_folder::DataFolder;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    /// Fetch u2.jar, which makes Android phones faster, with pip
    #[arg(long)]
    fix: bool,
    /// Take u2.jar from this copy of it or of its wheel
    #[arg(long, value_name = "FILE")]
    u2_jar: Option<PathBuf>,
    /// Run a harmless test on this phone, and print a report for a bug ticket
    #[arg(long, value_name = "ID", conflicts_with_all = ["fix", "u2_jar"])]
    device: Option<String>,
}

enum Finding {
    Good(String),
    /// Something that not everyone needs is missing.
    Note(String),
    Broken(String),
}

pub async fn run(given: Arguments, folder: DataFolder, settings: Settings) -> Result<ExitCode> {
    if let Some(id) = &given.device {
        return super::self_test::run(id, folder, settings).await;
    }
    let mut is_sound = true;
    let mut report = |part: &str, finding: Finding| {
        is_sound &= !matches!(finding, Finding::Broken(_));
        let (mark, text) = match finding {
            Finding::Good(text) => ("ok", text),
            Finding::Note(text) => ("note", text),
            Finding::Broken(text) => ("FAIL", text),
        };
        println!("{mark:<5}{part:<9}{text}");
    };
    report("version", Finding::Good(VERSION.into()));
    let store = folder.open_store().await.map(|_| folder.path().display().to_string());
    report("data", store.map_or_else(|error| Finding::Broken(format!("{error:#}")), Finding::Good));
    let running = async { Socket::of(&folder).ok()?.about().await }.await;
    report(
        "server",
        running.map_or(Finding::Note("not running".into()), |about| {
            Finding::Good(format!("running at {}", about.url))
        }),
    );
    if settings.flags.tools.overlaps(Kinds::Browser) {
        report(
            "browser",
            try_browser(&settings)
                .await
                .map_or_else(|error| Finding::Broken(format!("{error:#}")), Finding::Good),
        );
    }
    if settings.flags.tools.overlaps(Kinds::Phone) {
        report("u2.jar", helper(&given, &folder).await);
        phones(&folder, &settings).await.into_iter().for_each(|finding| report("phones", finding));
    }
    report(
        "model",
        match settings.model() {
            Ok(Some(model)) => Finding::Good(format!("{model} (not called)")),
            Ok(None) => Finding::Note(NO_MODEL.into()),
            Err(error) => Finding::Broken(format!("{error:#}")),
        },
    );
    Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Starts a browser on a scratch profile and reads its blank page.
async fn try_browser(settings: &Settings) -> Result<String> {
    let scratch = tempfile::tempdir()?;
    let config = settings.machine(scratch.path());
    let executable = find_chromium(&config.browser)?;
    let machine = LocalMachine::new(config);
    let look = Request {
        device: Address::Profile(DeviceId::generate()),
        fence: None,
        setup: Setup { headed: settings.flags.headed, ..Setup::default() },
        timeout_ms: settings.limits.action_timeout_ms,
        budget: settings.limits.snapshot_bytes as usize,
        operation: Operation::Snapshot { find: None, within: None, cursor: None },
    };
    let reply = machine.send(look).await;
    machine.stop().await;
    reply.fault.map_or(Ok(()), Err)?;
    let sandbox = if rustix::process::geteuid().is_root() {
        "without its sandbox, since you are root"
    } else {
        "in its sandbox"
    };
    Ok(format!("{} starts, {sandbox}", executable.display()))
}

async fn helper(given: &Arguments, folder: &DataFolder) -> Finding {
    let found = match &given.u2_jar {
        Some(file) => phone_helper::adopt(folder.path(), file).await.map_err(Finding::Broken),
        None if given.fix => phone_helper::fetch(folder.path()).await.map_err(Finding::Broken),
        None => phone_helper::check(folder.path()).map_err(Finding::Note),
    };
    found.err().unwrap_or(Finding::Good("installed, so Android phones can use the resident path".into()))
}

async fn phones(folder: &DataFolder, settings: &Settings) -> Vec<Finding> {
    let machine = LocalMachine::new(settings.machine(folder.path()));
    let mut findings = Vec::from_iter(machine.phones().await.into_iter().map(|phone| match phone.state {
        PhoneState::Ready { path } => Finding::Good(format!("{}: {path}", phone.model)),
        PhoneState::Unusable { remedy } => Finding::Note(format!("{}: {remedy}", phone.model)),
    }));
    findings.extend(machine.phone_problems().await.into_iter().map(Finding::Note));
    if findings.is_empty() {
        findings.push(Finding::Note(
            "None is attached. Turn on USB debugging on an Android phone and plug it in.".into(),
        ));
    }
    findings
}
