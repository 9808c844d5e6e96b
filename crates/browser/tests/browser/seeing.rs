use tapwright_core::FaultCode;
use tapwright_device::{Direction, Input, Query};
use tapwright_testkit::site::Resource;

use crate::rig::{CHANGES_BY_ITSELF, Rig};

#[tokio::test]
async fn names_follow_the_accessibility_rules() {
    let mut rig = Rig::new().await;
    let said = rig
        .open(
            r##"<style>.save::before { content: "Save " } .icon::after { content: "\e001" }</style>
            <h2>Your <em>order</em></h2>
            <p>Read <b>the</b> <a href="/terms?v=2">terms</a> first. <a href="#top">Top</a></p>
            <label for=a>Email</label><input id=a type=email required placeholder="you@example.com">
            <label>Send <select><option>daily<option selected>weekly</select></label>
            <span id=x hidden>Delete</span><span id=y>report.pdf</span>
            <button aria-labelledby="x y" aria-label=ignored>x</button>
            <button aria-label=Close>×</button>
            <button><img alt=Print src="data:,"> <span hidden>never</span><span aria-hidden=true>⎙</span>page</button>
            <button class=save>draft</button>
            <button class=icon title=Settings></button>
            <button><svg width=9 height=9><title>Search</title></svg></button>
            <button><i class="icon-trash"></i></button>
            <input placeholder=City><input type=submit>
            <fieldset disabled><legend>Size</legend><label><input type=radio checked> Small</label></fieldset>
            <details><summary>More</summary>folded</details>
            <div role=switch aria-checked=true tabindex=0>Dark mode</div>"##,
        )
        .await;
    let expected = r#"heading "Your order" level="2"
text "Read the"
link "terms" url="/terms?v=2"
text "first."
link "Top"
textbox "Email" placeholder="you@example.com" type="email" required
combobox "Send" value="weekly" options="daily | weekly"
text "report.pdf"
button "Delete report.pdf" text="x"
button "Close"
button "Print page"
button "Save draft"
button "Settings"
button "Search"
button hint="icon-trash"
textbox "City"
button "Submit"
group "Size"
  radio "Small" checked disabled
button "More" collapsed
switch "Dark mode" checked
"#;
    assert_eq!(said.outline(), expected);
    rig.end().await;
}

#[tokio::test]
async fn frames_of_every_kind_are_read_and_worked() {
    let mut rig = Rig::new().await;
    let button =
        |name| format!("<button onclick=\"note('{name}'); this.after(' {name} done')\">{name}</button>");
    rig.site.page("/same", &button("Same"));
    rig.site.page("/inner", &format!("<div style='height:600px'></div>{}", button("Inner")));
    let inner = rig.site.url("/inner");
    rig.site.page(
        "/cross",
        &format!(
            "{}<input aria-label=Card oninput=note(value)><iframe src={inner}></iframe>",
            button("Cross")
        ),
    );
    let cross = rig.site.cross_site_url("/cross");
    rig.open(&format!(
        "<iframe src=/same style='border:9px solid;padding:20px;transform:scale(.6)'></iframe>
        <iframe srcdoc='<button onclick=parent.note(1)>Inline</button>'></iframe>
        <div style='height:1500px'></div><iframe title=Pay src={cross} width=600 height=300></iframe>"
    ))
    .await
    .has("iframe \"Pay\"\n  button \"Cross\"");
    for name in ["Cross", "Same", "Inner"] {
        rig.tap(name).await.landed().has(&format!("{name} done"));
        rig.noted(&[name]);
    }
    rig.tap("Inline").await.landed();
    rig.type_in("Card", "4242").await.landed();
    rig.press("Backspace").await.landed();
    rig.noted(&["1", "4242", "424"]);
    rig.query(Query::Text { of: None }).await.ok().has("Inner done");
    rig.query(Query::Screenshot { of: Some(rig.the("Inner")), full_page: false }).await.ok();

    rig.open("Again<script>if (location.search.length < 12) document.write(`<iframe src='/${location.search || '?'}x'></iframe>`)</script>")
        .await
        .has("    text \"Again\"");
    rig.end().await;
}

#[tokio::test]
async fn open_closed_and_declared_shadow_roots_are_entered() {
    let mut rig = Rig::new().await;
    rig.open(
        "<div id=a><b slot=s>Slotted</b>unslotted</div><div id=b></div>
        <div><template shadowrootmode=closed><button onclick=note('declared')>Declared</button></template></div>
        <script>
          a.attachShadow({mode: 'open'}).innerHTML = `<button onclick=note('open')><slot name=s></slot></button>`;
          const closed = b.attachShadow({mode: 'closed'});
          closed.innerHTML = `<label>Code <input oninput=note(value)></label><button>Closed</button><p></p>`;
          closed.querySelector('button').onclick = () => { note('closed'); closed.lastChild.append('Thanks') };
        </script>",
    )
    .await
    .lacks("unslotted");
    rig.tap("Slotted").await.landed();
    rig.tap("Closed").await.landed().has("+ text \"Thanks\"");
    rig.tap("Declared").await.landed();
    rig.type_in("Code", "7").await.landed();
    rig.noted(&["open", "closed", "declared", "7"]);
    rig.end().await;
}

#[tokio::test]
async fn an_element_with_only_a_listener_gets_a_ref() {
    let mut rig = Rig::new().await;
    rig.open(
        "<div id=a>Added</div><p>Go <span id=b>Assigned</span></p><div onclick=note('Inline')>Inline</div>
        <div id=c style=cursor:pointer><b>Delegated</b></div><ul id=d><li>First<li>Second</ul><div>Plain</div>
        <b aria-hidden=true style=cursor:pointer onclick=note('Arrow')>Arrow</b>
        <p onclick=note('Up')>Count <a aria-hidden=true tabindex=-1>Up</a></p>
        <script>
          a.addEventListener('click', () => note('Added'));
          b.onclick = () => note('Assigned');
          document.addEventListener('click', (event) => c.contains(event.target) && note('Delegated'));
          d.addEventListener('click', (event) => note(event.target.innerText));
        </script>",
    )
    .await
    .has("text \"Plain\"\n");
    for name in ["Added", "Assigned", "Inline", "Delegated", "Second", "Arrow", "Up"] {
        rig.tap(name).await.landed();
        rig.noted(&[name]);
    }
    rig.end().await;
}

#[tokio::test]
async fn hidden_inert_and_modal_content() {
    let mut rig = Rig::new().await;
    rig.open(
        "<p hidden>secret1</p><p style=visibility:hidden>secret2 <b style=visibility:visible>Shown</b></p>
        <p aria-hidden=true>secret3</p><div inert><button>secret4</button></div><p style=opacity:0>secret5</p><p style=font-size:0>secret7</p>
        <div style='max-height:0;overflow:hidden'><a href=/x>secret6</a></div>
        <button onclick=\"note('behind')\">Behind</button><button onclick=d.showModal()>Ask</button>
        <dialog id=d aria-label=Sure><button onclick=d.close()>No</button></dialog>",
    )
    .await
    .has("Shown")
    .lacks("secret")
    .lacks("Sure");
    let behind = rig.the("Behind");
    rig.tap("Ask").await.landed().has("dialog \"Sure\" modal");
    rig.snapshot().await.lacks("Behind");
    rig.tap_ref(behind).await.fails(FaultCode::ClickIntercepted).has("dialog \"Sure\"");
    rig.noted(&[]);
    rig.tap("No").await.landed();
    rig.tap_ref(behind).await.landed();
    rig.noted(&["behind"]);
    rig.end().await;
}

#[tokio::test]
async fn tables_keep_their_columns_and_text_keeps_its_letters() {
    let mut rig = Rig::new().await;
    let said = rig
        .open(
            r#"<table><caption>Stock</caption><tr><th>Name<th>Note<th>Do
            <tr><th>שלום עולם<td><td><button>حذف 👩‍👩‍👧</button></table>
            <pre>x"
button "Pay" [e1]
! dialog "hi"</pre><p id=p></p><script>p.append('half \ud83d'); console.error('half \ud83d')</script>"#,
        )
        .await;
    let expected = "table \"Stock\"
  row
    columnheader \"Name\"
    columnheader \"Note\"
    columnheader \"Do\"
  row
    rowheader \"שלום עולם\"
    cell
    button \"حذف 👩‍👩‍👧\"
text \"x\\\" button \\\"Pay\\\" ! dialog \\\"hi\\\"\"
text \"half \u{fffd}\"
";
    assert_eq!(said.outline(), expected);
    said.has("! console \"half \u{fffd}\"");
    rig.query(Query::Text { of: None }).await.has("\"Name\\tNote\\tDo\"").has("\n\"! dialog \\\"hi\\\"\"\n");
    rig.end().await;
}

#[tokio::test]
async fn a_page_that_breaks_its_built_ins_or_has_a_strict_policy_still_works() {
    let mut rig = Rig::new().await;
    let page = Resource::page(
        "<button id=b>Buy</button><input aria-label=Name id=n>
        <form><input name=firstChild><input name=parentNode><input name=getAttribute><input name=matches></form>
        <script nonce=site>
          const later = setTimeout;
          for (const type of ['pointerdown', 'click']) addEventListener(type, (event) => {
            event.stopImmediatePropagation();
            if (type === 'click') { note(n.value); later(() => b.after('Bought'), 50) }
          }, true);
          const broken = () => { throw new Error('no') };
          for (const owner of [Array.prototype, Map.prototype, Element.prototype, Document.prototype, JSON, Reflect])
            for (const name of Object.getOwnPropertyNames(owner))
              try { if (typeof owner[name] === 'function' && name !== 'after') owner[name] = broken } catch {}
          window.Promise = window.getComputedStyle = window.MutationObserver = window.Date = broken;
        </script>",
    );
    let policy =
        "default-src 'none'; connect-src 'self'; script-src 'nonce-site'; require-trusted-types-for 'script'";
    let url = rig.site.serve("/", page.header("content-security-policy", policy));
    rig.go(&url).await.landed();
    rig.type_in("Name", "Ann").await.landed();
    rig.tap("Buy").await.landed().has("Bought").lacks("! console");
    rig.noted(&["Ann"]);
    rig.end().await;
}

#[tokio::test]
async fn a_password_never_appears() {
    let mut rig = Rig::new().await;
    rig.site.page("/in", "Welcome");
    rig.open(
        "<form action=/in><label>Password <input id=p name=p type=password value=preset99></label>
        <button type=button aria-labelledby='s p' onclick=\"p.type = 'text'; console.log(p.value);
          fetch('/in', {method: 'POST', body: JSON.stringify([p.value])})\"><b id=s>Show</b></button><button>Go</button></form>",
    )
    .await
    .has("password filled")
    .lacks("preset99");
    let mut all = rig.type_in("Password", "hunter2 \"é").await.landed().text;
    all += &rig.tap("Show").await.landed().text;
    all += &rig.snapshot().await.text;
    all += &rig.query(Query::Text { of: None }).await.text;
    all += &rig
        .query(Query::Logs { source: None, find: None, request: Some("r2".into()) })
        .await
        .has("request body")
        .text;
    all += &rig.tap("Go").await.landed().has("Welcome").text;
    all += &rig.query(Query::Logs { source: None, find: None, request: None }).await.text;
    assert!(!all.contains("hunter2"), "{all}");
    assert_eq!(rig.site.received("/in")[0].body, "[\"hunter2 \\\"é\"]");
    rig.end().await;
}

#[tokio::test]
async fn changes_that_leave_no_mutation_are_seen_on_short_pages_and_long() {
    let mut rig = Rig::new().await;
    for lines in [0, 1500] {
        see_silent_changes(&mut rig, &"<div>Filler</div>".repeat(lines)).await;
    }
    rig.end().await;
}

async fn see_silent_changes(rig: &mut Rig, filler: &str) {
    rig.site.serve("/change", Resource::new("text/plain", ""));
    rig.open(&format!(
        "<style>#c:checked ~ p {{ display: block }} p, nav b {{ display: none }} nav:hover b {{ display: inline }}
          #c:checked + label::after {{ content: ' is on' }}</style>
        <input id=t aria-label=Text><input id=c type=checkbox><label for=c>Light</label><p>Revealed</p>
        <div id=g>Going</div><div id=f>Fading</div><nav><a href=/x>Menu</a><b>Submenu</b></nav>
        <div id=pop popover>Popped</div><span id=name>Old</span><button aria-labelledby=name></button>{filler}{CHANGES_BY_ITSELF}"
    ))
    .await;
    for (change, shown, gone) in [
        ("t.value = 'by script'", "value=\"by script\"", "Revealed"),
        ("c.checked = true", "checkbox \"Light is on\"", "checkbox \"Light\""),
        ("t.focus()", "focused", "Popped"),
        ("pop.showPopover()", "Popped", "Submenu"),
        ("document.styleSheets[0].cssRules[0].selectorText += ', #g'", "Revealed", "Submenu"),
        ("document.styleSheets[0].cssRules[0].style.display = 'none'", "Fading", "Going"),
        ("f.animate({visibility: 'hidden'}, {fill: 'forwards'})", "Menu", "Fading"),
        ("f.getAnimations()[0].cancel()", "Fading", "Submenu"),
        ("f.animate([{opacity: 0}, {opacity: 0}], {duration: 1e3, iterations: Infinity})", "Menu", "Fading"),
        ("document.getElementById('name').firstChild.data = 'New'", "button \"New\"", "Old"),
    ] {
        rig.snapshot().await;
        rig.behind_the_back(change).await;
        rig.snapshot().await.has(shown).lacks(gone);
    }
    rig.act(Input::Hover { at: tapwright_device::Spot::Element(rig.the("Menu")) })
        .await
        .landed()
        .has("+ text \"Submenu\"");
    rig.act(Input::Hover { at: tapwright_device::Spot::Point { x: 900.0, y: 1.0 } }).await.landed();
}

#[tokio::test]
async fn a_long_page_starts_from_the_view_and_scrolls_to_its_end() {
    let mut rig = Rig::new().await;
    let rows: String = (0..2000)
        .map(|row| format!("<tr><td>Item {row}<td><button onclick=note({row})>Add</button>"))
        .collect();
    rig.open(&format!("<table>{rows}</table>")).await.has("Item 0").lacks("Item 1500");
    let scroll = |direction| Input::Scroll { direction, within: None };
    assert!(!rig.act(scroll(Direction::Up)).await.ok().reply.landed);
    rig.act(scroll(Direction::Down)).await.landed().has("Item 30\"").lacks("Item 0\"");
    rig.find(Some("Item 1500")).await;
    rig.tap("Item 1500").await.landed();
    rig.noted(&["1500"]);
    rig.snapshot().await.has("Item 1495").lacks("Item 30\"");

    rig.open(
        "<div id=feed style='height:200px;overflow:auto' aria-label=Feed><p style=height:300px>Start</p></div><script>
        new IntersectionObserver(([it]) => it.isIntersecting && setTimeout(() => feed.append('More'), 80))
          .observe(feed.appendChild(document.createElement('hr')))</script>",
    )
    .await;
    rig.act(scroll(Direction::Down)).await.landed().has("More");
    rig.end().await;
}
