use tapwright_core::FaultCode;
use tapwright_device::Input;
use tapwright_testkit::site::Resource;

use crate::rig::Rig;

const NOTES_INPUT: &str = "<script>for (const type of ['keydown', 'input', 'click'])
    addEventListener(type, (event) => note(type), true)</script>";

/// A form that notes its fields when it is sent.
fn form(fields: &str) -> String {
    format!(
        "<form onsubmit='event.preventDefault(); note([...new FormData(this).values()].join(`;`))'>{fields}<button>Send</button></form>"
    )
}

#[tokio::test]
async fn every_native_field_is_set_and_the_form_holds_the_values() {
    let mut rig = Rig::new().await;
    rig.open(&form(
        "<input name=a aria-label=Name value=old><textarea name=b aria-label=Notes></textarea>
        <input name=c aria-label=Count type=number><input name=d aria-label=Gone value=x>
        <select name=e aria-label=Country><option>Peru<option value=ci>Côte d’Ivoire</select>
        <select name=f aria-label=Tags multiple><option selected>red<option>green<option>blue</select>
        <input name=g aria-label=News type=checkbox value=news><input name=h aria-label=Ads type=checkbox checked>
        <input name=i aria-label=Small type=radio value=s checked><input name=i aria-label=Large type=radio value=l>
        <input name=j aria-label=Level type=range><input name=k aria-label=Tint type=color>",
    ))
    .await;
    let fields = [
        ("Name", "Zoë 👩‍👩‍👧\n"),
        ("Notes", "one\r\ntwo"),
        ("Count", " 12 "),
        ("Gone", ""),
        ("Country", " côte d'ivoire"),
        ("Tags", "green, Blue"),
        ("News", "TRUE"),
        ("Ads", "false"),
        ("Large", "true"),
        ("Level", "70"),
        ("Tint", "#FF8800"),
    ];
    rig.tap("Country").await.landed();
    rig.fill(&fields).await.landed().lacks("reformatted");
    assert!(!rig.fill(&[("News", "true")]).await.ok().reply.landed);
    rig.tap("Send").await.landed();
    rig.noted(&["Zoë 👩‍👩‍👧;one\ntwo;12;;ci;green;blue;news;l;70;#ff8800"]);
    rig.type_in("Count", "1").await.landed();
    rig.act(Input::Type { field: None, text: "3".into(), submit: true }).await.landed();
    assert!(rig.site.take_notes()[0].contains(";3;"));
    rig.end().await;
}

#[tokio::test]
async fn dates_are_read_as_people_write_them() {
    let mut rig = Rig::new().await;
    let kinds = ["date", "time", "month", "datetime-local"];
    rig.open(
        &kinds.map(|kind| format!("<input type={kind} aria-label={kind} onchange=note(value)>")).concat(),
    )
    .await;
    for (kind, written, meant) in [
        ("date", "2027-03-14", "2027-03-14"),
        ("date", "March 2nd, 2027", "2027-03-02"),
        ("date", "Fri, 5 mar 2027", "2027-03-05"),
        ("date", "12/31/2027", "2027-12-31"),
        ("date", "30/12/2027", "2027-12-30"),
        ("date", "4.3.2027", "2027-03-04"),
        ("date", "2027/3/9", "2027-03-09"),
        ("time", "2:30 PM", "14:30"),
        ("time", "12am", "00:00"),
        ("month", "May 2027", "2027-05"),
        ("datetime-local", "2027-03-14T09:05", "2027-03-14T09:05"),
        ("datetime-local", "1 August 2027 at 5pm", "2027-08-01T17:00"),
    ] {
        rig.fill(&[(kind, written)]).await.landed();
        rig.noted(&[meant]);
    }
    rig.fill(&[("date", "03/04/2027")]).await.fails(FaultCode::ValueRefused).has("2027-03-04 or 2027-04-03");
    for wrong in ["30 February 2027", "tomorrow", "1/2/27"] {
        rig.fill(&[("date", wrong)]).await.fails(FaultCode::ValueRefused);
    }
    rig.noted(&[]);
    rig.end().await;
}

#[tokio::test]
async fn what_a_field_cannot_take_is_refused_before_the_first_key() {
    let mut rig = Rig::new().await;
    rig.open(&format!(
        "<input aria-label=Free><input aria-label=Fixed readonly><input aria-label=Short maxlength=4>
        <input aria-label=Off disabled><input aria-label=Count type=number><input aria-label=Box type=checkbox>
        <input aria-label=Day type=date max=2027-01-01><select aria-label=Size><option>S<option disabled>M</select>
        <button>Go</button>{NOTES_INPUT}"
    ))
    .await;
    rig.act(Input::Type { field: None, text: "x".into(), submit: false })
        .await
        .fails(FaultCode::ValueRefused);
    let refused = [
        ("Fixed", "x"),
        ("Short", "12345"),
        ("Count", "many"),
        ("Box", "maybe"),
        ("Day", "2028-01-01"),
        ("Size", "M"),
        ("Size", "XL"),
        ("Go", "x"),
        ("Free", "a\nb"),
    ];
    for (name, value) in refused {
        rig.type_in(name, value).await.fails(FaultCode::ValueRefused);
        rig.fill(&[("Free", "first"), (name, value)]).await.fails(FaultCode::ValueRefused);
    }
    rig.fill(&[("Free", "first"), ("Off", "x")]).await.fails(FaultCode::ElementDisabled);
    rig.noted(&[]);
    rig.end().await;
}

#[tokio::test]
async fn a_value_that_the_page_changes_is_reported_as_it_stands() {
    let mut rig = Rig::new().await;
    rig.open(&form(
        "<input name=a aria-label=Phone onkeypress=\"if (value.length === 3) value += '-'\">
        <input name=b aria-label=Code onchange='value = value.toUpperCase()'>
        <input name=c aria-label=Cut oninput='value = value.slice(0, 3)'>
        <input name=d aria-label=Stuck type=checkbox onclick='return false'>",
    ))
    .await;
    rig.type_in("Phone", "5550100").await.landed().has("! reformatted \"The field\" value=\"555-0100\"");
    rig.fill(&[("Code", "ab1")]).await.landed().has("value=\"AB1\"").has("reformatted");
    rig.fill(&[("Stuck", "true")]).await.fails(FaultCode::PartialEffect);
    rig.act(Input::Type { field: Some(rig.the("Cut")), text: "abcdef".into(), submit: true })
        .await
        .fails(FaultCode::PartialEffect)
        .has("\"abc\"");
    rig.noted(&[]);
    rig.tap("Send").await.landed();
    rig.noted(&["555-0100;AB1;abc"]);
    rig.end().await;
}

#[tokio::test]
async fn a_form_that_stops_midway_says_which_fields_landed() {
    let mut rig = Rig::new().await;
    rig.open(&form(
        "<input name=a aria-label=First oninput='b.readOnly = true'><input name=b aria-label=Second><input name=c aria-label=Third>
        <select name=d aria-label=Country onchange=\"setTimeout(() => e.add(new Option('Lima')), 60)\"><option>-<option>Peru</select>
        <select name=e aria-label=City><option>-</select>",
    ))
    .await;
    let [first, second, third] = ["First", "Second", "Third"].map(|name| rig.the(name));
    rig.fill(&[("First", "1"), ("Second", "2"), ("Third", "3")])
        .await
        .fails(FaultCode::PartialEffect)
        .has(&format!("Set: {first}. Not set: {second}, {third}."));
    rig.fill(&[("Country", "Peru"), ("City", "Lima")]).await.landed();
    rig.tap("Send").await.landed();
    rig.noted(&["1;;;Peru;Lima"]);

    rig.open("<p><input aria-label=Cut oninput=\"value = value[0]; hint.innerText = 'Too long'\"><b id=hint></b><input aria-label=Next>").await;
    rig.fill(&[("Cut", "abc"), ("Next", "d")]).await.fails(FaultCode::PartialEffect).has("holding \"a\"");
    rig.open("<input aria-label=Loud onkeyup=alert(value)>").await;
    rig.type_in("Loud", "abc").await.fails(FaultCode::EffectUnknown);
    rig.end().await;
}

#[tokio::test]
async fn editors_suggestions_code_boxes_and_drawn_lists_take_their_values() {
    let mut rig = Rig::new().await;
    let boxes = "<input name=c maxlength=1 aria-label=Digit oninput=nextElementSibling?.focus()>".repeat(4);
    rig.open(&format!(
        "<div id=editor contenteditable aria-label=Post><p>old <b>text</b></p></div>
        <input aria-label=City onkeyup=\"clearTimeout(this.t); this.t = setTimeout(() => hits.innerHTML = `<li onclick=note(innerText)>${{value}}is`, 200)\">
        <ul id=hits></ul>{}
        <div id=pick role=combobox aria-label=Plan onclick='setTimeout(() => plans.hidden = false, 50)'>Free</div>
        <div id=plans role=listbox hidden onclick='note(pick.innerText = event.target.innerText); hidden = true'>
          <div role=option>Free</div><div role=option>Team</div></div>
        <button onclick=note(editor.innerText.trim())>Post it</button>",
        form(&format!("<p>Code {boxes}</p>"))
    ))
    .await;
    rig.type_in("Code", "12 34").await.landed();
    rig.tap("Send").await.landed();
    rig.type_in("Post", "new words").await.landed();
    rig.press("Control+a").await.landed();
    rig.press("Shift+x").await.landed();
    rig.tap("Post it").await.landed();
    rig.type_in("City", "Par").await.landed().has("Paris");
    rig.tap("Paris").await.landed();
    rig.fill(&[("Plan", "team")]).await.landed().has("value=\"Team\"");
    rig.noted(&["1;2;3;4", "X", "Paris", "Team"]);
    rig.fill(&[("Plan", "Gold")]).await.fails(FaultCode::PartialEffect).has("Free | Team");
    rig.press("VolumeUp").await.fails(FaultCode::Unsupported);
    rig.end().await;
}

#[tokio::test]
async fn keys_never_reach_a_field_that_takes_the_focus_away() {
    let mut rig = Rig::new().await;
    rig.open("<input aria-label=Pin onkeyup='value.length == 2 && chat.focus()'><input id=chat oninput=note(value)>").await;
    assert!(!rig.type_in("Pin", "1234").await.reply.fault.unwrap().code.is_retryable());
    rig.noted(&[]);
    rig.end().await;
}

#[tokio::test]
async fn react_sees_the_values_and_its_effects_are_awaited() {
    let mut rig = Rig::new().await;
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/page");
    let built = std::process::Command::new("npm")
        .args(["run", "--silent", "test-app"])
        .current_dir(page)
        .output()
        .unwrap();
    assert!(built.status.success(), "run `npm ci` in {page}: {}", String::from_utf8_lossy(&built.stderr));
    rig.site.serve("/app.js", Resource::new("text/javascript", built.stdout));
    rig.site
        .serve("/order", Resource::new("text/plain", "Order 7").after(std::time::Duration::from_millis(150)));
    rig.open("<div id=root></div><script src=/app.js></script>").await;
    let fields =
        [("Name", "Ann"), ("Card", "42424242"), ("Size", "Large"), ("Day", "2 May 2027"), ("Gift", "true")];
    rig.fill(&fields).await.landed().has("value=\"4242 4242\"");
    rig.tap("Order").await.landed().has("Order 7");
    let sent = r#"{"name":"Ann","card":"4242 4242","size":"Large","day":"2027-05-02","gift":true}"#;
    assert_eq!(rig.site.received("/order").iter().map(|order| &order.body).collect::<Vec<_>>(), [sent]);
    rig.end().await;
}
