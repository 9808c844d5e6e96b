//! Pages, files and logs.

use tapwright_core::{Fault, FaultCode, FileId};
use tapwright_device::Landed;
use tapwright_screen::quoted;
use tokio::time::Instant;
use url::Url;

use super::adb::{Link, broke};
use super::handset::AndroidHandset;
use super::resident::TALKATIVE_TAGS;
use crate::driver::{is_loopback, look, risk};

const DOWNLOADS: &str = "/sdcard/Download";

impl AndroidHandset {
    /// The address has passed the policy. One on this computer's loopback is brought to the phone's.
    pub(super) async fn open_page(&mut self, url: &Url, deadline: Instant) -> Result<Landed, Fault> {
        if let Some(port) = url.port_or_known_default().filter(|_| is_loopback(url)) {
            look(deadline, self.reverse(port)).await?;
        }
        let intent = [
            "-a",
            "android.intent.action.VIEW",
            "-c",
            "android.intent.category.BROWSABLE",
            "-d",
            url.as_str(),
        ];
        self.start_activity(&intent, deadline).await
    }

    async fn reverse(&mut self, port: u16) -> Result<(), Fault> {
        let pair = format!("tcp:{port} tcp:{port}");
        let existing = self.link.open("reverse:list-forward").await?.counted().await.map_err(broke)?;
        if existing.lines().any(|line| line.trim_end().ends_with(&pair)) {
            return Ok(());
        }
        let mut stream = self.link.open(&format!("reverse:forward:norebind:tcp:{port};tcp:{port}")).await?;
        stream.status().await.map_err(|error| {
            let reason = quoted(&error.to_string());
            FaultCode::ToolFailed.because(format!("The phone cannot forward port {port} to this computer: {reason}. Serve on another port, above 1023."))
        })?;
        self.undo.reversed.push(port);
        Ok(())
    }

    /// Puts a file in the phone's Download folder, beside any of the same name.
    pub(super) async fn upload(&mut self, id: &FileId, deadline: Instant) -> Result<Landed, Fault> {
        let (name, file) = self.received(id).await?;
        let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let mut path = format!("{DOWNLOADS}/{name}");
        for number in 1.. {
            if look(deadline, self.link.size_of(&path)).await?.is_none() {
                break;
            }
            path = format!("{DOWNLOADS}/{stem} ({number}){extension}");
        }
        risk(deadline, self.link.push(&path, file)).await?;
        // Pickers before Android 11 show only the files that the media scanner has been told of.
        let address = Url::from_file_path(&path).map(String::from).unwrap_or_default();
        let scan = ["am", "broadcast", "-a", "android.intent.action.MEDIA_SCANNER_SCAN_FILE", "-d", &address];
        let _ = look(deadline, self.link.run(&scan)).await;
        Ok(Landed { output: format!("file {}\n", quoted(&path)), ..Landed::default() })
    }

    /// A file that was sent to this machine, and its name.
    pub(super) async fn received(&self, id: &FileId) -> Result<(String, tokio::fs::File), Fault> {
        let missing = |_| {
            FaultCode::ArtifactMissing.because("The file did not reach the phone's machine. Send it again.")
        };
        let path = self.home.upload(id).map_err(missing)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok((name, tokio::fs::File::open(path).await.map_err(missing)?))
    }
}

/// The newest lines of logcat that have `find` in them and fit, oldest first.
pub(super) async fn logs(link: Link, find: Option<&str>, budget: usize) -> Result<String, Fault> {
    let text = link.run(&["logcat", "-d", "-v", "time", "-t", "5000"]).await?.text();
    let find = find.unwrap_or_default().trim().to_lowercase();
    let is_typing = |line: &str| {
        line.split_once('/').is_some_and(|(_, rest)| TALKATIVE_TAGS.iter().any(|tag| rest.starts_with(tag)))
    };
    let wanted =
        |line: &&str| !line.starts_with("-----") && !is_typing(line) && line.to_lowercase().contains(&find);
    let (mut lines, mut size) = (Vec::new(), 80);
    for line in text.lines().rev().filter(wanted).map(|line| format!("log {}\n", quoted(line))) {
        size += line.len();
        if size > budget {
            lines.push("… older entries left out; narrow them with find\n".into());
            break;
        }
        lines.push(line);
    }
    lines.reverse();
    Ok(if lines.is_empty() { "… no entries\n".into() } else { lines.concat() })
}
