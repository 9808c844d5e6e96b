use std::path::Path;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rustix::process::{Pid, Signal, kill_process};
use tapwright_browser::{Config, find_chromium};
use tapwright_core::{Effect, FaultCode};
use tapwright_testkit::site::Resource;

use crate::rig::{CHANGES_BY_ITSELF, Rig, eventually, tap};

/// The processes of the browser that has this test's own folder, and their command lines.
fn processes(folder: &Path) -> Vec<(Pid, String)> {
    let listing =
        std::process::Command::new("ps").args(["axww", "-o", "pid=,command="]).output().unwrap().stdout;
    let profile = format!("--user-data-dir={}/", folder.display());
    let own = String::from_utf8_lossy(&listing)
        .lines()
        .filter(|line| line.contains(&profile))
        .map(str::to_owned)
        .collect::<Vec<_>>();
    let pid = |line: &str| Pid::from_raw(line.split_whitespace().next()?.parse().ok()?);
    own.into_iter().filter_map(|line| Some((pid(&line)?, line))).collect()
}

fn victims(rig: &Rig, only_tabs: bool) -> Vec<Pid> {
    let is_chosen =
        |line: &str| if only_tabs { line.contains("--type=renderer") } else { !line.contains("--type=") };
    processes(rig.folder.path()).into_iter().filter(|(_, line)| is_chosen(line)).map(|(pid, _)| pid).collect()
}

fn kill(victims: Vec<Pid>) {
    for pid in victims {
        let _ = kill_process(pid, Signal::KILL);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_death_around_a_click_never_gives_a_wrong_effect() {
    let (mut rig, mut random) = (Rig::new().await, StdRng::seed_from_u64(1));
    let page = "<button onclick=\"note('clicked'); setTimeout(() => note('settled'), 10)\">Buy</button>";
    rig.open(page).await;
    for round in 0..8 {
        let victims = victims(&rig, round % 2 == 0);
        let (worker, request) = (rig.worker.clone(), rig.action(tap(rig.the("Buy"))));
        let click = tokio::spawn(async move { worker.send(request).await });
        tokio::time::sleep(Duration::from_micros(random.random_range(0..30_000))).await;
        kill(victims.clone());
        let reply = click.await.unwrap();
        eventually(|| processes(rig.folder.path()).iter().all(|(pid, _)| !victims.contains(pid))).await;
        let mut told = reply.notices.iter().any(|notice| notice.kind() == "restarted");
        // A call that crosses the news of the death is refused, and the next one gets the fresh browser.
        for _ in 0..2 {
            told |= rig.snapshot().await.text.contains("! restarted");
        }
        assert!(told, "round {round}");
        match reply.effect() {
            Effect::None => rig.noted(&[]),
            Effect::Confirmed => rig.noted(&["clicked", "settled"]),
            _ => drop(rig.site.take_notes()),
        }
        rig.open(page).await;
    }
    rig.end().await;
}

#[tokio::test]
async fn a_death_before_the_page_has_settled_is_possible_and_a_sign_in_outlasts_it() {
    let mut rig = Rig::new().await;
    rig.site.serve("/slow", Resource::page("").after(Duration::from_secs(600)));
    let home = rig.site.serve("/home", Resource::page("<button onclick=fetch('/slow')>Buy</button>"));
    rig.go(&rig.site.serve("/in", Resource::page("In").header("set-cookie", "sid=1; HttpOnly")))
        .await
        .landed();
    let jar = rig.folder.path().join("cookies.json");
    eventually(|| std::fs::read_to_string(&jar).is_ok_and(|saved| saved.contains("sid"))).await;
    for (round, only_tabs) in [true, false].into_iter().enumerate() {
        rig.go(&home).await.landed();
        let (worker, request) = (rig.worker.clone(), rig.action(tap(rig.the("Buy"))));
        let click = tokio::spawn(async move { worker.send(request).await });
        eventually(|| rig.site.received("/slow").len() > round).await;
        kill(victims(&rig, only_tabs));
        assert_eq!(click.await.unwrap().fault.unwrap().code, FaultCode::TargetLost);
        rig.press("Enter").await.fails(FaultCode::StaleRef).has("! restarted");
    }
    rig.go(&home).await.landed();
    rig.script("localStorage.cart = 'mug'").await.landed();
    rig.worker.stop().await;
    eventually(|| processes(rig.folder.path()).is_empty()).await;
    rig.go(&home).await.landed().lacks("restarted");
    rig.script("localStorage.cart").await.has("mug");
    assert!(rig.site.received("/home").iter().all(|request| request.cookies == "sid=1"));
    rig.end().await;
}

#[tokio::test]
async fn an_endless_loop_costs_one_call_and_its_click_never_lands() {
    let mut rig = Rig::new().await;
    let hang = "for (;;);";
    let buy = "<button onclick=note('bought')>Buy</button>";
    for (page, code, noted) in [
        (format!("<p onmouseover='onmouseover = null; {hang}'>{buy}"), FaultCode::DeviceBusy, None),
        (format!("<p onclick='onclick = null; {hang}'>{buy}"), FaultCode::EffectUnknown, Some("bought")),
        (format!("{buy}{CHANGES_BY_ITSELF}"), FaultCode::DeviceBusy, None),
    ] {
        rig.timeout_ms = 30_000;
        rig.open(&page).await;
        if page.contains("/change") {
            rig.behind_the_back(&format!("note('changed'); {hang}")).await;
        }
        rig.timeout_ms = 2000;
        rig.tap("Buy").await.fails(code).has("! stuck");
        rig.timeout_ms = 30_000;
        rig.snapshot().await.ok().has("Buy");
        rig.noted(noted.as_slice());
        rig.tap("Buy").await.landed();
        rig.noted(&["bought"]);
    }
    rig.open(&format!("<button onclick='setInterval(() => {{ {hang} }})'>Hang</button>")).await;
    rig.timeout_ms = 2000;
    if rig.tap("Hang").await.reply.fault.is_none() {
        rig.snapshot().await.fails(FaultCode::DeviceBusy);
    }
    rig.timeout_ms = 30_000;
    rig.open("Fresh").await.has("! restarted").has("Fresh");
    rig.end().await;
}

#[tokio::test]
async fn a_stuck_frame_does_not_hold_up_its_page() {
    let mut rig = Rig::new().await;
    rig.site.page("/ad", "<script>onmessage = () => { note('stuck'); for (;;); }</script>");
    let ad = rig.site.cross_site_url("/ad");
    rig.open(&format!(
        "<button onclick=\"frames[0].postMessage(0, '*')\">Buy</button><p><iframe title=Ad src={ad}></iframe>"
    ))
    .await;
    rig.tap("Buy").await.landed();
    eventually(|| rig.site.take_notes() == ["stuck"]).await;
    rig.snapshot().await.ok().has("iframe \"Ad\" busy");
    rig.tap("Buy").await.landed();
    rig.end().await;
}

#[tokio::test]
async fn the_browser_exits_when_its_pipes_close_even_with_a_stuck_page() {
    let mut rig = Rig::new().await;
    rig.open(&format!("<button>Stay</button><script>onbeforeunload = (it) => it.preventDefault()</script>{CHANGES_BY_ITSELF}")).await;
    rig.tap("Stay").await.landed();
    rig.behind_the_back("note('changed'); for (;;);").await;
    assert!(!processes(rig.folder.path()).is_empty());
    // Dropping it sends no command and no signal, which is all that `kill -9` leaves room for.
    drop(rig.worker);
    eventually(|| processes(rig.folder.path()).is_empty()).await;
}

#[test]
fn a_missing_browser_is_one_sentence_with_the_remedy() {
    let fault = find_chromium(&Config { chromium: Some("/no/such/browser".into()) }).unwrap_err();
    assert!(fault.message.contains("/no/such/browser") && fault.message.contains("--chromium"), "{fault}");
}
