//! What is claimed of an action matches what the phone got.

use std::collections::BTreeSet;

use tapwright_core::Effect;
use tapwright_device::{Input, PhoneState, Spot};

use crate::rig::*;

on_both_paths!(
    a_list_that_moved_is_stale,
    a_covered_target_is_not_tapped,
    dropped_input_is_not_confirmed,
    forbidden_input_has_no_effect,
    a_late_change_is_in_the_answer,
    a_failed_dump_is_never_the_last_screen,
    a_lock_screen_is_never_touched,
    a_cable_pulled_at_any_byte_never_misleads,
    input_that_missed_its_deadline_never_lands,
);

async fn a_list_that_moved_is_stale(rig: &Rig) {
    rig.open("long list").await;
    // By a whole row, which puts a twin in the same place, and then by part of one.
    for (offset, name) in [(100, "Item 5"), (200, "Delete"), (230, "Item 7")] {
        let target = rig.find(name).await;
        rig.phone.set(|it| it.list_offset = offset);
        rig.tap(target).await.is("stale_ref").says("list [");
    }
    assert!(rig.tapped().is_empty());
}

async fn a_covered_target_is_not_tapped(rig: &Rig) {
    let screen = rig.open("Login").await;
    rig.phone.set(|it| it.dialog = Some("Rate us".into()));
    rig.tap(ref_in(&screen, "Email")).await.is("click_intercepted").says("Rate us");
    rig.phone.set(|it| it.dialog = None);
    if rig.way == Way::Resident {
        let email = rig.find("Email").await;
        rig.phone.set(|it| it.banner = Some("New message".into()));
        rig.tap(email).await.is("click_intercepted");
        rig.phone.set(|it| it.banner = None);
    }
    rig.tap(rig.find("Email").await).await.is("confirmed");
    rig.tap(rig.find("Help").await).await.is("click_intercepted").says("keyboard");
    assert_eq!(rig.tapped(), ["Email"]);
}

async fn dropped_input_is_not_confirmed(rig: &Rig) {
    let settings = rig.find("Settings").await;
    rig.phone.set(|it| it.deaf = true);
    // A clock that moves on meanwhile is no proof.
    let (tapped, ()) = tokio::join!(rig.tap(settings), async {
        tokio::time::sleep(std::time::Duration::from_millis(300)).await;
        rig.phone.set(|it| it.minute = 1);
    });
    tapped.is("effect_unknown");
    rig.phone.set(|it| it.deaf = false);
    rig.open("Login").await;
    // A button that shows nothing is proved only by Android's own word.
    rig.tap(rig.find("Help").await).await.is(if rig.way == Way::Resident {
        "confirmed"
    } else {
        "effect_unknown"
    });
    for password in ["one", "two"] {
        rig.type_into("Password", password).await.is("confirmed");
    }
    rig.phone.set(|it| it.deaf = true);
    rig.type_into("Password", "six").await.is("effect_unknown");
    rig.type_into("Email", "ann").await.is("effect_unknown");
    assert_eq!(rig.phone.record().texts["password"], "two");
}

async fn forbidden_input_has_no_effect(rig: &Rig) {
    rig.phone.set(|it| it.forbids_input = true);
    rig.tap(rig.find("Settings").await).await.is("tool_failed").says("Security settings");
}

async fn a_late_change_is_in_the_answer(rig: &Rig) {
    rig.phone.set(|it| it.lag_ms = 300);
    rig.tap(rig.find("Settings").await).await.is("confirmed").says("Airplane mode");
}

async fn a_failed_dump_is_never_the_last_screen(rig: &Rig) {
    let settings = rig.find("Settings").await;
    rig.phone.set(|it| it.dump_fails = true);
    assert_eq!(rig.look().await.is("device_busy").says("idle state").text, "");
    rig.tap(settings).await.is("device_busy");
    assert!(rig.tapped().is_empty());
    rig.phone.set(|it| it.dump_fails = false);
    rig.tap(settings).await.is("confirmed");
    assert_eq!(rig.phone.record().resident_running, rig.way == Way::Resident);
}

async fn a_lock_screen_is_never_touched(rig: &Rig) {
    rig.phone.set(|it| it.locked = true);
    rig.tap(rig.find("1").await).await.is("device_locked");
    rig.act(Input::Tap { at: Spot::Point { x: 9.0, y: 9.0 }, count: 1 }).await.is("device_locked");
    rig.press("1").await.is("device_locked");
    rig.act(Input::OpenApp { app: "Settings".into() }).await.is("device_locked");
    assert!(rig.tapped().is_empty() && rig.phone.record().running.is_empty());
    rig.phone.set(|it| (it.locked, it.asleep) = (false, true));
    assert!(rig.open("Settings").await.starts_with("app \"com.android.settings\"\n"));
}

async fn a_cable_pulled_at_any_byte_never_misleads(rig: &Rig) {
    rig.open("Settings").await;
    let mut outcomes = BTreeSet::new();
    for bytes in [None].into_iter().chain((0..).step_by(397).map(Some)) {
        let (switch, taps) = (rig.find("Airplane mode").await, rig.tapped().len());
        rig.phone.set(|it| (it.cut_after_bytes, it.cut_on_touch) = (bytes, bytes.is_none()));
        let reply = rig.tap(switch).await;
        let landed = rig.tapped().len() - taps;
        match reply.effect() {
            Effect::None => assert_eq!(landed, 0, "{bytes:?}: {:?}", reply.fault),
            Effect::Confirmed => assert_eq!(landed, 1, "{bytes:?}"),
            _ => assert!(landed <= 1),
        }
        assert!(bytes.is_some() || reply.outcome() == "effect_unknown" && landed == 1);
        outcomes.insert(reply.outcome());
        if reply.fault.is_none() {
            break;
        }
        rig.phone.unplug().await;
        eventually(async || rig.state().await.is_none()).await;
        rig.phone.plug().await;
        eventually(async || matches!(rig.state().await, Some(PhoneState::Ready { .. }))).await;
    }
    assert!(
        ["device_offline", "effect_unknown", "confirmed"].iter().all(|it| outcomes.contains(*it)),
        "{outcomes:?}"
    );
}

async fn input_that_missed_its_deadline_never_lands(rig: &Rig) {
    let settings = rig.find("Settings").await;
    rig.phone.set(|it| it.delay_ms = 400);
    *rig.timeout_ms.lock() = 200;
    rig.tap(settings).await.is("device_busy");
    rig.phone.set(|it| it.delay_ms = 0);
    *rig.timeout_ms.lock() = 30_000;
    tokio::time::sleep(std::time::Duration::from_millis(600)).await;
    rig.look().await.says("launcher");
    assert!(rig.tapped().is_empty());
}
