//! Installing an APK, or the parts of a split one, as a job.

use tapwright_core::{Fault, FaultCode, FileId};
use tapwright_device::{JobKind, Landed, RunningJob};
use tokio::fs::File;
use tokio::time::{Duration, Instant, timeout};

use super::adb::{Link, complaint};
use super::handset::AndroidHandset;
use crate::driver::look;

/// Long enough for a large game over Wi-Fi, or for a person to allow the install.
const LONGEST: Duration = Duration::from_secs(30 * 60);

impl AndroidHandset {
    /// What lands is the start of the job. Only the job's result says that the app is installed.
    pub(super) async fn install(&mut self, ids: &[FileId], deadline: Instant) -> Result<Landed, Fault> {
        let (mut first_name, mut parts) = (None, Vec::new());
        for id in ids {
            let (name, file) = self.received(id).await?;
            first_name.get_or_insert(name);
            parts.push(file);
        }
        let name = first_name.ok_or_else(|| FaultCode::ToolFailed.because("Give at least one APK."))?;
        let created =
            look(deadline, self.link.run(&["cmd", "package", "install-create", "-r", "-t"])).await?.text();
        let session = created
            .strip_prefix("Success")
            .and_then(|rest| rest.split(['[', ']']).nth(1)?.parse::<u64>().ok());
        let session = session.ok_or_else(|| {
            FaultCode::ToolFailed.because(format!("Android refused to install: {}", complaint(&created)))
        })?;
        let (link, job) = (self.link, self.home.start_job(JobKind::Install, &name));
        tokio::spawn(async move {
            let session = session.to_string();
            let late = |_| {
                Err("The install did not finish in time. Check list_apps before you repeat it.".to_owned())
            };
            let result =
                timeout(LONGEST, write_and_commit(link, &session, parts, &job)).await.unwrap_or_else(late);
            let failed = result.is_err();
            job.finish(result.map(|()| None));
            if failed {
                let _ = timeout(LONGEST, link.run(&["cmd", "package", "install-abandon", &session])).await;
            }
        });
        Ok(Landed::default())
    }
}

async fn write_and_commit(
    link: Link,
    session: &str,
    parts: Vec<File>,
    job: &RunningJob,
) -> Result<(), String> {
    for (number, part) in parts.into_iter().enumerate() {
        let size = part.metadata().await.map_err(|error| error.to_string())?.len().to_string();
        let words = ["cmd", "package", "install-write", "-S", &size, session, &format!("{number}.apk"), "-"];
        let answer = link.exec(&words, part).await.unwrap_or_default();
        if !answer.starts_with("Success") {
            return Err(format!(
                "The APK did not reach the phone ({}), so nothing was installed.",
                complaint(&answer)
            ));
        } else if job.is_cancelled() {
            return Err("The install was cancelled.".into());
        }
    }
    match link.run(&["cmd", "package", "install-commit", session]).await.map(|output| output.text()) {
        Ok(answer) if answer.starts_with("Success") => Ok(()),
        Ok(answer) => Err(format!("Android refused the app: {}", complaint(&answer))),
        Err(_) => {
            Err("The connection broke while Android was installing. Check list_apps before you repeat it."
                .into())
        }
    }
}
