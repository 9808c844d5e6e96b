//! The DevTools protocol over a pair of pipes: JSON messages, each ended by a zero byte.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::sync::{mpsc, oneshot};

/// The session of the browser itself.
pub const BROWSER: &str = "";
const BUFFER_BYTES: usize = 64 * 1024;

/// A command's result or the browser's complaint. The channel closes if the browser goes first.
pub type Reply = oneshot::Receiver<Result<Box<RawValue>, String>>;
type Waiting = HashMap<u64, oneshot::Sender<Result<Box<RawValue>, String>>>;

pub struct Cdp {
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    /// `None` once the browser has gone.
    waiting: Mutex<Option<Waiting>>,
    last_id: AtomicU64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Command<'a> {
    id: u64,
    #[serde(skip_serializing_if = "str::is_empty")]
    session_id: &'a str,
    method: &'a str,
    params: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    id: Option<u64>,
    #[serde(default)]
    session_id: &'a str,
    #[serde(default)]
    method: &'a str,
    #[serde(borrow, alias = "result")]
    params: Option<&'a RawValue>,
    error: Option<Value>,
}

impl Cdp {
    /// Also returns the work of writing, which ends, and closes the pipe, when it is dropped.
    pub fn new(mut pipe: pipe::Sender) -> (Self, impl Future<Output = ()>) {
        let (outgoing, mut queue) = mpsc::unbounded_channel();
        let writing = async move {
            let mut batch: Vec<Vec<u8>> = Vec::new();
            while queue.recv_many(&mut batch, usize::MAX).await > 0
                && pipe.write_all(&batch.concat()).await.is_ok()
            {
                batch.clear();
            }
        };
        (Self { outgoing, waiting: Mutex::new(Some(Waiting::new())), last_id: AtomicU64::new(0) }, writing)
    }

    /// Queues a command at once, so commands go out in the order of these calls, awaited or not.
    pub fn send(&self, session_id: &str, method: &str, params: Value) -> Reply {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, reply) = oneshot::channel();
        if let Some(waiting) = &mut *self.waiting.lock() {
            // A target that has gone never answers.
            if id.is_multiple_of(256) {
                waiting.retain(|_, sender| !sender.is_closed());
            }
            waiting.insert(id, sender);
        }
        let mut bytes = serde_json::to_vec(&Command { id, session_id, method, params }).unwrap_or_default();
        bytes.push(0);
        let _ = self.outgoing.send(bytes);
        reply
    }

    /// Sends a command whose reply does not matter.
    pub fn post(&self, session_id: &str, method: &str, params: Value) {
        drop(self.send(session_id, method, params));
    }

    /// Answered once the session's page has handled what was sent before, and is running no script.
    pub fn ping(&self, session_id: &str) -> Reply {
        self.send(session_id, "Runtime.evaluate", json!({"expression": "0"}))
    }

    /// Reads until the browser goes. An event is handled before any later reply is handed over.
    pub async fn read(&self, pipe: pipe::Receiver, mut on_event: impl FnMut(&str, &str, &str)) {
        let mut pipe = BufReader::with_capacity(BUFFER_BYTES, pipe);
        let mut bytes = Vec::new();
        while pipe.read_until(0, &mut bytes).await.is_ok() && bytes.pop() == Some(0) {
            match serde_json::from_slice::<Message>(&bytes) {
                Ok(Message { id: Some(id), params, error, .. }) => {
                    let complaint = || error.as_ref().map_or("", |error| text(&error["message"])).to_owned();
                    if let Some(sender) = self.waiting.lock().as_mut().and_then(|all| all.remove(&id)) {
                        let _ = sender.send(params.map(ToOwned::to_owned).ok_or_else(complaint));
                    }
                }
                Ok(event) => on_event(event.session_id, event.method, event.params.map_or("", RawValue::get)),
                Err(error) => tracing::warn!(%error, "the browser sent a message that is not JSON"),
            }
            bytes.clear();
            bytes.shrink_to(BUFFER_BYTES);
        }
    }

    /// Fails every command, sent or yet to be.
    pub fn close(&self) {
        *self.waiting.lock() = None;
    }
}

/// A JSON string's text, and nothing for any other value.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Parses the browser's JSON, in which a page's text may hold half of a surrogate pair.
pub fn parse<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_lone_surrogates(json)))
}

fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(?<lone>\\ud[89a-f]..)").expect("the pattern is valid")
    });
    ESCAPE
        .replace_all(json, |found: &Captures| found.name("lone").map_or(&found[0], |_| "\u{fffd}").to_owned())
}
