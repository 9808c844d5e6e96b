//! Downloads, each a job. Chromium streams them to disk under names of its own making.

use std::path::PathBuf;

use serde_json::{Value, json};
use tapwright_device::{JobKind, RunningJob};
use tapwright_screen::Notice;
use tokio::time::Instant;

use super::Link;
use super::cdp::{BROWSER, text};
use super::state::State;

/// A page must not be able to fill the disk by starting downloads in a loop.
const MOST_AT_ONCE: usize = 32;

pub struct Download {
    job: RunningJob,
    pub since: Instant,
}

fn folder(link: &Link) -> PathBuf {
    link.home.folder().join("downloads")
}

pub fn enable(link: &Link) {
    // What is there was cut short by a crash. A finished file may still be waiting to be collected.
    let files = std::fs::read_dir(folder(link)).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|path| path.extension().is_some()).for_each(|path| drop(std::fs::remove_file(path)));
    let behavior = json!({"behavior": "allowAndName", "downloadPath": folder(link), "eventsEnabled": true});
    link.cdp.post(BROWSER, "Browser.setDownloadBehavior", behavior);
}

fn cancel(link: &Link, guid: &str) {
    link.cdp.post(BROWSER, "Browser.cancelDownload", json!({"guid": guid}));
}

pub fn begin(link: &Link, state: &mut State, event: &Value) {
    let (guid, name) = (text(&event["guid"]), text(&event["suggestedFilename"]));
    state.download_expected = None;
    state.last_download = Some(Instant::now());
    if state.downloads.len() >= MOST_AT_ONCE {
        link.home.notify(Notice::new("blocked", name).with("reason", "too many downloads at once"));
        return cancel(link, guid);
    }
    let job = link.home.start_job(JobKind::Download, name);
    state.downloads.insert(guid.to_owned(), Download { job, since: Instant::now() });
}

pub fn progress(link: &Link, state: &mut State, event: &Value) {
    let guid = text(&event["guid"]);
    let file = folder(link).join(guid);
    let bytes = ["totalBytes", "receivedBytes"].map(|count| event[count].as_f64().unwrap_or(0.0) as u64);
    let most = state.max_download_bytes;
    let ending = match (state.downloads.get(guid), text(&event["state"])) {
        _ if bytes.iter().any(|&count| count > most) => {
            Err(format!("it is larger than the limit of {most} bytes"))
        }
        (None, _) => Err("it was refused".to_owned()),
        (Some(download), _) if download.job.is_cancelled() => Err("it was cancelled".to_owned()),
        (_, "completed") => Ok(Some(file.clone())),
        (_, "canceled") => Err("the browser could not finish it".to_owned()),
        _ => return,
    };
    match text(&event["state"]) {
        "inProgress" => cancel(link, guid),
        _ if ending.is_err() => drop(std::fs::remove_file(file)),
        _ => {}
    }
    if let Some(download) = state.downloads.remove(guid) {
        download.job.finish(ending);
    }
}
