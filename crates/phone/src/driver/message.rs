//! Sending a text through the phone's own messaging app. A link only fills in a draft, and a tap on
//! Send only queues it, so the proof is the message seen as sent.

use std::time::Duration;

use tapwright_core::{Fault, FaultCode};
use tapwright_device::Landed;
use tapwright_screen::States;
use tokio::time::Instant;

use super::{Gesture, Hand, after_input, look, unknown};
use crate::tree::Reading;

const DRAFTING: Duration = Duration::from_secs(3);
/// Kept back from the deadline, so that the answer can still show the screen.
const LAST_LOOK: Duration = Duration::from_secs(3);

pub(crate) struct Message<'a> {
    /// Digits, perhaps after a plus.
    pub number: String,
    pub text: &'a str,
}

/// What the phone's own store says of a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    Waiting,
    Sent,
    Failed,
}

impl<'a> Message<'a> {
    pub fn new(to: &str, text: &'a str) -> Result<Self, Fault> {
        let number = to.replace(|letter: char| letter.is_whitespace() || "-.()/".contains(letter), "");
        let digits = number.strip_prefix('+').unwrap_or(&number);
        if !(3..=15).contains(&digits.len()) || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(
                FaultCode::ValueRefused.because("`to` must be one phone number, such as +1 202 555 0100.")
            );
        } else if text.trim().is_empty() {
            return Err(FaultCode::ValueRefused.because("The message is blank."));
        }
        Ok(Self { number, text: text.trim() })
    }

    fn draft(&self, reading: &Reading) -> Option<usize> {
        reading.content().find(|&index| {
            reading.node(index).is(States::EDITABLE) && reading.element(index).contents().trim() == self.text
        })
    }

    fn send_button(&self, reading: &Reading) -> Option<usize> {
        let draft = reading.element(self.draft(reading)?);
        let is_send = |&index: &usize| {
            let (node, element) = (reading.node(index), reading.element(index));
            // A message in the conversation above may say "Send" too.
            let is_beside = element.bounds.bottom > draft.bounds.top;
            let is_named = node.name.split(", ").any(|part| part == "Send" || part.starts_with("Send "));
            node.role == "button"
                && is_beside
                && (is_named || element.id.to_lowercase().split([':', '_']).any(|word| word == "send"))
        };
        let buttons: Vec<_> = reading.content().filter(is_send).collect();
        buttons.first().copied().filter(|_| buttons.len() == 1)
    }

    /// How many bubbles have this text, and whether the last of them is marked as sent.
    fn bubbles(&self, reading: &Reading) -> (usize, bool) {
        let names: Vec<&str> = reading
            .content()
            .map(|index| reading.node(index).name.as_str())
            .filter(|name| !name.is_empty())
            .collect();
        let is_bubble = |name: &&str| format!(", {name}, ").contains(&format!(", {}, ", self.text));
        let is_sent = |mark: &&str| {
            mark.split(['•', '·', ',']).any(|part| matches!(part.trim(), "Sent" | "Delivered" | "Read"))
        };
        let mark = names.iter().rposition(is_bubble).and_then(|last| names.get(last + 1));
        (names.iter().copied().filter(is_bubble).count(), mark.is_some_and(is_sent))
    }
}

impl Hand<'_> {
    /// Sends the draft that has just been opened. `stored` looks for it in the phone's store.
    pub async fn send_draft<F>(
        &mut self,
        message: &Message<'_>,
        stored: impl Fn() -> F,
    ) -> Result<Landed, Fault>
    where
        F: Future<Output = Result<Option<Progress>, Fault>>,
    {
        let unsent = |why: &str| {
            FaultCode::PartialEffect
                .because(format!("The messaging app was opened, but nothing was sent. {why}"))
        };
        let drafted = self
            .settle(DRAFTING, |now| message.send_button(now).is_some())
            .await
            .map_err(|fault| unsent(&fault.message))?;
        let no_draft =
            || unsent("It shows no draft of exactly this text with one Send button. Finish it with tap.");
        let at = drafted
            .aim(message.send_button(&drafted).ok_or_else(no_draft)?)
            .map_err(|fault| unsent(&fault.message))?;
        self.send(&Gesture::Tap { at, count: 1 }).await.map_err(after_input)?;
        loop {
            let progress = look(self.deadline, stored()).await.map_err(after_input)?;
            let now = self.read().await.map_err(after_input)?;
            let (count, is_marked) = message.bubbles(&now);
            // An RCS message or an iMessage is not in the store, so there the app's own mark has to do.
            let looks_sent =
                is_marked && count > message.bubbles(&drafted).0 && message.draft(&now).is_none();
            if progress.map_or(looks_sent, |progress| progress == Progress::Sent) {
                return Ok(Landed { screen: Some(now.screen), ..Landed::default() });
            } else if progress == Some(Progress::Failed) {
                return Err(unknown("The phone marks the message as not sent, and may try again by itself"));
            } else if Instant::now() + LAST_LOOK >= self.deadline {
                return Err(unknown("Send was tapped, but the message is not yet seen as sent"));
            }
            self.handset.pause().await;
        }
    }
}
