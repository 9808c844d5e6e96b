use std::time::Duration;

use tapwright_core::FaultCode;
use tapwright_device::{Input, LogSource, Query};
use tapwright_testkit::site::Resource;

use crate::rig::{Rig, eventually};

const BUSY_BY_ITSELF: &str = "<script>
    setInterval(() => fetch('/never'), 2000); (function poll() { fetch('/data').then(() => setTimeout(poll, 30)) })();
    (function draw() { document.body.style.color = `hsl(${performance.now()} 50% 30%)`; requestAnimationFrame(draw) })()</script>";

fn answer(accept: bool, text: Option<&str>) -> Input {
    Input::AnswerDialog { accept, text: text.map(Into::into) }
}

fn slow(millis: u64) -> Resource {
    Resource::new("text/javascript", "0").after(Duration::from_millis(millis))
}

#[tokio::test]
async fn the_answer_waits_for_what_the_click_caused_and_not_for_the_page_s_own_work() {
    let mut rig = Rig::new().await;
    rig.site.serve("/data", slow(100));
    rig.site.serve("/module", slow(100));
    rig.site.serve("/never", slow(600_000));
    let causes = [
        "setTimeout(done, 300)",
        "fetch('/data').then(it => it.text()).then(() => requestAnimationFrame(done))",
        "(async () => { await fetch('/data'); await new Promise(it => setTimeout(it, 50)); await fetch('/data'); done() })()",
        "const it = new XMLHttpRequest(); it.open('GET', '/data'); it.onload = () => setTimeout(done, 50); it.send()",
        "const { port1, port2 } = new MessageChannel(); port1.onmessage = () => setTimeout(done, 50); port2.postMessage(0)",
        "import('/module').then(done)",
        "indexedDB.open('shop').onsuccess = done",
        "out.style.transition = 'opacity .2s'; out.ontransitionend = done; out.style.opacity = .5",
        "out.style.width = '200px'",
        "let ticks = 0; const it = setInterval(() => ++ticks === 8 && (clearInterval(it), done()), 13)",
        "let frames = 0; (function next() { ++frames < 6 ? requestAnimationFrame(next) : done() })()",
        "(function again() { setTimeout(again, 100) })(); setInterval(() => 0, 10); done()",
    ];
    let button = |(at, cause)| {
        format!("<button onclick=\"done = () => out.innerText = 'Result {at}'; {cause}\">Cause {at}</button>")
    };
    let buttons: String = causes.iter().enumerate().map(button).collect();
    rig.open(&format!("{buttons}<p id=out>Nothing</p>{BUSY_BY_ITSELF}
        <script>new ResizeObserver(([it]) => it.contentRect.width === 200 && setTimeout(done, 50)).observe(out)</script>")).await;
    for at in 0..causes.len() {
        rig.tap(&format!("Cause {at}"))
            .await
            .landed()
            .has(&format!("+ text \"Result {at}\""))
            .lacks("pending");
    }
    rig.end().await;
}

#[tokio::test]
async fn navigation_is_awaited_and_what_outlasts_the_deadline_is_named() {
    let mut rig = Rig::new().await;
    rig.site.serve("/data", Resource::new("text/plain", "Loaded late").after(Duration::from_millis(100)));
    let thanks =
        "Thanks<script>fetch('/data').then(it => it.text()).then(it => document.body.append(it))</script>";
    rig.site.serve("/order", Resource::page(thanks).after(Duration::from_millis(700)));
    rig.site.serve("/never", slow(600_000));
    rig.site.serve("/empty", Resource::page("").status(204));
    let page = "<form method=post action=/order><button>Order</button></form><a href=/empty>Nowhere</a><a href=/never>Stall</a>
        <button onclick=fetch('/never')>Ask</button><button onclick=\"setTimeout(() => location = '/order', 100)\">Later</button>";
    for name in ["Order", "Later"] {
        rig.open(page).await;
        rig.tap(name).await.landed().has("Loaded late");
    }
    assert_eq!(rig.site.received("/order").len(), 2);
    rig.open(page).await;
    rig.tap("Nowhere").await.landed().lacks("pending");
    rig.timeout_ms = 2000;
    let pending = format!("! pending \"GET {}\"", rig.site.url("/never"));
    rig.tap("Ask").await.landed().has(&pending);
    rig.tap("Stall").await.fails(FaultCode::SnapshotFailed).has(&pending);
    rig.go(&rig.site.url("/never")).await.fails(FaultCode::NavigationFailed);
    rig.timeout_ms = 30_000;
    rig.open("Again").await.has("Again");
    rig.end().await;
}

#[tokio::test]
async fn dialogs_are_reported_and_block_until_answered() {
    let mut rig = Rig::new().await;
    rig.open(
        "<button onclick=\"note(confirm('Sure?')); note(prompt('Name?', 'Ann')); setTimeout(() => this.after('Over'), 50)\">Ask</button>
        <select aria-label=Size onchange=alert(value)><option>S<option>M</select>",
    )
    .await;
    rig.act(answer(true, None)).await.fails(FaultCode::ToolFailed);
    rig.tap("Ask").await.landed().has("! dialog \"Sure?\" type=\"confirm\"");
    rig.tap("Ask").await.fails(FaultCode::DialogOpen).has("Sure?");
    rig.press("Enter").await.fails(FaultCode::DialogOpen);
    rig.act(answer(false, None)).await.landed().has("! dialog \"Name?\" type=\"prompt\" default=\"Ann\"");
    rig.act(answer(true, Some("Bob"))).await.landed().has("Over");
    rig.noted(&["false", "Bob"]);
    rig.fill(&[("Size", "M")]).await.landed().has("! dialog \"M\"");
    rig.act(answer(true, None)).await.landed();

    rig.open("<script>alert('Hello')</script>Loaded").await.has("! dialog \"Hello\"");
    rig.act(answer(true, None)).await.landed().has("Loaded");
    rig.end().await;
}

#[tokio::test]
async fn a_page_that_asks_before_it_is_left_is_left_only_on_a_yes() {
    let mut rig = Rig::new().await;
    let next = rig.site.page("/next", "Arrived");
    rig.open("<a href=/next>Leave</a><script>onbeforeunload = (event) => event.preventDefault()</script>")
        .await;
    rig.tap("Leave").await.landed().has("type=\"beforeunload\"");
    rig.act(answer(false, None)).await.landed();
    rig.act(Input::CloseTab { tab: None }).await.fails(FaultCode::DialogOpen);
    rig.act(answer(false, None)).await.landed();
    rig.go(&next).await.fails(FaultCode::DialogOpen);
    assert!(rig.site.received("/next").is_empty());
    rig.act(answer(true, None)).await.landed().has("Arrived");
    rig.end().await;
}

#[tokio::test]
async fn new_tabs_are_announced_and_can_be_worked_and_closed() {
    let mut rig = Rig::new().await;
    rig.site.page("/help", "<title>Help</title><button onclick=\"note('allowed'); opener?.done(); window.close()\">Allow</button>");
    let help = rig.site.cross_site_url("/help");
    rig.open(&format!(
        "<a href={help} target=_blank>Link</a><button onclick=window.open('/help','','width=400')>Popup</button>
        <button onclick=\"window.open().document.write('<button onclick=opener.note(1)>Written</button>')\">Write</button>
        <script>done = () => document.body.append('Signed in')</script>"
    ))
    .await;
    let switch = |tab: &str| Input::SwitchTab { tab: tab.into() };
    rig.tap("Link").await.landed().has(&format!("! tab \"opened\" id=\"t2\" url=\"{help}\""));
    rig.tap("Popup").await.landed().has("id=\"t3\"");
    rig.act(switch("t3")).await.landed().has("tab=\"t3\"");
    rig.tap("Allow").await.landed().has("! tab \"closed\" id=\"t3\"").has("Signed in");
    rig.tap("Write").await.landed().has("id=\"t4\"");
    rig.act(switch("T4")).await.landed();
    rig.tap("Written").await.landed();
    rig.noted(&["allowed", "1"]);
    rig.act(switch("t3")).await.fails(FaultCode::ToolFailed).has(&format!("t2 {help}"));
    rig.act(Input::CloseTab { tab: None }).await.landed().has("Signed in");
    rig.act(Input::CloseTab { tab: Some("t2".into()) }).await.landed().has("! tab \"closed\" id=\"t2\"");
    rig.act(Input::OpenPage { url: help, new_tab: true }).await.landed().has("tab=\"t5\"");
    rig.query(Query::Screenshot { of: None, full_page: false }).await.ok();
    for _ in 0..2 {
        rig.act(Input::CloseTab { tab: None }).await.landed();
    }
    rig.snapshot().await.ok().has("about:blank").lacks("restarted");
    rig.end().await;
}

#[tokio::test]
async fn errors_and_failed_requests_come_with_the_answer_and_stay_in_the_logs() {
    let mut rig = Rig::new().await;
    rig.site.serve("/service.js", slow(0));
    rig.site.serve(
        "/api",
        Resource::new("application/json", r#"{"error":"sold out"}"#)
            .status(500)
            .header("set-cookie", "sid=cookie99"),
    );
    rig.open(
        "<button onclick=\"console.log('saving', {id: 7}); fetch('/api', {method: 'POST', body: 'mug=1', headers: {authorization: 'key99'}})
          .then(it => it.json()).then(it => it.missing.field)\">Save</button>
        <script>new Worker(window.URL.createObjectURL(new Blob(['postMessage(1)']))).onmessage = () =>
          navigator.serviceWorker.register('/service.js').then(() => navigator.serviceWorker.ready).then(() => note('worker'))</script>",
    )
    .await;
    eventually(|| rig.site.take_notes() == ["worker"]).await;
    rig.tap("Save").await.landed().has("status=\"500\"").has("! console \"Uncaught (in promise) TypeError");
    rig.tap("Save").await.landed();
    assert_eq!(rig.site.received("/api")[1].cookies, "sid=cookie99");
    let logs = |source, find: Option<&str>, request: Option<&str>| Query::Logs {
        source,
        find: find.map(Into::into),
        request: request.map(Into::into),
    };
    rig.query(logs(Some(LogSource::Console), None, None))
        .await
        .has("console \"saving {id: 7}\"")
        .lacks("request");
    let listed = rig.query(logs(None, Some("API"), None)).await.has("status=500").lacks("saving");
    let requests: Vec<_> = listed.text.split('"').skip(3).step_by(6).collect();
    assert_eq!(requests.len(), 2, "{}", listed.text);
    for request in requests {
        rig.query(logs(None, None, Some(request)))
            .await
            .has("mug=1")
            .has("sold out")
            .lacks("cookie99")
            .lacks("key99");
    }
    rig.query(logs(None, None, Some("r99"))).await.fails(FaultCode::ToolFailed);
    rig.end().await;
}
