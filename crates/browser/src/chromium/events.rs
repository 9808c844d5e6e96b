//! Keeps the state true as the browser's events arrive, and sets up each new tab and frame.

use serde_json::{Value, json};
use tapwright_screen::Notice;
use tokio::time::Instant;

use super::cdp::{BROWSER, Cdp, parse, text};
use super::state::{Chooser, Dialog, Frame, Id, Navigation, State, Tab, World};
use super::{BLANK, Link, downloads, emulation, logs};

const WORLD_NAME: &str = "tapwright";
const AGENT: &str = include_str!("../../page/built/agent.js");
const HOOKS: &str = include_str!("../../page/built/hooks.js");
const MOST_TABS: usize = 32;

/// New targets wait for us, so that no script of theirs runs before ours.
pub fn attach_to(cdp: &Cdp, session: &str, filter: Value) {
    let params =
        json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter});
    cdp.post(session, "Target.setAutoAttach", params);
}

fn set_up(link: &Link, state: &State, session: &str, is_tab: bool) {
    let post = |method, params| link.cdp.post(session, method, params);
    let agent = if link.headed { AGENT.to_owned() } else { format!("{AGENT}tapwright.refuseStrays()") };
    post("Page.enable", json!({}));
    post("Runtime.enable", json!({}));
    post("Runtime.addBinding", json!({"name": "tapwrightReport", "executionContextName": WORLD_NAME}));
    let add_script = "Page.addScriptToEvaluateOnNewDocument";
    post(add_script, json!({"source": agent, "worldName": WORLD_NAME, "runImmediately": true}));
    post(add_script, json!({"source": HOOKS, "runImmediately": true}));
    let buffers = json!({"maxTotalBufferSize": 32 << 20, "maxResourceBufferSize": 16 << 20, "maxPostDataSize": 1 << 16});
    post("Network.enable", buffers);
    post("Log.enable", json!({}));
    post("Page.setInterceptFileChooserDialog", json!({"enabled": true}));
    if is_tab {
        post("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
    }
    emulation::apply(link, session, is_tab, &state.settings);
    // A worker waits for us even if the filter leaves it out, and then nothing could start it.
    attach_to(&link.cdp, session, json!([{}]));
    post("Runtime.runIfWaitingForDebugger", json!({}));
}

fn attached(link: &Link, state: &mut State, parent_session: &str, event: &Value) {
    let target = &event["targetInfo"];
    let (id, session) = (Id::from(text(&target["targetId"])), Id::from(text(&event["sessionId"])));
    if !matches!(text(&target["type"]), "page" | "iframe") {
        return link.cdp.post(&session, "Runtime.runIfWaitingForDebugger", json!({}));
    }
    let parent_tab = state.sessions.get(parent_session).cloned();
    set_up(link, state, &session, parent_tab.is_none());
    if parent_tab.is_none() {
        if state.tabs.len() >= MOST_TABS {
            link.home.notify(Notice::new("blocked", "a new tab").with("reason", "too many tabs; close some"));
            return link.cdp.post(BROWSER, "Target.closeTarget", json!({"targetId": &*id}));
        }
        state.tabs_opened += 1;
        if state.tabs.is_empty() {
            state.active = id.clone();
        }
        state.tabs.push(Tab {
            id: id.clone(),
            session: session.clone(),
            name: format!("t{}", state.tabs_opened),
            url: text(&target["url"]).into(),
            opener: target["openerId"].as_str().map(Id::from),
            since: Instant::now(),
            announced: state.tabs.is_empty(),
        });
    }
    let tab = parent_tab.unwrap_or_else(|| id.clone());
    state.sessions.insert(session, tab.clone());
    let frame = state.frames.entry(id).or_insert_with(|| Frame { tab, ..Frame::default() });
    frame.parent = target["parentFrameId"].as_str().map(Id::from).or(frame.parent.take());
}

fn forget_worlds(state: &mut State, mut is_gone: impl FnMut(&World) -> bool) {
    for frame in state.frames.values_mut() {
        if frame.world.take_if(|world| is_gone(world)).is_some() {
            frame.reading = None;
        }
    }
}

fn remove_frame(state: &mut State, id: &str) {
    state.frames.remove(id);
    while let Some((child, _)) = state.frames.iter().find(|(_, frame)| frame.parent.as_deref() == Some(id)) {
        remove_frame(state, &child.clone());
    }
}

fn detached(link: &Link, state: &mut State, session: &str) {
    state.sessions.remove(session);
    state.dialogs.retain(|dialog| &*dialog.session != session);
    forget_worlds(state, |world| &*world.session == session);
    let Some(at) = state.tabs.iter().position(|tab| &*tab.session == session) else { return };
    let tab = state.tabs.remove(at);
    state.frames.retain(|_, frame| frame.tab != tab.id);
    state.sessions.retain(|_, owner| *owner != tab.id);
    if tab.announced {
        link.home.notify(tab.notice("closed"));
    }
    if state.active == tab.id {
        let next = tab.opener.and_then(|opener| state.tab(&opener)).or(state.tabs.last());
        state.active = next.map(|tab| tab.id.clone()).unwrap_or_default();
    }
}

fn world_made(state: &mut State, session: &str, context: &Value) {
    let Some((session, tab)) =
        state.sessions.get_key_value(session).filter(|_| context["name"] == WORLD_NAME)
    else {
        return;
    };
    state.worlds_made += 1;
    let world = World {
        frame: text(&context["auxData"]["frameId"]).into(),
        session: session.clone(),
        context: context["id"].as_i64().unwrap_or_default(),
        unique: text(&context["uniqueId"]).into(),
        serial: state.worlds_made,
    };
    let frame = state.frames.entry(world.frame.clone()).or_default();
    (frame.tab, frame.world, frame.reading, frame.stalled) = (tab.clone(), Some(world), None, false);
}

fn reported(state: &mut State, report: &Value) {
    match text(&report["what"]) {
        "began" => state.proof.began = true,
        "landed" => state.proof.landed = true,
        "blocked" => drop(state.proof.blocked.get_or_insert(text(&report["why"]).into())),
        _ => state.download_expected = Some(Instant::now()),
    }
}

fn dialog_opened(link: &Link, state: &mut State, session: &str, event: &Value) {
    let [kind, message, default_text] =
        ["type", "message", "defaultPrompt"].map(|it| text(&event[it]).to_owned());
    let message = match kind.as_str() {
        "beforeunload" => "Leave this page? Changes may not be saved.".to_owned(),
        _ => state.logs.redacted(&message),
    };
    let notice = Notice::new("dialog", &message).with("type", &kind);
    link.home.notify(if default_text.is_empty() { notice } else { notice.with("default", &default_text) });
    state.dialogs.push(Dialog { session: session.into(), kind, message, default_text });
}

fn frame_event(state: &mut State, session: &str, name: &str, event: &Value) {
    let Some(tab) = state.sessions.get(session).cloned() else { return };
    let id = text(event.get("frameId").unwrap_or(&event["frame"]["id"]));
    if name == "frameDetached" {
        // A swap moves the frame to another process.
        return if event["reason"] == "swap" {
        } else {
            remove_frame(state, id)
        };
    }
    if name == "frameAttached" {
        let parent = Some(text(&event["parentFrameId"]).into());
        return state.frames.entry(id.into()).or_insert_with(|| Frame { tab, ..Frame::default() }).parent =
            parent;
    }
    let Some(frame) = state.frames.get_mut(id) else { return };
    let to = |started| Some(Navigation { url: text(&event["url"]).into(), since: Instant::now(), started });
    match name {
        "frameRequestedNavigation" if event["disposition"] == "currentTab" && frame.navigation.is_none() => {
            frame.navigation = to(false);
        }
        "frameStartedNavigating" => {
            frame.navigation = to(true);
            state.download_expected = None;
        }
        "frameNavigated" => {
            (frame.navigation, frame.arrived) = (None, Some(Instant::now()));
            // A window's first page inherits the world of its empty document.
            if let Some(world) = &mut frame.world {
                state.worlds_made += 1;
                (world.serial, frame.reading) = (state.worlds_made, None);
            }
            frame.shows_error = event["frame"].get("unreachableUrl").is_some();
            if let Some(request) = state.logs.request(&event["frame"]["loaderId"]) {
                request.was_shown = true;
            }
            let is_fetched = text(&event["frame"]["url"]) != BLANK;
            frame.request = is_fetched.then(|| text(&event["frame"]["loaderId"]).into());
            state.crashed.retain(|crashed| &**crashed != session);
        }
        // The old document may finish loading, or rewrite its address, while the next is on its way.
        "navigatedWithinDocument" => {
            frame.navigation.take_if(|it| !it.started || event["url"] == it.url.as_str());
            frame.arrived = Some(Instant::now());
        }
        "frameStoppedLoading" => drop(frame.navigation.take_if(|it| it.started)),
        _ => {}
    }
}

pub fn apply(link: &Link, session: &str, method: &str, params: &str) {
    // These are most of a page load's events, and nothing here needs them.
    if method.ends_with("ExtraInfo") || method == "Network.dataReceived" {
        return;
    }
    tracing::trace!(session, method, params);
    let Ok(event) = parse::<Value>(params) else { return };
    let state = &mut *link.state.lock();
    match method {
        "Target.attachedToTarget" => attached(link, state, session, &event),
        "Target.detachedFromTarget" => detached(link, state, text(&event["sessionId"])),
        "Target.targetInfoChanged" => {
            let target = &event["targetInfo"];
            if let Some(tab) = state.tabs.iter_mut().find(|tab| *tab.id == *text(&target["targetId"])) {
                tab.url = state.logs.redacted(text(&target["url"]));
            }
        }
        "Inspector.targetCrashed" => {
            state.crashed.push(session.into());
            state.dialogs.retain(|dialog| &*dialog.session != session);
            forget_worlds(state, |world| &*world.session == session);
        }
        "Runtime.executionContextCreated" => world_made(state, session, &event["context"]),
        "Runtime.executionContextDestroyed" => {
            forget_worlds(state, |world| *world.unique == *text(&event["executionContextUniqueId"]));
        }
        "Runtime.executionContextsCleared" => forget_worlds(state, |world| &*world.session == session),
        "Runtime.bindingCalled" => reported(state, &parse(text(&event["payload"])).unwrap_or_default()),
        "Page.javascriptDialogOpening" => dialog_opened(link, state, session, &event),
        "Page.javascriptDialogClosed" => state.dialogs.retain(|dialog| &*dialog.session != session),
        "Page.fileChooserOpened" => {
            let world = state.world_of(text(&event["frameId"])).cloned();
            state.chooser = world.map(|world| Chooser { world, input_node: event["backendNodeId"].clone() });
        }
        "Input.dragIntercepted" => state.dragged = Some(event["data"].clone()),
        "Browser.downloadWillBegin" => downloads::begin(link, state, &event),
        "Browser.downloadProgress" => downloads::progress(link, state, &event),
        _ => match method.strip_prefix("Page.") {
            Some(name) => frame_event(state, session, name, &event),
            None => logs::record(link, state, session, method, event),
        },
    }
}
