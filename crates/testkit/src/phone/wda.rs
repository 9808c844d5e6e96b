//! A stand-in for WebDriverAgent over the test phone's apps. It counts in points, two pixels each.

use std::fmt::Write;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State as Shared;
use axum::http::{Method, StatusCode, Uri};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::apps::{Action, BROWSER, KEYBOARD, LAUNCHER, MESSAGES, SETTINGS, SYSTEM};
use super::state::State;
use super::view::{self, View, escaped};
use super::{Conditions, Device, Record};

const SCALE: i32 = 2;
const BUNDLES: [(&str, &str); 4] = [
    (LAUNCHER, "com.apple.springboard"),
    (SETTINGS, "com.apple.Preferences"),
    (MESSAGES, "com.apple.MobileSMS"),
    (BROWSER, "com.apple.mobilesafari"),
];

type Failure = (StatusCode, &'static str);

/// Its [`Record`] names apps by their Android packages.
pub struct TestIphone {
    pub url: String,
    agent: Agent,
    _tasks: JoinSet<()>,
}

#[derive(Clone)]
struct Agent {
    device: Device,
    /// Only the newest session is valid.
    session: Arc<Mutex<u64>>,
}

impl TestIphone {
    pub async fn start() -> Self {
        let (listener, address) = super::listen().await;
        let agent = Agent { device: Device::new(format!("IPHONE-{address}")), session: Arc::default() };
        let routes = Router::new().fallback(answer).with_state(agent.clone());
        let mut tasks = JoinSet::new();
        tasks.spawn(async move { drop(axum::serve(listener, routes).await) });
        Self { url: format!("http://{address}"), agent, _tasks: tasks }
    }

    pub fn record(&self) -> Record {
        self.agent.device.state.lock().record.clone()
    }

    pub fn set(&self, change: impl FnOnce(&mut Conditions)) {
        self.agent.device.change(|state| change(&mut state.conditions));
    }

    /// As when another client starts a session of its own.
    pub fn end_session(&self) {
        *self.agent.session.lock() += 1;
    }

    /// As when the address is forwarded to another phone.
    pub fn swap_phone(&self) {
        self.end_session();
        self.agent.device.change(|state| state.serial.push('2'));
    }
}

async fn answer(
    Shared(agent): Shared<Agent>,
    method: Method,
    uri: Uri,
    body: Bytes,
) -> (StatusCode, Json<Value>) {
    agent.device.dawdle().await;
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let mut session = agent.session.lock();
    let within = uri.path().strip_prefix("/session/").and_then(|rest| rest.split_once('/'));
    let result = agent.device.change(|state| {
        let result = match within {
            _ if state.conditions.unplugged => Ok(Value::Null),
            Some((id, _)) if id != session.to_string() => Err((StatusCode::NOT_FOUND, "invalid session id")),
            Some((_, path)) => {
                in_session(state, &method, path, &body).unwrap_or_else(|| anywhere(state, &method, path))
            }
            None if uri.path() == "/session" && body["capabilities"].is_object() => {
                *session += 1;
                Ok(json!({"sessionId": session.to_string(), "capabilities": {}}))
            }
            None => anywhere(state, &method, &uri.path()[1..]),
        };
        if state.conditions.unplugged { Err((StatusCode::BAD_GATEWAY, "unknown error")) } else { result }
    });
    let (status, value) = match result {
        Ok(value) => (StatusCode::OK, value),
        Err((status, error)) => (status, json!({"error": error, "message": error, "traceback": ""})),
    };
    (status, Json(json!({"value": value, "sessionId": session.to_string()})))
}

fn bundle(package: &str) -> &str {
    BUNDLES.iter().find(|(other, _)| *other == package).map_or(package, |(_, bundle)| bundle)
}

/// The routes that need no session.
fn anywhere(state: &mut State, method: &Method, path: &str) -> Result<Value, Failure> {
    let no_alert = (StatusCode::NOT_FOUND, "no such alert");
    Ok(match (method.as_str(), path) {
        ("GET", "status") => json!({"ready": true, "os": {"name": "iOS", "version": "18.2"}}),
        ("GET", "wda/device/info") => json!({"uuid": state.serial, "name": "Test iPhone", "model": "iPhone"}),
        ("GET", "wda/screen") => {
            json!({"scale": SCALE, "screenSize": {"width": state.size().0 / SCALE, "height": state.size().1 / SCALE}})
        }
        ("GET", "wda/locked") => json!(state.conditions.locked),
        ("GET", "wda/activeAppInfo") => {
            json!({"pid": 4321, "bundleId": bundle(&state.record.foreground), "name": ""})
        }
        ("GET", "source") if state.conditions.dump_fails => {
            return Err((StatusCode::INTERNAL_SERVER_ERROR, "unknown error"));
        }
        ("GET", "source") => json!(source(state)),
        ("GET", "screenshot") => json!(STANDARD.encode(view::picture(state, "png"))),
        ("GET", "alert/text") => json!(state.conditions.dialog.as_ref().ok_or(no_alert)?),
        ("POST", "alert/accept" | "alert/dismiss") => {
            state.conditions.dialog.as_ref().ok_or(no_alert)?;
            let button = (if path == "alert/accept" { 400 } else { 100 }, 500);
            state.touch(button, button, 0);
            Value::Null
        }
        _ => return Err((StatusCode::NOT_FOUND, "unknown command")),
    })
}

fn in_session(
    state: &mut State,
    method: &Method,
    path: &str,
    body: &Value,
) -> Option<Result<Value, Failure>> {
    let point = |at: &Value| {
        ["x", "y"].map(|axis| (at[axis].as_f64().unwrap_or(-1.0) * f64::from(SCALE)) as i32).into()
    };
    let app = state.record.installed.iter().find(|package| body["bundleId"] == bundle(package)).cloned();
    let focused = state.windows().iter().flat_map(|it| it.root.all()).find(|view| view.focused).cloned();
    match (method.as_str(), path, app, focused) {
        ("POST", "appium/settings", ..) => {}
        ("POST", "wda/tap", ..) => _ = state.touch(point(body), point(body), 0),
        ("POST", "actions", ..) => {
            let (mut at, mut down, mut millis) = ((0, 0), (0, 0), 0);
            for step in body["actions"][0]["actions"].as_array()? {
                millis += step["duration"].as_u64().unwrap_or(0);
                match step["type"].as_str()? {
                    "pointerMove" => at = point(step),
                    "pointerDown" => (down, millis) = (at, 0),
                    "pointerUp" => _ = state.touch(down, at, millis),
                    _ => {}
                }
            }
        }
        ("POST", "wda/keys", ..) => match body["value"][0].as_str()? {
            "\n" => _ = state.press(66),
            "\u{8}" => _ = state.press(67),
            text => state.type_keys(text),
        },
        ("POST", "wda/pressButton", ..) => _ = state.press(if body["name"] == "home" { 3 } else { 24 }),
        ("GET", "element/active", _, Some(_)) => return Some(Ok(json!({"ELEMENT": "F"}))),
        ("GET", "element/active", _, None) => return Some(Err((StatusCode::NOT_FOUND, "no such element"))),
        ("GET", "element/F/rect", _, Some(view)) => {
            let [x, y, width, height] = rect(&view);
            return Some(Ok(json!({"x": x, "y": y, "width": width, "height": height})));
        }
        ("POST", "element/F/clear", _, Some(view)) => _ = state.set_text(view.id, ""),
        ("POST", "wda/apps/activate" | "wda/apps/launch", Some(app), _) => state.open(&app),
        ("POST", "wda/apps/activate" | "wda/apps/launch", None, _) => {
            return Some(Err((StatusCode::INTERNAL_SERVER_ERROR, "unknown error")));
        }
        ("POST", "wda/apps/state", app, _) => {
            let running = |app: &String| {
                if state.record.foreground == *app {
                    4
                } else {
                    1 + i32::from(state.record.running.contains(app))
                }
            };
            return Some(Ok(json!(app.as_ref().map_or(1, running))));
        }
        ("POST", "wda/apps/terminate", app, _) => {
            let running = app.filter(|app| state.record.running.contains(app));
            return Some(Ok(json!(running.inspect(|app| state.stop(app)).is_some())));
        }
        ("POST", "url", ..) => {
            let url = body["url"].as_str()?;
            let (url, body) = url.split_once("&body=").unwrap_or((url, ""));
            let app = if url.starts_with("sms:") { MESSAGES } else { BROWSER };
            state.open_link(app, url, Some(&body.replace("%20", " ")));
        }
        ("POST", "orientation", ..) => {
            state.conditions.rotation = u8::from(body["orientation"] == "LANDSCAPE")
        }
        ("POST", "wda/simulatedLocation", ..) => {
            state.record.location = Some(format!("{},{}", body["latitude"], body["longitude"]))
        }
        ("GET", "wda/simulatedLocation", ..) => {
            let place = state.record.location.as_ref().and_then(|place| place.split_once(','));
            let [latitude, longitude] =
                <[_; 2]>::from(place.unwrap_or_default()).map(|part| part.parse::<f64>().ok());
            return Some(Ok(json!({"latitude": latitude, "longitude": longitude})));
        }
        ("DELETE", "wda/simulatedLocation", ..) => state.record.location = None,
        _ => return None,
    }
    Some(Ok(Value::Null))
}

fn rect(view: &View) -> [i32; 4] {
    let [left, top, right, bottom] = view.bounds;
    [left, top, right - left, bottom - top].map(|pixels| pixels / SCALE)
}

fn source(state: &State) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let windows =
        state.windows().into_iter().rev().filter(|window| window.is_active || window.package != SYSTEM);
    let children = windows.map(|window| {
        let class = match window.package.as_str() {
            KEYBOARD => "Keyboard",
            _ if state.conditions.dialog.is_some() => "Alert",
            _ => "Window",
        };
        View { class, ..window.root }
    });
    write_element(
        &mut xml,
        &View::group("Application", [0, 0, state.size().0, state.size().1], children.collect()),
    );
    xml
}

fn write_element(xml: &mut String, view: &View) {
    let kind = match (view.class, &view.action) {
        ("Application" | "Window" | "Alert" | "Keyboard", _) => view.class,
        ("EditText", _) if view.password => "SecureTextField",
        ("EditText", _) => "TextField",
        ("Switch" | "CheckBox", _) => "Switch",
        ("LinearLayout", Some(_)) => "Cell",
        ("TextView", Some(Action::Open(_))) => "Icon",
        (_, Some(_)) => "Button",
        ("TextView", None) => "StaticText",
        _ if view.scrollable => "Table",
        _ => "Other",
    };
    let words = escaped(if view.text.is_empty() { &view.description } else { &view.text });
    let (label, value) = match view.checked {
        Some(checked) => (words, u8::from(checked).to_string()),
        None if view.class == "EditText" => (String::new(), words),
        None => (words, String::new()),
    };
    let [x, y, width, height] = rect(view);
    let _ = write!(
        xml,
        "<XCUIElementType{kind} type=\"XCUIElementType{kind}\" value=\"{value}\" name=\"{}\" label=\"{label}\" \
         enabled=\"{}\" visible=\"true\" x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" placeholderValue=\"{}\">",
        if view.id.is_empty() { &label } else { view.id },
        !view.disabled,
        view.hint,
    );
    view.children.iter().for_each(|child| write_element(xml, child));
    let _ = write!(xml, "</XCUIElementType{kind}>");
}
