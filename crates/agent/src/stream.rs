//! The UI message stream: its chunks, and the pipe that carries them to a client that may stop reading.

use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use serde::Serialize;
use serde_json::Value;
use tapwright_core::{ApprovalId, FaultCode, Limits, MessageId};
use tapwright_engine::Output;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::message::Metadata;
use crate::model::FailureCode;

const KEEP_ALIVE_MS: u64 = 10_000;
/// More than this is sent without waiting for the model to pause.
const BATCH_BYTES: usize = 16 * 1024;

/// Server-sent events, ready to be written. Dropping it stops the turn that writes it.
pub type EventStream = BoxStream<'static, Bytes>;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub(crate) enum Chunk<'a> {
    Start {
        message_id: &'a MessageId,
        message_metadata: &'a Metadata,
    },
    StartStep,
    FinishStep,
    TextStart {
        id: &'a str,
    },
    TextDelta {
        id: &'a str,
        delta: &'a str,
    },
    TextEnd {
        id: &'a str,
    },
    ReasoningStart {
        id: &'a str,
    },
    ReasoningDelta {
        id: &'a str,
        delta: &'a str,
    },
    ReasoningEnd {
        id: &'a str,
    },
    ToolInputStart {
        tool_call_id: &'a str,
        tool_name: &'a str,
    },
    ToolInputDelta {
        tool_call_id: &'a str,
        input_text_delta: &'a str,
    },
    ToolInputAvailable {
        tool_call_id: &'a str,
        tool_name: &'a str,
        input: &'a Value,
    },
    ToolApprovalRequest {
        approval_id: &'a ApprovalId,
        tool_call_id: &'a str,
        approval_descriptor: &'a Value,
    },
    ToolApprovalResponse {
        approval_id: &'a ApprovalId,
        approved: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<&'a str>,
    },
    ToolOutputAvailable {
        tool_call_id: &'a str,
        output: &'a Output,
    },
    ToolOutputError {
        tool_call_id: &'a str,
        error_text: &'a str,
        #[serde(flatten)]
        verdict: Option<&'a ToolError>,
    },
    ToolOutputDenied {
        tool_call_id: &'a str,
    },
    File {
        url: &'a str,
        media_type: &'a str,
    },
    DataAllowance {
        data: Value,
        transient: bool,
    },
    DataApprovalClosed {
        data: Value,
        transient: bool,
    },
    DataDeviceChoice {
        data: &'a Value,
    },
    DataSuggestions {
        data: &'a Value,
    },
    MessageMetadata {
        message_metadata: Value,
    },
    Finish {
        finish_reason: &'a str,
        message_metadata: &'a Metadata,
    },
    Error {
        error_text: &'a str,
        code: FailureCode,
        message: &'a str,
    },
}

/// What a tool said of its own failure. It rides the stream and is not stored.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolError {
    pub message: String,
    pub code: FaultCode,
    pub retryable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u64>,
}

/// Gathers chunks until [`Outbox::flush`], so that a burst of them is one write.
pub(crate) struct Outbox {
    unsent: Vec<u8>,
    client: Option<mpsc::Sender<Bytes>>,
    patience: Duration,
    /// Cancelled once the work should stop, as when nobody reads any more.
    pub gone: CancellationToken,
}

impl Outbox {
    /// For work that nobody watches.
    pub fn unread(gone: CancellationToken) -> Self {
        Self { unsent: Vec::new(), client: None, patience: Duration::ZERO, gone }
    }

    pub fn open(gone: CancellationToken, limits: &Limits) -> (Self, EventStream) {
        let (client, receiver) = mpsc::channel(1);
        let quiet = Duration::from_millis(KEEP_ALIVE_MS.min(limits.stream_stall_ms / 2).max(1));
        let events = futures_util::stream::unfold(
            (receiver, gone.clone().drop_guard()),
            move |mut state| async move {
                let next = timeout(quiet, state.0.recv())
                    .await
                    .unwrap_or(Some(Bytes::from_static(b": keep-alive\n\n")));
                Some((next?, state))
            },
        );
        let patience = Duration::from_millis(limits.stream_stall_ms);
        (Self { unsent: Vec::new(), client: Some(client), patience, gone }, events.boxed())
    }

    pub fn is_read(&self) -> bool {
        self.client.is_some()
    }

    pub fn push(&mut self, chunk: Chunk) {
        if self.is_read() {
            self.unsent.extend_from_slice(b"data: ");
            serde_json::to_writer(&mut self.unsent, &chunk).expect("chunks have only string keys");
            self.unsent.extend_from_slice(b"\n\n");
        }
    }

    pub fn is_full(&self) -> bool {
        self.unsent.len() >= BATCH_BYTES
    }

    /// Gives up on a client that leaves its stream unread, so that it holds no memory and no device.
    pub async fn flush(&mut self) {
        let Some(client) = self.client.as_ref().filter(|_| !self.unsent.is_empty()) else { return };
        let bytes = Bytes::from(std::mem::take(&mut self.unsent));
        let sent = tokio::select! {
            biased;
            sent = timeout(self.patience, client.send(bytes)) => sent.is_ok_and(|sent| sent.is_ok()),
            // A stopping server tells a client that reads how its turn ended, and waits for no other.
            () = async { self.gone.cancelled().await; tokio::time::sleep(Duration::from_secs(1)).await } => false,
        };
        if !sent {
            self.client = None;
            self.gone.cancel();
        }
    }

    /// The last chunk of a message that has ended.
    pub fn push_ending(&mut self, metadata: &Metadata) {
        if let Some(error) = &metadata.error {
            // The AI SDK keeps nothing of an error but its text, so the code goes ahead of it.
            self.push(Chunk::MessageMetadata { message_metadata: serde_json::json!(metadata) });
            self.push(Chunk::Error { error_text: &error.message, code: error.code, message: &error.message });
        } else if let Some(reason) = metadata.stop_reason {
            self.push(Chunk::Finish { finish_reason: reason.finish_reason(), message_metadata: metadata });
        }
    }

    pub async fn close(mut self) {
        self.unsent.extend_from_slice(b"data: [DONE]\n\n");
        self.flush().await;
    }
}
