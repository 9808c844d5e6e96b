//! Snapshots, text and screenshots.

use tapwright_device::{Input, Operation, Query, Spot};
use tapwright_phone::android;
use tapwright_screen::{Reader, Refs, Scope};

use crate::rig::*;

on_both_paths!(
    rows_take_their_labels,
    what_lies_over_an_app_is_named,
    a_point_is_in_the_screenshots_pixels_in_any_rotation,
    a_black_screenshot_is_explained,
    a_wait_sees_a_change,
);

async fn rows_take_their_labels(rig: &Rig) {
    let status = if rig.way == Way::Resident { "status \"9:00, Battery 80 percent.\"\n" } else { "" };
    let expected = r#"app "com.android.settings"
text "Settings"
button "Network & internet, Wi-Fi, hotspot" [e1]
button "Display, Dark theme, font size" [e2]
switch "Airplane mode" [e3]
button "About phone, Test Phone" [e4]
button "Reset options" [e5]
textbox "Search settings" [e6]
"#;
    assert_eq!(rig.open("Settings").await, format!("{expected}{status}"));
    let diff = rig.tap(rig.find("Airplane").await).await.is("confirmed").text;
    assert_eq!(diff, "- switch \"Airplane mode\" [e3]\n+ switch \"Airplane mode\" [e3] checked\n");
    let text = rig.query(Query::Text { of: Some(rig.find("About").await) }).await.text;
    assert_eq!(text, "\"About phone, Test Phone\"\n");
}

async fn what_lies_over_an_app_is_named(rig: &Rig) {
    rig.open("Login").await;
    rig.tap(rig.find("Email").await).await.says("+ keyboard");
    let signed_in = rig.tap(rig.find("Sign in").await).await.is("confirmed");
    if rig.way == Way::Resident {
        signed_in.says("! toast \"Signed in\"");
        assert!(rig.look().await.notices.is_empty());
        rig.phone.set(|it| it.banner = Some("Ann: 👍 \"ok\"".into()));
        assert!(rig.snapshot().await.contains("login\"\nalert\n  button \"Ann: 👍 \\\"ok\\\"\" ["));
    }
    rig.phone.set(|it| it.dialog = Some("Leave?".into()));
    rig.look().await.says("dialog\n  text \"Leave?\"\n  button \"Cancel\"");
    rig.phone.set(|it| (it.locked, it.asleep) = (true, true));
    assert!(rig.snapshot().await.starts_with("lockscreen screen=\"off\"\n"));
}

async fn a_point_is_in_the_screenshots_pixels_in_any_rotation(rig: &Rig) {
    rig.open("Login").await;
    for (rotation, size) in [(0, (576, 1280)), (3, (1280, 576))] {
        rig.phone.set(|it| it.rotation = rotation);
        rig.tap(rig.find("Email").await).await.is("confirmed");
        rig.press("Back").await.is("confirmed");
        // The shell path needs a change on the screen as its proof, and signing in drops the focus.
        assert_eq!(rig.tap_red().await, size);
        assert_eq!(rig.tapped().last().unwrap(), "Sign in");
    }
    let outside = Spot::Point { x: 10.0, y: 600.0 };
    rig.act(Input::Tap { at: outside, count: 1 }).await.is("element_offscreen").says("1280 by 576");
    let part = rig.query(Query::Screenshot { of: Some(rig.find("Email").await), full_page: false }).await;
    assert_eq!(part.image.map(|image| (image.width, image.height)), Some((1280, 80)));
}

async fn a_black_screenshot_is_explained(rig: &Rig) {
    rig.open("Login").await;
    rig.phone.set(|it| it.secure = true);
    rig.screenshot().await.is("tool_failed").says("secure");
    rig.look().await.says("textbox \"Email\"");
    rig.phone.set(|it| (it.secure, it.asleep) = (false, true));
    rig.screenshot().await.is("tool_failed").says("screen is off");
}

async fn a_wait_sees_a_change(rig: &Rig) {
    let wait =
        |timeout_ms| rig.send(Operation::Wait { text: "Update ready".into(), gone: false, timeout_ms });
    wait(50).await.is("wait_timed_out");
    let (seen, ()) = tokio::join!(wait(20_000), async {
        tokio::time::sleep(std::time::Duration::from_millis(150)).await;
        rig.phone.set(|it| it.dialog = Some("Update ready".into()));
    });
    seen.is("none").says("Update ready");
}

fn rendered(xml: &str) -> Result<String, String> {
    let screen = android::screen_from_xml(xml)?;
    Ok(Refs::starting_at(1).snapshot(&screen, Reader::Holder, &Scope::default(), 16_000))
}

#[test]
fn nothing_that_can_be_read_or_tapped_is_lost() {
    let xml = r#"java.io.FileNotFoundException: theme_compatibility.xml <hierarchy rotation="0">
      <node package="app" bounds="[0,0][100,900]">
        <node class="android.widget.ListView" clickable="true" bounds="[0,0][100,200]">
          <node bounds="[0,0][100,50]"><node text="2" bounds="[0,0][9,9]"/><node text="2" bounds="[9,0][19,9]"/></node>
        </node>
        <node bounds="[0,0][0,0]"><node text="Under an empty box &#128077;" bounds="[0,200][100,250]"/></node>
        <node content-desc="Marker" focusable="true" bounds="[0,250][10,260]"/>
        <node resource-id="app:id/fab" clickable="true" bounds="[0,300][50,350]"/>
        <node text="hunter2" password="true" bounds="[0,400][100,450]"/>
        <node text="Hidden" visible-to-user="false" bounds="[0,500][100,550]"/>
      </node></hierarchy>UI hierchary dumped to: /dev/tty"#;
    let expected = r#"app "app"
button "2, 2" [e1]
text "Under an empty box 👍"
button "Marker" [e2]
button [e3] id="fab"
textbox [e4] password filled
"#;
    assert_eq!(rendered(xml).unwrap(), expected);
    for end in (0..xml.find("</hierarchy>").unwrap() + 11).step_by(3) {
        assert!(rendered(&xml[..end]).is_err(), "a dump cut at {end} was taken for a screen");
    }
    assert!(
        android::screen_from_xml(&format!("<hierarchy>{}", "<node>".repeat(100_000)))
            .unwrap_err()
            .contains("nests")
    );
}
