//! The bytes of artifacts and frames. They are streamed, so a file's size costs no memory.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{GetResultPayload, ObjectStore, ObjectStoreExt};
use tapwright_core::{ArtifactId, FrameId};
use tokio::io::AsyncWriteExt;
use tokio_util::io::ReaderStream;

use crate::Result;

const CHUNK_BYTES: usize = 1024 * 1024;

#[derive(Clone, Copy, Debug)]
pub enum Blob<'a> {
    Artifact(&'a ArtifactId),
    Frame(&'a FrameId),
}

impl Blob<'_> {
    fn path(self) -> Path {
        Path::from_iter(match self {
            Self::Artifact(id) => ["artifacts", id.as_str()],
            Self::Frame(id) => ["frames", id.as_str()],
        })
    }
}

#[derive(Clone)]
pub struct Blobs(Arc<dyn ObjectStore>);

impl Blobs {
    pub(crate) fn open(folder: &std::path::Path) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        Ok(Self(Arc::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true))))
    }

    pub async fn put(&self, blob: Blob<'_>, bytes: Bytes) -> Result<()> {
        self.0.put(&blob.path(), bytes.into()).await?;
        Ok(())
    }

    /// Gives the size. A stream that fails, or is longer than `most_bytes`, leaves nothing behind.
    pub async fn put_stream(
        &self,
        blob: Blob<'_>,
        mut bytes: BoxStream<'_, io::Result<Bytes>>,
        most_bytes: u64,
    ) -> Result<Option<u64>> {
        let mut writer =
            BufWriter::with_capacity(self.0.clone(), blob.path(), CHUNK_BYTES).with_max_concurrency(2);
        let mut size = 0;
        let copied: Result<bool> = async {
            while let Some(chunk) = bytes.try_next().await? {
                size += chunk.len() as u64;
                if size > most_bytes {
                    return Ok(false);
                }
                writer.put(chunk).await?;
            }
            Ok(true)
        }
        .await;
        if !matches!(copied, Ok(true)) {
            writer.abort().await?;
            return copied.map(|_| None);
        }
        writer.shutdown().await?;
        Ok(Some(size))
    }

    pub async fn stream(&self, blob: Blob<'_>) -> Result<BoxStream<'static, io::Result<Bytes>>> {
        Ok(match self.0.get(&blob.path()).await?.payload {
            // The library would read a file 8 KB at a time, with a change of thread for each.
            GetResultPayload::File(file, _) => {
                ReaderStream::with_capacity(tokio::fs::File::from_std(file), CHUNK_BYTES).boxed()
            }
            GetResultPayload::Stream(stream) => stream.map_err(io::Error::other).boxed(),
        })
    }

    pub async fn read(&self, blob: Blob<'_>) -> Result<Bytes> {
        Ok(self.0.get(&blob.path()).await?.bytes().await?)
    }

    pub async fn delete(&self, blob: Blob<'_>) -> Result<()> {
        Ok(self.0.delete(&blob.path()).await?)
    }
}
