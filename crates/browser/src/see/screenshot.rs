//! Pictures of the viewport, of one element, or of the whole page.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};
use tapwright_device::Image;
use tapwright_screen::{Key, Notice};

use crate::visit::{Halt, Visit};

const QUALITY: u8 = 80;
/// Model providers refuse larger images.
const LONGEST_SIDE: f64 = 8000.0;

#[derive(Clone, Copy, Deserialize)]
struct Area {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

#[derive(Deserialize)]
struct Captured {
    data: String,
}

impl Visit {
    pub(super) async fn screenshot(&self, of: Option<Key>, full_page: bool) -> Result<Image, Halt> {
        self.check()?;
        let mut params = json!({"format": "jpeg", "quality": QUALITY, "optimizeForSpeed": true});
        if of.is_some() || full_page {
            let (area, is_in_view) = self.area(of).await?;
            if area.width.max(area.height) > LONGEST_SIDE {
                let text = format!("the picture stops at {LONGEST_SIDE} pixels; scroll and picture the rest");
                self.link.home.notify(Notice::new("cut", &text));
            }
            let (width, height) = (area.width.min(LONGEST_SIDE), area.height.min(LONGEST_SIDE));
            params["clip"] = json!({"x": area.x, "y": area.y, "width": width, "height": height, "scale": 1});
            params["captureBeyondViewport"] = (!is_in_view).into();
        }
        if self.link.state.lock().tabs.len() > 1 {
            drop(self.send("Page.bringToFront", json!({})));
        }
        let captured: Captured = self.answer(self.send("Page.captureScreenshot", params), None).await?;
        let bytes = STANDARD.decode(captured.data).map_err(|error| Halt::Failed(error.to_string()))?;
        let size = imagesize::blob_size(&bytes).map_err(|error| Halt::Failed(error.to_string()))?;
        Ok(Image {
            media_type: "image/jpeg".into(),
            bytes,
            width: size.width as u32,
            height: size.height as u32,
        })
    }

    /// An element's or the page's area in the document, and whether all of it is in the viewport.
    async fn area(&self, of: Option<Key>) -> Result<(Area, bool), Halt> {
        let shown = match of {
            Some(key) => Some(self.box_in_viewport(key).await?),
            None => None,
        };
        let mut metrics = self.ask("Page.getLayoutMetrics", json!({})).await?;
        let Some(shown) = shown else {
            let page = serde_json::from_value(metrics["cssContentSize"].take());
            return Ok((page.map_err(|error| Halt::Failed(error.to_string()))?, false));
        };
        let view = |name| metrics["cssLayoutViewport"][name].as_f64().unwrap_or_default();
        let is_in_view = shown.x.min(shown.y) >= 0.0
            && shown.x + shown.width <= view("clientWidth")
            && shown.y + shown.height <= view("clientHeight");
        Ok((Area { x: shown.x + view("pageX"), y: shown.y + view("pageY"), ..shown }, is_in_view))
    }

    async fn box_in_viewport(&self, key: Key) -> Result<Area, Halt> {
        let (mut world, own) = self.home_of(key)?;
        let mut area: Area = self.call(&world, "boxOf", json!({"key": own})).await?;
        loop {
            let Some((outer, frame)) = self.link.state.lock().owner_of(&world) else { return Ok(area) };
            self.call::<()>(&outer, "redraw", Value::Null).await?;
            let inner = json!({"key": frame, "x": area.x, "y": area.y, "guard": false});
            let placed: Value = self.call(&outer, "throughFrame", inner).await?;
            let [x, y, scale] = ["x", "y", "scale"].map(|name| placed[name].as_f64().unwrap_or_default());
            (world, area) = (outer, Area { x, y, width: area.width * scale, height: area.height * scale });
        }
    }
}
