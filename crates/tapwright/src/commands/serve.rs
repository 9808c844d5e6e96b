//! `tapwright serve`: starts each part, serves until told to stop, and stops them in order.

use std::fs::{File, TryLockError};
use std::io::{ErrorKind, Write};
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use axum::serve::ListenerExt;
use tapwright_agent::Copilot;
use tapwright_auth::Auth;
use tapwright_core::Clock;
use tapwright_engine::Engine;
use tapwright_machine::LocalMachine;
use tapwright_net::AddressPolicy;
use tapwright_server::App;
use tapwright_server::link::{About, Link};
use tokio::net::{TcpListener, UnixListener};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::pdf_text;
use super::welcome::welcome;
use crate::VERSION;
use crate::client::Socket;
use crate::data_folder::DataFolder;
use crate::settings::{DEFAULT_LISTEN, Settings};

pub const READY: &str = "Listening on ";
/// How long a server that a client started waits for the next one.
const LINGER: Duration = Duration::from_secs(2);
/// Time for the last answers to reach their clients.
const FAREWELL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Arguments {
    /// Print a sign-in link, as the first start does
    #[arg(long)]
    login_link: bool,
    /// Started by a client: stop when unused, and give way to `serve`
    #[arg(long, hide = true)]
    on_demand: bool,
}

pub async fn run(arguments: Arguments, folder: DataFolder, settings: Settings) -> Result<ExitCode> {
    if arguments.on_demand {
        // It is shared, so its first client's Ctrl-C is not meant for it.
        let _ = rustix::process::setsid();
    }
    let served = serve(&arguments, &folder, settings).await;
    if let (Err(error), true) = (&served, arguments.on_demand) {
        say(&format!("{error:#}"));
    }
    served.map(|()| ExitCode::SUCCESS)
}

/// Whoever started the server may have stopped reading, which is no reason to fail.
fn say(text: &str) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

async fn serve(arguments: &Arguments, folder: &DataFolder, mut settings: Settings) -> Result<()> {
    let model = settings.model()?;
    folder.keep_new_files_private();
    let Some(_lock) = take_folder(folder, arguments.on_demand).await? else { return Ok(()) };
    let stopping = stop_on_signals()?;

    let address = settings
        .flags
        .listen
        .clone()
        .unwrap_or(if arguments.on_demand { "127.0.0.1:0" } else { DEFAULT_LISTEN }.into());
    let listener = listen(&address).await?;
    let (bound, own_url) = (listener.local_addr()?, url_of(listener.local_addr()?)?);
    let public_url = settings.flags.public_url.clone().unwrap_or(own_url.clone());
    let server_config = settings.server(public_url.clone())?;
    settings.values.insert("listen".into(), vec![address]);

    let (store, clock) = (folder.open_store().await?, Clock::default());
    let auth = Auth::new(store.clone(), clock.clone(), &settings.limits);
    let operator = auth.operator().await?;
    let machine = Arc::new(LocalMachine::new(settings.machine(folder.path())));
    let config = engine_config(&settings, bound.port(), folder.master_key()?, clock)?;
    let engine = Engine::start(config, store.clone(), machine.clone(), &operator).await?;
    let copilot = Copilot::new(engine.clone(), store, model.clone(), settings.flags.alert_url.clone());
    copilot.start().await;

    let app = App::new(server_config, engine.clone(), auth.clone(), copilot.clone(), stopping.clone());
    let about = About { url: public_url.clone(), on_demand: arguments.on_demand, settings: settings.values };
    let link = Link::new(operator.clone(), about);
    let (public_routes, private_routes) = app.routers(&link);
    let socket = folder.socket()?;
    let _ = std::fs::remove_file(&socket);
    let private =
        axum::serve(UnixListener::bind(&socket).with_context(|| folder.unusable())?, private_routes);
    let public_routes = public_routes.into_make_service_with_connect_info::<SocketAddr>();
    let public = axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), public_routes);
    let serving = [
        tokio::spawn(private.with_graceful_shutdown(stopping.clone().cancelled_owned()).into_future()),
        tokio::spawn(public.with_graceful_shutdown(stopping.clone().cancelled_owned()).into_future()),
    ];

    let mut greeting = format!("{READY}{}", own_url.origin().ascii_serialization());
    if !arguments.on_demand {
        let wants_link = arguments.login_link || !folder.url_file().exists();
        let secret = if wants_link { Some(auth.create_login_link(&operator.person).await?) } else { None };
        let login_link = secret.map(|secret| tapwright_server::login_link(&public_url, &secret));
        greeting += &format!("\n{}", welcome(folder, login_link.as_deref(), model.as_ref()));
        std::fs::write(folder.url_file(), public_url.as_str()).with_context(|| folder.unusable())?;
    }
    say(&greeting);

    tokio::select! {
        () = stopping.cancelled() => {}
        unused = until_unused(&link, &engine), if arguments.on_demand => unused?,
    }
    stopping.cancel();
    let _ = std::fs::remove_file(&socket);
    copilot.stop().await;
    engine.stop().await;
    machine.stop().await;
    let mut clients = link.clients();
    let last_answers = async {
        tokio::join!(futures_util::future::join_all(serving), clients.wait_for(|open| *open == 0)).0
    };
    let _ = timeout(FAREWELL, last_answers).await;
    Ok(())
}

fn engine_config(
    settings: &Settings,
    own_port: u16,
    master_key: [u8; 32],
    clock: Clock,
) -> Result<tapwright_engine::Config> {
    let flags = &settings.flags;
    let policy = AddressPolicy {
        allowed_hosts: flags.allow_host.clone(),
        allowed_schemes: flags.allow_scheme.clone(),
        forbidden_ports: settings.forbidden_ports(own_port),
    };
    let (limits, headed, read_only, kinds) =
        (settings.limits.clone(), flags.headed, flags.read_only, flags.tools);
    let pdf_reader = (std::env::current_exe()?, pdf_text::NAME);
    Ok(tapwright_engine::Config {
        limits,
        policy,
        headed,
        read_only,
        kinds,
        server_version: VERSION,
        master_key,
        pdf_reader,
        clock,
    })
}

/// Locks the data folder for this server. Nothing if a client's server finds that another serves it.
async fn take_folder(folder: &DataFolder, on_demand: bool) -> Result<Option<File>> {
    /// A server that is starting or stopping holds the lock and has no socket to ask.
    const ASK_AGAIN: Duration = Duration::from_millis(20);
    let (lock, deadline) = (folder.open("server.lock")?, Instant::now() + Duration::from_secs(90));
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(Some(lock)),
            Err(TryLockError::Error(error)) => return Err(error).with_context(|| folder.unusable()),
            Err(TryLockError::WouldBlock) => {}
        }
        let socket = Socket::of(folder)?;
        match socket.about().await {
            Some(about) if on_demand => {
                say(&format!("{READY}{}", about.url));
                return Ok(None);
            }
            Some(about) if !about.on_demand => bail!(
                "a server already runs on this data folder, at {}; stop it, or use another --data-dir",
                about.url
            ),
            Some(_) => socket.ask_to_give_way().await,
            None if Instant::now() > deadline => {
                bail!("another server has {} and does not answer; stop it", folder.path().display())
            }
            None => {}
        }
        tokio::time::sleep(ASK_AGAIN).await;
    }
}

async fn listen(address: &str) -> Result<TcpListener> {
    let address = address.trim();
    let port_alone = address.trim_start_matches(':').parse::<u16>().map(|port| format!("127.0.0.1:{port}"));
    TcpListener::bind(port_alone.as_deref().unwrap_or(address)).await.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!("{address} is in use; stop what listens there, or pick another port with --listen"),
        _ => anyhow!("cannot listen on {address} ({error}); give --listen an address of this machine, such as {DEFAULT_LISTEN}"),
    })
}

fn url_of(mut bound: SocketAddr) -> Result<Url> {
    if bound.ip().is_unspecified() {
        bound.set_ip([127, 0, 0, 1].into());
    }
    Ok(format!("http://{bound}").parse()?)
}

/// The first signal lets actions under way finish. A second does not wait.
fn stop_on_signals() -> Result<CancellationToken> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let stopping = CancellationToken::new();
    let stop = stopping.clone();
    tokio::spawn(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        stop.cancel();
        interrupt.recv().await;
        std::process::exit(130);
    });
    Ok(stopping)
}

/// Ends once there has been no client and no lease for a moment.
async fn until_unused(link: &Link, engine: &Engine) -> Result<()> {
    let mut clients = link.clients();
    loop {
        clients.wait_for(|open| *open == 0).await?;
        engine.until_unleased().await?;
        if timeout(LINGER, clients.changed()).await.is_err() {
            return Ok(());
        }
    }
}
