//! MCP on the private link. Each line is a number, a space and a message, and each gets a line with the
//! same number in answer, so that the client need not read a message to route it.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::Value;
use tapwright_engine::Caller;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio_util::task::AbortOnDropHandle;

use super::dispatch::{Exchange, parse, refusal};
use crate::App;

/// Past this many unanswered requests, further ones wait in the socket.
const MOST_AT_ONCE: usize = 256;

/// Serves requests side by side until the client goes. The client limits the length of a line.
pub(crate) async fn converse(app: &App, caller: &Caller, stream: impl AsyncRead + AsyncWrite) {
    let (reader, mut writer) = tokio::io::split(stream);
    let mut lines = BufReader::new(reader).split(b'\n');
    let mut pending = FuturesUnordered::<AbortOnDropHandle<Vec<u8>>>::new();
    loop {
        tokio::select! {
            Some(answered) = pending.next() => {
                let Ok(line) = answered else { return };
                if writer.write_all(&line).await.is_err() {
                    return;
                }
            }
            () = app.stopping.cancelled(), if pending.is_empty() => return,
            line = lines.next_segment(), if pending.len() < MOST_AT_ONCE => {
                let Ok(Some(line)) = line else { return };
                // A task each, so that a client that reads slowly stalls no call halfway.
                pending.push(AbortOnDropHandle::new(tokio::spawn(answer(app.clone(), caller.clone(), line))));
            }
        }
    }
}

async fn answer(app: App, caller: Caller, mut line: Vec<u8>) -> Vec<u8> {
    let start = line.iter().position(|&byte| byte == b' ').map_or(0, |space| space + 1);
    let answer = match parse(&line[start..]) {
        Ok(message) => Exchange { app: &app, caller: &caller, headers: None }.answer(message).await,
        Err(error) => Some(refusal(&app, Value::Null, error)),
    };
    line.truncate(start);
    if let Some(answer) = answer {
        serde_json::to_writer(&mut line, &answer.body).expect("a JSON value can be written to memory");
    }
    line.push(b'\n');
    line
}
