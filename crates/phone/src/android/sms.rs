//! Sending a text through the phone's own messaging app. An intent only fills in a draft, and a tap
//! on Send only queues it, so the proof is the message seen as sent.

use std::time::Duration;

use tapwright_core::{Fault, FaultCode};
use tapwright_device::Landed;
use tapwright_screen::States;
use tokio::time::Instant;

use super::adb::Link;
use super::handset::AndroidHandset;
use crate::driver::{Gesture, Hand, after_input, look, unknown};
use crate::tree::Reading;

const DRAFTING: Duration = Duration::from_secs(3);
/// Kept back from the deadline, so that the answer can still show the screen.
const LAST_LOOK: Duration = Duration::from_secs(3);
const SENT: u32 = 2;
const FAILED: u32 = 5;

/// A number without the marks that people write in one.
fn dialable(number: &str) -> Result<String, Fault> {
    let number = number.replace(|letter: char| letter.is_whitespace() || "-.()/".contains(letter), "");
    let digits = number.strip_prefix('+').unwrap_or(&number);
    match (3..=15).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        true => Ok(number),
        false => {
            Err(FaultCode::ValueRefused.because("`to` must be one phone number, such as +1 202 555 0100."))
        }
    }
}

struct Stored {
    id: u64,
    kind: u32,
    address: String,
    body: String,
}

/// The last minutes' messages in the phone's store, or nothing if the shell may not read it.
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
        Some(Stored {
            id: id.parse().ok()?,
            kind: kind.parse().ok()?,
            address: address.into(),
            body: body.trim().into(),
        })
    };
    Ok((text.starts_with("Row: ") || text.starts_with("No result"))
        .then(|| text.split("\nRow: ").filter_map(row).collect()))
}

fn draft(reading: &Reading, text: &str) -> Option<usize> {
    reading.content().find(|&index| {
        reading.node(index).is(States::EDITABLE) && reading.element(index).contents().trim() == text
    })
}

fn send_button(reading: &Reading, draft: usize) -> Option<usize> {
    let says_send =
        |words: &str| words.to_lowercase().split(|it: char| !it.is_alphabetic()).any(|word| word == "send");
    // It is level with the draft or below it. A message in the conversation may say "send" too.
    let is_send = |&index: &usize| {
        let (node, element) = (reading.node(index), reading.element(index));
        let is_beside = element.bounds.bottom > reading.element(draft).bounds.top;
        let is_named = matches!(node.name.to_lowercase().as_str(), "send" | "send sms" | "send message")
            || node.name.contains("Send SMS");
        node.role == "button" && is_beside && (is_named || says_send(&element.id))
    };
    let buttons: Vec<_> = reading.content().filter(is_send).collect();
    buttons.first().copied().filter(|_| buttons.len() == 1)
}

/// How many bubbles have this text, and whether the last of them is marked as sent.
fn bubbles(reading: &Reading, text: &str) -> (usize, bool) {
    let names: Vec<&str> = reading
        .content()
        .map(|index| reading.node(index).name.as_str())
        .filter(|name| !name.is_empty())
        .collect();
    let is_sent = |mark: &&str| {
        mark.split(['•', '·', ',']).any(|part| matches!(part.trim(), "Sent" | "Delivered" | "Read"))
    };
    let last = names.iter().rposition(|name| *name == text);
    (
        names.iter().filter(|name| **name == text).count(),
        last.and_then(|last| names.get(last + 1)).is_some_and(is_sent),
    )
}

impl AndroidHandset {
    pub(super) async fn send_sms(
        &mut self,
        to: &str,
        text: &str,
        deadline: Instant,
    ) -> Result<Landed, Fault> {
        let (number, text, link) = (dialable(to)?, text.trim(), self.link);
        if text.is_empty() {
            return Err(FaultCode::ValueRefused.because("The message is blank."));
        }
        let newest =
            look(deadline, stored(link)).await?.map(|rows| rows.iter().map(|row| row.id).max().unwrap_or(0));
        let intent = [
            "-a",
            "android.intent.action.SENDTO",
            "-d",
            &format!("smsto:{number}"),
            "--es",
            "sms_body",
            text,
        ];
        self.start_activity(&intent, deadline).await?;

        let mut hand = Hand { handset: self, deadline };
        let unsent = |why: &str| {
            FaultCode::PartialEffect
                .because(format!("The messaging app is open, but nothing was sent: {why}"))
        };
        let button = |now: &Reading| send_button(now, draft(now, text)?);
        let drafted = hand
            .settle(DRAFTING, |now| button(now).is_some())
            .await
            .map_err(|fault| unsent(&fault.message))?;
        let button = button(&drafted).ok_or_else(|| {
            unsent("it shows no draft of exactly this text with one Send button. Finish it with tap.")
        })?;
        let at = drafted.aim(button).map_err(|fault| unsent(&fault.message))?;
        hand.send(&Gesture::Tap { at, count: 1 }).await.map_err(after_input)?;

        // The store may have the number with or without its country code.
        let tail = &number[number.len().saturating_sub(7)..];
        let is_ours = |row: &Stored| {
            Some(row.id) > newest
                && row.body == text
                && dialable(&row.address).is_ok_and(|it| it.ends_with(tail))
        };
        loop {
            let rows = if newest.is_some() {
                look(deadline, stored(link)).await.map_err(after_input)?
            } else {
                None
            };
            let now = hand.read().await.map_err(after_input)?;
            let (count, marked_sent) = bubbles(&now, text);
            // A chat message (RCS) is not in the store, so there the app's own mark has to do.
            let sent = match rows.into_iter().flatten().find(is_ours).map(|row| row.kind) {
                Some(FAILED) => {
                    return Err(unknown(
                        "The phone marks the message as not sent, and may try again by itself",
                    ));
                }
                Some(kind) => kind == SENT,
                None => marked_sent && count > bubbles(&drafted, text).0 && draft(&now, text).is_none(),
            };
            if sent {
                return Ok(Landed { screen: Some(now.screen), ..Landed::default() });
            } else if Instant::now() + LAST_LOOK >= deadline {
                return Err(unknown("Send was tapped, but the message is not yet seen as sent"));
            }
            hand.handset.pause().await;
        }
    }
}
