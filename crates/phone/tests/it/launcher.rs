//! The launcher's shipped bytes, and the driver's real requests against the real jar's RPC server.

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_json::Value;
use tapwright_device::{Direction, Input, Spot};
use tokio::process::Command;

use crate::rig::*;

const LAUNCHER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/launcher");

#[tokio::test]
async fn the_shipped_bytes_are_built_from_the_source() {
    let built = tempfile::NamedTempFile::new().unwrap();
    assert!(Command::new(format!("{LAUNCHER}/build")).arg(built.path()).status().await.unwrap().success());
    let is_same =
        std::fs::read(built.path()).unwrap() == std::fs::read(format!("{LAUNCHER}/launcher.dex")).unwrap();
    assert!(is_same, "launcher.dex is stale; run crates/phone/launcher/build");
}

#[tokio::test]
async fn the_real_jar_takes_every_request_that_the_driver_makes() {
    let rig = Rig::start(Way::Resident).await;
    rig.open("Login").await;
    rig.act(Input::Type { field: Some(rig.find("Password").await), text: "pw".into(), submit: true }).await;
    rig.type_into("Email", "é👍").await.is("confirmed");
    rig.act(Input::Scroll { direction: Direction::Down, within: None }).await;
    rig.act(Input::LongPress { at: Spot::Element(rig.find("Email").await), duration_ms: 600 }).await;
    rig.screenshot().await;

    let (requests, mut input) = (rig.phone.record().calls, tempfile::NamedTempFile::new().unwrap());
    let lines: String = requests.iter().map(|request| format!("{request}\n")).collect();
    std::io::Write::write_all(&mut input, lines.as_bytes()).unwrap();
    let mut jvm = Command::new(format!("{LAUNCHER}/jvm/run"));
    let output =
        jvm.arg(jar_folder().await).stdin(Stdio::from(input.reopen().unwrap())).output().await.unwrap();
    let (replies, log) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && replies.lines().count() == requests.len(), "{log}\n{replies}");
    for (request, reply) in requests.iter().zip(replies.lines()) {
        let reply: Value = serde_json::from_str(reply).unwrap();
        assert!(reply["id"] == request["id"] && reply.get("error").is_none(), "{request} got {reply}");
    }
    assert_eq!(requests.iter().map(|request| request["method"].as_str()).collect::<BTreeSet<_>>().len(), 13);
    assert!(replies.contains(r"<hierarchy>\né<"));
    assert!(
        log.contains("setText focused=true taps=false [233, 128077]")
            && log.contains("emoji=true dots=false"),
        "{log}"
    );
}
