//! Gestures, keys and typing.

use tapwright_core::ReceiptId;
use tapwright_device::{Action, Direction, Expectation, History, Input, Operation, Query, Spot};

use crate::rig::*;

on_both_paths!(
    a_tap_on_a_row_misses_the_button_in_it,
    long_presses_swipes_and_keys_arrive,
    scrolling_finds_text_and_knows_the_end,
    typing_replaces_and_stays_data,
    a_field_that_changes_the_text_is_not_confirmed,
    a_form_is_filled_while_the_keyboard_moves_it,
    a_bad_form_is_refused_before_any_of_it_is_touched,
    browser_inputs_name_the_tool_to_use,
);

async fn a_tap_on_a_row_misses_the_button_in_it(rig: &Rig) {
    let screen = rig.open("long list").await;
    rig.tap(ref_in(&screen, "Item 3")).await.is("confirmed").says("dialog");
    rig.press("back").await.is("confirmed");
    let screen = rig.snapshot().await;
    let delete = ref_in(screen.split_once("\"Item 4\"").unwrap().1, "Delete");
    rig.tap(delete).await.is("confirmed").says("Delete Item 4?");
    assert_eq!(rig.tapped(), ["Item 3", "Delete"]);
}

async fn long_presses_swipes_and_keys_arrive(rig: &Rig) {
    let screen = rig.open("long list").await;
    let item = |name| Spot::Element(ref_in(&screen, name));
    rig.act(Input::LongPress { at: item("Item 2"), duration_ms: 600 })
        .await
        .is("confirmed")
        .says("Options for Item 2");
    rig.press("BACK").await.is("confirmed");
    rig.act(Input::Swipe { from: item("Item 9"), to: item("Item 2"), duration_ms: None })
        .await
        .is("confirmed")
        .says("Item 21");
    let list =
        rig.snapshot().await.split_once("list [").unwrap().1.split_once(']').unwrap().0.parse().unwrap();
    let top = Spot::Point { x: 288.0, y: 200.0 };
    rig.act(Input::Swipe { from: Spot::Element(list), to: top, duration_ms: None }).await.is("confirmed");
    rig.press("KEYCODE_HOME").await.is("confirmed").says("launcher");
    rig.press("Warp").await.is("value_refused").says("volumeup");
    assert_eq!(rig.phone.record().keys, [4, 3]);
}

async fn scrolling_finds_text_and_knows_the_end(rig: &Rig) {
    rig.open("long list").await;
    let scroll = |direction| Input::Scroll { direction, within: None };
    rig.act(scroll(Direction::Up)).await.is("none");
    let until = |text: &str| {
        let expect = Some(Expectation { text: text.into(), timeout_ms: 30_000, by_repeating: true });
        rig.send(Operation::Act(Action {
            receipt: ReceiptId::generate(),
            input: scroll(Direction::Down),
            expect,
        }))
    };
    until("Item 77").await.is("confirmed").says("\"Item 77\"");
    until("Item 999").await.is("expectation_unmet").says("\"Item 200\"");
    assert!(rig.tapped().is_empty());
}

async fn typing_replaces_and_stays_data(rig: &Rig) {
    rig.open("Login").await;
    for text in ["a'; rm x; $(id) `id` \"b\" \\ 100%s & <c>", " -x ", ""] {
        rig.type_into("Email", text).await.is("confirmed");
        assert_eq!(rig.phone.record().texts["email"], text);
    }
    let unicode = rig.type_into("Email", "Zoë 日本 👍\n..").await;
    if rig.way == Way::Resident {
        unicode.is("confirmed").says("value=\"Zoë 日本 👍\\n..\"");
        assert_eq!(rig.phone.record().texts["email"], "Zoë 日本 👍\n..");
    } else {
        unicode.is("value_refused").says("doctor --fix");
    }
    let field = Some(rig.find("Password").await);
    let typed = rig.act(Input::Type { field, text: "hunter2".into(), submit: true }).await.is("confirmed");
    assert!(!typed.text_is_public && !typed.text.contains("hunter2"));
    let record = rig.phone.record();
    assert_eq!(record.sign_ins[0].1, "hunter2");
    assert!(record.commands.iter().all(|words| !["rm", "id", "syntax-error"].contains(&words[0].as_str())));
    assert!(!record.log.concat().contains("hunter2"));
    assert!(!rig.query(Query::Text { of: None }).await.text.contains('•'));
}

async fn a_field_that_changes_the_text_is_not_confirmed(rig: &Rig) {
    rig.open("Login").await;
    rig.act(Input::Type { field: None, text: "x".into(), submit: false }).await.is("value_refused");
    rig.type_into("Phone", "5550100").await.is("confirmed").says("555-0100");
    let cut = rig.type_into("Code", "12345678").await.is("partial_effect").says("value=\"123456\"");
    assert!(!cut.fault.unwrap().message.contains("1234"));
}

async fn a_form_is_filled_while_the_keyboard_moves_it(rig: &Rig) {
    rig.open("Login").await;
    rig.fill(&[("Email", "ann@example.com"), ("Remember me", " TRUE"), ("Password", "pw")])
        .await
        .is("confirmed");
    let record = rig.phone.record();
    assert_eq!((&*record.texts["email"], &*record.texts["password"]), ("ann@example.com", "pw"));
    assert_eq!(rig.tapped(), ["Email", "Remember me", "Password"]);
    rig.fill(&[("Remember me", "true")]).await.is("none");
    assert!(rig.phone.record().checked.contains("Remember me"));
    rig.fill(&[("Email", "bob"), ("Code", "1x"), ("Password", "other")])
        .await
        .is("partial_effect")
        .says("Not set");
    assert_eq!(rig.phone.record().texts["password"], "pw");
}

async fn a_bad_form_is_refused_before_any_of_it_is_touched(rig: &Rig) {
    rig.open("Login").await;
    rig.fill(&[("Email", "ann"), ("Remember me", "maybe")]).await.is("value_refused");
    rig.fill(&[("Email", "ann"), ("Help", "x")]).await.is("value_refused");
    rig.tap(rig.find("Use a passkey").await).await.is("element_disabled");
    assert!(rig.tapped().is_empty());
}

async fn browser_inputs_name_the_tool_to_use(rig: &Rig) {
    rig.act(Input::Navigate(History::Back)).await.is("unsupported").says("press_key");
    rig.act(Input::Hover { at: Spot::Point { x: 1.0, y: 1.0 } }).await.is("unsupported").says("long_press");
    rig.act(Input::AnswerDialog { accept: true, text: None }).await.is("unsupported").says("tap");
}
