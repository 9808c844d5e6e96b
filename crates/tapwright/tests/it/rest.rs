//! The REST API: who may call it, and the shape of its refusals.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Api, Installation};

#[track_caller]
fn assert_refusal((status, body): (u16, Value), expected_status: u16, code: Option<u16>) -> String {
    assert_eq!((status, &body), (expected_status, &json!({"code": code, "message": body["message"]})));
    body["message"].as_str().unwrap().into()
}

#[tokio::test]
async fn every_refusal_is_a_code_and_a_message() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let api = installation.api(&server, &[]).await;
    assert_refusal(api.get("/v1/nothing").await, 404, Some(4001));
    assert_refusal(api.get("/v1/devices/nothing").await, 404, Some(4001));
    assert_refusal(api.post("/v1/tools/nothing", json!({})).await, 404, Some(4001));
    assert_refusal(api.send(Method::PUT, "/v1/devices").await, 405, None);
    assert_refusal(api.send(Method::DELETE, "/v1/profiles/browser-1").await, 422, None);
    assert_refusal(api.post("/v1/profiles", json!({"name": "x".repeat(1024 * 1024)})).await, 413, None);
    assert_refusal(Api::answer(api.request(Method::POST, "/v1/profiles").body("name=x")).await, 415, None);
    assert!(assert_refusal(api.get("/v1/receipts?limit=201").await, 400, None).contains("limit"));
    assert!(assert_refusal(api.get("/v1/receipts?effect=maybe").await, 400, None).contains("effect"));
    let message = assert_refusal(
        api.post("/v1/profiles", json!({"name": " ", "scripts": 1, "colour": 2})).await,
        400,
        None,
    );
    assert!(
        message.starts_with("invalid_argument: ")
            && ["name", "scripts", "colour"].iter().all(|it| message.contains(it)),
        "{message}"
    );
    assert!(
        assert_refusal(api.post("/v1/tools/tap", json!({"reff": "e1"})).await, 400, None).contains("reff")
    );
}

#[tokio::test]
async fn a_link_signs_in_once_and_its_cookie_serves_only_our_own_pages() {
    let installation = Installation::new();
    let server = installation.serve(&["--allow-origin", "https://friend.example"]).await;
    let (nobody, link) = (server.anonymous(), installation.print(&["login-link"]).await);
    let open =
        async || nobody.request(Method::GET, link.strip_prefix(&server.url).unwrap()).send().await.unwrap();
    let (first, second) = (open().await, open().await);
    assert!(second.headers()["location"] == "/?link=spent" && !second.headers().contains_key("set-cookie"));
    let sets = first.headers().get_all("set-cookie").iter().map(|it| it.to_str().unwrap());
    let paths: Vec<_> = sets.flat_map(|it| it.split("; ")).filter(|part| part.starts_with("Path=")).collect();
    assert_eq!(paths, ["Path=/v1", "Path=/api/mcp/oauth"], "other ports of this host must not be sent it");
    let cookie = first.headers()["set-cookie"].to_str().unwrap();
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax"), "{cookie}");

    let with_cookie = |path, (name, value): (&str, &str)| {
        let request = nobody.request(Method::POST, path).header("cookie", cookie.split(';').next().unwrap());
        Api::answer(request.header(name, value))
    };
    assert_refusal(with_cookie("/v1/auth/token", ("origin", "http://127.0.0.1:1")).await, 403, None);
    assert_refusal(with_cookie("/v1/auth/token", ("host", "rebound.example")).await, 403, None);
    assert_refusal(
        with_cookie("/v1/auth/token", ("origin", "https://friend.example")).await,
        401,
        Some(4010),
    );
    let minted = server.with_token(
        with_cookie("/v1/auth/token", ("origin", &server.url)).await.1["token"].as_str().unwrap(),
    );
    let friendly = minted
        .request(Method::GET, "/v1/auth/me")
        .header("origin", "https://friend.example")
        .send()
        .await
        .unwrap();
    assert!(
        friendly.status() == 200
            && friendly.headers()["access-control-allow-origin"] == "https://friend.example"
    );

    assert_eq!(with_cookie("/v1/auth/logout", ("origin", &server.url)).await.0, 204);
    assert_refusal(with_cookie("/v1/auth/token", ("origin", &server.url)).await, 401, Some(4010));
    assert_refusal(installation.api(&server, &[]).await.post("/v1/auth/token", json!({})).await, 403, None);
}

#[tokio::test]
async fn what_is_private_or_another_organisations_is_not_found() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let owner = installation.api(&server, &[]).await;
    let colleague = installation.api_of_new(&server, "bob@example.com", &["--role", "admin"]).await;
    let outsider = installation.api_of_new(&server, "eve@example.com", &["--org", "Other"]).await;
    let profile = owner.post("/v1/profiles", json!({"name": "Work"})).await.1["id"].take();
    let artifact = Api::answer(owner.request(Method::POST, "/v1/artifacts?name=a.txt").body("mine")).await.1
        ["id"]
        .take();
    let receipt = owner.get("/v1/receipts").await.1["receipts"][0]["id"].take();
    for (resource, id) in
        [("devices", &profile), ("profiles", &profile), ("artifacts", &artifact), ("receipts", &receipt)]
    {
        let path = format!("/v1/{resource}/{}", id.as_str().unwrap());
        assert_eq!(owner.get(&path).await.0, 200);
        for other in [&colleague, &outsider] {
            assert_refusal(other.get(&path).await, 404, Some(4001));
            assert!(
                !other.get(&format!("/v1/{resource}")).await.1.to_string().contains(id.as_str().unwrap())
            );
        }
    }
    assert_eq!(colleague.get("/v1/devices/browser-1").await.0, 200);
    outsider.tool("acquire_device", json!({"deviceId": "browser-1"})).await.is("device_not_found");
    colleague.tool("delete_profile", json!({"deviceId": profile})).await.is("device_not_found");
}

#[tokio::test]
async fn viewers_read_only_keys_and_a_read_only_server_change_nothing() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let changes_nothing = async |api: Api| {
        api.tool("list_devices", json!({})).await.is("none");
        assert_refusal(api.post("/v1/profiles", json!({"name": "Work"})).await, 403, None);
        assert_refusal(api.post("/v1/artifacts?name=a.txt", json!("text")).await, 403, None);
        assert_refusal(
            Api::answer(api.request(Method::PATCH, "/v1/devices/browser-1").json(&json!({"name": "Mine"})))
                .await,
            403,
            None,
        );
    };
    changes_nothing(installation.api_of_new(&server, "vi@example.com", &["--role", "viewer"]).await).await;
    changes_nothing(installation.api(&server, &["--read-only"]).await).await;
    server.stop_with(rustix::process::Signal::TERM).await;
    let server = installation.serve(&["--read-only"]).await;
    changes_nothing(installation.api(&server, &[]).await).await;
}

#[tokio::test]
async fn lists_page_from_the_newest_without_gaps() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let api = installation.api(&server, &[]).await;
    for number in 0..5 {
        api.post("/v1/profiles", json!({"name": number.to_string()})).await;
    }
    for (resource, field, expected) in
        [("profiles", "/name", "43210Browser"), ("receipts", "/arguments/name", "43210")]
    {
        let (mut seen, mut before) = (String::new(), Some(String::new()));
        while let Some(query) = before {
            let page = api.get(&format!("/v1/{resource}?limit=2{query}")).await.1;
            seen.extend(
                page[resource]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|row| row.pointer(field).unwrap().as_str().unwrap()),
            );
            before = page["nextBefore"].as_str().map(|id| format!("&before={id}"));
        }
        assert_eq!(seen, expected);
    }
}
