use tapwright_core::FaultCode;
use tapwright_device::{ColorScheme, History, Input, Location, Orientation, Query, Settings, Viewport};
use tapwright_testkit::site::Resource;

use crate::rig::Rig;

#[tokio::test]
async fn history_moves_between_documents_and_within_one() {
    let mut rig = Rig::new().await;
    let second = rig.site.page(
        "/second",
        "<p id=p>Second</p><script>onhashchange = () => setTimeout(() => p.innerText = `At ${location.hash}`, 50)</script>",
    );
    rig.open("First").await;
    rig.act(Input::Navigate(History::Forward)).await.fails(FaultCode::ToolFailed);
    rig.go(&second).await.landed();
    rig.go(&format!("{second}#end")).await.landed().has("At #end");
    rig.act(Input::Navigate(History::Back)).await.landed().has("+ text \"At\"");
    rig.act(Input::Navigate(History::Back)).await.landed().has("First");
    rig.act(Input::Navigate(History::Forward)).await.landed().has("Second");
    let loads = rig.site.received("/second").len();
    rig.act(Input::Navigate(History::Reload)).await.landed();
    assert_eq!(rig.site.received("/second").len(), loads + 1);

    rig.go(&rig.site.url("/missing")).await.landed().has("status=\"404\"").has("Not found");
    rig.site.serve("/moved", Resource::page("").status(302).header("location", "/hop"));
    rig.site.page("/hop", "<script>location.replace('/')</script>");
    rig.go(&rig.site.url("/moved")).await.landed().has("First");
    rig.act(Input::OpenApp { app: "Settings".into() }).await.fails(FaultCode::Unsupported).has("open_page");
    rig.end().await;
}

#[tokio::test]
async fn pictures_have_the_size_of_what_they_show_and_settings_reach_the_page() {
    let mut rig = Rig::new().await;
    rig.open(
        "<body style=margin:0;height:3000px><button style='width:200px;height:50px;margin-top:2000px' onclick=\"
          note([innerWidth, innerHeight, matchMedia('(prefers-color-scheme: dark)').matches]);
          navigator.geolocation.getCurrentPosition((it) => this.after(`Latitude ${it.coords.latitude}`))\">Where</button>",
    )
    .await;
    let button = Some(rig.the("Where"));
    for (of, full_page, size) in
        [(None, false, (1280, 720)), (button, false, (200, 50)), (None, true, (1280, 3000))]
    {
        let image = rig.query(Query::Screenshot { of, full_page }).await.ok().reply.image.unwrap();
        assert_eq!((image.width, image.height), size);
    }
    let settings = Settings {
        viewport: Some(Viewport { width: 800, height: 400 }),
        orientation: Some(Orientation::Portrait),
        color_scheme: Some(ColorScheme::Dark),
        location: Some(Location { latitude: 48.5, longitude: 2.0 }),
        touch: None,
    };
    rig.act(Input::Set(settings)).await.landed();
    rig.tap("Where").await.landed();
    rig.noted(&["400,800,true"]);
    rig.wait_for("Latitude 48.5").await;
    rig.end().await;
}

#[tokio::test]
async fn a_script_runs_once_in_any_usual_form() {
    let mut rig = Rig::new().await;
    rig.open("<title>Shop</title><script>stock = {mugs: 3}</script>").await;
    for (script, result) in [
        ("note(1), document.title", "result \"Shop\""),
        ("note(1); return stock", "result \"{\\\"mugs\\\":3}\""),
        ("async () => { note(1); return 6 * 7 }", "result \"42\""),
        ("const it = await fetch('/'); note(1); it.status", "result \"200\""),
    ] {
        rig.script(script).await.landed().has(result);
        rig.noted(&["1"]);
    }
    rig.script("note(1); JSON.parse('{')").await.fails(FaultCode::EffectUnknown);
    rig.script("note(1); throw {className: 'SyntaxError'}").await.fails(FaultCode::EffectUnknown);
    rig.script("note(2); )").await.fails(FaultCode::ToolFailed);
    rig.noted(&["1", "1"]);
    rig.script("setTimeout(() => document.body.append('Late'), 50)").await.landed().has("Late");
    rig.end().await;
}
