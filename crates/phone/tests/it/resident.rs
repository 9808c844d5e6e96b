//! The life of the resident process, and what it saves.

use futures_util::future::join_all;
use tapwright_device::{Input, PhoneSource, PhoneState, Spot};
use tapwright_phone::android::{Android, Config, helper};
use tapwright_testkit::phone::TestPhones;

use crate::rig::*;

fn path(state: Option<PhoneState>) -> String {
    let Some(PhoneState::Ready { path }) = state else { panic!("{state:?}") };
    path
}

#[tokio::test]
async fn a_warm_tap_opens_no_stream_and_runs_no_command() {
    let rig = Rig::start(Way::Resident).await;
    let switch = ref_in(&rig.open("Settings").await, "Airplane mode");
    let before = rig.phone.record();
    rig.tap(switch).await.is("confirmed").says("checked");
    rig.act(Input::Tap { at: Spot::Element(switch), count: 2 }).await.is("confirmed");
    let after = rig.phone.record();
    assert_eq!(
        (after.streams, after.commands.len(), after.taps.len()),
        (before.streams, before.commands.len(), 3)
    );
    assert!(!after.commands.concat().concat().contains("uia2.Main"));
    assert_eq!(path(rig.state().await), "resident");
}

#[tokio::test]
async fn it_is_restarted_when_it_dies_and_stopped_on_release() {
    let rig = Rig::start(Way::Resident).await;
    rig.screenshot().await.is("none");
    assert!(!rig.phone.record().resident_running, "watching alone started it");
    let settings = rig.find("Settings").await;
    rig.phone.kill_resident();
    rig.tap(settings).await.is("confirmed");
    assert_eq!((rig.phone.record().resident_starts, rig.tapped().len()), (2, 1));
    rig.release().await;
    assert!(!rig.phone.record().resident_running);
}

#[tokio::test]
async fn the_shell_takes_over_and_says_why_until_the_next_lease() {
    let rig = Rig::start(Way::Resident).await;
    rig.phone.set(|it| it.resident_fails = true);
    rig.tap(rig.find("Settings").await).await.is("confirmed");
    let said = path(rig.state().await);
    assert!(said.starts_with("shell, because") && said.contains("already registered"), "{said}");
    assert_eq!(
        rig.phone.record().commands.iter().filter(|words| words.concat().contains("app_process")).count(),
        1
    );
    rig.phone.set(|it| it.resident_fails = false);
    rig.release().await;
    rig.snapshot().await;
    assert_eq!(path(rig.state().await), "resident");
}

#[tokio::test]
async fn only_the_pinned_jar_is_kept_or_pushed() {
    let (phones, folder) = (TestPhones::start(1).await, tempfile::tempdir().unwrap());
    let (real, ours) = (jar_folder().await.join("u2.jar"), folder.path().join("u2.jar"));
    let android = Android::start(Config { adb_port: phones.adb_port(), folder: folder.path().into() });
    let now = async || path(android.phones().await.pop().map(|phone| phone.state));
    eventually(async || !android.phones().await.is_empty()).await;
    assert!(now().await.contains("not installed"));

    std::fs::write(&ours, [std::fs::read(&real).unwrap(), vec![0]].concat()).unwrap();
    assert!(now().await.contains("is not the one"));
    assert!(helper::adopt(&folder.path().join("other"), &ours).await.unwrap_err().contains("SHA-256"));
    let holder = Holder::of(&android, "TEST0001");
    holder.snapshot().await;
    assert!(phones.phones[0].record().files.is_empty());

    helper::adopt(folder.path(), &real).await.unwrap();
    holder.snapshot().await;
    assert!(now().await == "resident" && phones.phones[0].record().resident_running);
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_phones_work_while_one_is_stuck() {
    let phones = TestPhones::start(50).await;
    let android = source(&phones, Way::Resident).await;
    eventually(async || android.phones().await.len() == 50).await;
    phones.phones[0].set(|it| it.delay_ms = 600_000);
    let work = async |number: usize| {
        let holder = Holder::of(&android, &phones.phones[number].serial());
        *holder.timeout_ms.lock() = 600_000;
        holder.tap(ref_in(&holder.open("Settings").await, "Airplane mode")).await.is("confirmed");
    };
    tokio::select! {
        biased;
        () = work(0) => panic!("the stuck phone answered"),
        _ = join_all((1..50).map(work)) => {}
    }
    assert!(phones.phones[1..].iter().all(|phone| phone.record().checked.contains("Airplane mode")));
}
