//! Text messages on Android: the intent that drafts one, and the store that shows it sent.

use tapwright_core::Fault;
use tapwright_device::Landed;
use tokio::time::Instant;

use super::adb::Link;
use super::handset::AndroidHandset;
use crate::driver::{Hand, Message, Progress, look};

struct Stored {
    id: u64,
    progress: Progress,
    address: String,
    body: String,
}

/// The outgoing messages of the last ten minutes, or nothing if the shell may not read them.
async fn stored(link: Link) -> Result<Option<Vec<Stored>>, Fault> {
    let recent = "date > (strftime('%s','now') - 600) * 1000 AND type != 1";
    let words = [
        "content",
        "query",
        "--uri",
        "content://sms",
        "--projection",
        "_id:type:address:body",
        "--where",
        recent,
    ];
    let text = link.run(&words).await?.text();
    let row = |row: &str| {
        let (id, rest) = row.split_once(" _id=")?.1.split_once(", type=")?;
        let (kind, rest) = rest.split_once(", address=")?;
        let (address, body) = rest.split_once(", body=")?;
        let progress = match kind {
            "2" => Progress::Sent,
            "5" => Progress::Failed,
            _ => Progress::Waiting,
        };
        let address = address.replace(|letter: char| !letter.is_ascii_digit(), "");
        Some(Stored { id: id.parse().ok()?, progress, address, body: body.trim().into() })
    };
    let is_readable = text.starts_with("Row: ") || text.starts_with("No result");
    Ok(is_readable.then(|| text.split("\nRow: ").filter_map(row).collect()))
}

impl AndroidHandset {
    pub(super) async fn send_sms(
        &mut self,
        to: &str,
        text: &str,
        deadline: Instant,
    ) -> Result<Landed, Fault> {
        let (message, link) = (Message::new(to, text)?, self.link);
        let newest =
            look(deadline, stored(link)).await?.map(|rows| rows.iter().map(|row| row.id).max().unwrap_or(0));
        let target = format!("smsto:{}", message.number);
        let intent = ["-a", "android.intent.action.SENDTO", "-d", &target, "--es", "sms_body", message.text];
        self.start_activity(&intent, deadline).await?;

        // The store may have the number with or without its country code.
        let tail = message.number[message.number.len().saturating_sub(7)..].trim_start_matches('+');
        let progress = || async {
            let Some(newest) = newest else { return Ok(None) };
            let is_ours =
                |row: &Stored| row.id > newest && row.body == message.text && row.address.ends_with(tail);
            Ok(stored(link).await?.into_iter().flatten().find(is_ours).map(|row| row.progress))
        };
        Hand { handset: self, deadline }.send_draft(&message, progress).await
    }
}
