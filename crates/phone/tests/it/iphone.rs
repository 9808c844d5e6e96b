//! The iPhone driver against the WebDriverAgent stand-in.

use tapwright_core::FaultCode;
use tapwright_device::{
    Direction, Input, Location, Orientation, PhoneSource, PhoneState, Query, Settings, Spot,
};
use tapwright_net::AddressPolicy;
use tapwright_phone::ios::Ios;
use tapwright_testkit::phone::*;

use crate::rig::*;

async fn start() -> (TestIphone, Holder, Ios, tempfile::TempDir) {
    let (iphone, folder) = (TestIphone::start().await, tempfile::tempdir().unwrap());
    let ios = Ios::start(folder.path());
    ios.add(&iphone.url, None).await.unwrap();
    (iphone, Holder::of(&ios, &ios.phones().await[0].hardware_id), ios, folder)
}

#[tokio::test]
async fn addresses_are_checked_kept_and_removed() {
    let (iphone, holder, ios, folder) = start().await;
    ios.add(&format!(" {}/status ", &iphone.url["http://".len()..]), None).await.unwrap();
    assert_eq!(Ios::start(folder.path()).phones().await, ios.phones().await);
    assert_eq!(ios.phones().await.len(), 1);

    let closed = format!("127.0.0.1:{}", free_port());
    assert!(ios.add(&closed, None).await.unwrap_err().message.contains("does not answer"));
    assert!(ios.add("ftp://127.0.0.1", None).await.unwrap_err().message.contains("such as"));
    assert_eq!(
        ios.add(&iphone.url, Some(&AddressPolicy::default())).await.unwrap_err().code,
        FaultCode::UrlBlocked
    );

    ios.remove(&iphone.url).unwrap();
    holder.look().await.is("device_offline");
    assert!(Ios::start(folder.path()).phones().await.is_empty());

    std::fs::write(folder.path().join("iphones.json"), "[{").unwrap();
    let damaged = Ios::start(folder.path());
    assert!(
        damaged.problem().await.unwrap().contains("iphones.json")
            && damaged.add(&iphone.url, None).await.is_err()
    );
    assert_eq!(std::fs::read(folder.path().join("iphones.json")).unwrap(), b"[{");
}

#[tokio::test]
async fn forms_lists_and_points_work_as_on_android() {
    let (iphone, holder, ..) = start().await;
    holder.tap(holder.find("Login").await).await.is("confirmed").says("textbox \"Email\"");
    holder.type_into("Email", "old").await.is("confirmed").says("keyboard");
    holder.fill(&[("Email", "Zoë 👍"), ("Password", "pw"), ("Remember me", "true")]).await.is("confirmed");
    holder.tap(holder.find("Help").await).await.is("click_intercepted");
    assert_eq!(holder.tap_red().await, (576, 1280));
    assert_eq!(iphone.record().sign_ins, [("Zoë 👍".into(), "pw".into())]);
    holder.tap(holder.find("Help").await).await.is("effect_unknown");

    let item = ref_in(&holder.open(LIST).await, "Item 3");
    holder
        .act(Input::Scroll { direction: Direction::Down, within: None })
        .await
        .is("confirmed")
        .says("Item 20");
    holder.tap(item).await.is("stale_ref");
    let at = Spot::Element(holder.find("Item 20").await);
    holder.act(Input::LongPress { at, duration_ms: 600 }).await.is("confirmed").says("Options for Item 20");
}

#[tokio::test]
async fn alerts_are_shown_and_answered() {
    let (iphone, holder, ..) = start().await;
    let (display, answer) = (ref_in(&holder.open("settings").await, "Display"), |accept| {
        holder.act(Input::AnswerDialog { accept, text: None })
    });
    answer(true).await.is("tool_failed").says("no such alert");
    iphone.set(|it| it.dialog = Some("Allow notifications?".into()));
    holder.tap(display).await.is("click_intercepted").says("dialog");
    answer(false).await.is("confirmed");
    assert_eq!(iphone.record().taps.iter().map(|tap| &tap.on).collect::<Vec<_>>(), ["Cancel"]);
}

#[tokio::test]
async fn a_lost_session_is_replaced_but_never_on_another_phone() {
    let (iphone, holder, ios, _folder) = start().await;
    let settings = holder.find("Settings").await;
    iphone.end_session();
    holder.tap(settings).await.is("confirmed");
    let display = holder.find("Display").await;
    iphone.set(|it| it.cut_on_touch = true);
    holder.tap(display).await.is("effect_unknown");
    iphone.set(|it| it.unplugged = false);
    iphone.swap_phone();
    holder.press("Home").await.is("device_offline").says("Another iPhone");
    assert_eq!((iphone.record().taps.len(), iphone.record().keys.len()), (2, 0));
    eventually(async || matches!(ios.phones().await[0].state, PhoneState::Unusable { .. })).await;
}

#[tokio::test]
async fn errands_are_proved_or_refused_by_name() {
    let (iphone, holder, ..) = start().await;
    holder.act(Input::OpenApp { app: "com.not.there".into() }).await.is("tool_failed").says("installed");
    holder.act(Input::SendSms { to: "555 0100".into(), text: "On my way".into() }).await.is("confirmed");
    assert_eq!(iphone.record().sms, [Sms { to: "5550100".into(), text: "On my way".into(), sent: true }]);
    for outcome in ["confirmed", "none"] {
        holder.act(Input::CloseApp { app: "Messages".into() }).await.is(outcome);
    }
    holder.setup.lock().policy = AddressPolicy {
        allowed_hosts: vec!["localhost".parse().unwrap()],
        allowed_schemes: vec!["acme".into()],
        ..AddressPolicy::default()
    };
    let open = |url: &str| holder.act(Input::OpenPage { url: url.into(), new_tab: false });
    open("localhost:3000").await.is("url_blocked").says("real iPhone");
    open("acme://x").await.is("confirmed");

    let set = |settings| holder.act(Input::Set(settings));
    set(Settings { orientation: Some(Orientation::Landscape), ..Settings::default() }).await.is("confirmed");
    set(Settings { location: Some(Location { latitude: 1.5, longitude: 2.5 }), ..Settings::default() })
        .await
        .is("confirmed");
    holder.press("Back").await.is("unsupported");
    holder.query(Query::Logs { source: None, find: None, request: None }).await.is("unsupported");
    iphone.set(|it| it.locked = true);
    holder.act(Input::OpenApp { app: "Settings".into() }).await.is("device_locked");
    holder.release().await;
    assert!(iphone.record().location.is_none());
}
