//! The recent console messages and requests of every tab, and the notices that the bad ones raise.

use std::collections::VecDeque;

use serde_json::Value;
use tapwright_net::{Destination, Failure};
use tapwright_screen::Notice;
use tokio::time::Instant;
use url::Url;

use super::Link;
use super::cdp::text;
use super::state::{Id, State};

const MOST_ENTRIES: usize = 1000;
const MOST_TEXT_BYTES: usize = 2000;
const MOST_PASSWORDS: usize = 32;
/// Hiding anything shorter would garble ordinary text, and give the password away by doing so.
const SHORTEST_HIDDEN: usize = 4;
pub const WITHHELD: &str = "(withheld)";

pub struct Message {
    pub tab: Id,
    pub level: String,
    pub text: String,
    pub at: Instant,
}

pub struct Request {
    pub number: u64,
    pub tab: Id,
    pub session: Id,
    pub id: String,
    pub kind: String,
    pub method: String,
    pub url: String,
    pub at: Instant,
    pub status: Option<u64>,
    pub error: Option<String>,
    pub ended: Option<Instant>,
    /// The request's and the response's, as `name: value` lines.
    pub headers: [String; 2],
    pub has_body: bool,
    /// It became a frame's document.
    pub was_shown: bool,
}

#[derive(Default)]
pub struct Logs {
    pub messages: VecDeque<Message>,
    pub requests: VecDeque<Request>,
    /// Each spelling of each password that was typed, as a page may send or log one.
    passwords: VecDeque<String>,
}

impl Logs {
    pub fn hide(&mut self, password: &str) {
        let in_form: String = url::form_urlencoded::byte_serialize(password.as_bytes()).collect();
        let in_json = Value::from(password).to_string();
        let in_script = ["!", "'", "(", ")", "~"].iter().fold(in_form.replace('+', "%20"), |text, kept| {
            text.replace(&format!("%{:02X}", kept.as_bytes()[0]), kept)
        });
        for spelling in [password, &in_form, &in_script, &in_json[1..in_json.len() - 1]] {
            if password.len() >= SHORTEST_HIDDEN && !self.passwords.iter().any(|known| known == spelling) {
                self.passwords.truncate(MOST_PASSWORDS);
                self.passwords.push_front(spelling.to_owned());
            }
        }
    }

    pub fn redacted(&self, text: &str) -> String {
        self.passwords.iter().fold(text.to_owned(), |text, password| text.replace(password, WITHHELD))
    }

    pub fn request(&mut self, id: &Value) -> Option<&mut Request> {
        self.requests.iter_mut().rfind(|request| request.id == text(id))
    }
}

fn shortened(text: &str) -> String {
    text[..text.floor_char_boundary(MOST_TEXT_BYTES)].to_owned()
}

fn push<T>(entries: &mut VecDeque<T>, entry: T) {
    if entries.len() == MOST_ENTRIES {
        entries.pop_front();
    }
    entries.push_back(entry);
}

fn header_lines(headers: &Value) -> String {
    let line = |(name, value): (&String, &Value)| {
        let name = name.to_lowercase();
        let is_private =
            ["cookie", "authorization", "token", "api-key"].iter().any(|word| name.contains(word));
        format!("{name}: {}\n", if is_private { WITHHELD.to_owned() } else { shortened(text(value)) })
    };
    headers.as_object().into_iter().flatten().map(line).collect()
}

/// A logged value, much as the browser's own console would show it.
pub fn shown(value: &Value) -> String {
    if let Some(properties) =
        value["preview"]["properties"].as_array().filter(|_| value["subtype"] != "error")
    {
        let pair = |property: &Value| format!("{}: {}", text(&property["name"]), text(&property["value"]));
        return format!("{{{}}}", properties.iter().map(pair).collect::<Vec<_>>().join(", "));
    }
    match [&value["description"], &value["value"], &value["type"]].into_iter().find(|it| !it.is_null()) {
        Some(Value::String(text)) => text.clone(),
        other => other.map(Value::to_string).unwrap_or_default(),
    }
}

/// The browser sees only that the proxy said no. The proxy knows why.
pub fn explain(link: &Link, url: &str, error: &str) -> Failure {
    let destination = Url::parse(url).ok().as_ref().and_then(Destination::of);
    let known = destination.filter(|_| error.contains("SOCKS")).and_then(|it| link.proxy.failure(&it));
    known.unwrap_or_else(|| Failure::Unreachable(error.to_owned()))
}

fn log_message(link: &Link, logs: &mut Logs, tab: Id, level: &str, text: &str) {
    let text = shortened(&logs.redacted(text));
    if matches!(level, "error" | "assert") {
        link.home
            .notify(Notice::new("console", text.lines().next().unwrap_or_default()).with("level", "error"));
    }
    push(&mut logs.messages, Message { tab, level: level.into(), text, at: Instant::now() });
}

fn request_sent(logs: &mut Logs, tab: Id, session: &str, event: &Value) {
    let request = &event["request"];
    if let Some(redirected) = logs.request(&event["requestId"]) {
        (redirected.status, redirected.ended) =
            (event["redirectResponse"]["status"].as_u64(), Some(Instant::now()));
    }
    let url = text(&request["url"]);
    // The browser asks for the icon by itself.
    if !url.starts_with("http") || event["type"] == "Other" && url.ends_with("/favicon.ico") {
        return;
    }
    let request = Request {
        number: logs.requests.back().map_or(1, |last| last.number + 1),
        tab,
        session: session.into(),
        id: text(&event["requestId"]).into(),
        kind: text(&event["type"]).to_lowercase(),
        method: text(&request["method"]).into(),
        url: shortened(&logs.redacted(url)),
        at: Instant::now(),
        status: None,
        error: None,
        ended: None,
        headers: [header_lines(&request["headers"]), String::new()],
        was_shown: false,
        has_body: request["hasPostData"] == true,
    };
    push(&mut logs.requests, request);
}

impl Request {
    pub fn notice(&self, kind: &'static str) -> Notice {
        Notice::new(kind, &format!("{} {}", self.method, self.url))
            .with("request", format!("r{}", self.number))
    }

    fn answered(&mut self, link: &Link, session: &str, response: &Value) {
        (self.status, self.session) = (response["status"].as_u64(), session.into());
        self.headers[1] = header_lines(&response["headers"]);
        if let Some(status) = self.status.filter(|&status| status >= 400) {
            link.home.notify(self.notice("failed").with("status", status.to_string()));
        }
    }

    fn became_download(&self, failure: &Value) -> bool {
        let has_content = matches!(self.status, Some(200..=203 | 206));
        self.kind == "document" && has_content && !self.was_shown && failure["canceled"] == true
    }

    fn failed(&mut self, link: &Link, event: &Value) {
        let details = [&event["corsErrorStatus"]["corsError"], &event["blockedReason"], &event["errorText"]];
        let error = details.into_iter().find_map(Value::as_str).unwrap_or_default();
        let (kind, reason) = match explain(link, &self.url, error) {
            Failure::Blocked(reason) => ("blocked", reason),
            Failure::Unreachable(reason) => ("failed", reason),
        };
        if event["canceled"] != true && self.status.is_none_or(|status| status < 400) {
            link.home.notify(self.notice(kind).with("reason", &reason));
        }
        (self.error, self.ended) = (Some(reason), Some(Instant::now()));
    }
}

pub fn record(link: &Link, state: &mut State, session: &str, method: &str, event: Value) {
    let Some(tab) = state.sessions.get(session).cloned() else { return };
    let logs = &mut state.logs;
    match method {
        "Runtime.consoleAPICalled" => {
            let parts: Vec<_> = event["args"].as_array().into_iter().flatten().map(shown).collect();
            log_message(link, logs, tab, text(&event["type"]), &parts.join(" "));
        }
        "Runtime.exceptionThrown" => {
            let details = &event["exceptionDetails"];
            log_message(
                link,
                logs,
                tab,
                "error",
                &format!("{} {}", text(&details["text"]), shown(&details["exception"])),
            );
        }
        // Failed requests are told of as requests.
        "Log.entryAdded"
            if event["entry"]["level"] != "verbose" && event["entry"]["networkRequestId"].is_null() =>
        {
            log_message(link, logs, tab, text(&event["entry"]["level"]), text(&event["entry"]["text"]));
        }
        "Network.requestWillBeSent" => request_sent(logs, tab, session, &event),
        _ => match (method, logs.request(&event["requestId"])) {
            ("Network.responseReceived", Some(request)) => {
                request.answered(link, session, &event["response"]);
                link.used.notify_one();
            }
            ("Network.loadingFinished", Some(request)) => request.ended = Some(Instant::now()),
            ("Network.loadingFailed", Some(request)) => {
                request.failed(link, &event);
                // The browser gives up the navigation some time before it announces the download.
                if request.became_download(&event) && state.last_download.is_none_or(|at| at < request.at) {
                    state.download_expected = Some(Instant::now());
                }
            }
            _ => {}
        },
    }
}
