//! Tapping, hovering, dragging and scrolling.

use schemars::JsonSchema;
use serde::Deserialize;
use tapwright_device::{Direction, Expectation, Input, Spot};
use tapwright_screen::Ref;

use super::findable;
use crate::tool::{Needs, Work, work};
use crate::{Kinds, Tier, Tool};

const DEFAULT_HOLD_MS: u64 = 800;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::input(
            "tap",
            "Tap or click an element by its ref, or a point x,y of a screenshot.",
            |it: Tap| Ok(Input::Tap { at: it.at.spot()?, count: it.count.unwrap_or(1) }),
        ),
        Tool::input("long_press", "Press and hold an element or a point.", |it: LongPress| {
            Ok(Input::LongPress { at: it.at.spot()?, duration_ms: it.duration_ms.unwrap_or(DEFAULT_HOLD_MS) })
        }),
        Tool::input("hover", "Move the pointer over an element or a point.", |at: At| {
            Ok(Input::Hover { at: at.spot()? })
        })
        .only_for(Kinds::Browser),
        Tool::input("swipe", "Drag from an element or a point to another.", |it: Swipe| {
            let to = At { r#ref: it.to_ref, x: it.to_x, y: it.to_y }
                .spot()
                .map_err(|_| "give either toRef, or both toX and toY")?;
            Ok(Input::Swipe { from: it.from.spot()?, to, duration_ms: it.duration_ms })
        }),
        Tool::checked(
            "scroll",
            Tier::Act,
            Needs::Lease,
            "Scroll the screen, or the list at ref, and see what is then in view. There is no need to scroll to a ref before acting on it.",
            scroll,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct At {
    r#ref: Option<Ref>,
    x: Option<f64>,
    y: Option<f64>,
}

impl At {
    fn spot(self) -> Result<Spot, String> {
        match (self.r#ref, self.x, self.y) {
            (Some(reference), None, None) => Ok(Spot::Element(reference)),
            (None, Some(x), Some(y)) => Ok(Spot::Point { x, y }),
            _ => Err("give either ref, or both x and y".into()),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Tap {
    #[serde(flatten)]
    at: At,
    /// 2 for a double tap
    #[schemars(range(min = 1, max = 3))]
    count: Option<u8>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LongPress {
    #[serde(flatten)]
    at: At,
    #[schemars(range(min = 1, max = 10_000))]
    duration_ms: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Swipe {
    #[serde(flatten)]
    from: At,
    to_ref: Option<Ref>,
    to_x: Option<f64>,
    to_y: Option<f64>,
    #[schemars(range(min = 1, max = 10_000))]
    duration_ms: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
struct Scroll {
    /// down shows what is below
    direction: Direction,
    r#ref: Option<Ref>,
    /// Keep scrolling until this text is in view
    until: Option<String>,
}

fn scroll(it: Scroll) -> Result<Work, String> {
    let (input, until) =
        (Input::Scroll { direction: it.direction, within: it.r#ref }, findable("until", it.until)?);
    Ok(work(|call| async move {
        let Some(text) = until else { return call.act(input).await };
        let timeout_ms = call.engine.limits().max_wait_ms / 2;
        call.act_until(input, Some(Expectation { text, timeout_ms, by_repeating: true })).await
    }))
}
