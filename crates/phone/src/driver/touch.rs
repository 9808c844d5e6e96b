//! Gestures: sending one, waiting for what it caused, and deciding whether it is proved.

use std::time::Duration;

use tapwright_core::{Fault, FaultCode};
use tapwright_device::{Direction, Input, Landed, Scene, Spot};
use tapwright_screen::States;
use tokio::time::Instant;

use super::{Delivery, Gesture, Handset, after_input, look, picture, risk, unknown};
use crate::tree::{Area, Point, Reading};

/// How long a screen may take to start showing what an input did.
const PATIENCE: Duration = Duration::from_millis(800);
/// How much longer a screen that keeps moving is followed.
const LONGEST_MOTION: Duration = Duration::from_millis(1500);
const SWIPE_MS: u64 = 300;
/// Slow enough that a list does not coast past rows that nobody has seen.
const SCROLL_MS: u64 = 700;

/// A handset, for the length of one action.
pub(crate) struct Hand<'a> {
    pub handset: &'a mut dyn Handset,
    pub deadline: Instant,
}

pub(super) fn gesture(input: &Input, reading: &Reading, scene: &Scene) -> Result<Gesture, Fault> {
    let point = |spot: &Spot| match *spot {
        Spot::Element(reference) if matches!(input, Input::Swipe { .. }) => {
            reading.grip(scene.locate(reference).1)
        }
        Spot::Element(reference) => reading.aim(scene.locate(reference).1),
        Spot::Point { x, y } => picture::on_screen(&reading.display, x, y),
    };
    Ok(match input {
        Input::Tap { at, count } => Gesture::Tap { at: point(at)?, count: (*count).max(1) },
        Input::LongPress { at, duration_ms } => {
            point(at).map(|at| Gesture::Stroke { from: at, to: at, millis: *duration_ms })?
        }
        Input::Swipe { from, to, duration_ms } => {
            Gesture::Stroke { from: point(from)?, to: point(to)?, millis: duration_ms.unwrap_or(SWIPE_MS) }
        }
        Input::PressKey(chord) => Gesture::Key(chord.clone()),
        other => return Err(super::unsupported(other)),
    })
}

impl Hand<'_> {
    pub async fn read(&mut self) -> Result<Reading, Fault> {
        look(self.deadline, self.handset.read()).await
    }

    pub async fn send(&mut self, gesture: &Gesture) -> Result<Delivery, Fault> {
        // The phone would finish a stroke that the deadline cut short.
        if matches!(gesture, Gesture::Stroke { millis, .. } if self.deadline.saturating_duration_since(Instant::now()) < Duration::from_millis(*millis))
        {
            return Err(FaultCode::ToolFailed.because("The gesture would outlast the call. Make it shorter."));
        }
        risk(self.deadline, self.handset.send(gesture)).await
    }

    /// Reads until the screen is as `wanted` and has stopped moving, or until `patience` is spent.
    pub async fn settle(
        &mut self,
        patience: Duration,
        wanted: impl Fn(&Reading) -> bool,
    ) -> Result<Reading, Fault> {
        let until = Instant::now() + patience;
        let mut reading = self.read().await?;
        while !wanted(&reading) {
            if Instant::now() >= until {
                return Ok(reading);
            }
            let _ = tokio::time::timeout_at(self.deadline, self.handset.pause()).await;
            reading = self.read().await?;
        }
        let until = Instant::now() + LONGEST_MOTION;
        while !reading.display.settled && Instant::now() < until {
            let next = self.read().await?;
            if std::mem::replace(&mut reading, next).looks_like(&reading) {
                break;
            }
        }
        Ok(reading)
    }

    pub async fn settle_after(&mut self, before: &Reading) -> Result<Reading, Fault> {
        self.settle(PATIENCE, |now| !now.looks_like(before)).await
    }

    /// The proof is the system's word that a window took the input, or else a changed screen.
    pub async fn perform(&mut self, gesture: &Gesture, before: &Reading) -> Result<Landed, Fault> {
        let delivery = self.send(gesture).await?;
        let after = match self.settle_after(before).await {
            after if delivery == Delivery::Acknowledged => after.ok(),
            Ok(after) if after.looks_like(before) => {
                return Err(unknown(
                    "The input was sent, but the screen did not change, so nothing shows that an app took it",
                ));
            }
            after => Some(after.map_err(after_input)?),
        };
        Ok(Landed { screen: after.map(|after| after.screen), ..Landed::default() })
    }

    pub(super) async fn scroll(
        &mut self,
        before: &Reading,
        within: Option<usize>,
        direction: Direction,
    ) -> Result<Landed, Fault> {
        let (from, to) = scroll_stroke(before, within, direction)?;
        let delivery = self.send(&Gesture::Stroke { from, to, millis: SCROLL_MS }).await?;
        let after = match self.settle_after(before).await {
            Err(_) if delivery == Delivery::Acknowledged => return Ok(Landed::default()),
            after => after.map_err(after_input)?,
        };
        let at_end = after.looks_like(before);
        // A map or a picture moves without a change to its elements.
        let is_list = before.content().any(|index| before.node(index).is(States::SCROLLABLE));
        if at_end && !is_list && delivery == Delivery::Unproved {
            return Err(unknown(
                "The swipe was sent, but nothing here says that it scrolls, and the screen did not change",
            ));
        }
        Ok(Landed { unneeded: at_end && is_list, screen: Some(after.screen), ..Landed::default() })
    }
}

/// A stroke across the list that holds `within`, or else the largest in the top window that has one.
fn scroll_stroke(
    reading: &Reading,
    within: Option<usize>,
    direction: Direction,
) -> Result<(Point, Point), Fault> {
    let scrolls = |index: &usize| reading.node(*index).is(States::SCROLLABLE);
    let list = match within {
        Some(index) => std::iter::once(index).chain(reading.screen.ancestors(index)).find(scrolls).or(within),
        None => {
            let open = |index: &usize| reading.obstacle(*index, reading.exposed(*index).at(50, 50)).is_none();
            reading
                .content()
                .filter(scrolls)
                .max_by_key(|index| (open(index), reading.exposed(*index).area()))
        }
    };
    let list = list.unwrap_or(0);
    let bounds = reading.exposed(list);
    // The edges belong to the system's own gestures.
    let strokes = [80, 65].map(|far| match direction {
        Direction::Down => (bounds.at(50, far), bounds.at(50, 100 - far)),
        Direction::Up => (bounds.at(50, 100 - far), bounds.at(50, far)),
        Direction::Right => (bounds.at(far, 50), bounds.at(100 - far, 50)),
        Direction::Left => (bounds.at(100 - far, 50), bounds.at(far, 50)),
    });
    let (from, to) =
        strokes.into_iter().find(|(from, _)| reading.obstacle(list, *from).is_none()).unwrap_or(strokes[0]);
    // A stroke this short would be taken for a press on whatever is there.
    let shortest = reading.display.size.0.min(reading.display.size.1) / 20;
    if (from.0 - to.0).abs().max((from.1 - to.1).abs()) < shortest || bounds.area() == 0 {
        return Err(FaultCode::ElementOffscreen.because(
            "Too little of the list shows to scroll it. Close the keyboard, or scroll without a ref.",
        ));
    }
    reading.obstacle(list, from).map_or(Ok((from, to)), Err)
}
