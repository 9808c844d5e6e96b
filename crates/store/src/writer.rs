//! The one connection that writes. Writes that arrive together share a commit, which is what makes a
//! durable write cheap under load, and each caller waits for that commit.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::future::BoxFuture;
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbErr, SqliteTransactionMode,
    TransactionOptions, TransactionTrait,
};
use tokio::sync::{mpsc, oneshot};

use crate::{Error, Result};

const MOST_WRITES_IN_A_COMMIT: usize = 256;

pub(crate) type Transaction = Arc<DatabaseTransaction>;

struct Write {
    /// Answers whether its changes should stay.
    run: Box<dyn FnOnce(Transaction) -> BoxFuture<'static, bool> + Send>,
    committed: oneshot::Sender<Result<(), DbErr>>,
    outdates_caches: bool,
}

#[derive(Clone)]
pub(crate) struct Writer {
    queue: mpsc::UnboundedSender<Write>,
    commits: Arc<AtomicU64>,
}

impl Writer {
    pub fn start(connection: DatabaseConnection) -> Self {
        let (sender, mut queue) = mpsc::unbounded_channel::<Write>();
        let writer = Self { queue: sender, commits: Arc::default() };
        let commits = writer.commits.clone();
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while queue.recv_many(&mut batch, MOST_WRITES_IN_A_COMMIT).await > 0 {
                let outdates_caches = batch.iter().any(|write| write.outdates_caches);
                let (runs, waiting): (Vec<_>, Vec<_>) =
                    batch.drain(..).map(|it| (it.run, it.committed)).unzip();
                let outcome = commit(&connection, runs).await;
                commits.fetch_add(outdates_caches.into(), Ordering::SeqCst);
                for caller in waiting {
                    let _ = caller.send(outcome.clone());
                }
            }
        });
        writer
    }

    /// Counts the commits that may have changed a cached row, before their writers hear of them.
    pub fn commits(&self) -> u64 {
        self.commits.load(Ordering::SeqCst)
    }

    /// Runs `work` atomically. If it fails, none of its changes stay and those of others do.
    pub async fn write<T, F>(&self, work: impl FnOnce(Transaction) -> F + Send + 'static) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        self.write_outdating(true, work).await
    }

    /// As [`Self::write`], for one that knows whether it changes any row that is cached.
    pub async fn write_outdating<T, F>(
        &self,
        outdates_caches: bool,
        work: impl FnOnce(Transaction) -> F + Send + 'static,
    ) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let (result_sender, result) = oneshot::channel();
        let (committed, commit) = oneshot::channel();
        let run = Box::new(move |transaction| -> BoxFuture<'static, bool> {
            Box::pin(async move {
                let result = work(transaction).await;
                let succeeded = result.is_ok();
                let _ = result_sender.send(result);
                succeeded
            })
        });
        let stopped = || Error::from(DbErr::Custom("the writer has stopped".into()));
        self.queue.send(Write { run, committed, outdates_caches }).map_err(|_| stopped())?;
        commit.await.map_err(|_| stopped())??;
        result.await.map_err(|_| stopped())?
    }
}

async fn commit(
    connection: &DatabaseConnection,
    runs: Vec<impl FnOnce(Transaction) -> BoxFuture<'static, bool>>,
) -> Result<(), DbErr> {
    // A transaction that starts as a reader cannot wait for another process's write lock.
    let immediate = TransactionOptions {
        sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
        ..Default::default()
    };
    let transaction = Arc::new(connection.begin_with_options(immediate).await?);
    let shared = runs.len() > 1;
    for run in runs {
        if shared {
            transaction.execute_unprepared("SAVEPOINT one_write").await?;
        }
        match (run(transaction.clone()).await, shared) {
            (true, _) => {}
            (false, true) => _ = transaction.execute_unprepared("ROLLBACK TO one_write").await?,
            (false, false) => return Ok(()),
        }
    }
    Arc::into_inner(transaction)
        .ok_or_else(|| DbErr::Custom("a write kept its transaction".into()))?
        .commit()
        .await
}
