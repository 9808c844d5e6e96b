//! Gives a page a file, through a file field, a chooser or a drop zone.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tapwright_core::{FaultCode, FileId};
use tapwright_device::Cause;
use tapwright_screen::Key;
use tokio::time::Instant;

use super::Outcome;
use super::drag::drag_event;
use super::pointer::Aim;
use crate::chromium::state::{Chooser, World};
use crate::visit::{Halt, Visit};

/// For a chooser to open after a click, or a field to take its file.
const HANDOVER: Duration = Duration::from_secs(2);

impl Visit {
    /// Sets the files of `input`, a remote object that the agent script is watching.
    async fn set_file(&self, world: &World, input: &Value, file: &Path) -> Result<(), Cause> {
        self.forget_proof();
        let files = json!({"objectId": input["objectId"], "files": [file]});
        let halt = self.ask_in(world, "DOM.setFileInputFiles", files).await.err();
        match self.link.until(Instant::now() + HANDOVER, |state| state.proof.landed.then_some(())).await {
            Some(()) => Ok(()),
            None => Err(halt.unwrap_or(Halt::Late(None)).sent().into()),
        }
    }

    async fn answer_chooser(&self, chooser: Chooser, file: &Path) -> Result<World, Cause> {
        self.order::<()>(&chooser.world, "begin", json!({"redraws": false})).await?;
        let input = self.call_with_node(&chooser.world, "expectFile", &chooser.input_node).await?;
        self.set_file(&chooser.world, &input, file).await.map(|()| chooser.world)
    }

    async fn choose_after_click(&self, button: Key, file: &Path) -> Result<World, Cause> {
        self.click(Aim::Element(button), 1).await?;
        self.link.until(Instant::now() + HANDOVER, |state| state.chooser.as_ref().map(drop)).await;
        let chooser = self.link.state.lock().chooser.take();
        let unanswered =
            || FaultCode::PartialEffect.because("The element was clicked, and no file chooser opened.");
        self.answer_chooser(chooser.ok_or_else(unanswered)?, file).await.map_err(|cause| match cause {
            Cause::Fault(fault) if !fault.code.is_retryable() => fault.into(),
            _ => unanswered().into(),
        })
    }

    async fn drop_file(&self, zone: Key, file: &Path) -> Result<World, Cause> {
        let aimed = self.aim(Aim::Element(zone), "drop", 1).await?;
        let data = json!({"items": [], "files": [file], "dragOperationsMask": 1});
        let event = |kind| drag_event(kind, aimed.point, &data);
        for kind in ["dragEnter", "dragOver", "dragOver"] {
            self.dispatch(vec![event(kind)]).await?;
        }
        // Where the page does not take a file, the browser would open it.
        if !self.call::<bool>(&aimed.world, "acceptsDrop", Value::Null).await? {
            self.dispatch(vec![event("dragCancel")]).await?;
            let message =
                "This element takes no file. Give the ref of a file field, its button or a drop zone.";
            return Err(FaultCode::ValueRefused.because(message).into());
        }
        let delivery = self.deliver(vec![event("drop")]).await;
        let landed = delivery.proof.landed;
        delivery.verdict(landed).map(|()| aimed.world)
    }

    pub(super) async fn upload(&self, target: Option<Key>, file: &FileId) -> Outcome {
        let file = self.link.home.upload(file).and_then(std::path::absolute);
        let file =
            file.map_err(|error| FaultCode::ToolFailed.because(format!("The file cannot be read: {error}")))?;
        let chooser = {
            let mut state = self.link.state.lock();
            state.chooser.take().filter(|chooser| target.is_none() && state.is_current(&chooser.world))
        };
        if let Some(chooser) = chooser {
            let world = self.answer_chooser(chooser, &file).await?;
            return self.settle(Some(&world)).await;
        }
        let (world, key) = match target {
            Some(key) => self.home_of(key).map(|(world, own)| (world, Some(own)))?,
            None => (self.observe(None).await.and(self.main_world().await)?, None),
        };
        let way: String = self.order(&world, "planUpload", json!({"key": key})).await?;
        let world = match (way.as_str(), target) {
            ("click", Some(button)) => self.choose_after_click(button, &file).await?,
            ("drop", Some(zone)) => self.drop_file(zone, &file).await?,
            _ => {
                let call = json!({"expression": "tapwright.expectFile()", "uniqueContextId": &*world.unique});
                let input = self.ask_in(&world, "Runtime.evaluate", call).await?;
                self.set_file(&world, &input["result"], &file).await.map(|()| world)?
            }
        };
        self.settle(Some(&world)).await
    }
}
