//! Apps, pages, files, messages, settings and logs.

use tapwright_device::{ColorScheme, Input, Location, Orientation, Query, Settings};
use tapwright_testkit::phone::*;

use crate::rig::*;

on_both_paths!(a_message_is_confirmed_only_when_it_is_seen_sent, settings_hold_until_release);

#[tokio::test]
async fn apps_open_by_name_or_package_and_close() {
    let rig = Rig::start(Way::Resident).await;
    let names = [
        (" the SETTINGS app", SETTINGS),
        ("camera", CAMERA),
        ("Messages", MESSAGES),
        ("browser", BROWSER),
        ("Long List", LIST),
        (LOGIN, LOGIN),
    ];
    for (name, package) in names {
        assert!(rig.open(name).await.contains(package));
        assert_eq!(rig.phone.record().foreground, package);
    }
    rig.act(Input::OpenApp { app: "x'; reboot".into() }).await.is("tool_failed").says("list_apps");
    rig.act(Input::CloseApp { app: "login".into() }).await.is("confirmed").says(LAUNCHER);
    assert!(!rig.phone.record().running.contains(LOGIN));
    rig.query(Query::Apps).await.says("app \"com.android.camera2\"\napp \"com.android.chrome\"");
    let logs = rig.query(Query::Logs { source: None, find: Some("CAMERA2".into()), request: None }).await;
    assert_eq!(logs.says("Displayed").text.lines().count(), 1);
}

#[tokio::test]
async fn apps_are_installed_as_jobs_and_removed_only_by_package() {
    let rig = Rig::start(Way::Shell).await;
    let base = [&b"PK com.shop.notes\n"[..], &vec![7; 3_000_000]].concat();
    let split = b"PK com.shop.notes split\n".to_vec();
    let install = async |parts: &[&[u8]]| {
        let mut files = Vec::new();
        for part in parts {
            files.push(rig.give("notes.apk", part.to_vec()).await);
        }
        let started = rig.act(Input::InstallApp { files }).await.is("confirmed");
        rig.jobs.collect(&started.jobs[0].id).await.map(drop)
    };
    assert!(install(&[b"not an apk"]).await.unwrap_err().contains("INSTALL_PARSE_FAILED_NOT_APK"));
    install(&[&base, &split]).await.unwrap();
    assert_eq!(rig.phone.record().installs, [[base.len(), split.len()]]);
    rig.open("Notes").await;

    let remove = |app: &str, data_only| rig.act(Input::RemoveApp { app: app.into(), data_only });
    remove("Notes", false).await.is("tool_failed").says("com.shop.notes");
    remove(SETTINGS, false).await.is("tool_failed").says("DELETE_FAILED");
    remove("com.shop.notes", true).await.is("confirmed");
    assert!(
        rig.phone.record().cleared == ["com.shop.notes"]
            && rig.phone.record().installed.contains("com.shop.notes")
    );
    remove("com.shop.notes", false).await.is("confirmed");
    assert!(!rig.phone.record().installed.contains("com.shop.notes"));

    rig.phone.set(|it| it.cut_after_bytes = Some(1_000_000));
    assert!(install(&[&base]).await.unwrap_err().contains("nothing was installed"));
}

#[tokio::test]
async fn an_upload_never_replaces_a_file() {
    let rig = Rig::start(Way::Shell).await;
    for (size, path) in
        [(200_000, "/sdcard/Download/März, it's.pdf"), (0, "/sdcard/Download/März, it's (1).pdf")]
    {
        let file = rig.give("März, it's.pdf", vec![1; size]).await;
        rig.act(Input::Upload { target: None, file }).await.is("confirmed").says(path);
        assert_eq!(rig.phone.record().files[path], size);
    }
    assert_eq!(rig.phone.record().files.len(), 2);
}

#[tokio::test]
async fn pages_obey_the_policy_and_a_dev_server_is_reversed_for_the_lease() {
    let rig = Rig::start(Way::Resident).await;
    let open = |url: &str| rig.act(Input::OpenPage { url: url.into(), new_tab: false });
    // The phones' own record serves as the dev server.
    let local = format!("{}/phones/0?a=1&b=$(id)", rig.phones.url);
    open(&local).await.is("url_blocked").says("--allow-host");
    open("acme://order/7").await.is("url_blocked").says("--allow-scheme");
    assert!(rig.phone.record().urls.is_empty() && rig.phone.record().reversed.is_empty());

    rig.setup.lock().policy.allowed_hosts = vec![rig.phones.url["http://".len()..].parse().unwrap()];
    rig.setup.lock().policy.allowed_schemes = vec!["acme".into(), "other".into()];
    open("acme://order/7").await.is("confirmed").says(LOGIN);
    open("other://x").await.is("tool_failed");
    open(&local).await.is("confirmed").says("foreground");
    open(&local).await.is("confirmed");
    assert_eq!(rig.phone.record().urls, ["acme://order/7", &local, &local]);
    rig.release().await;
    assert!(rig.phone.record().reversed.is_empty());
}

async fn a_message_is_confirmed_only_when_it_is_seen_sent(rig: &Rig) {
    let send = |to: &str, text: &str| rig.act(Input::SendSms { to: to.into(), text: text.into() });
    let text = "It's 5€; $(id)\nError: none";
    send("+1 (202) 555-0100", text).await.is("confirmed");
    assert_eq!(rig.phone.record().sms, [Sms { to: "+12025550100".into(), text: text.into(), sent: true }]);
    send("Ann", text).await.is("value_refused");
    send("555,666", text).await.is("value_refused");

    // The first message, which did go, must not vouch for the same words now.
    rig.phone.set(|it| it.sms_fails = true);
    send("+12025550100", text).await.is("effect_unknown").says("not sent");
    rig.phone.set(|it| it.hides_sms = true);
    *rig.timeout_ms.lock() = 4000;
    send("+12025550100", text).await.is("effect_unknown");
    *rig.timeout_ms.lock() = 30_000;
    rig.phone.set(|it| it.sms_fails = false);
    send("5550199", "Hi").await.is("confirmed");
    assert_eq!(
        rig.phone.record().sms.iter().map(|sms| sms.sent).collect::<Vec<_>>(),
        [true, false, false, true]
    );
}

async fn settings_hold_until_release(rig: &Rig) {
    let found = rig.phone.record().settings;
    let settings = Settings {
        orientation: Some(Orientation::Landscape),
        color_scheme: Some(ColorScheme::Dark),
        location: Some(Location { latitude: 48.8584, longitude: -2.2945 }),
        ..Settings::default()
    };
    rig.act(Input::Set(Settings { touch: Some(true), ..settings.clone() })).await.is("unsupported");
    assert_eq!(rig.phone.record().settings, found);
    for _ in 0..2 {
        rig.act(Input::Set(settings.clone())).await.is("confirmed");
    }
    let record = rig.phone.record();
    assert_eq!((&*record.settings["user_rotation"], &*record.settings["night"]), ("1", "yes"));
    assert_eq!(record.location.unwrap(), "48.858400,-2.294500");
    rig.release().await;
    let record = rig.phone.record();
    assert!(record.location.is_none() && found.iter().all(|(name, value)| record.settings[name] == *value));
}
