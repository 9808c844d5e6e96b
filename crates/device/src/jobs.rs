//! Work on a machine that outlives its call. Its result waits here until the service collects it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::StreamExt;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tapwright_core::JobId;
use tokio::sync::oneshot;
use tokio_util::io::ReaderStream;

use crate::ByteStream;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum JobKind {
    Download,
    Install,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobStarted {
    pub id: JobId,
    pub kind: JobKind,
    pub name: String,
    /// Its result can be collected without waiting.
    pub ended: bool,
}

/// A file that is deleted once nobody wants it.
struct Spent(PathBuf);

impl Drop for Spent {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

type Ending = Result<Option<Spent>, String>;

/// The jobs of one machine.
#[derive(Clone, Default)]
pub struct Jobs(Arc<Mutex<HashMap<JobId, oneshot::Receiver<Ending>>>>);

impl Jobs {
    pub(crate) fn start(&self) -> RunningJob {
        let (id, (sender, receiver)) = (JobId::generate(), oneshot::channel());
        self.0.lock().insert(id.clone(), receiver);
        RunningJob { id, sender }
    }

    pub(crate) fn has_ended(&self, id: &JobId) -> bool {
        self.0.lock().get(id).is_none_or(|ending| !ending.is_empty())
    }

    pub fn cancel(&self, id: &JobId) {
        self.0.lock().remove(id);
    }

    /// Waits for the job to end, and gives its file if it made one. Dropping this cancels the job.
    pub async fn collect(&self, id: &JobId) -> Result<Option<ByteStream>, String> {
        const CHUNK_BYTES: usize = 256 * 1024;
        let ending = self.0.lock().remove(id).ok_or("the machine does not know this job")?;
        let Some(spent) = ending.await.map_err(|_| "the device stopped before the job ended")?? else {
            return Ok(None);
        };
        // The open file stays readable after its name is deleted.
        let file = tokio::fs::File::open(&spent.0).await.map_err(|error| error.to_string())?;
        Ok(Some(ReaderStream::with_capacity(file, CHUNK_BYTES).boxed()))
    }
}

/// A driver's end of a job. Dropping it fails the job.
pub struct RunningJob {
    id: JobId,
    sender: oneshot::Sender<Ending>,
}

impl RunningJob {
    pub fn id(&self) -> &JobId {
        &self.id
    }

    /// Whether nobody wants the result any more, so that the work should stop.
    pub fn is_cancelled(&self) -> bool {
        self.sender.is_closed()
    }

    /// Hands over the file that the job made, if any, or the reason why it failed.
    pub fn finish(self, result: Result<Option<PathBuf>, String>) {
        let _ = self.sender.send(result.map(|file| file.map(Spent)));
    }
}
