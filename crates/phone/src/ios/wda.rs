//! A client of WebDriverAgent. As with adb, a fault says whether the request could have arrived.

use std::sync::LazyLock;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tapwright_core::{Fault, FaultCode};
use tapwright_screen::quoted;
use url::Url;

use crate::driver::unknown;

/// More than any screenshot or source.
const MOST_REPLY_BYTES: usize = 64 << 20;

/// Only the address that was added is ever dialled: there is no proxy, and no redirect is followed.
static HTTP: LazyLock<reqwest::Result<reqwest::Client>> = LazyLock::new(|| {
    let builder = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    builder.retry(reqwest::retry::never()).connect_timeout(Duration::from_secs(3)).build()
});

/// What WebDriverAgent made of a request: its `value`, or the name of its error.
pub(super) type Outcome = Result<Value, Refusal>;

pub(super) struct Refusal {
    pub error: String,
    message: String,
}

impl From<Refusal> for Fault {
    fn from(Refusal { error, message }: Refusal) -> Self {
        let said = format!(
            "WebDriverAgent answered {}",
            quoted(&format!("{error}: {}", message.lines().next().unwrap_or_default()))
        );
        match error.as_str() {
            "invalid argument" | "unknown command" | "invalid session id" | "no such alert" => {
                FaultCode::ToolFailed.because(said)
            }
            _ => unknown(said),
        }
    }
}

pub(super) fn unreachable(url: &Url) -> String {
    format!("WebDriverAgent does not answer at {url}. Start it on the iPhone, and forward its port.")
}

pub(super) async fn request(
    base: &Url,
    method: Method,
    path: &str,
    body: Option<&Value>,
) -> Result<Outcome, Fault> {
    let offline = || FaultCode::DeviceOffline.because(unreachable(base));
    let mut request = HTTP.as_ref().map_err(|_| offline())?.request(method, format!("{base}{path}"));
    if let Some(body) = body {
        request = request.json(body);
    }
    let broke = || unknown("The connection to WebDriverAgent broke");
    let mut response =
        request.send().await.map_err(|error| if error.is_connect() { offline() } else { broke() })?;
    let mut bytes = Vec::new();
    while let Some(chunk) =
        response.chunk().await.map_err(|_| broke())?.filter(|_| bytes.len() < MOST_REPLY_BYTES)
    {
        bytes.extend_from_slice(&chunk);
    }
    let value = serde_json::from_slice::<Value>(&bytes)
        .ok()
        .and_then(|mut reply| Some(reply.get_mut("value")?.take()));
    let value = value.ok_or_else(broke)?;
    let field = |name: &str| value[name].as_str().unwrap_or_default().to_owned();
    Ok(match response.status().is_success() && value.get("error").is_none() {
        true => Ok(value),
        false => Err(Refusal { error: field("error"), message: field("message") }),
    })
}

pub(super) async fn get(base: &Url, path: &str) -> Result<Value, Fault> {
    Ok(request(base, Method::GET, path, None).await??)
}

pub(super) struct Identity {
    pub hardware_id: String,
    pub model: String,
    pub is_simulator: bool,
}

pub(super) async fn identify(base: &Url) -> Result<Identity, Fault> {
    let info = get(base, "wda/device/info").await?;
    let uuid = info["uuid"].as_str().ok_or_else(|| FaultCode::DeviceOffline.because(unreachable(base)))?;
    // Without an entitlement that WebDriverAgent lacks, a real phone's name is just "iPhone".
    let model = info["name"].as_str().or(info["model"].as_str()).unwrap_or("iPhone").into();
    Ok(Identity { hardware_id: format!("ios-{uuid}"), model, is_simulator: info["isSimulator"] == true })
}

/// Ends any other client's session, since WebDriverAgent keeps only one.
pub(super) async fn start_session(base: &Url) -> Result<String, Fault> {
    let session =
        request(base, Method::POST, "session", Some(&json!({"capabilities": {"alwaysMatch": {}}}))).await??;
    let id = session["sessionId"]
        .as_str()
        .filter(|id| id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'));
    let id =
        id.ok_or_else(|| FaultCode::DeviceOffline.because("WebDriverAgent started no session. Restart it."))?;
    // By default it waits up to 12 seconds for an app to be idle. The driver watches the screen instead.
    let settings = json!({"settings": {"waitForIdleTimeout": 0, "animationCoolOffTimeout": 0}});
    request(base, Method::POST, &format!("session/{id}/appium/settings"), Some(&settings)).await??;
    Ok(id.into())
}
