//! Runs test phones behind an adb server of their own: `test-phone [COUNT]`.
//!
//! It prints one line of JSON, and ends when its stdin closes or on a signal.

use std::process::ExitCode;

use serde_json::{Map, Value, json};
use tapwright_testkit::phone::{TestIphone, TestPhones};
use tokio::signal::unix::{SignalKind, signal};

#[tokio::main]
async fn main() -> std::io::Result<ExitCode> {
    let Ok(count) = std::env::args().nth(1).map_or(Ok(1), |count| count.parse()) else {
        eprintln!("Usage: test-phone [COUNT], where COUNT is how many Android phones to run (default 1).");
        return Ok(ExitCode::from(2));
    };
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let (android, iphone) = (TestPhones::start(count).await, TestIphone::start().await);
    let env: Map<String, Value> =
        android.env().into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    let phones: Vec<_> =
        android.phones.iter().map(|it| json!({"serial": it.serial(), "address": it.address})).collect();
    let (port, url) = (android.adb_port(), &android.url);
    println!("{}", json!({"adbPort": port, "url": url, "env": env, "phones": phones, "wdaUrl": iphone.url}));

    // A thread of its own, since the runtime would wait for a read of its stdin before it ends.
    let (closed, stdin_closed) = tokio::sync::oneshot::channel();
    std::thread::spawn(|| closed.send(std::io::copy(&mut std::io::stdin(), &mut std::io::sink())));
    tokio::select! {
        _ = stdin_closed => {}
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
    }
    Ok(ExitCode::SUCCESS)
}
