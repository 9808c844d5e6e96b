//! The text of a file.

use std::process::Stdio;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::Semaphore;

use crate::Engine;

impl Engine {
    /// The error is a sentence that says why there is none.
    pub(crate) async fn text_of(&self, bytes: &[u8]) -> Result<String, &'static str> {
        if bytes.starts_with(b"%PDF-") {
            let text = self
                .pdf_text(bytes)
                .await
                .ok_or("The PDF could not be read. It may be damaged or locked.")?;
            return if text.trim().is_empty() {
                Err("The PDF holds no text, only pictures.")
            } else {
                Ok(text)
            };
        }
        match encoding_rs::UTF_8.decode(bytes) {
            (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
            _ => Err("The file is not text in UTF-8 or UTF-16."),
        }
    }

    async fn pdf_text(&self, pdf: &[u8]) -> Option<String> {
        static AT_ONCE: Semaphore = Semaphore::const_new(2);
        let _turn = AT_ONCE.acquire().await.ok()?;
        let (program, argument) = &self.config.pdf_reader;
        let mut command = Command::new(program);
        command.arg(argument).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut reader = command.kill_on_drop(true).spawn().ok()?;
        reader.stdin.take()?.write_all(pdf).await.ok()?;
        let output = reader.wait_with_output().await.ok().filter(|output| output.status.success())?;
        String::from_utf8(output.stdout).ok()
    }
}
