//! Test phones behind a private, real adb server, and a WebDriverAgent stand-in over the same apps.
//!
//! A phone keeps its own [`Record`] of what reached it, so that a test need not believe the product.

mod adb_server;
mod apps;
mod commands;
mod control;
mod packages;
mod resident;
mod services;
mod shell;
mod state;
mod transport;
mod view;
mod wda;

use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio::task::JoinSet;

use self::adb_server::AdbServer;
pub use self::adb_server::{adb_env, free_port};
pub use self::apps::{BROWSER, CAMERA, LAUNCHER, LIST, LOGIN, MESSAGES, SETTINGS};
use self::state::State;
pub use self::state::{Conditions, Record, Sms, Tap};
pub use self::wda::TestIphone;

/// An adb server of its own with phones connected. Dropping it ends them all, so drop it last: a
/// product that finds the server gone starts another.
pub struct TestPhones {
    pub phones: Vec<TestPhone>,
    /// `GET {url}/phones/0` gives a [`Record`], and `POST` there changes the [`Conditions`] it names.
    pub url: String,
    server: AdbServer,
    _tasks: JoinSet<()>,
}

impl TestPhones {
    /// Returns once the server lists every phone. Their serial numbers are `TEST0001` and so on.
    pub async fn start(count: usize) -> Self {
        let (server, mut tasks, mut phones) = (AdbServer::start().await, JoinSet::new(), Vec::new());
        for number in 1..=count {
            let (listener, address) = listen().await;
            let device = Device::new(format!("TEST{number:04}"));
            tasks.spawn(transport::serve(listener, device.clone()));
            phones.push(TestPhone { address, adb_port: server.port, device });
        }
        join_all(phones.iter().map(TestPhone::plug)).await;
        let (listener, address) = listen().await;
        tasks.spawn(control::serve(listener, phones.clone()));
        Self { phones, url: format!("http://{address}"), server, _tasks: tasks }
    }

    pub fn adb_port(&self) -> u16 {
        self.server.port
    }

    /// The environment that points a program at this server and no other.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        adb_env(self.server.port)
    }
}

async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("loopback has a free port");
    let address = listener.local_addr().expect("it is bound").to_string();
    (listener, address)
}

#[derive(Clone)]
pub struct TestPhone {
    /// What `adb -s` and `adb connect` call it.
    pub address: String,
    adb_port: u16,
    device: Device,
}

impl TestPhone {
    pub fn serial(&self) -> String {
        self.device.state.lock().serial.clone()
    }

    pub fn record(&self) -> Record {
        self.device.state.lock().record.clone()
    }

    pub fn set(&self, change: impl FnOnce(&mut Conditions)) {
        self.device.change(|state| change(&mut state.conditions));
    }

    /// Brings an app to the front, as its user would.
    pub fn open(&self, package: &str) {
        self.device.change(|state| state.open(package));
    }

    /// Ends the resident process, as Android does when memory is short.
    pub fn kill_resident(&self) {
        self.device.change(|state| state.record.resident_running = false);
    }

    /// Takes the phone off the server's list.
    pub async fn unplug(&self) {
        self.set(|conditions| conditions.unplugged = true);
        adb_server::ask(self.adb_port, &format!("host:disconnect:{}", self.address)).await;
    }

    /// Connects it anew. It is listed as `device` on return, unless it is `unauthorized`.
    pub async fn plug(&self) {
        self.unplug().await;
        adb_server::until_listed(self.adb_port, |list| !list.contains(&format!("{}\t", self.address))).await;
        self.set(|conditions| (conditions.unplugged, conditions.cut_after_bytes) = (false, None));
        adb_server::ask(self.adb_port, &format!("host:connect:{}", self.address)).await;
        let state = if self.device.state.lock().conditions.unauthorized { "unauthorized" } else { "device" };
        let line = format!("{}\t{state}", self.address);
        adb_server::until_listed(self.adb_port, |list| list.contains(&line)).await;
    }
}

/// A phone's state, shared by its connections.
#[derive(Clone)]
struct Device {
    state: Arc<Mutex<State>>,
    changed: Arc<Notify>,
}

impl Device {
    fn new(serial: String) -> Self {
        Self { state: Arc::new(Mutex::new(State::new(serial))), changed: Arc::default() }
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.changed.notify_waiters();
        result
    }

    async fn until(&self, holds: impl Fn(&State) -> bool) {
        loop {
            let changed = self.changed.notified();
            if holds(&self.state.lock()) {
                return;
            }
            changed.await;
        }
    }

    /// Takes as long as the phone is set to take over each request.
    async fn dawdle(&self) {
        let delay_ms = self.state.lock().conditions.delay_ms;
        if delay_ms > 0 {
            tokio::time::sleep(std::time::Duration::from_millis(delay_ms)).await;
        }
    }
}
