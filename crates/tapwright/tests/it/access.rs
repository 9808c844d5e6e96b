//! Who may call what. Every route and every tool has a row, and is called by every kind of caller.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tapwright_engine::{Addressing, all_tools};
use tapwright_testkit::phone::TestPhones;

use crate::support::oauth::Flow;
use crate::support::{Answer, Api, Installation, Server};

/// Callers by their letter: nobody, viewer, member, admin and owner (signed in), an admin's key, the
/// same read-only, a read-only grant, and the signed-in owner of another organisation.
const CALLERS: &str = "nvmaokrgx";
const EVERYONE: &str = CALLERS;
const KNOWN: &str = "vmaokrx";
const WRITERS: &str = "maokx";
const PEOPLE: &str = "vmaox";

/// A route, the callers that it lets through, and a body. What they get then is other tests' matter,
/// except that `x` must never find the first organisation's `{device}` or `{person}`.
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET /v1/auth/options", EVERYONE, ""),
    ("POST /v1/auth/login", EVERYONE, "{}"),
    ("GET /v1/auth/me", KNOWN, ""),
    ("POST /v1/auth/token", PEOPLE, ""),
    ("POST /v1/auth/password", PEOPLE, "{}"),
    ("GET /v1/people", KNOWN, ""),
    ("POST /v1/people", "aox", r#"{"email": "not one"}"#),
    ("GET /v1/people/{person}", KNOWN, ""),
    ("PATCH /v1/people/{person}", "aox", r#"{"role": "member"}"#),
    ("GET /v1/keys", PEOPLE, ""),
    ("POST /v1/keys", PEOPLE, "{}"),
    ("GET /v1/keys/{id}", PEOPLE, ""),
    ("DELETE /v1/keys/{id}", PEOPLE, ""),
    ("GET /v1/grants", PEOPLE, ""),
    ("DELETE /v1/grants/{id}", PEOPLE, ""),
    ("POST /v1/tools/{name}", KNOWN, ""),
    ("GET /v1/devices", KNOWN, ""),
    ("GET /v1/devices/{device}", KNOWN, ""),
    ("PATCH /v1/devices/{device}", WRITERS, r#"{"name": "Mine"}"#),
    ("GET /v1/devices/{device}/screen", KNOWN, ""),
    ("GET /v1/profiles", KNOWN, ""),
    ("POST /v1/profiles", WRITERS, r#"{"name": "Work"}"#),
    ("GET /v1/profiles/{device}", KNOWN, ""),
    ("DELETE /v1/profiles/{device}", WRITERS, ""),
    ("POST /v1/phones/pair", "aok", r#"{"address": "", "code": ""}"#),
    ("POST /v1/phones/connect", "aok", r#"{"address": ""}"#),
    ("POST /v1/phones/ios", "aok", r#"{"url": ""}"#),
    ("DELETE /v1/phones/ios?url=", "aok", ""),
    ("GET /v1/artifacts", KNOWN, ""),
    ("POST /v1/artifacts?name=a.txt", WRITERS, "text"),
    ("GET /v1/artifacts/{id}", KNOWN, ""),
    ("DELETE /v1/artifacts/{id}", WRITERS, ""),
    ("GET /v1/artifacts/{id}/content", KNOWN, ""),
    ("GET /v1/frames/{id}", KNOWN, ""),
    ("GET /v1/receipts", KNOWN, ""),
    ("GET /v1/receipts/{id}", KNOWN, ""),
    ("GET /v1/jobs", KNOWN, ""),
    ("GET /v1/jobs/{id}", KNOWN, ""),
    ("POST /v1/copilot", PEOPLE, "{}"),
    ("POST /v1/copilot/commands", PEOPLE, "{}"),
    ("GET /v1/copilot/threads", PEOPLE, ""),
    ("GET /v1/copilot/threads/{id}", PEOPLE, ""),
    ("PATCH /v1/copilot/threads/{id}", PEOPLE, "{}"),
    ("DELETE /v1/copilot/threads/{id}", PEOPLE, ""),
    ("GET /v1/copilot/threads/{id}/stream", PEOPLE, ""),
    ("GET /v1/copilot/{id}/stream", PEOPLE, ""),
    ("GET /v1/allowance", KNOWN, ""),
    ("GET /metrics", "aokr", ""),
    // These end what the rows above need.
    ("DELETE /v1/people/{person}", "aox", ""),
    ("POST /v1/auth/logout", PEOPLE, ""),
    ("POST /v1/auth/logout-everywhere", PEOPLE, ""),
];

const LOOKS: bool = false;
const CHANGES: bool = true;

/// A tool, whether it needs `mcp:write`, and valid arguments of its own.
const TOOLS: &[(&str, bool, &str)] = &[
    ("list_devices", LOOKS, "{}"),
    ("snapshot", LOOKS, "{}"),
    ("screenshot", LOOKS, "{}"),
    ("read_text", LOOKS, "{}"),
    ("wait_for", LOOKS, r#"{"text": "x"}"#),
    ("list_apps", LOOKS, "{}"),
    ("read_logs", LOOKS, "{}"),
    ("list_artifacts", LOOKS, "{}"),
    ("read_artifact", LOOKS, r#"{"artifactId": "x"}"#),
    ("list_receipts", LOOKS, "{}"),
    ("list_runs", LOOKS, "{}"),
    ("list_schedules", LOOKS, "{}"),
    ("acquire_device", CHANGES, "{}"),
    ("release_device", CHANGES, "{}"),
    ("cancel_run", CHANGES, r#"{"run": "x"}"#),
    ("tap", CHANGES, r#"{"ref": "e1"}"#),
    ("long_press", CHANGES, r#"{"ref": "e1"}"#),
    ("hover", CHANGES, r#"{"ref": "e1"}"#),
    ("swipe", CHANGES, r#"{"ref": "e1", "toRef": "e2"}"#),
    ("scroll", CHANGES, r#"{"direction": "down"}"#),
    ("type_text", CHANGES, r#"{"text": "x"}"#),
    ("fill_form", CHANGES, r#"{"fields": [{"ref": "e1", "value": "x"}]}"#),
    ("press_key", CHANGES, r#"{"key": "x"}"#),
    ("open_app", CHANGES, r#"{"app": "x"}"#),
    ("close_app", CHANGES, r#"{"app": "x"}"#),
    ("open_page", CHANGES, r#"{"url": "x"}"#),
    ("navigate", CHANGES, r#"{"to": "back"}"#),
    ("switch_tab", CHANGES, r#"{"tab": "x"}"#),
    ("close_tab", CHANGES, "{}"),
    ("answer_dialog", CHANGES, r#"{"accept": true}"#),
    ("upload_file", CHANGES, r#"{"artifactId": "x"}"#),
    ("set_device", CHANGES, r#"{"touch": true}"#),
    ("send_sms", CHANGES, r#"{"to": "1", "text": "x"}"#),
    ("run_steps", CHANGES, r#"{"steps": [{"tool": "snapshot"}]}"#),
    ("create_profile", CHANGES, r#"{"name": "x"}"#),
    ("install_app", CHANGES, r#"{"artifactId": "x"}"#),
    ("start_run", CHANGES, r#"{"goal": "x"}"#),
    ("resume_run", CHANGES, r#"{"run": "x"}"#),
    ("create_schedule", CHANGES, r#"{"goal": "x", "cron": "0 0 1 1 *", "timeZone": "UTC"}"#),
    ("delete_schedule", CHANGES, r#"{"schedule": "x"}"#),
    ("remove_app", CHANGES, r#"{"app": "x"}"#),
    ("delete_profile", CHANGES, "{}"),
    ("run_script", CHANGES, r#"{"script": "1"}"#),
];

struct World {
    server: Server,
    installation: Installation,
    _phones: TestPhones,
}

impl World {
    async fn new() -> Self {
        let (installation, phones) = (Installation::new(), TestPhones::start(0).await);
        let mut command = installation.command(&[
            "serve",
            "--listen",
            "127.0.0.1:0",
            "--tools",
            "all",
            "--rate-limit",
            "9999",
        ]);
        let server = Server::start(command.envs(phones.env())).await;
        for (letter, role, org) in [
            ('v', "viewer", "Home"),
            ('m', "member", "Home"),
            ('a', "admin", "Home"),
            ('o', "owner", "Home"),
            ('x', "owner", "Other"),
        ] {
            installation
                .print(&["person", "add", &format!("{letter}@example.com"), "--role", role, "--org", org])
                .await;
        }
        Self { server, installation, _phones: phones }
    }

    async fn caller(&self, letter: char) -> Api {
        let (installation, server) = (&self.installation, &self.server);
        match letter {
            'n' => server.anonymous(),
            'k' => installation.api(server, &["--person", "a@example.com"]).await,
            'r' => installation.api(server, &["--person", "a@example.com", "--read-only"]).await,
            'g' => server.with_token(
                &Flow::register(server, "Agent", &installation.sign_in(server, "a@example.com").await)
                    .await
                    .connect("")
                    .await,
            ),
            _ => installation.sign_in(server, &format!("{letter}@example.com")).await,
        }
    }
}

#[tokio::test]
async fn each_route_lets_through_exactly_the_callers_of_its_row() {
    let world = World::new().await;
    let described = world.server.anonymous().get("/openapi.json").await.1["paths"].take();
    let methods = |(path, item): (&String, &Value)| {
        Vec::from_iter(item.as_object().unwrap().keys().map(|it| format!("{} {path}", it.to_uppercase())))
    };
    let plain = |route: &str| {
        route.split('?').next().unwrap().replace("{device}", "{id}").replace("{person}", "{id}")
    };
    let rows: BTreeSet<_> = ROUTES.iter().map(|(route, ..)| plain(route)).collect();
    assert_eq!(
        described.as_object().unwrap().iter().flat_map(methods).collect::<BTreeSet<_>>(),
        rows,
        "each route needs a row"
    );

    let (operator, mut wrong) =
        (world.installation.sign_in(&world.server, "owner@localhost").await, Vec::new());
    for letter in CALLERS.chars() {
        let person = operator
            .post("/v1/people", json!({"email": format!("target-{letter}@example.com")}))
            .await
            .1["person"]["id"]
            .take();
        let mut caller = world.caller(letter).await;
        for (route, admitted, body) in ROUTES {
            if route.ends_with("everywhere") {
                caller = world.caller(letter).await;
            }
            let (method, template) = route.split_once(' ').unwrap();
            let path = template
                .replace("{device}", "browser-1")
                .replace("{person}", person.as_str().unwrap())
                .replace(['{', '}'], "");
            let request =
                caller.request(method.parse().unwrap(), &path).header("content-type", "application/json");
            let status = Api::answer(request.body(*body)).await.0;
            let is_right = match (admitted.contains(letter), letter) {
                (false, 'n' | 'g') => status == 401,
                (false, _) => status == 403,
                (true, 'x') if template.contains("{device}") || template.contains("{person}") => {
                    status == 404
                }
                (true, _) => ![401, 403, 500].contains(&status),
            };
            wrong.extend((!is_right).then(|| format!("{route} gave {status} to {letter}")));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[tokio::test]
async fn each_tool_needs_the_scope_of_its_row_and_nobody_elses_lease_or_device() {
    let world = World::new().await;
    let rows: BTreeSet<_> = TOOLS.iter().map(|(name, ..)| *name).collect();
    assert_eq!(
        all_tools().iter().map(|tool| tool.name).collect::<BTreeSet<_>>(),
        rows,
        "each tool needs a row"
    );
    let holder = world.installation.api(&world.server, &[]).await;
    let lease = holder.tool("acquire_device", json!({"deviceId": "browser-1"})).await.is("none");

    let mut wrong = Vec::new();
    for letter in CALLERS.chars() {
        let caller = world.caller(letter).await;
        for (tool, (name, changes, own)) in
            TOOLS.iter().map(|row| (tapwright_engine::Tool::named(row.0).unwrap(), row))
        {
            let mut arguments: Value = serde_json::from_str(own).unwrap();
            let takes = |key| tool.schema(Addressing::Handles)["properties"].get(key).is_some();
            let (key, value, fault) = match letter {
                'x' if takes("deviceId") => ("deviceId", "browser-1", Some("device_not_found")),
                _ if takes("handle") => ("handle", lease.get("handle"), Some("handle_invalid")),
                _ => ("deviceId", "browser-1", None),
            };
            if takes(key) {
                arguments[key] = value.into();
            }
            let (status, body) = match PEOPLE.contains(letter) {
                true => caller.post(&format!("/v1/tools/{name}"), arguments).await,
                false => caller.rpc("tools/call", json!({"name": name, "arguments": arguments})).await,
            };
            let answer = body["output"]["text"]
                .as_str()
                .or(body["result"]["content"][0]["text"].as_str())
                .map(Answer::parse);
            let is_right = match letter {
                'n' => status == 401,
                'v' | 'r' | 'g' if *changes => status == 403,
                _ => answer.is_some_and(|answer| fault.is_none_or(|code| answer.outcome() == code)),
            };
            wrong.extend((!is_right).then(|| format!("{name} gave {status} {body} to {letter}")));
        }
    }
    assert_eq!(wrong, [""; 0]);
}
