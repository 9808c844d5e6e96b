//! What each kind of device implements. The worker calls one method at a time.

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use tapwright_core::Fault;
use tapwright_screen::{Key, Node, Ref, Screen};
use tokio::time::Instant;

use crate::{Image, Input, Query, Setup};

#[async_trait]
pub trait Driver: Send {
    /// Comes before every request, so it must cost nothing when the device is ready. It starts what is
    /// not running, and brings `setup` into force.
    async fn prepare(&mut self, setup: &Setup, deadline: Instant) -> Result<(), Fault>;

    /// The screen as it is now, and never an earlier one. While a dialog blocks reading, the fault is
    /// `dialog_open`. Every fault from here has the effect `none`.
    async fn observe(&mut self, deadline: Instant) -> Result<Screen, Fault>;

    /// Ends when the screen may differ from the last one observed, at once if it may already.
    fn changed(&self) -> BoxFuture<'static, ()>;

    /// Sends the input, proves that it arrived and waits for what it caused.
    ///
    /// `Ok` claims proof. A fault whose effect is `none` claims proof that nothing arrived; with any
    /// doubt it is `effect_unknown` or `target_lost`. Input must not land after the deadline.
    async fn act(&mut self, input: &Input, scene: &Scene) -> Result<Landed, Stopped>;

    async fn query(&mut self, query: &Query, scene: &Scene) -> Result<Answer, Fault>;

    /// A better reason than `stale_ref` for an element's absence, such as a modal or a lock screen.
    async fn explain_absence(&mut self, _key: Key, _deadline: Instant) -> Option<Fault> {
        None
    }

    /// The lease has ended. What should outlast it, such as cookies and the open page, stays.
    async fn rest(&mut self) {}

    /// Stops whatever runs for this device, saving its state. `prepare` may start it again.
    async fn stop(&mut self);
}

/// What the worker has just checked.
#[derive(Debug)]
pub struct Scene {
    /// The screen on which the refs were resolved. It is read only if the input has refs.
    pub screen: Option<Screen>,
    pub deadline: Instant,
    /// The most bytes of text to answer with.
    pub budget: usize,
    pub(crate) resolved: Vec<(Ref, usize)>,
}

impl Scene {
    /// The screen, and the index in it of one of the refs of the input or query.
    pub fn locate(&self, reference: Ref) -> (&Screen, usize) {
        let index = self.resolved.iter().find(|(other, _)| *other == reference).map(|(_, index)| *index);
        self.screen.as_ref().zip(index).expect("the worker resolves every ref before it calls the driver")
    }

    pub fn node(&self, reference: Ref) -> &Node {
        let (screen, index) = self.locate(reference);
        &screen.nodes[index]
    }
}

/// The input is proved to have arrived.
#[derive(Debug, Default)]
pub struct Landed {
    /// The screen after it settled, if the driver has read it anyway.
    pub screen: Option<Screen>,
    /// There was nothing to do and nothing moved, as when scrolling past the end.
    pub unneeded: bool,
    /// For text typed without a ref: the focused field is known not to be a password's.
    pub focused_field_is_public: bool,
    /// Lines to answer with before the screen, such as a script's result. Device text is quoted.
    pub output: String,
}

#[derive(Debug)]
pub struct Stopped {
    /// How many leading fields of an [`Input::Fill`] are proved set. `cause` is about the next one.
    pub fields_landed: usize,
    pub cause: Cause,
}

#[derive(Debug)]
pub enum Cause {
    /// The target or the words around it changed after `scene` was read, and it received nothing.
    /// The worker reads again, and either retries or answers `stale_ref`.
    TargetChanged,
    Fault(Fault),
}

impl From<Cause> for Stopped {
    fn from(cause: Cause) -> Self {
        Self { fields_landed: 0, cause }
    }
}

impl From<Fault> for Cause {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<Fault> for Stopped {
    fn from(fault: Fault) -> Self {
        Cause::Fault(fault).into()
    }
}

#[derive(Debug)]
pub enum Answer {
    Image(Image),
    /// Raw text of any length. The worker quotes and pages it.
    Prose(String),
    /// Finished lines within the budget, with device text quoted.
    Lines(String),
}
