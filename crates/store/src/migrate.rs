//! Brings a database to the current format. A released migration is never edited; add the next one.

use sea_orm::{ConnectionTrait, Statement};

use crate::writer::Transaction;
use crate::{Error, Result};

const MIGRATIONS: &[&str] =
    &[include_str!("../migrations/0001_core.sql"), include_str!("../migrations/0002_threads.sql")];

pub(crate) async fn run(transaction: Transaction) -> Result<()> {
    transaction
        .execute_unprepared("CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY)")
        .await?;
    let count = Statement::from_string(transaction.get_database_backend(), "SELECT COUNT(*) FROM migrations");
    let found: i64 = transaction.query_one_raw(count).await?.map_or(Ok(0), |row| row.try_get_by_index(0))?;
    let known = MIGRATIONS.len() as i64;
    if found > known {
        return Err(Error::NewerFormat { found, known });
    }
    for (migration, number) in MIGRATIONS.iter().zip(1..).skip(found as usize) {
        transaction
            .execute_unprepared(&format!("{migration}\nINSERT INTO migrations VALUES ({number})"))
            .await?;
    }
    Ok(())
}
