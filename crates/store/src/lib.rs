//! Tapwright's rows and blobs. This is the only crate that knows SQL. A write has reached the disk
//! when its future ends, and no transaction waits on anything but the database.

#[macro_use]
mod table;

mod blobs;
mod cache;
mod credentials;
mod devices;
mod files;
mod grants;
mod leases;
mod migrate;
mod people;
mod receipts;
pub mod threads;
mod writer;

#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::Duration;

use sea_orm::sqlx::sqlite::{SqliteJournalMode, SqliteSynchronous};
use sea_orm::{ConnectOptions, Database, DatabaseConnection};
use tapwright_core::{Fault, FaultCode};

pub use self::blobs::{Blob, Blobs};
use self::cache::Caches;
pub use self::credentials::{Credential, CredentialKind, Exchange};
pub use self::devices::{Device, DeviceChange};
pub use self::files::{Artifact, Frame, Job, JobStatus};
pub use self::grants::{Client, Grant};
pub use self::leases::{Lease, LeaseState, Renewal};
pub use self::people::{Organisation, Person, Role};
pub use self::receipts::{Begun, Completion, Receipt, ReceiptFilter, Via};
pub use self::table::{Page, Paged};
use self::writer::Writer;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database failed: {0}")]
    Database(#[from] sea_orm::DbErr),
    #[error("the blob store failed: {0}")]
    Blobs(#[from] object_store::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("a stored value cannot be read: {0}")]
    Unreadable(String),
    #[error(
        "the data was written by a newer Tapwright (format {found}; this one knows {known}). Upgrade Tapwright"
    )]
    NewerFormat { found: i64, known: i64 },
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone)]
pub struct Store {
    reader: DatabaseConnection,
    writer: Writer,
    blobs: Blobs,
    caches: std::sync::Arc<Caches>,
}

impl Store {
    /// Opens the database and the blobs in a data folder, making or migrating them as needed.
    pub async fn open(folder: &Path) -> Result<Self> {
        const READERS: u32 = 4;
        let file = folder.join("tapwright.db");
        let writer = Writer::start(connect(&file, 1).await?);
        writer.write(migrate::run).await?;
        Ok(Self {
            reader: connect(&file, READERS).await?,
            writer,
            caches: Default::default(),
            blobs: Blobs::open(&folder.join("blobs"))?,
        })
    }

    pub fn blobs(&self) -> &Blobs {
        &self.blobs
    }
}

async fn connect(file: &Path, connections: u32) -> Result<DatabaseConnection> {
    let file = file.to_owned();
    // The path goes in as an option, since a URL cannot hold every path.
    let mut options = ConnectOptions::new("sqlite:tapwright.db");
    options.max_connections(connections).sqlx_logging(false).test_before_acquire(false);
    options.idle_timeout(None).max_lifetime(None).map_sqlx_sqlite_opts(move |sqlite| {
        let sqlite = sqlite.filename(&file).create_if_missing(true).busy_timeout(Duration::from_secs(10));
        sqlite.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Full)
    });
    Ok(Database::connect(options).await?)
}

/// Right only before any input has gone out.
impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        FaultCode::ToolFailed.because(format!("Nothing was done, because {error}"))
    }
}
