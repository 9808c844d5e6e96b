//! Leases and profiles, on a real browser.

use rustix::process::Signal;
use serde_json::json;
use tapwright_testkit::site::Site;

use crate::support::{Answer, Installation, eventually};

#[tokio::test]
async fn a_device_has_one_holder_and_an_ended_lease_does_nothing() {
    let (installation, site) = (Installation::new(), Site::start().await);
    let url = site.page("/", "<button onclick=note('paid')>Pay</button>");
    let server = installation.serve(&["--allow-host", "localhost"]).await;
    let (ann, bob) = (
        installation.api(&server, &[]).await,
        installation.api_of_new(&server, "bob@example.com", &[]).await,
    );
    let first =
        ann.tool("acquire_device", json!({"deviceId": "browser-1", "url": url})).await.is("confirmed");
    let pay = json!({"handle": first.get("handle"), "ref": first.reference("Pay")});

    let busy = bob.tool("acquire_device", json!({"deviceId": "browser-1"})).await.is("device_busy");
    assert!(
        busy.header["retryAfterMs"].as_u64().unwrap() > 0
            && !busy.get("message").contains(first.get("handle"))
    );
    bob.tool("tap", pay.clone()).await.is("handle_invalid");
    assert_eq!(
        bob.tool("snapshot", json!({"deviceId": "browser-1"})).await.reference("Pay"),
        first.reference("Pay")
    );
    ann.tool("delete_profile", json!({"deviceId": "browser-1"})).await.is("profile_leased");
    ann.tool("release_device", json!({"handle": first.get("handle")})).await.is("none");
    ann.tool("tap", pay).await.is("lease_expired");

    let brief = bob.tool("acquire_device", json!({"deviceId": "browser-1", "ttlMs": 200})).await.is("none");
    eventually("the lease has run out", async || ann.get("/v1/devices/browser-1").await.1["state"] == "free")
        .await;
    bob.tool("tap", json!({"handle": brief.get("handle"), "ref": first.reference("Pay")}))
        .await
        .is("lease_expired");
    assert_eq!(site.take_notes(), [""; 0]);

    let last = ann.tool("acquire_device", json!({"kind": "browser"})).await;
    ann.tool("tap", json!({"handle": last.get("handle"), "ref": first.reference("Pay")}))
        .await
        .is("confirmed");
    assert_eq!(site.take_notes(), ["paid"]);
}

#[tokio::test]
async fn with_no_browser_free_a_temporary_one_is_made_within_the_limit_and_then_erased() {
    let installation = Installation::new();
    let server = installation.serve(&["--max-browsers", "2"]).await;
    let api = installation.api(&server, &[]).await;
    let acquire = async || api.tool("acquire_device", json!({"kind": "browser"})).await;
    let (first, second) = (acquire().await.is("none"), acquire().await.is("none"));
    assert_eq!((first.get("deviceId"), &second.header["temporary"]), ("browser-1", &json!(true)));
    assert!(second.observation.starts_with("! temporary "), "{second:?}");
    acquire().await.is("no_profile_available");

    api.tool("release_device", json!({"handle": first.get("handle")})).await;
    let third = api.tool("acquire_device", json!({"temporary": true})).await.is("none");
    for lease in [&second, &third] {
        api.tool("release_device", json!({"handle": lease.get("handle")})).await.is("none");
    }
    api.tool("snapshot", json!({"handle": third.get("handle")})).await.is("lease_expired");
    assert_eq!(api.get("/v1/devices").await.1["devices"].as_array().unwrap().len(), 1);
    assert_eq!(std::fs::read_dir(installation.data().join("profiles")).unwrap().count(), 1);
    eventually("no browser runs", async || installation.processes().await.is_empty()).await;
}

#[tokio::test]
async fn a_stdio_clients_allowance_and_leases_are_its_own_and_end_with_it() {
    let (installation, site) = (Installation::new(), Site::start().await);
    let url = site.page("/", "<h1>Shop</h1>");
    let server = installation.serve(&[]).await;
    let api = installation.api(&server, &[]).await;
    let blocked = api.tool("acquire_device", json!({"url": url})).await.is("url_blocked");
    assert!(blocked.get("message").contains("--allow-host") && site.received("/").is_empty());

    let mut client = installation.mcp(&["--allow-host", "localhost"]);
    let lease = client.tool("acquire_device", json!({"url": url})).await.is("confirmed");
    assert_eq!(lease.get("deviceId"), "browser-1");
    client
        .tool("open_page", json!({"handle": lease.get("handle"), "url": server.url}))
        .await
        .is("url_blocked");
    drop(client);
    eventually("its lease has ended", async || api.get("/v1/devices/browser-1").await.1["state"] == "free")
        .await;
    api.tool("acquire_device", json!({"url": url})).await.is("url_blocked");
}

#[tokio::test]
async fn a_stdio_client_keeps_its_lease_across_a_restart_and_commands_share_theirs() {
    let (installation, site) = (Installation::new(), Site::start().await);
    let url = site.page("/", "<button onclick=note('paid')>Pay</button>");
    let server = installation.serve(&[]).await;
    let mut client = installation.mcp(&["--allow-host", "localhost"]);
    let lease = client.tool("acquire_device", json!({"url": url})).await;
    server.stop_with(Signal::KILL).await;
    client.tool("list_devices", json!({})).await.is("none");
    let blind = client
        .tool("press_key", json!({"handle": lease.get("handle"), "key": "Enter"}))
        .await
        .is("stale_ref");
    assert!(blind.observation.starts_with("! restarted "), "{blind:?}");
    let reopened =
        client.tool("open_page", json!({"handle": lease.get("handle"), "url": url})).await.is("confirmed");
    assert_ne!(reopened.reference("Pay"), lease.reference("Pay"));
    client.tool("release_device", json!({"handle": lease.get("handle")})).await.is("none");
    drop(client);

    let call = async |tool: &str, arguments: serde_json::Value, flags: &[&str]| {
        Answer::parse(&installation.print(&[&["call", tool, &arguments.to_string()], flags].concat()).await)
    };
    let lease = call("acquire_device", json!({"url": url}), &["--allow-host", "localhost"]).await;
    call("tap", json!({"handle": lease.get("handle"), "ref": lease.reference("Pay")}), &[])
        .await
        .is("confirmed");
    assert_eq!(site.take_notes(), ["paid"]);
    call("release_device", json!({"handle": lease.get("handle")}), &[]).await;
    eventually("the server and its browser have stopped", async || installation.processes().await.is_empty())
        .await;
}

#[tokio::test]
async fn scripts_run_only_on_a_profile_made_for_them() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let api = installation.api(&server, &[]).await;
    let profile = api.post("/v1/profiles", json!({"name": "Lab", "scripts": true})).await.1["id"].take();
    let run = async |wanted| {
        let lease = api.tool("acquire_device", wanted).await;
        let answer = api.tool("run_script", json!({"handle": lease.get("handle"), "script": "6 * 7"})).await;
        api.tool("release_device", json!({"handle": lease.get("handle")})).await;
        answer
    };
    run(json!({"kind": "browser"})).await.is("unsupported");
    assert!(run(json!({"deviceId": profile})).await.is("confirmed").observation.contains("42"));
    let profile = profile.as_str().unwrap();
    assert_eq!(api.send(reqwest::Method::DELETE, &format!("/v1/profiles/{profile}")).await.0, 204);
    assert!(!installation.data().join("profiles").join(profile).exists());
}
