//! Password hashing, off the async threads and a few at a time, since each takes 19 MB.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

use crate::{Error, Result};

const FEWEST_CHARS: usize = 8;

async fn with_argon2<T: Send + 'static>(
    work: impl FnOnce(Argon2) -> Option<T> + Send + 'static,
) -> Option<T> {
    static AT_ONCE: Semaphore = Semaphore::const_new(2);
    let permit = AT_ONCE.acquire().await.ok()?;
    let work = move || {
        let _permit = permit;
        work(Argon2::default())
    };
    tokio::task::spawn_blocking(work).await.ok()?
}

pub(crate) async fn hash(password: String) -> Result<String> {
    if password.chars().count() < FEWEST_CHARS {
        return Err(Error::Refused(format!("a password needs at least {FEWEST_CHARS} characters")));
    }
    let hash =
        with_argon2(move |argon2| Some(argon2.hash_password(password.as_bytes()).ok()?.to_string())).await;
    hash.ok_or_else(|| Error::Refused("the password could not be hashed".into()))
}

/// With no hash this takes as long to say no, so that timing does not tell who has an account.
pub(crate) async fn matches(password: String, hash: Option<String>) -> bool {
    let check = move |argon2: Argon2| match hash {
        Some(hash) => argon2.verify_password(password.as_bytes(), &PasswordHash::new(&hash).ok()?).ok(),
        None => argon2.hash_password(password.as_bytes()).ok().and(None),
    };
    with_argon2(check).await.is_some()
}
