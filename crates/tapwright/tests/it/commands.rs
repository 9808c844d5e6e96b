//! The command line: set-up, settings, and what each mistake is told.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Answer, Installation, Ran, eventually, finish};

#[track_caller]
fn assert_one_sentence(ran: &Ran, words: &[&str]) {
    assert_eq!(
        (ran.status, ran.stderr.lines().count(), ran.stdout.as_str()),
        (Some(1), 1, ""),
        "{}",
        ran.stderr
    );
    assert!(words.iter().all(|word| ran.stderr.contains(word)), "{}", ran.stderr);
}

#[tokio::test]
async fn only_the_first_start_prints_a_link_and_the_data_is_private() {
    let installation = Installation::new();
    let first = installation.serve(&[]).await;
    assert!(first.welcome.contains(&format!("{}/login?token=", first.url)), "{}", first.welcome);
    assert!(first.welcome.contains(" mcp --data-dir ") && first.welcome.contains("--local-model"));
    assert!(installation.print(&["login-link"]).await.starts_with(&first.url));
    for entry in std::fs::read_dir(installation.data()).unwrap().map(Result::unwrap) {
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
    }
    assert_eq!(first.stop_with(Signal::INT).await, Some(0));
    assert!(!installation.serve(&[]).await.welcome.contains("token="));
}

#[tokio::test]
async fn a_server_that_cannot_start_says_why_and_what_to_do() {
    let installation = Installation::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    for command in ["serve", "mcp"] {
        assert_one_sentence(
            &installation.run(&[command, "--listen", &address]).await,
            &[&address, "in use", "--listen"],
        );
    }

    // Permissions do not stop root, but a file in the way stops everyone.
    std::fs::write(installation.project().join("file"), "").unwrap();
    for command in [&["serve"][..], &["mcp"], &["key", "create"]] {
        let ran = installation.run(&[command, &["--data-dir", "file/data"]].concat()).await;
        assert_one_sentence(&ran, &["cannot write to the data folder", "--data-dir"]);
    }

    let running = installation.serve(&[]).await;
    assert_one_sentence(
        &installation.run(&["serve", "--listen", "0"]).await,
        &["already runs", &running.url],
    );
}

#[tokio::test]
async fn a_missing_chromium_is_named_with_its_remedy_and_keeps_no_lease() {
    let installation = Installation::new();
    let flags = ["--chromium", "/nowhere/chromium"];
    let ran = installation.run(&[&["call", "acquire_device"][..], &flags].concat()).await;
    let answer = Answer::parse(&ran.stdout);
    assert_eq!((ran.status, answer.get("effect")), (Some(1), "none"));
    assert!(answer.get("message").contains("--chromium"), "{answer:?}");
    assert!(installation.print(&["call", "list_devices"]).await.contains(r#""state":"free""#));
    let doctor = installation.run(&[&["doctor"][..], &flags].concat()).await;
    assert!(doctor.status == Some(1) && doctor.stdout.contains("FAIL browser"), "{}", doctor.stdout);
}

#[tokio::test]
async fn a_flag_beats_a_variable_which_beats_the_file() {
    let installation = Installation::new();
    std::fs::create_dir(installation.data()).unwrap();
    let file = "\u{feff}rate_limit = 7\r\nMax-Browsers = 3\r\naction-timeout-ms = 9\r\nread_only = true\r\nallow-host = ['LocalHost', '10.0.0.0/8']\r\n";
    std::fs::write(installation.data().join("tapwright.toml"), file).unwrap();
    let server = installation.serve(&["--max-browsers", "4"]).await;
    let limits = server.anonymous().get("/openapi.json").await.1["x-limits"].take();
    assert_eq!(
        json!([limits["RATE_LIMIT"], limits["MAX_BROWSERS"], limits["ACTION_TIMEOUT_MS"]]),
        json!([7, 4, 45000])
    );
    installation.api(&server, &[]).await.tool("acquire_device", json!({})).await.is("read_only_mode");

    for (file, word) in [
        ("alow-host = 'x'", "alow-host"),
        ("rate-limit = 'many'", "rate-limit"),
        ("headed = 'so-so'", "headed"),
    ] {
        std::fs::write(installation.data().join("tapwright.toml"), file).unwrap();
        assert_one_sentence(&installation.run(&["serve"]).await, &["tapwright.toml", word]);
    }
}

#[tokio::test]
async fn people_are_added_once_and_sign_in_however_they_type_their_email() {
    let installation = Installation::new();
    let add = ["person", "add", " Ann@Example.com", "--role", "Admin", "--password-stdin"];
    assert_one_sentence(&finish(&mut installation.command(&add), "short\n").await, &["at least 8"]);
    assert_eq!(finish(&mut installation.command(&add), "correct horse \r\n").await.status, Some(0));
    assert_one_sentence(&installation.run(&["person", "add", "ann@example.com"]).await, &["already"]);
    assert_one_sentence(&installation.run(&["person", "add", "ann"]).await, &["not an email"]);
    assert_one_sentence(
        &installation.run(&["key", "create", "--person", "bob@example.com"]).await,
        &["person add"],
    );

    let server = installation.serve(&[]).await;
    let log_in = async |password| {
        server
            .anonymous()
            .post(
                "/v1/auth/login",
                json!({"email": "ANN@example.com ", "password": password, "bearer": true}),
            )
            .await
    };
    assert_eq!(log_in("correct horse").await.1["code"], 4010);
    let ann = server.with_token(log_in("correct horse ").await.1["token"].as_str().unwrap());
    assert_eq!(ann.get("/v1/auth/me").await.1["role"], "admin");
}

#[tokio::test]
async fn a_server_that_clients_start_is_shared_gives_way_and_stops_when_unused() {
    let installation = Installation::new();
    let (mut first, mut second) = (installation.mcp(&[]), installation.mcp(&["--read-only"]));
    let made = first.tool("create_profile", json!({"name": "Work"})).await.is("confirmed");
    assert!(second.tool("list_devices", json!({})).await.observation.contains(made.get("deviceId")));
    second.tool("create_profile", json!({"name": "Play"})).await.is("read_only_mode");
    eventually("one server runs", async || installation.processes().await.len() == 1).await;
    assert_one_sentence(&installation.run(&["mcp", "--max-browsers", "2"]).await, &["--max-browsers"]);

    let server = installation.serve(&[]).await;
    first.tool("list_devices", json!({})).await.is("none");
    server.stop_with(Signal::KILL).await;
    assert!(first.tool("list_devices", json!({})).await.observation.contains("Work"));
    drop((first, second));
    eventually("the server has stopped", async || installation.processes().await.is_empty()).await;
}

#[tokio::test]
async fn a_data_folder_too_deep_for_a_socket_still_serves() {
    let installation = Installation::new();
    let deep = installation.data().join("deep ".repeat(30));
    assert!(
        installation
            .print(&["call", "list_devices", "--data-dir", deep.to_str().unwrap()])
            .await
            .contains("browser-1")
    );
}
