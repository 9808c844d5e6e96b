//! A model that answers from a script, over HTTP, in each provider's wire format. Like a real one, it
//! refuses a transcript in which a call lacks its result.
//!
//! `POST /script` takes a list of [`Answer`]s and forgets earlier requests; `GET /requests` lists them.

mod script;
mod transcript;
mod wire;

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;

pub use self::script::Answer;
use self::script::Ending;
use self::transcript::Transcript;
use self::wire::Wire;

const MOST_REQUESTS_KEPT: usize = 100;

#[derive(Default)]
struct Record {
    script: Vec<Answer>,
    requests: VecDeque<Value>,
}

type Shared = Arc<Mutex<Record>>;

pub async fn serve(listener: TcpListener) -> std::io::Result<()> {
    let set_script = async |State(record): State<Shared>, Json(script)| {
        *record.lock() = Record { script, requests: VecDeque::new() };
    };
    let routes = Router::new()
        .route("/script", post(set_script))
        .route("/requests", get(async |State(record): State<Shared>| Json(record.lock().requests.clone())))
        .fallback(answer)
        .layer(DefaultBodyLimit::disable())
        .with_state(Shared::default());
    axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), routes).await
}

async fn answer(
    State(record): State<Shared>,
    uri: Uri,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let Some(wire) = Wire::at(uri.path()) else { return StatusCode::NOT_FOUND.into_response() };
    let transcript = Transcript::read(wire, &body);
    let flaw = transcript.flaw();
    let answer = {
        let mut record = record.lock();
        let scripted = record.script.iter().position(|answer| answer.suits(&transcript));
        let answer =
            scripted.map_or_else(|| Answer::improvised(&transcript), |index| record.script.remove(index));
        let key = ["authorization", "x-api-key", "x-goog-api-key"].iter().find_map(|name| headers.get(*name));
        let key = key.and_then(|key| key.to_str().ok());
        if record.requests.len() == MOST_REQUESTS_KEPT {
            record.requests.pop_front();
        }
        record.requests.push_back(
            json!({"path": uri.path(), "key": key, "body": body, "read": transcript, "flaw": flaw}),
        );
        answer
    };
    if let Some(flaw) = flaw {
        return (StatusCode::BAD_REQUEST, Json(json!({"error": {"message": flaw}}))).into_response();
    }
    if let Some(status) = answer.status.and_then(|status| StatusCode::from_u16(status).ok()) {
        return (status, AppendHeaders(answer.headers), Json(answer.body)).into_response();
    }
    let pause = Duration::from_millis(answer.pause_ms);
    let frames = stream::iter(wire.frames(&answer)).then(move |frame| async move {
        if pause.is_zero() {
            tokio::task::yield_now().await
        } else {
            tokio::time::sleep(pause).await
        }
        Ok::<_, Infallible>(frame)
    });
    let silence = stream::pending().take(usize::from(answer.ending == Ending::Silence));
    ([("content-type", wire.media_type())], Body::from_stream(frames.chain(silence))).into_response()
}
