//! Acting exactly once, and knowing afterwards what happened. The site's record is the judge.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;
use tapwright_testkit::site::Resource;

use crate::support::{Visit, eventually};

const SHOP: &str = "<h1>Shop</h1>
    <label>Name <input></label> <label>Password <input type=password></label>
    <button onclick=\"note('paid'); out.textContent = 'Thank you'\">Pay</button>
    <button disabled>Refund</button>
    <button onclick=\"note('sent'); fetch('/slow')\">Send</button>
    <p id=out role=status></p>";

#[tokio::test]
async fn a_key_acts_once_however_it_is_repeated() {
    let visit = Visit::start(SHOP, &[]).await;
    let pay = json!({"ref": visit.reference("Pay"), "idempotencyKey": "order-1"});
    let answers = futures_util::future::join_all((0..8).map(|_| visit.tool("tap", pay.clone()))).await;
    assert!(
        answers.iter().all(|answer| *answer == answers[0]) && answers[0].outcome() == "confirmed",
        "{answers:#?}"
    );
    let other = visit
        .tool("tap", json!({"ref": visit.reference("Send"), "idempotencyKey": "order-1"}))
        .await
        .is("tool_failed");
    assert!(other.get("message").contains(answers[0].get("receipt")));

    visit
        .tool("tap", json!({"ref": visit.reference("Refund"), "idempotencyKey": "again"}))
        .await
        .is("element_disabled");
    visit.tool("press_key", json!({"key": "Escape", "idempotencyKey": "again"})).await.is("confirmed");

    let visit = visit.restart(Signal::KILL).await;
    assert_eq!(visit.tool("tap", pay).await, answers[0]);
    assert_eq!(visit.site.take_notes(), ["paid"]);
}

#[tokio::test]
async fn a_server_killed_mid_action_leaves_a_possible_receipt_and_no_browser() {
    let visit = Visit::start(SHOP, &[]).await;
    visit.site.serve("/slow", Resource::page("").after(Duration::from_secs(60)));
    let send = json!({"handle": visit.page.get("handle"), "ref": visit.reference("Send"), "expect": "never", "idempotencyKey": "k"});
    let cut_off = tokio::spawn(visit.api.request(reqwest::Method::POST, "/v1/tools/tap").json(&send).send());
    eventually("the page has acted", async || !visit.site.received("/slow").is_empty()).await;
    let visit = visit.restart(Signal::KILL).await;
    assert!(cut_off.await.unwrap().is_err());

    let receipts = visit.api.get("/v1/receipts").await.1["receipts"].take();
    let told: Vec<_> =
        receipts.as_array().unwrap().iter().map(|it| json!([it["tool"], it["effect"]])).collect();
    assert_eq!(told, [json!(["tap", "possible"]), json!(["open_page", "confirmed"])]);
    let repeat = visit.api.tool("tap", send).await.is("effect_unknown");
    assert_eq!((&repeat.header["retryable"], &repeat.header["receipt"]), (&json!(false), &receipts[0]["id"]));
    assert_eq!(visit.site.take_notes(), ["sent"]);
}

#[tokio::test]
async fn ctrl_c_lets_the_action_under_way_finish_and_answer() {
    let visit = Visit::start(SHOP, &[]).await;
    visit.site.serve("/slow", Resource::page("").after(Duration::from_secs(1)));
    let (api, send) =
        (visit.api.clone(), json!({"handle": visit.page.get("handle"), "ref": visit.reference("Send")}));
    let answer = tokio::spawn(async move { api.tool("tap", send).await });
    eventually("the page has acted", async || !visit.site.received("/slow").is_empty()).await;
    let visit = visit.restart(Signal::INT).await;
    let receipt = format!("/v1/receipts/{}", answer.await.unwrap().is("confirmed").get("receipt"));
    assert_eq!(visit.api.get(&receipt).await.1["effect"], "confirmed");
}

#[tokio::test]
async fn repeating_a_confirmed_fault_only_reads_the_screen() {
    let visit = Visit::start(SHOP, &["--expect-timeout-ms", "200"]).await;
    let pay = json!({"ref": visit.reference("Pay"), "expect": "Shipped"});
    let first = visit.tool("tap", pay.clone()).await.is("expectation_unmet");
    assert_eq!(
        json!([first.get("effect"), first.get("phase"), first.header["retryable"]]),
        json!(["confirmed", "observation", true])
    );
    for _ in 0..2 {
        let repeat = visit.tool("tap", pay.clone()).await.is("expectation_unmet");
        assert!(
            repeat.get("message").contains("already happened") && repeat.observation.contains("Thank you"),
            "{repeat:?}"
        );
        assert_eq!(repeat.get("receipt"), first.get("receipt"));
    }
    assert_eq!(visit.site.take_notes(), ["paid"]);

    // After a look, the same call is a decision to act again.
    visit.tool("snapshot", json!({})).await;
    visit.tool("tap", pay).await.is("expectation_unmet");
    visit.tool("tap", json!({"ref": visit.reference("Pay"), "expect": "thank YOU"})).await.is("confirmed");
    assert_eq!(visit.site.take_notes(), ["paid", "paid"]);
}

#[tokio::test]
async fn steps_stop_at_the_first_failure_and_say_which_landed() {
    let visit = Visit::start(SHOP, &[]).await;
    let tap = |name| json!({"tool": "tap", "input": {"ref": visit.reference(name)}});
    let run = async |steps| visit.tool("run_steps", json!({"steps": steps})).await;
    run(json!([{"tool": "snapshot"}, tap("Refund"), tap("Pay")])).await.is("element_disabled");
    assert_eq!(visit.site.take_notes(), [""; 0]);

    let partial = run(json!([tap("Pay"), tap("Refund"), tap("Send")])).await.is("partial_effect");
    assert!(
        partial.get("message").starts_with("Steps that landed: 1. Step 2 (tap) failed with element_disabled"),
        "{partial:?}"
    );
    assert_eq!((partial.get("effect"), visit.site.take_notes()), ("partial", vec!["paid".to_owned()]));

    let all = visit
        .tool("run_steps", json!({"steps": [tap("Send"), tap("Pay")], "expect": "Thank you"}))
        .await
        .is("confirmed");
    assert!(all.observation.contains("step 2 tap effect=\"confirmed\""), "{all:?}");
    assert_eq!(visit.site.take_notes(), ["sent", "paid"]);
}

#[tokio::test]
async fn a_password_is_in_no_answer_and_nowhere_in_the_database() {
    const PASSWORD: &str = "hunter2-hunter2";
    let visit = Visit::start(SHOP, &[]).await;
    let (name, password) = (visit.reference("Name"), visit.reference("Password"));
    let typing = json!({"ref": password, "text": PASSWORD});
    for (tool, arguments) in [
        ("type_text", typing.clone()),
        ("type_text", json!({"text": PASSWORD})),
        ("type_text", json!({"ref": "e999999", "text": PASSWORD})),
        (
            "fill_form",
            json!({"fields": [{"ref": name, "value": "Bob"}, {"ref": password, "value": PASSWORD}]}),
        ),
        ("run_steps", json!({"steps": [{"tool": "type_text", "input": typing}]})),
        ("snapshot", json!({})),
        ("type_text", json!({"ref": name, "text": "Ann Lee"})),
    ] {
        assert!(!format!("{:?}", visit.tool(tool, arguments).await).contains(PASSWORD), "{tool}");
    }
    let stored = ["tapwright.db", "tapwright.db-wal"]
        .map(|file| std::fs::read(visit.installation.data().join(file)).unwrap());
    let stored = String::from_utf8_lossy(&stored.concat()).into_owned();
    assert!(stored.contains("Ann Lee") && !stored.contains(PASSWORD));
    assert_eq!(visit.api.get("/v1/receipts?limit=1").await.1["receipts"][0]["arguments"]["text"], "Ann Lee");
}
