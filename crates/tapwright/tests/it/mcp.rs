//! The MCP protocol's edges. The official clients go down its main road in `tests/` at the root.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Api, Installation};

fn refusal((status, body): (u16, Value)) -> (u16, i64) {
    (status, body["error"]["code"].as_i64().unwrap_or_else(|| panic!("{body}")))
}

fn call(name: &str, arguments: Value) -> Value {
    json!({"name": name, "arguments": arguments})
}

#[tokio::test]
async fn each_mistake_gets_its_json_rpc_code() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let (api, reader) =
        (installation.api(&server, &[]).await, installation.api(&server, &["--read-only"]).await);
    assert_eq!(refusal(server.with_token("twk_wrong").rpc("ping", json!({})).await), (401, -32001));
    assert_eq!(refusal(reader.rpc("tools/call", call("acquire_device", json!({}))).await), (403, -32002));
    assert_eq!(refusal(api.rpc("resources/list", json!({})).await), (200, -32601));
    assert_eq!(refusal(api.rpc("tools/call", call("open_app", json!({"app": "x"}))).await), (200, -32601));
    assert_eq!(refusal(api.rpc("prompts/get", json!({"name": "do_task"})).await), (200, -32602));
    assert_eq!(refusal(api.post("/api/mcp", json!({"id": 1, "method": "ping"})).await), (400, -32600));
    assert_eq!(refusal(api.post("/api/mcp", json!([])).await), (400, -32600));
    let raw = |body: String| {
        Api::answer(
            api.request(Method::POST, "/api/mcp").header("content-type", "application/json").body(body),
        )
    };
    assert_eq!(refusal(raw("{".into()).await), (400, -32700));
    assert_eq!(refusal(raw("[".repeat(100_000)).await), (400, -32700));
    assert_eq!(refusal(raw(" ".repeat(1024 * 1024 + 1)).await), (413, -32600));
}

#[tokio::test]
async fn wrong_arguments_are_all_named_and_no_value_is_repeated() {
    let installation = Installation::new();
    let mut client = installation.mcp(&[]);
    let answer = client
        .rpc("tools/call", call("type_text", json!({"reff": "e1", "text": ["hunter2"], "submit": 1})))
        .await;
    let (error, message) = (&answer["error"], answer["error"]["message"].as_str().unwrap());
    assert_eq!((&error["code"], &error["data"]["code"]), (&json!(-32602), &json!("MCP_ARG_UNKNOWN")));
    assert_eq!(
        error["data"]["valid_keys"],
        json!(["handle", "ref", "text", "submit", "expect", "idempotencyKey"])
    );
    assert!(
        ["\"reff\"", "valid: handle, ref", "text: ", "submit: "].iter().all(|it| message.contains(it)),
        "{message}"
    );
    assert!(!message.contains("hunter2") && error["data"]["server_version"].is_string());

    for (tool, arguments, words) in [
        ("tap", json!({"ref": "e1", "x": 3}), "either ref"),
        ("tap", json!({"ref": "Buy"}), "not one from a snapshot"),
        ("tap", json!({"ref": "e1", "expect": " "}), "expect: "),
        ("wait_for", json!({}), "exactly one"),
        ("fill_form", json!({"fields": [{"ref": "e1", "valeu": "x"}]}), "fields.0"),
        ("run_steps", json!({"steps": [{"tool": "run_script", "input": {"script": "1"}}]}), "steps.0.tool"),
        (
            "run_steps",
            json!({"steps": [{"tool": "snapshot"}, {"tool": "tap", "input": {"handle": "h"}}]}),
            "steps.1.input",
        ),
    ] {
        let error = client.rpc("tools/call", call(tool, arguments)).await["error"].take();
        assert!(error["code"] == -32602 && error["message"].as_str().unwrap().contains(words), "{error}");
    }
    // These are well formed, so they get as far as the missing handle.
    client
        .tool("scroll", json!({"direction": " Down", "ref": "[E12]", "until": null}))
        .await
        .is("handle_required");
    client.tool("tap", json!({"deviceId": "browser-1", "ref": "e1"})).await.is("handle_required");
    client.tool("snapshot", json!({})).await.is("handle_required");
    client.tool("tap", json!({"handle": "h_made_up", "ref": "e1"})).await.is("handle_invalid");
    client.tool("snapshot", json!({"deviceId": "pixel-9"})).await.is("device_not_found");
}

#[tokio::test]
async fn stdio_survives_lines_that_are_not_messages() {
    let installation = Installation::new();
    let mut client = installation.mcp(&[]);
    assert_eq!(client.exchange("\r\n\nnot json\r").await["error"]["code"], -32700);
    assert_eq!(client.exchange(&"x".repeat(3 * 1024 * 1024)).await["error"]["code"], -32600);
    let notice = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
    let answer =
        client.exchange(&format!("{notice}\n{}", r#"{"jsonrpc":"2.0","id":"a","method":"ping"}"#)).await;
    assert_eq!(answer, json!({"jsonrpc": "2.0", "id": "a", "result": {}}));
}

#[tokio::test]
async fn tool_lists_stay_small_and_mark_what_is_dangerous() {
    for (kinds, most_bytes) in [("all", 24_000), ("browser", 18_000), ("phone", 21_000)] {
        let installation = Installation::new();
        let _server = installation.serve(&["--tools", kinds]).await;
        let list = installation.mcp(&["--tools", kinds]).rpc("tools/list", json!({})).await["result"].take();
        assert!(list.to_string().len() <= most_bytes, "{kinds}: {}", list.to_string().len());
        let tools = list["tools"].as_array().unwrap();
        let has = |name: &str| tools.iter().any(|tool| tool["name"] == name);
        assert_eq!((has("hover"), has("open_app")), (kinds != "phone", kinds != "browser"));
        for tool in tools {
            let is_dangerous =
                ["remove_app", "delete_profile", "run_script"].contains(&tool["name"].as_str().unwrap());
            assert_eq!(tool["_meta"]["anthropic/requiresUserInteraction"] == true, is_dangerous, "{tool}");
            assert_eq!(tool["inputSchema"]["additionalProperties"], false);
        }
    }
}

#[tokio::test]
async fn the_version_is_everywhere_that_a_client_may_look() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let api = installation.api(&server, &[]).await;
    let started = api.rpc("initialize", json!({"protocolVersion": "2025-06-18"})).await.1["result"].take();
    let version = &started["serverInfo"]["version"];
    assert_eq!(started["protocolVersion"], "2025-06-18");
    assert!(installation.print(&["--version"]).await.contains(version.as_str().unwrap()));
    assert_eq!(server.anonymous().get("/api/mcp").await.1["serverInfo"]["version"], *version);
    let result = api.rpc("tools/call", call("list_devices", json!({}))).await.1["result"].take();
    assert_eq!((&result["server_version"], &result["_meta"]["server_version"]), (version, version));
    assert!(
        result["content"][0]["text"]
            .as_str()
            .unwrap()
            .lines()
            .next()
            .unwrap()
            .contains(version.as_str().unwrap())
    );
}

#[tokio::test]
async fn batches_streams_and_the_rate_limit_follow_the_contract() {
    let installation = Installation::new();
    let server = installation.serve(&["--rate-limit", "5"]).await;
    let api = installation.api(&server, &[]).await;
    let ping = |id: u32| json!({"jsonrpc": "2.0", "id": id, "method": "ping"});
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let answers = api.post("/api/mcp", json!([ping(1), notice, ping(2)])).await.1;
    assert_eq!(json!([answers[0]["id"], answers[1]["id"], answers[2]]), json!([1, 2, null]));
    assert_eq!(api.post("/api/mcp", notice).await.0, 202);

    let stream =
        |method| api.request(method, "/api/mcp").header("accept", "text/event-stream").json(&ping(3)).send();
    assert_eq!(stream(Method::GET).await.unwrap().status(), 405);
    let last = stream(Method::POST).await.unwrap();
    assert_eq!(last.headers()["x-ratelimit-remaining"], "0");
    assert!(last.text().await.unwrap().starts_with("event: message\ndata: {"));
    let refused = stream(Method::POST).await.unwrap();
    assert!(refused.status() == 429 && refused.headers().contains_key("retry-after"));
    let other = installation.api_of_new(&server, "bob@example.com", &[]).await;
    assert_eq!(other.post("/api/mcp", ping(4)).await.0, 200);
}

#[tokio::test]
async fn a_modern_request_is_held_to_its_headers() {
    const MODERN: &str = "2026-07-28";
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let api = installation.api(&server, &[]).await;
    let send = |version: &str, method: &str, headers: &[(&str, &str)]| {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"name": "list_devices", "_meta": meta}});
        let request = api.request(Method::POST, "/api/mcp").json(&body);
        Api::answer(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)))
    };
    let headers = |version, method| {
        [
            ("mcp-protocol-version", version),
            ("mcp-method", method),
            ("mcp-name", "=?base64?bGlzdF9kZXZpY2Vz?="),
        ]
    };
    assert_eq!(refusal(api.rpc("server/discover", json!({})).await), (400, -32602));
    assert_eq!(refusal(send(MODERN, "tools/list", &[]).await), (400, -32020));
    assert_eq!(
        refusal(send("2099-01-01", "tools/list", &headers("2099-01-01", "tools/list")).await),
        (400, -32022)
    );
    assert_eq!(refusal(send(MODERN, "tools/call", &headers(MODERN, "tools/call")[..2]).await), (400, -32020));
    assert_eq!(refusal(send(MODERN, "ping", &headers(MODERN, "ping")).await), (404, -32601));
    assert_eq!(
        send(MODERN, "tools/call", &headers(MODERN, "tools/call")).await.1["result"]["resultType"],
        "complete"
    );
    assert_eq!(
        send(MODERN, "server/discover", &headers(MODERN, "server/discover")).await.1["result"]["cacheScope"],
        "private"
    );
}
