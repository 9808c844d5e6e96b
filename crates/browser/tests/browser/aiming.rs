use tapwright_core::FaultCode;
use tapwright_device::{Input, Settings, Spot};

use crate::rig::{CHANGES_BY_ITSELF, Rig};

/// Notes every button event that any element gets.
const NOTES_PRESSES: &str = "<script>for (const type of ['pointerdown', 'mousedown', 'mouseup', 'click'])
    addEventListener(type, (event) => note(`${type} ${event.target.id}`), true)</script>";
const COVER: &str = "position:fixed;inset:0;background:#0008";

fn people(names: &str) -> String {
    format!(
        "<ul id=list></ul><script>
        const row = (name) => `<li><span>${{name}}</span> <button onclick='note(previousElementSibling.innerText)'>Delete</button></li>`;
        const render = (names) => list.innerHTML = names.map(row).join('');
        const recycle = (names) => names.forEach((name, at) => list.children[at].firstChild.textContent = name);
        render({names}); Object.assign(window, {{render, recycle}})</script>{CHANGES_BY_ITSELF}"
    )
}

#[tokio::test]
async fn a_covered_target_is_refused_and_nothing_is_pressed() {
    let mut rig = Rig::new().await;
    rig.open(&format!("<button>Buy</button><div style='{COVER}'>We use cookies</div>{NOTES_PRESSES}")).await;
    rig.tap("Buy").await.fails(FaultCode::ClickIntercepted).has("We use cookies");

    let raise = "onmouseover='ad.hidden = false'";
    rig.open(&format!(
        "<button {raise}>Buy</button><div id=ad hidden style='{COVER}'>Sale</div>{NOTES_PRESSES}"
    ))
    .await;
    rig.tap("Buy").await.fails(FaultCode::ClickIntercepted);

    rig.site.page("/ad", NOTES_PRESSES);
    let frame = format!(
        "<iframe id=ad hidden src={} style='{COVER};width:100%;height:100%'></iframe>",
        rig.site.cross_site_url("/ad")
    );
    rig.open(&format!("<p style=height:200px></p><button {raise}>Buy</button>{frame}{NOTES_PRESSES}")).await;
    let said = rig.tap("Buy").await;
    assert!(said.reply.fault.is_some(), "{}", said.text);

    rig.site.page("/pay", &format!("<button>Pay</button>{NOTES_PRESSES}"));
    rig.open(&format!("<iframe src=/pay></iframe><div style='{COVER}'>Wait</div>{NOTES_PRESSES}")).await;
    rig.tap("Pay").await.fails(FaultCode::ClickIntercepted);
    rig.noted(&[]);
    rig.end().await;
}

#[tokio::test]
async fn a_target_is_reached_under_bars_in_scrollers_and_while_it_moves() {
    let mut rig = Rig::new().await;
    rig.open(
        "<style>@keyframes roam { to { translate: 900px } } @keyframes arrive { from { translate: -2000px } }</style>
        <header style='position:sticky;top:0;height:400px;background:red;z-index:1'></header>
        <button>Under</button><p style=height:2000px></p>
        <div style='height:200px;overflow:auto'><p style=height:900px></p>
          <div style='width:200px;overflow:auto'><p style=width:2000px;text-align:right><button>Nested</button></div></div>
        <p><button style='animation:roam 3s linear infinite alternate;width:200px'>Moving</button>
        <p style=width:9ch>Some <a href=#>wrapped link</a> here
        <div onclick=note('card') style='width:300px;height:40px;display:grid;place-items:center;cursor:pointer' aria-label=Card>
          <button onclick=event.stopPropagation();note('inner')>Remove</button> Blue mug</div>
        <label><input type=checkbox style='position:absolute;clip-path:inset(50%);width:1px' onchange=note(checked)> Agree</label>
        <label><input type=checkbox hidden onchange=note(checked)> Restyled</label>
        <p style=height:2000px></p>
        <script>addEventListener('click', ({target}) => target.matches('button, a') && note(target.innerText))</script>",
    )
    .await;
    for name in ["Nested", "Under", "Moving", "wrapped link"] {
        rig.tap(name).await.landed();
        rig.noted(&[name]);
    }
    rig.tap("Card").await.landed();
    rig.tap("Agree").await.landed().has("checked");
    rig.tap("Restyled").await.landed().has("checked");
    rig.noted(&["card", "true", "true"]);

    let fade = "let left = 1; (function fade() { style.opacity = left -= .04; left > 0 ? requestAnimationFrame(fade) : style.display = 'none' })()";
    rig.open(&format!(
        "<button onclick=note('under')>Next</button><div style='{COVER}' onclick=\"{fade}\">Dismiss</div>"
    ))
    .await;
    rig.tap("Dismiss").await.landed();
    rig.tap("Next").await.landed();
    rig.noted(&["under"]);
    rig.end().await;
}

#[tokio::test]
async fn disabled_empty_and_unreachable_targets_are_refused() {
    let mut rig = Rig::new().await;
    rig.open(&format!(
        "<button disabled>Off</button><div role=button aria-disabled=true>Said off</div>
        <button style='all:unset;display:block;width:0;height:0;overflow:hidden'>Empty</button>
        <button style='position:fixed;left:-999px'>Away</button>{NOTES_PRESSES}"
    ))
    .await;
    rig.tap("Off").await.fails(FaultCode::ElementDisabled);
    rig.tap("Said off").await.fails(FaultCode::ElementDisabled);
    rig.tap("Empty").await.fails(FaultCode::ElementOffscreen);
    rig.tap("Away").await.fails(FaultCode::ElementOffscreen);
    rig.act(Input::Tap { at: Spot::Point { x: 5000.0, y: 5.0 }, count: 1 })
        .await
        .fails(FaultCode::ElementOffscreen);
    rig.noted(&[]);
    rig.end().await;
}

#[tokio::test]
async fn a_replaced_card_or_recycled_row_is_stale_and_a_plain_re_render_is_not() {
    let mut rig = Rig::new().await;
    rig.open(&format!("<div id=card><h3>Blue mug</h3><button onclick=note(card.innerText)>Buy</button></div><p>Shop{CHANGES_BY_ITSELF}")).await;
    rig.behind_the_back("card.innerHTML = card.innerHTML.replace('Blue mug', 'Gold watch')").await;
    rig.tap("Buy").await.fails(FaultCode::StaleRef);

    rig.open(&people("['Ann', 'Bob', 'Cy']")).await;
    let bob = rig.the("Bob");
    rig.behind_the_back("render(['Ann', 'Bob', 'Cy'])").await;
    rig.tap_ref(bob).await.landed();
    rig.noted(&["Bob"]);
    rig.behind_the_back("list.prepend(list.children[1])").await;
    rig.tap_ref(bob).await.landed();
    rig.noted(&["Bob"]);
    rig.behind_the_back("recycle(['Cy', 'Ann', 'Bob'])").await;
    rig.tap_ref(bob).await.fails(FaultCode::StaleRef);
    rig.noted(&[]);
    rig.end().await;
}

#[tokio::test]
async fn a_row_that_is_recycled_on_the_way_to_it_gets_no_click() {
    let mut rig = Rig::new().await;
    let list = people("['Ann', 'Bob']");
    for trigger in ["list.onmouseover", "onscroll"] {
        rig.open(&format!(
            "<p style=height:3000px></p>{list}<script>{trigger} = () => recycle(['Cy', 'Di'])</script>"
        ))
        .await;
        rig.tap("Bob").await.fails(FaultCode::StaleRef);
    }
    rig.open(&format!("{list}<script>list.onmousedown = () => recycle(['Cy', 'Di'])</script>")).await;
    rig.tap("Bob").await.fails(FaultCode::EffectUnknown);
    rig.noted(&[]);
    rig.end().await;
}

#[tokio::test]
async fn a_ticking_row_stays_good_and_a_shifting_one_does_not() {
    let mut rig = Rig::new().await;
    let row = |order| {
        format!("<li>Order {order} <time>0 views</time> <b></b> <button onclick=note({order})>Ship</button>")
    };
    rig.open(&format!(
        "<ul>{}{}</ul><script>let ticks = 0; const tick = () => {{
          ticks++;
          for (const it of document.querySelectorAll('time')) it.textContent = `${{ticks * 7}} views`;
          for (const it of document.querySelectorAll('b')) it.textContent = new Date().toISOString();
        }}; tick(); setInterval(tick, 20); setTimeout(() => document.body.append('Later'), 1500)</script>",
        row(1041),
        row(1042)
    ))
    .await;
    let second = rig.the("Order 1042");
    rig.wait_for("Later").await;
    rig.tap_ref(second).await.landed();
    rig.noted(&["1042"]);

    let shifting =
        "let first = 1; setInterval(() => { first++; recycle([`Order ${first}`, `Order ${first + 1}`]);
        if (first === 6) document.body.append('Later') }, 200)";
    rig.open(&format!("{}<script>{shifting}</script>", people("['Order 1', 'Order 2']"))).await;
    let first = rig.the("Delete");
    rig.wait_for("Later").await;
    rig.tap_ref(first).await.fails(FaultCode::StaleRef);
    rig.noted(&[]);
    rig.end().await;
}

#[tokio::test]
async fn a_press_that_moves_or_covers_its_target_is_judged_by_what_arrived() {
    let mut rig = Rig::new().await;
    rig.open(
        "<input aria-label=Name onblur='problem.hidden = false'><p id=problem hidden style=height:200px>Too short</p>
        <p><button onclick=note('saved')>Save</button>",
    )
    .await;
    rig.type_in("Name", "A").await.landed();
    rig.tap("Save").await.landed();
    rig.open(
        "<style>b { display: none; height: 200px } :focus + b { display: block }</style><input aria-label=Name><b>Hint</b>
        <p><button onclick=note('saved')>Save</button><button onmouseup=\"note('up'); this.remove()\">Go</button>",
    )
    .await;
    rig.type_in("Name", "Ann").await.landed();
    rig.tap("Save").await.landed();
    rig.tap("Go").await.landed();
    rig.noted(&["saved", "saved", "up"]);

    rig.open(&format!(
        "<button aria-expanded=false onpointerdown=\"ariaExpanded = true; menu.hidden = false\">Menu</button>
        <button onmousedown='menu.hidden = false' onclick=note('lost')>Shy</button>
        <button id=menu hidden style='{COVER};width:100%' onmouseup=note('wrong') onclick='hidden = true'>Item</button>"
    ))
    .await;
    rig.tap("Menu").await.landed().has("Item");
    rig.noted(&[]);
    rig.tap("Item").await.landed();
    rig.noted(&["wrong"]);
    rig.tap("Shy").await.fails(FaultCode::EffectUnknown);
    rig.noted(&[]);
    rig.end().await;
}

#[tokio::test]
async fn points_double_clicks_long_presses_and_touches_arrive_as_such() {
    let mut rig = Rig::new().await;
    rig.site.page("/pad", "<body style=height:100vh onclick='note(`${event.clientX},${event.clientY}`)'>");
    let pad = rig.site.cross_site_url("/pad");
    rig.open(&format!(
        "<iframe src={pad} style='position:fixed;left:100px;top:100px;border:0'></iframe>
        <button ondblclick=note('double')>Twice</button><button onclick='event.pointerType == `touch` && note(`touch`)'>Touch</button>
        <button onpointerdown='since = event.timeStamp' onpointerup='note(event.timeStamp - since >= 300)'>Hold</button>"
    ))
    .await;
    rig.act(Input::Tap { at: Spot::Point { x: 130.0, y: 140.0 }, count: 1 }).await.landed();
    rig.act(Input::Tap { at: Spot::Element(rig.the("Twice")), count: 2 }).await.landed();
    rig.act(Input::LongPress { at: Spot::Element(rig.the("Hold")), duration_ms: 300 }).await.landed();
    rig.act(Input::Set(Settings { touch: Some(true), ..Settings::default() })).await.landed();
    rig.tap("Touch").await.landed();
    rig.noted(&["30,40", "double", "true", "touch"]);
    rig.end().await;
}

#[tokio::test]
async fn dragging_works_by_pointer_and_by_drag_and_drop() {
    let mut rig = Rig::new().await;
    rig.open(
        "<div draggable=true ondragstart=\"event.dataTransfer.setData('text', 'card')\">Card</div>
        <input type=range aria-label=Volume style='position:fixed;left:100px;top:100px;width:200px' onchange=note(value)>
        <p style=height:1500px></p>
        <div ondragover=event.preventDefault() ondrop=\"note(event.dataTransfer.getData('text'))\">Done</div>",
    )
    .await;
    let [card, done, volume] = ["Card", "Done", "Volume"].map(|name| Spot::Element(rig.the(name)));
    rig.act(Input::Swipe { from: volume, to: Spot::Point { x: 400.0, y: 110.0 }, duration_ms: Some(100) })
        .await
        .landed();
    rig.act(Input::Swipe { from: card, to: done, duration_ms: None }).await.landed();
    rig.noted(&["100", "card"]);
    rig.end().await;
}
