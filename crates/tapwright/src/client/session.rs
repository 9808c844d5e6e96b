//! One MCP connection to the server: numbered lines out, and their answers back in any order.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use reqwest::Upgraded;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, ReadHalf, WriteHalf};
use tokio::sync::oneshot;

/// Those who wait for an answer, by number. Nothing once the server has gone.
type Waiting = Arc<Mutex<Option<HashMap<u64, oneshot::Sender<Vec<u8>>>>>>;

pub struct Session {
    writer: tokio::sync::Mutex<WriteHalf<Upgraded>>,
    waiting: Waiting,
    next_number: AtomicU64,
}

impl Session {
    pub fn start(stream: Upgraded) -> Arc<Self> {
        let (reader, writer) = tokio::io::split(stream);
        let waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        tokio::spawn(deliver(reader, waiting.clone()));
        Arc::new(Self { writer: writer.into(), waiting, next_number: AtomicU64::new(0) })
    }

    pub fn is_open(&self) -> bool {
        self.waiting.lock().is_some()
    }

    /// The answer, which is empty for a notification. Nothing if the server went before it answered.
    pub async fn exchange(&self, message: &[u8]) -> Option<Vec<u8>> {
        let (number, (sender, answer)) =
            (self.next_number.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        self.waiting.lock().as_mut()?.insert(number, sender);
        let line = [format!("{number} ").as_bytes(), message, b"\n"].concat();
        if self.writer.lock().await.write_all(&line).await.is_err() {
            self.waiting.lock().take();
        }
        answer.await.ok()
    }
}

async fn deliver(reader: ReadHalf<Upgraded>, waiting: Waiting) {
    const BUFFER_BYTES: usize = 64 * 1024;
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, reader);
    loop {
        let (mut number, mut answer) = (Vec::new(), Vec::new());
        let read =
            reader.read_until(b' ', &mut number).await.and(reader.read_until(b'\n', &mut answer).await);
        // A line without its end was cut by the server's death.
        if read.is_err() || answer.pop() != Some(b'\n') {
            break;
        }
        let number = String::from_utf8_lossy(&number).trim().parse().ok();
        if let Some(sender) =
            waiting.lock().as_mut().zip(number).and_then(|(waiting, number)| waiting.remove(&number))
        {
            let _ = sender.send(answer);
        }
    }
    waiting.lock().take();
}
