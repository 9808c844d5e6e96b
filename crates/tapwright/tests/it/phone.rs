//! Phones through the binary: attaching them, the self-test, and the adb server that it starts.

use std::path::Path;

use reqwest::Method;
use serde_json::json;
use tapwright_testkit::phone::{TestIphone, TestPhones, adb_env, free_port};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::support::{Installation, Ran, finish};

/// An installation that drives phones through one adb port.
struct Desk {
    installation: Installation,
    adb_port: u16,
}

impl Desk {
    fn at(adb_port: u16) -> Self {
        Self { installation: Installation::new(), adb_port }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.installation.command(arguments);
        command.envs(adb_env(self.adb_port)).env("TAPWRIGHT_TOOLS", "phone");
        command
    }

    async fn run(&self, arguments: &[&str]) -> Ran {
        finish(&mut self.command(arguments), "").await
    }

    async fn print(&self, arguments: &[&str]) -> String {
        let ran = self.run(arguments).await;
        assert_eq!(ran.status, Some(0), "{}{}", ran.stdout, ran.stderr);
        ran.stdout
    }

    /// A server that ends with the test, and its address.
    async fn serve(&self) -> (Child, String) {
        let mut server = self.command(&["serve", "--listen", "127.0.0.1:0"]).spawn().unwrap();
        let mut first = String::new();
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut first).await.unwrap();
        (server, first.trim().trim_start_matches("Listening on ").into())
    }
}

#[tokio::test]
async fn a_phone_keeps_its_id_and_name_across_reconnects_and_restarts() {
    let phones = TestPhones::start(1).await;
    let (desk, phone) = (Desk::at(phones.adb_port()), &phones.phones[0]);
    let (mut server, _) = desk.serve().await;
    desk.print(&["call", "list_devices"]).await;
    desk.print(&["device", "rename", "test-phone-1", "Work phone"]).await;
    server.kill().await.unwrap();
    phone.unplug().await;

    let _server = desk.serve().await;
    assert!(desk.print(&["call", "list_devices"]).await.contains("offline"));
    phone.set(|it| it.unplugged = false);
    assert!(desk.print(&["device", "connect", &phone.address]).await.starts_with("Connected to Test Phone"));
    let listed = desk.print(&["call", "list_devices"]).await;
    assert!(
        listed.contains(r#""test-phone-1","kind":"android","name":"Work phone","state":"free""#),
        "{listed}"
    );
    assert!(listed.contains("doctor --fix") && !listed.contains("test-phone-2"));
    assert!(desk.run(&["device", "pair", &phone.address, "12"]).await.stderr.contains("six digits"));
}

#[tokio::test]
async fn the_self_test_changes_nothing_and_fails_on_a_phone_that_drops_input() {
    let (phones, iphone) = (TestPhones::start(1).await, TestIphone::start().await);
    let (desk, phone) = (Desk::at(phones.adb_port()), &phones.phones[0]);
    let _server = desk.serve().await;
    desk.print(&["device", "add-ios", &iphone.url]).await;
    for id in ["test-phone-1", "test-iphone-1"] {
        let report = desk.print(&["doctor", "--device", id]).await;
        assert!(report.contains("ok   type_text") && !report.contains("Airplane"), "{report}");
    }
    for record in [phone.record(), iphone.record()] {
        assert!(
            record.checked.is_empty() && record.texts["search"].is_empty() && record.keys.last() == Some(&3)
        );
    }
    phone.set(|it| it.deaf = true);
    let ran = desk.run(&["doctor", "--device", "test-phone-1"]).await;
    assert!(ran.status == Some(1) && ran.stdout.contains("FAIL tap"), "{}", ran.stdout);
    assert!(desk.run(&["doctor", "--device", "nothing"]).await.stderr.contains("No device has the id"));
}

#[tokio::test]
async fn only_admins_attach_phones_and_only_the_operator_is_past_the_policy() {
    let (phones, iphone) = (TestPhones::start(0).await, TestIphone::start().await);
    let desk = Desk::at(phones.adb_port());
    let (_server, url) = desk.serve().await;
    desk.print(&["person", "add", "mo@example.com"]).await;
    for (who, status, words) in
        [(&["--person", "mo@example.com"][..], 403, "admin"), (&[], 422, "--allow-host")]
    {
        let key = desk.print(&[&["key", "create"], who].concat()).await;
        let request = reqwest::Client::new().request(Method::POST, format!("{url}/v1/phones/ios"));
        let response =
            request.bearer_auth(key.trim()).json(&json!({"url": iphone.url})).send().await.unwrap();
        assert_eq!(response.status(), status);
        assert!(response.text().await.unwrap().contains(words));
    }
    assert!(!desk.print(&["call", "list_devices"]).await.contains("iPhone"));
    assert!(desk.print(&["device", "add-ios", &iphone.url]).await.starts_with("Added"));
    assert!(desk.print(&["device", "remove-ios", &iphone.url]).await.starts_with("Removed"));
}

#[tokio::test]
async fn doctor_names_a_missing_adb_and_starts_the_server_of_one_that_is_there() {
    let desk = Desk::at(free_port());
    let without = finish(desk.command(&["doctor"]).env("PATH", Path::new("/nonexistent")), "").await;
    assert!(without.stdout.contains("apt-get install adb"), "{}", without.stdout);
    let wrong =
        desk.command(&["doctor", "--u2-jar", file!()]).env("PATH", "/nonexistent").output().await.unwrap();
    assert!(String::from_utf8_lossy(&wrong.stdout).contains("FAIL u2.jar"));

    let report = desk.run(&["doctor"]).await.stdout;
    let was_started = tokio::net::TcpStream::connect(("127.0.0.1", desk.adb_port)).await.is_ok();
    Command::new("adb").arg("kill-server").envs(adb_env(desk.adb_port)).output().await.unwrap();
    assert!(was_started && report.contains("None is attached"), "{report}");
}
