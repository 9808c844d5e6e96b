//! OAuth's refusals. Real clients go down its main road in `tests/oauth` at the root.

use reqwest::Method;
use serde_json::json;

use crate::support::Installation;
use crate::support::oauth::{Flow, REDIRECT, sent_back};

const OWNER: &str = "owner@localhost";

#[tokio::test]
async fn discovery_starts_at_the_401_under_the_name_that_the_client_used() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let host = server.url.replace("http://127.0.0.1", "localhost");
    let ask = async |method, path| {
        server.anonymous().request(method, path).header("host", &host).send().await.unwrap()
    };
    let challenge = ask(Method::POST, "/api/mcp").await.headers()["www-authenticate"].clone();
    let expected = format!(
        r#"Bearer resource_metadata="http://{host}/.well-known/oauth-protected-resource", scope="mcp:read mcp:write""#
    );
    assert_eq!(challenge, expected);
    let resource: serde_json::Value =
        ask(Method::GET, "/.well-known/oauth-protected-resource/api/mcp").await.json().await.unwrap();
    assert_eq!(
        json!([resource["resource"], resource["authorization_servers"]]),
        json!([format!("http://{host}/api/mcp"), [server.url]])
    );
    assert_eq!(
        server.anonymous().get("/.well-known/oauth-authorization-server").await.1["issuer"],
        server.url
    );
}

#[tokio::test]
async fn registration_keeps_its_limits_and_ignores_what_it_does_not_offer() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let register = async |metadata| server.anonymous().post("/api/mcp/oauth/register", metadata).await;
    for (metadata, error) in [
        (json!({}), "invalid_redirect_uri"),
        (json!({"redirect_uris": vec![REDIRECT; 11]}), "invalid_redirect_uri"),
        (json!({"redirect_uris": [REDIRECT, "http://example.com/"]}), "invalid_redirect_uri"),
        (json!({"redirect_uris": REDIRECT}), "invalid_client_metadata"),
        (json!({"redirect_uris": [REDIRECT], "client_name": "x".repeat(201)}), "invalid_client_metadata"),
    ] {
        let (status, body) = register(metadata).await;
        assert_eq!((status, &body["error"]), (400, &json!(error)), "{body}");
    }
    let uris = ["cursor://anysphere.cursor-mcp/oauth/callback", "https://example.com/callback"];
    let (status, client) = register(
        json!({"redirect_uris": uris, "token_endpoint_auth_method": "client_secret_post", "scope": ""}),
    )
    .await;
    assert_eq!((status, &client["token_endpoint_auth_method"]), (201, &json!("none")));
    assert!(client.get("client_secret").is_none() && !client.to_string().contains("null"));
}

#[tokio::test]
async fn no_redirect_goes_to_an_unregistered_address_or_before_a_sign_in() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let flow = Flow::register(&server, "<img src=x>", &installation.sign_in(&server, OWNER).await).await;
    let page = flow.open(&[]).await.text().await.unwrap();
    assert!(
        page.contains("&lt;img src=x&gt;") && page.contains("localhost:3000") && !page.contains("checked"),
        "{page}"
    );

    for change in [("redirect_uri", "https://elsewhere.example/callback"), ("client_id", "cl_made_up")] {
        for response in [flow.open(&[change]).await, flow.allow(&[change], &[]).await] {
            assert!(response.status() == 400 && !response.headers().contains_key("location"));
        }
    }
    assert_eq!(flow.allow(&[], &[("form_token", "guessed")]).await.status(), 403);
    let widened = flow.allow(&[("redirect_uri", "http://localhost:4000/callback?to=elsewhere")], &[]).await;
    assert!(
        widened.headers()["location"].to_str().unwrap().starts_with("http://localhost:4000/callback?code=")
    );
    for (change, error) in [
        (("code_challenge", ""), "invalid_request"),
        (("code_challenge_method", "plain"), "invalid_request"),
        (("response_type", "token"), "unsupported_response_type"),
        (("resource", "https://elsewhere.example/api/mcp"), "invalid_target"),
    ] {
        let response = flow.open(&[change]).await;
        assert_eq!(
            ["error", "state", "iss"].map(|name| sent_back(&response, name)),
            [error, "a b&c", &server.url]
        );
    }

    let stranger = Flow::register(&server, "Client", &server.anonymous()).await;
    assert_eq!(stranger.open(&[("code_challenge", "")]).await.status(), 400);
    assert!(
        stranger.open(&[]).await.headers()["location"]
            .to_str()
            .unwrap()
            .starts_with("/login?next=%2Fapi%2Fmcp")
    );
    let link = installation.print(&["login-link"]).await;
    let onward = server.anonymous().request(
        Method::GET,
        &format!("{}&next=/.//elsewhere.example", link.strip_prefix(&server.url).unwrap()),
    );
    assert_eq!(onward.send().await.unwrap().headers()["location"], "/");
}

#[tokio::test]
async fn a_code_works_once_with_its_own_client_verifier_and_redirect() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let owner = installation.sign_in(&server, OWNER).await;
    let (flow, other) =
        (Flow::register(&server, "One", &owner).await, Flow::register(&server, "Other", &owner).await);
    let code = sent_back(&flow.allow(&[], &[]).await, "code");
    assert_eq!(other.exchange(&code, &[]).await.1["error"], "invalid_grant");
    for (change, error) in [
        (("code_verifier", "x".repeat(43).as_str()), "invalid_grant"),
        (("code_verifier", ""), "invalid_request"),
        (("redirect_uri", "http://localhost:4000/callback"), "invalid_grant"),
        (("client_id", "cl_made_up"), "invalid_client"),
        (("grant_type", "password"), "unsupported_grant_type"),
        (("resource", "https://elsewhere.example/api/mcp"), "invalid_target"),
    ] {
        let (status, body) = flow.exchange(&code, &[change]).await;
        assert_eq!((status, &body["error"]), (400, &json!(error)), "{change:?}");
    }
    let tokens = flow.exchange(&code, &[("resource", &format!("{}/api/mcp", server.url))]).await.1;
    assert_eq!(json!([tokens["scope"], tokens["expires_in"]]), json!(["mcp:read", 3600]));
    let client = server.with_token(tokens["access_token"].as_str().unwrap());
    assert_eq!(client.rpc("ping", json!({})).await.0, 200);
    assert_eq!(flow.exchange(&code, &[]).await.1["error"], "invalid_grant");
    assert_eq!(client.rpc("ping", json!({})).await.0, 401);
}
