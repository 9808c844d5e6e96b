//! Dragging, both for pages that follow the pointer and for those that use HTML's drag and drop.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use super::Outcome;
use super::deliver::Command;
use super::pointer::{Aim, Aimed, Point, Stroke};
use crate::visit::{Halt, Visit};

const FEWEST_STEPS: u32 = 6;
const STEP: Duration = Duration::from_millis(25);
/// Enough for a page to take the movement as the start of a drag.
const NUDGE: f64 = 6.0;
/// A sortable list makes room only once the pointer has passed the middle of an item.
const OVERSHOOT: f64 = 3.0;

pub fn drag_event(kind: &str, at: Point, data: &Value) -> Command {
    ("Input.dispatchDragEvent", json!({"type": kind, "x": at.x, "y": at.y, "data": data}))
}

impl Visit {
    async fn destination(&self, to: Aim) -> Result<Point, Halt> {
        match to {
            Aim::Point(point) => Ok(point),
            Aim::Element(key) => {
                let (world, own) = self.home_of(key)?;
                let inner = self.order(&world, "destination", json!({"key": own})).await?;
                self.in_viewport(&world, inner, false).await
            }
        }
    }

    /// Moves the held pointer, or what the page has begun to drag.
    async fn carry(&self, to: Point, entered: &mut bool) -> Result<(), Halt> {
        let Some(data) = self.link.state.lock().dragged.clone() else {
            return self.dispatch(self.strokes(&[Stroke::Drag], to)).await;
        };
        let kind = if std::mem::replace(entered, true) { "dragOver" } else { "dragEnter" };
        self.dispatch(vec![drag_event(kind, to, &data)]).await
    }

    async fn travel(&self, at: &mut Point, to: Aim, duration: Duration) -> Result<(), Halt> {
        let (start, began, mut entered) = (*at, Instant::now(), false);
        if matches!(to, Aim::Element(_)) {
            // The drag must have begun before the page is scrolled to where it ends.
            self.carry(Point { x: start.x + NUDGE, y: start.y + NUDGE }, &mut entered).await?;
        }
        let mut end = self.destination(to).await?;
        if matches!(to, Aim::Element(_)) {
            let past = |start: f64, end: f64| end + (end - start).clamp(-OVERSHOOT, OVERSHOOT);
            end = Point { x: past(start.x, end.x), y: past(start.y, end.y) };
        }
        let steps = FEWEST_STEPS.max(duration.div_duration_f64(STEP) as u32);
        // The last point comes twice, as entering a drop zone and being over it are separate events.
        for step in (1..=steps).chain([steps]) {
            let share = f64::from(step) / f64::from(steps);
            *at = Point { x: start.x + (end.x - start.x) * share, y: start.y + (end.y - start.y) * share };
            sleep_until(began + duration.mul_f64(share)).await;
            self.carry(*at, &mut entered).await?;
        }
        Ok(())
    }

    pub(super) async fn drag(&self, from: Aim, to: Aim, duration_ms: Option<u64>) -> Outcome {
        let duration = self.duration(duration_ms.unwrap_or(0))?;
        self.destination(to).await?;
        let strike = |aimed: Aimed| async move {
            let mut at = aimed.point;
            self.link.state.lock().dragged = None;
            drop(self.send("Input.setInterceptDrags", json!({"enabled": true})));
            let mut moved = self.dispatch(self.strokes(&[Stroke::Hover, Stroke::Down(1)], at)).await;
            if moved.is_ok() && self.proof().blocked.is_none() {
                moved = self.travel(&mut at, to, duration).await;
            }
            let dragged = self.link.state.lock().dragged.take();
            let ending = if moved.is_ok() { "drop" } else { "dragCancel" };
            let drop_it = dragged.map(|data| drag_event(ending, at, &data));
            let release = drop_it.into_iter().chain(self.strokes(&[Stroke::Up(1)], at)).collect();
            let released = self.dispatch(release).await;
            drop(self.send("Input.setInterceptDrags", json!({"enabled": false})));
            self.conclude(moved.and(released)).await
        };
        let world = self.strike(from, ("press", 1), strike).await?;
        self.settle(Some(&world)).await
    }
}
