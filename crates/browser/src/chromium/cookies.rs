//! Chromium forgets session cookies when it exits, and writes the others out only twice a minute. A
//! copy kept here makes a sign-in outlast both a restart and a crash.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Link;
use super::cdp::{BROWSER, parse};

/// The most that a crash can lose.
const SAVING_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
struct Jar {
    cookies: Vec<Value>,
}

fn file(link: &Link) -> PathBuf {
    link.home.folder().join("cookies.json")
}

pub async fn save(link: &Link) {
    let Ok(Ok(jar)) = link.cdp.send(BROWSER, "Storage.getCookies", json!({})).await else { return };
    let (file, unfinished) = (file(link), file(link).with_extension("new"));
    if std::fs::read_to_string(&file).is_ok_and(|saved| saved == jar.get()) {
        return;
    }
    let write = || {
        let mut options = std::fs::File::options();
        options.create(true).write(true).truncate(true).mode(0o600);
        options.open(&unfinished)?.write_all(jar.get().as_bytes())?;
        std::fs::rename(&unfinished, &file)
    };
    if let Err(error) = write() {
        tracing::warn!(%error, "the profile's cookies could not be saved");
    }
}

pub async fn keep_saved(link: Arc<Link>) {
    loop {
        link.used.notified().await;
        tokio::time::sleep(SAVING_INTERVAL).await;
        save(&link).await;
    }
}

pub async fn restore(link: &Link) {
    let saved = std::fs::read_to_string(file(link)).ok().and_then(|json| parse::<Jar>(&json).ok());
    let restore = |mut cookie: Value| {
        if cookie["session"] == true {
            cookie.as_object_mut().map(|fields| fields.remove("expires"));
        }
        // One at a time, so that a cookie which is refused costs only itself.
        link.cdp.send(BROWSER, "Storage.setCookies", json!({"cookies": [cookie]}))
    };
    futures_util::future::join_all(saved.into_iter().flat_map(|jar| jar.cookies).map(restore)).await;
}
