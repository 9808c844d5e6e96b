//! Reading a tab: its element tree, its text, its picture and its logs.

mod frames;
mod logs;
mod reading;
mod screenshot;

use serde_json::{Value, json};
use tapwright_core::{Fault, FaultCode};
use tapwright_device::{Answer, Query, Scene};
use tapwright_screen::Key;

pub use self::frames::Patience;
pub use self::reading::Reading;
use crate::chromium::state::World;
use crate::visit::{Halt, Visit};

impl Visit {
    pub async fn query(&self, query: &Query, scene: &Scene) -> Result<Answer, Fault> {
        let key = |of: &Option<_>| of.map(|reference| scene.node(reference).key);
        let answer = match query {
            Query::Screenshot { of, full_page } => {
                self.screenshot(key(of), *full_page).await.map(Answer::Image)
            }
            Query::Text { of } => self.text(key(of)).await.map(Answer::Prose),
            Query::Logs { request: Some(request), .. } => {
                self.request(request, scene.budget).await.map(Answer::Lines)
            }
            Query::Logs { source, find, .. } => {
                Ok(Answer::Lines(self.logs(*source, find.as_deref(), scene.budget)))
            }
            Query::Apps => {
                return Err(FaultCode::Unsupported.because("A browser has no apps. Use open_page."));
            }
        };
        answer.map_err(Halt::unsent)
    }

    async fn text(&self, of: Option<Key>) -> Result<String, Halt> {
        match of {
            Some(key) => {
                let (world, own) = self.home_of(key)?;
                self.text_in(&world, Some(own)).await
            }
            None => {
                // A look finds the frames and the shadow roots.
                self.observe(None).await?;
                self.text_in(&self.main_world().await?, None).await
            }
        }
    }

    async fn text_in(&self, world: &World, key: Option<u32>) -> Result<String, Halt> {
        let mut text = String::new();
        for part in self.call::<Vec<Value>>(world, "prose", json!({"key": key})).await? {
            let inner =
                part.as_u64().and_then(|frame| self.link.state.lock().world_within(world.key(frame as u32)));
            let is_read = |inner: &World| {
                self.link
                    .state
                    .lock()
                    .frames
                    .get(&inner.frame)
                    .is_some_and(|it| it.reading.is_some() && !it.stalled)
            };
            match inner.filter(is_read) {
                Some(inner) => text += &format!("\n{}\n", Box::pin(self.text_in(&inner, None)).await?),
                None => text += part.as_str().unwrap_or_default(),
            }
        }
        Ok(text)
    }
}
