//! A driver's surroundings: its folder, and the way to tell the holder things between answers.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use parking_lot::Mutex;
use tapwright_core::FileId;
use tapwright_screen::Notice;
use tokio::io::AsyncWriteExt;
use tokio_util::io::StreamReader;

use crate::{ByteStream, JobKind, JobStarted, Jobs, RunningJob};

/// A page that logs in a loop must not fill an answer.
const MOST_NOTICES: usize = 24;

#[derive(Default)]
pub(crate) struct News {
    pub notices: Vec<Notice>,
    pub jobs: Vec<JobStarted>,
    dropped: usize,
}

#[derive(Clone)]
pub struct Home {
    folder: PathBuf,
    jobs: Jobs,
    news: Arc<Mutex<News>>,
}

impl Home {
    pub fn new(folder: PathBuf, jobs: Jobs) -> Self {
        Self { folder, jobs, news: Arc::default() }
    }

    /// The device's own folder, which may not exist yet. The names `refs` and `uploads` are taken.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Puts a line in the holder's next answer. A repeat of a waiting one is dropped.
    pub fn notify(&self, notice: Notice) {
        let mut news = self.news.lock();
        if news.notices.contains(&notice) {
            return;
        }
        // The commonest kind gives way, so that a flood of errors cannot hide a dialog.
        if news.notices.len() == MOST_NOTICES {
            let alike =
                |notice: &Notice| news.notices.iter().filter(|other| other.kind() == notice.kind()).count();
            let commonest = (0..MOST_NOTICES).max_by_key(|&index| alike(&news.notices[index])).unwrap_or(0);
            news.notices.remove(commonest);
            news.dropped += 1;
        }
        news.notices.push(notice);
    }

    /// Starts work that may outlive the call. The holder's next answer names it.
    pub fn start_job(&self, kind: JobKind, name: &str) -> RunningJob {
        let job = self.jobs.start();
        let started = JobStarted { id: job.id().clone(), kind, name: safe_file_name(name), ended: false };
        self.news.lock().jobs.push(started);
        job
    }

    pub(crate) fn take_news(&self) -> News {
        let mut news = std::mem::take(&mut *self.news.lock());
        if news.dropped > 0 {
            news.notices
                .push(Notice::new("more", &format!("{} more like these; see read_logs", news.dropped)));
        }
        for job in &mut news.jobs {
            job.ended = self.jobs.has_ended(&job.id);
        }
        news
    }

    /// Drops what was meant for a holder that has gone.
    pub(crate) async fn forget_holder(&self) {
        for job in self.take_news().jobs {
            self.jobs.cancel(&job.id);
        }
        let _ = tokio::fs::remove_dir_all(self.uploads()).await;
    }

    fn uploads(&self) -> PathBuf {
        self.folder.join("uploads")
    }

    /// Keeps a file for the device until the lease ends, since a page reads a chosen file late.
    pub async fn receive_upload(&self, name: &str, bytes: ByteStream) -> io::Result<FileId> {
        let id = FileId::generate();
        let folder = self.uploads().join(id.as_str());
        tokio::fs::create_dir_all(&folder).await?;
        let mut file = tokio::fs::File::create(folder.join(safe_file_name(name))).await?;
        tokio::io::copy_buf(&mut StreamReader::new(bytes), &mut file).await?;
        file.flush().await?;
        Ok(id)
    }

    /// Where a received file is, under its own name.
    pub fn upload(&self, id: &FileId) -> io::Result<PathBuf> {
        let mut entries = fs::read_dir(self.uploads().join(safe_file_name(id.as_str())))?;
        Ok(entries.next().ok_or(io::ErrorKind::NotFound)??.path())
    }
}

/// A name that is one visible file in one folder on any system, keeping its extension.
pub fn safe_file_name(name: &str) -> String {
    const MOST_BYTES: usize = 200;
    let last = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let turns_text = |letter| matches!(letter, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let plain = last.replace(
        |letter: char| letter.is_control() || turns_text(letter) || "<>:\"|?*".contains(letter),
        "_",
    );
    let plain = plain.trim_matches(['.', ' ']);
    let (stem, extension) =
        plain.split_at(plain.rfind('.').filter(|dot| plain.len() - dot <= 16).unwrap_or(plain.len()));
    let stem = if stem.is_empty() { "file" } else { &stem[..stem.floor_char_boundary(MOST_BYTES)] };
    format!("{stem}{extension}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_cannot_leave_its_folder_or_hide() {
        for (name, safe) in [
            ("Rechnung März.pdf", "Rechnung März.pdf"),
            ("../../.ssh/config", "config"),
            ("C:\\Users\\a\\b.txt", "b.txt"),
            (".bashrc", "bashrc"),
            ("..", "file"),
            ("a\r\nb\u{202e}txt.exe", "a__b_txt.exe"),
        ] {
            assert_eq!(safe_file_name(name), safe);
        }
        assert_eq!(safe_file_name(&format!("{}.csv", "é".repeat(300))), format!("{}.csv", "é".repeat(100)));
    }

    #[test]
    fn a_flood_of_errors_hides_no_other_notice() {
        let home = Home::new(PathBuf::new(), Jobs::default());
        home.notify(Notice::new("tab", "before"));
        (0..500).for_each(|number| home.notify(Notice::new("console", &number.to_string())));
        home.notify(Notice::new("dialog", "after"));
        let kinds: Vec<_> = home.take_news().notices.iter().map(|notice| notice.kind().to_owned()).collect();
        assert_eq!(kinds.len(), MOST_NOTICES + 1);
        assert!(["tab", "dialog", "more"].iter().all(|kind| kinds.iter().any(|other| other == kind)));
    }
}
