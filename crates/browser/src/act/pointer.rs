//! Taps, long presses, hovering and scrolling.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tapwright_core::FaultCode;
use tapwright_device::{Cause, Direction, Landed};
use tapwright_screen::Key;
use tokio::time::{Instant, sleep};

use super::Outcome;
use super::deliver::{Command, Delivery};
use crate::chromium::state::World;
use crate::visit::{Halt, Visit};

/// A guard cancels input that goes astray, so aiming again repeats nothing.
const MOST_AIMS: usize = 4;
/// A touch becomes a click some time after it is acknowledged, if the page lets it.
const GESTURE_TIME: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Copy)]
pub enum Aim {
    Element(Key),
    Point(Point),
}

pub struct Aimed {
    pub world: World,
    /// In the tab's viewport.
    pub point: Point,
    /// Pressing may move the target.
    may_shift: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stroke {
    Hover,
    Down(u8),
    Drag,
    Up(u8),
}

pub fn mouse(stroke: Stroke, Point { x, y }: Point) -> Command {
    let (kind, button, buttons, clicks) = match stroke {
        Stroke::Hover => ("mouseMoved", "none", 0, 0),
        Stroke::Down(nth) => ("mousePressed", "left", 1, nth),
        Stroke::Drag => ("mouseMoved", "left", 1, 0),
        Stroke::Up(nth) => ("mouseReleased", "left", 0, nth),
    };
    let force = f64::from(buttons) / 2.0;
    let event = json!({"type": kind, "x": x, "y": y, "button": button, "buttons": buttons, "clickCount": clicks, "force": force});
    ("Input.dispatchMouseEvent", event)
}

impl Visit {
    pub(super) fn uses_touch(&self) -> bool {
        self.link.state.lock().settings.touch == Some(true)
    }

    /// The strokes as a mouse makes them, or as a finger does where the device has a touch screen.
    pub(super) fn strokes(&self, strokes: &[Stroke], at: Point) -> Vec<Command> {
        let touch = |stroke| {
            let (kind, points) = match stroke {
                Stroke::Hover => return None,
                Stroke::Down(_) => ("touchStart", json!([{"x": at.x, "y": at.y}])),
                Stroke::Drag => ("touchMove", json!([{"x": at.x, "y": at.y}])),
                Stroke::Up(_) => ("touchEnd", json!([])),
            };
            Some(("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": points})))
        };
        let uses_touch = self.uses_touch();
        strokes
            .iter()
            .filter_map(|&stroke| if uses_touch { touch(stroke) } else { Some(mouse(stroke, at)) })
            .collect()
    }

    /// Carries a point out through the frames around `world`. With `guard`, nothing may cover it.
    pub(super) async fn in_viewport(
        &self,
        world: &World,
        mut point: Point,
        guard: bool,
    ) -> Result<Point, Halt> {
        let mut world = world.clone();
        while world.frame != self.tab {
            let (outer, key) = self.link.state.lock().owner_of(&world).ok_or(Halt::Changed)?;
            let inner = json!({"key": key, "x": point.x, "y": point.y, "guard": guard});
            point = match guard {
                true => self.arm(&outer, "throughFrame", inner).await?,
                false => self.call(&outer, "throughFrame", inner).await?,
            };
            world = outer;
        }
        Ok(point)
    }

    async fn aim_at_element(
        &self,
        key: Key,
        expecting: &str,
        clicks: u8,
        reveal: bool,
    ) -> Result<Aimed, Halt> {
        let (world, own) = self.home_of(key)?;
        let given = json!({"key": own, "expecting": expecting, "clicks": clicks, "reveal": reveal});
        let found: Value = self.arm(&world, "aim", given).await?;
        if reveal {
            self.redraw().await?;
        }
        let inner = Point::deserialize(&found).map_err(|error| Halt::Failed(error.to_string()))?;
        let point = self.in_viewport(&world, inner, true).await?;
        Ok(Aimed { world, point, may_shift: found["mayShift"] == true })
    }

    async fn aim_at_point(&self, point: Point, expecting: &str, clicks: u8) -> Result<Aimed, Halt> {
        self.observe(None).await?;
        let (mut world, mut inner) = (self.main_world().await?, json!({"x": point.x, "y": point.y}));
        loop {
            let given = json!({"x": inner["x"], "y": inner["y"], "expecting": expecting, "clicks": clicks});
            inner = self.arm(&world, "aimAtPoint", given).await?;
            let Some(frame) = inner["frame"].as_u64() else {
                return Ok(Aimed { world, point, may_shift: false });
            };
            world = self.frame_world(&world, frame)?;
        }
    }

    /// The world inside the frame element that `outer` knows by `key`.
    pub(super) fn frame_world(&self, outer: &World, key: u64) -> Result<World, Halt> {
        let busy = || Halt::Refused(FaultCode::DeviceBusy.because("That frame has not loaded. Try again."));
        self.link.state.lock().world_within(outer.key(key as u32)).ok_or_else(busy)
    }

    async fn redraw(&self) -> Result<(), Halt> {
        self.call(&self.main_world().await?, "redraw", Value::Null).await
    }

    pub(super) async fn aim(&self, aim: Aim, expecting: &str, clicks: u8) -> Result<Aimed, Halt> {
        let key = match aim {
            Aim::Element(key) => key,
            Aim::Point(point) => return self.aim_at_point(point, expecting, clicks).await,
        };
        match self.aim_at_element(key, expecting, clicks, false).await {
            // The target may be in view in its frame, and the frame out of view in the page.
            Err(Halt::Refused(_)) if self.home_of(key)?.0.frame != self.tab => {
                self.aim_at_element(key, expecting, clicks, true).await
            }
            aimed => aimed,
        }
    }

    /// Aims and strikes, again if the guard found the input astray. Returns the target's world.
    pub(super) async fn strike<Strike: Future<Output = Delivery>>(
        &self,
        aim: Aim,
        (expecting, clicks): (&str, u8),
        strike: impl Fn(Aimed) -> Strike,
    ) -> Result<World, Cause> {
        let mut aims = 0;
        loop {
            let aimed = self.aim(aim, expecting, clicks).await?;
            let world = aimed.world.clone();
            self.forget_proof();
            let delivery = strike(aimed).await;
            aims += 1;
            if !delivery.missed() || aims == MOST_AIMS {
                let landed = delivery.proof.landed;
                return delivery.verdict(landed).map(|()| world);
            }
            if self.link.state.lock().sessions.values().filter(|tab| **tab == self.tab).count() > 1 {
                self.redraw().await?;
            }
        }
    }

    async fn send_clicks(&self, aimed: &Aimed, count: u8) -> Result<(), Halt> {
        let clicks = (1..=count).flat_map(|nth| [Stroke::Down(nth), Stroke::Up(nth)]);
        let strokes: Vec<_> = [Stroke::Hover].into_iter().chain(clicks).collect();
        if self.uses_touch() {
            self.dispatch(self.strokes(&strokes, aimed.point)).await?;
            self.link.until(Instant::now() + GESTURE_TIME, |state| state.proof.landed.then_some(())).await;
            return Ok(());
        }
        if !aimed.may_shift {
            return self.dispatch(self.strokes(&strokes, aimed.point)).await;
        }
        let (press, release) = strokes.split_at(2);
        let mut point = aimed.point;
        let followed = async {
            self.dispatch(self.strokes(press, point)).await?;
            if let Some(moved) = self.call(&aimed.world, "follow", Value::Null).await? {
                point = self.in_viewport(&aimed.world, moved, false).await?;
            }
            Ok(())
        };
        // The button comes up whatever has happened.
        let followed = followed.await;
        followed.and(self.dispatch(self.strokes(release, point)).await)
    }

    /// Clicks, without waiting for what follows.
    pub(super) async fn click(&self, aim: Aim, count: u8) -> Result<World, Cause> {
        let strike = |aimed| async move { self.conclude(self.send_clicks(&aimed, count).await).await };
        self.strike(aim, ("clicks", count), strike).await
    }

    pub(super) async fn tap(&self, aim: Aim, count: u8) -> Outcome {
        let world = self.click(aim, count.max(1)).await?;
        self.settle(Some(&world)).await
    }

    /// Refuses a gesture that would outlast the call.
    pub(super) fn duration(&self, millis: u64) -> Result<Duration, Cause> {
        let left = self.deadline.saturating_duration_since(Instant::now()).as_millis() * 9 / 10;
        if u128::from(millis) > left {
            return Err(FaultCode::ToolFailed
                .because(format!("The gesture can last at most {left} ms."))
                .into());
        }
        Ok(Duration::from_millis(millis))
    }

    pub(super) async fn long_press(&self, aim: Aim, duration_ms: u64) -> Outcome {
        let duration = self.duration(duration_ms)?;
        let strike = |Aimed { point, .. }| async move {
            let pressed = self.dispatch(self.strokes(&[Stroke::Hover, Stroke::Down(1)], point)).await;
            if self.proof().blocked.is_none() {
                let _ = self.race(sleep(duration), None).await;
            }
            let released = self.dispatch(self.strokes(&[Stroke::Up(1)], point)).await;
            let mut delivery = self.conclude(pressed.and(released)).await;
            // Whatever the press brought up takes the release.
            delivery.proof.landed |= delivery.proof.began;
            delivery
        };
        let world = self.strike(aim, ("press", 1), strike).await?;
        self.settle(Some(&world)).await
    }

    pub(super) async fn hover(&self, aim: Aim) -> Outcome {
        let strike = |aimed: Aimed| self.deliver(vec![mouse(Stroke::Hover, aimed.point)]);
        let world = self.strike(aim, ("hover", 0), strike).await?;
        self.settle(Some(&world)).await
    }

    pub(super) async fn scroll(&self, direction: Direction, within: Option<Key>) -> Outcome {
        let (mut world, mut key) = match within {
            Some(key) => self.home_of(key).map(|(world, own)| (world, Some(own)))?,
            None => (self.observe(None).await.and(self.main_world().await)?, None),
        };
        loop {
            match self.arm(&world, "scroll", json!({"key": key.take(), "direction": direction})).await {
                Ok(Value::Bool(false)) => return Ok(Landed { unneeded: true, ..Landed::default() }),
                Ok(Value::Number(frame)) => {
                    world = self.frame_world(&world, frame.as_u64().unwrap_or_default())?
                }
                Ok(_) => return self.settle(Some(&world)).await,
                Err(halt) => return Err(self.halted_in_page(halt).into()),
            }
        }
    }

    /// The cause when a call that itself acts on the page gave no answer.
    pub(super) fn halted_in_page(&self, halt: Halt) -> Cause {
        let proof = self.proof();
        match halt {
            Halt::Died | Halt::TabClosed | Halt::Late(_) | Halt::Dialog(_) => halt.sent().into(),
            _ if proof.began || proof.landed => halt.sent().into(),
            _ => halt.into(),
        }
    }
}
