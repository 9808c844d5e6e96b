//! The threads that this server is writing. The database decides who may write; this only lets a request
//! wait for a turn that is about to end, as one is just after its client has pressed stop.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tapwright_core::{PersonId, ThreadId};
use tokio_util::sync::CancellationToken;

/// A client's next request can arrive before the end of its last connection does.
const GRACE: Duration = Duration::from_secs(1);

pub(super) type Key = (PersonId, ThreadId);

#[derive(Clone)]
struct Writer {
    gone: CancellationToken,
    ended: CancellationToken,
}

#[derive(Clone, Default)]
pub(crate) struct Claims(Arc<Mutex<HashMap<Key, Writer>>>);

pub(super) struct Claim {
    claims: Claims,
    key: Key,
    /// Cancel it to stop the writer.
    pub gone: CancellationToken,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.claims.0.lock().remove(&self.key).inspect(|writer| writer.ended.cancel());
    }
}

impl Claims {
    /// None if a turn that is still wanted has the thread.
    pub(super) async fn take(&self, key: Key, gone: CancellationToken) -> Option<Claim> {
        loop {
            if let std::collections::hash_map::Entry::Vacant(free) = self.0.lock().entry(key.clone()) {
                free.insert(Writer { gone: gone.clone(), ended: CancellationToken::new() });
                return Some(Claim { claims: self.clone(), key, gone });
            }
            if !self.await_ending(&key).await {
                return None;
            }
        }
    }

    /// Waits for the thread's writer if that is ending, and says whether it has ended.
    pub(super) async fn await_ending(&self, key: &Key) -> bool {
        let Some(writer) = self.0.lock().get(key).cloned() else { return true };
        let _ = tokio::time::timeout(GRACE, writer.ended.cancelled()).await;
        if writer.gone.is_cancelled() {
            writer.ended.cancelled().await;
        }
        writer.ended.is_cancelled()
    }

    /// Waits a moment for a writer that has been stopped, and not at all for another.
    pub(super) async fn await_stopped(&self, key: &Key) {
        let Some(writer) = self.0.lock().get(key).filter(|writer| writer.gone.is_cancelled()).cloned() else {
            return;
        };
        let _ = tokio::time::timeout(GRACE, writer.ended.cancelled()).await;
    }

    pub(super) fn stop(&self, key: &Key) {
        self.0.lock().get(key).inspect(|writer| writer.gone.cancel());
    }
}
