//! Managing people, and what a change takes away at once.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::oauth::Flow;
use crate::support::{Api, Installation, Visit, finish};

async fn patch(api: &Api, path: &str, body: Value) -> u16 {
    Api::answer(api.request(Method::PATCH, path).json(&body)).await.0
}

async fn path_of(person: &Api) -> String {
    format!("/v1/people/{}", person.get("/v1/auth/me").await.1["id"].as_str().unwrap())
}

#[tokio::test]
async fn removing_a_person_ends_all_that_they_held_and_the_database_held_none_of_it() {
    let Visit { installation, server, api, page, .. } = Visit::start("", &[]).await;
    api.tool("release_device", json!({"handle": page.get("handle")})).await;
    let owner = installation.sign_in(&server, "owner@localhost").await;
    let link = owner.post("/v1/people", json!({"email": "bob@example.com"})).await.1["link"].take();
    let bob = installation.sign_in(&server, "bob@example.com").await;
    let key = server.with_token(bob.post("/v1/keys", json!({"name": "CI"})).await.1["key"].as_str().unwrap());
    let client = server.with_token(&Flow::register(&server, "Agent", &bob).await.connect("mcp:write").await);
    key.tool("acquire_device", json!({"deviceId": "browser-1"})).await.is("none");
    let team = format!(
        "/v1/devices/{}",
        bob.post("/v1/profiles", json!({"name": "Team"})).await.1["id"].as_str().unwrap()
    );
    assert_eq!(patch(&bob, &team, json!({"shared": true})).await, 200);
    assert_eq!(patch(&owner, &team, json!({"shared": false})).await, 403);
    assert!(bob.get("/v1/keys").await.1["keys"][0]["lastUsedAt"].is_string());
    assert_eq!(bob.get("/v1/grants").await.1["grants"][0]["clientName"], "Agent");

    let stored = ["tapwright.db", "tapwright.db-wal"]
        .map(|file| std::fs::read(installation.data().join(file)).unwrap());
    let stored = String::from_utf8_lossy(&stored.concat()).into_owned();
    let invitation = link.as_str().unwrap().strip_prefix(&server.url).unwrap();
    for secret in [&bob.token, &key.token, &client.token, invitation.rsplit('=').next().unwrap()] {
        assert!(stored.contains("bob@example.com") && !stored.contains(&secret[4..]));
    }

    assert_eq!(owner.send(Method::DELETE, &path_of(&bob).await).await.0, 204);
    assert_eq!(
        [
            bob.get("/v1/devices").await.0,
            key.get("/v1/devices").await.0,
            client.rpc("ping", json!({})).await.0
        ],
        [401; 3]
    );
    assert_eq!(server.anonymous().get(invitation).await.0, 410);
    assert_eq!(owner.get("/v1/devices/browser-1").await.1["state"], "free");
    assert_eq!(patch(&owner, &team, json!({"shared": false})).await, 200, "a shared profile passes on");
    assert_eq!(owner.post("/v1/people", json!({"email": "bob@example.com"})).await.0, 200);
}

#[tokio::test]
async fn a_reservation_or_a_lower_role_takes_the_device_from_its_holder() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let owner = installation.sign_in(&server, "owner@localhost").await;
    let (ann, bob) = (
        installation.api_of_new(&server, "ann@example.com", &[]).await,
        installation.api_of_new(&server, "bob@example.com", &[]).await,
    );
    let (wanted, device) = (json!({"deviceId": "browser-1"}), "/v1/devices/browser-1");
    let lease = bob.tool("acquire_device", wanted.clone()).await.is("none");
    let for_ann = json!({"reservedFor": [ann.get("/v1/auth/me").await.1["id"]]});
    assert_eq!(patch(&ann, device, for_ann.clone()).await, 403);
    assert_eq!(patch(&owner, device, json!({"reservedFor": ["pe_nobody"]})).await, 404);
    assert_eq!(patch(&owner, device, for_ann).await, 200);
    bob.tool("snapshot", json!({"handle": lease.get("handle")})).await.is("lease_expired");
    bob.tool("snapshot", wanted.clone()).await.is("device_not_found");

    ann.tool("acquire_device", wanted.clone()).await.is("none");
    assert_eq!(patch(&owner, &path_of(&ann).await, json!({"role": "viewer"})).await, 200);
    assert_eq!(ann.post("/v1/tools/acquire_device", wanted).await.0, 403, "a key follows its person's role");
    assert_eq!(owner.get(device).await.1["state"], "free");
}

#[tokio::test]
async fn only_owners_touch_owners_and_one_always_remains() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    installation.print(&["person", "add", "ann@example.com", "--role", "admin"]).await;
    installation.print(&["person", "add", "eve@example.com", "--role", "owner", "--org", "Other"]).await;
    let sign_in = async |email| installation.sign_in(&server, email).await;
    let (owner, admin, outsider) = (
        sign_in("owner@localhost").await,
        sign_in("ann@example.com").await,
        sign_in("eve@example.com").await,
    );
    let to = |role: &str| json!({"role": role});
    assert_eq!(patch(&admin, &path_of(&admin).await, to("owner")).await, 403);
    assert_eq!(patch(&admin, &path_of(&owner).await, to("viewer")).await, 403);
    assert_eq!(admin.post("/v1/people", json!({"email": "new@example.com", "role": "owner"})).await.0, 403);
    assert_eq!(patch(&outsider, &path_of(&outsider).await, to("admin")).await, 409);
    assert_eq!(patch(&owner, &path_of(&admin).await, to("owner")).await, 200);
    assert_eq!(admin.send(Method::DELETE, &path_of(&owner).await).await.0, 409);
}

#[tokio::test]
async fn a_strangers_guesses_are_throttled_and_lock_nobody_out() {
    let installation = Installation::new();
    let add = ["person", "add", "ann@example.com", "--password-stdin"];
    finish(&mut installation.command(&add), "correct horse\n").await;
    for (flags, ann_gets) in [(&["--trusted-proxy", "127.0.0.1"][..], 200), (&[], 429)] {
        let server = installation.serve(&[flags, &["--password-attempts", "3"]].concat()).await;
        let log_in = async |from: &str, password: &str| {
            let request =
                server.anonymous().request(Method::POST, "/v1/auth/login").header("x-forwarded-for", from);
            Api::answer(request.json(&json!({"email": "ann@example.com", "password": password}))).await.0
        };
        for status in [401, 401, 401, 429] {
            assert_eq!(log_in("203.0.113.1", "guess").await, status);
        }
        assert_eq!(log_in("203.0.113.1", "correct horse").await, 429);
        // Without a trusted proxy the header is ignored, so changing it gains a guesser nothing.
        for _ in 0..4 {
            assert_eq!(log_in("198.51.100.7", "correct horse").await, ann_gets);
        }
        server.stop_with(rustix::process::Signal::TERM).await;
    }
}

#[tokio::test]
async fn a_new_password_or_signing_out_everywhere_ends_the_other_sign_ins() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let sign_in = async || installation.sign_in(&server, "owner@localhost").await;
    let works = async |api: &Api| api.get("/v1/auth/me").await.0 == 200;
    let (here, there) = (sign_in().await, sign_in().await);
    assert_eq!(here.post("/v1/auth/password", json!({"password": "correct horse"})).await.0, 204);
    assert!(works(&here).await && !works(&there).await);
    assert_eq!(here.post("/v1/auth/password", json!({"password": "battery staple"})).await.0, 403);

    let there = sign_in().await;
    assert_eq!(here.post("/v1/auth/logout-everywhere", json!({})).await.0, 204);
    assert!(!works(&here).await && !works(&there).await);
}
