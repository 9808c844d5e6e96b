//! Reading a device: snapshots, queries, waits, and the check of refs against the live screen.

use std::time::Duration;

use tapwright_core::{Fault, FaultCode};
use tapwright_screen::{Phrase, Reader, Ref, Scope, Screen, Since, Unresolved, page_of_text, quoted};
use tokio::sync::MutexGuard;
use tokio::time::{Instant, timeout_at};

use super::{GRACE, State, Turn, Worker};
use crate::{Answer, Operation, Reply, Request, Scene};

/// A fault, and the screen that it was judged on if the caller should see that.
pub(super) struct Refusal {
    pub fault: Fault,
    pub screen: Option<Screen>,
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self { fault, screen: None }
    }
}

pub(super) fn phrase(text: &str) -> Result<Phrase, Fault> {
    Phrase::new(text).map_err(|reason| FaultCode::ToolFailed.because(reason))
}

/// Abandons a reading that is long past its deadline.
async fn in_time<T>(deadline: Instant, reading: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
    let late = || FaultCode::DeviceBusy.because("The device did not answer in time. Try again.");
    timeout_at(deadline + GRACE, reading).await.unwrap_or_else(|_| Err(late()))
}

impl State {
    pub(super) async fn observe(&mut self, deadline: Instant) -> Result<Screen, Fault> {
        in_time(deadline, self.driver.observe(deadline)).await
    }

    /// Reads the screen, if there are refs, and finds each of them on it.
    pub(super) async fn scene(&mut self, refs: &[Ref], since: Since, turn: Turn) -> Result<Scene, Refusal> {
        let mut scene =
            Scene { screen: None, deadline: turn.deadline, budget: turn.budget, resolved: Vec::new() };
        if refs.is_empty() {
            return Ok(scene);
        }
        let screen = self.observe(turn.deadline).await?;
        for &reference in refs {
            match self.refs.resolve(reference, &screen, since) {
                Ok(index) => scene.resolved.push((reference, index)),
                Err(why) => {
                    return Err(Refusal {
                        fault: self.explain(reference, why, turn).await,
                        screen: Some(screen),
                    });
                }
            }
        }
        scene.screen = Some(screen);
        Ok(scene)
    }

    async fn explain(&mut self, reference: Ref, why: Unresolved, turn: Turn) -> Fault {
        if let Unresolved::Gone(key) = why
            && let Some(fault) = self.driver.explain_absence(key, turn.deadline).await
        {
            return fault;
        }
        let (code, reason) = match why {
            Unresolved::Unknown => (FaultCode::StaleRef, "is not a ref that this device knows now"),
            Unresolved::OtherDocument => {
                (FaultCode::StaleRef, "belongs to another page or app than the one shown")
            }
            Unresolved::Gone(_) => (FaultCode::StaleRef, "is no longer on the screen"),
            Unresolved::Changed => (FaultCode::StaleRef, "or the text around it now says something else"),
            Unresolved::Ambiguous => {
                (FaultCode::AmbiguousRef, "was replaced, and several elements now look like it")
            }
        };
        code.because(format!("{reference} {reason}. Pick a ref from the snapshot below."))
    }

    pub(super) fn refuse(&mut self, refusal: Refusal, turn: Turn) -> Reply {
        let fresh = refusal
            .screen
            .map(|screen| self.refs.snapshot(&screen, turn.reader, &Scope::default(), turn.budget));
        Reply { text: fresh.unwrap_or_default(), ..refusal.fault.into() }
    }

    pub(super) async fn look(&mut self, operation: &Operation, turn: Turn) -> Result<Reply, Refusal> {
        let mut reply = Reply::default();
        // Looking at an element harms nothing, so only a change of its identity is refused.
        let since = Since::OwnInput;
        if let Operation::Snapshot { find, within, cursor } = operation {
            let mut scene = self.scene(within.as_slice(), since, turn).await?;
            let within = within.map(|reference| scene.locate(reference).1);
            let screen = match scene.screen.take() {
                Some(screen) => screen,
                None => self.observe(turn.deadline).await?,
            };
            let lost = || Refusal {
                fault: FaultCode::StaleRef
                    .because("The screen has changed under this cursor. Start from the snapshot below."),
                screen: Some(screen.clone()),
            };
            let from = cursor.map(|cursor| cursor.index_in(&screen).ok_or_else(lost)).transpose()?;
            let scope =
                Scope { within, find: find.as_deref().map(phrase).transpose()?, from, only_in_view: false };
            reply.text = self.refs.snapshot(&screen, turn.reader, &scope, turn.budget);
        } else if let Operation::Query { query, offset } = operation {
            let scene = self.scene(&query.refs(), since, turn).await?;
            match in_time(turn.deadline, self.driver.query(query, &scene)).await? {
                Answer::Image(image) => reply.image = Some(image),
                Answer::Prose(text) => reply.text = page_of_text(&text, *offset, turn.budget),
                Answer::Lines(lines) => reply.text = lines,
            }
        }
        Ok(reply)
    }
}

impl Worker {
    /// Gives up its turn between looks, so that a long wait holds nobody up.
    pub(super) async fn wait(
        &self,
        request: &Request,
        turn: Turn,
        text: &str,
        gone: bool,
        timeout_ms: u64,
    ) -> Result<(MutexGuard<'_, State>, Reply), Fault> {
        let phrase = phrase(text)?;
        let until = Instant::now() + Duration::from_millis(timeout_ms);
        loop {
            let deadline = Instant::now() + Duration::from_millis(request.timeout_ms);
            let mut state = self.take_turn(request, deadline).await?;
            let screen = match state.observe(deadline).await {
                Ok(screen) => screen,
                Err(fault) => return Ok((state, fault.into())),
            };
            let met = phrase.is_on(&screen) != gone;
            if met || Instant::now() >= until {
                let unmet = if gone { "was still on" } else { "did not appear on" };
                let message = || format!("{} {unmet} the screen within {timeout_ms} ms.", quoted(text));
                let fault = (!met).then(|| FaultCode::WaitTimedOut.because(message()));
                let text = match turn.reader {
                    Reader::Holder => state.refs.changes(&screen, None, turn.budget),
                    Reader::Onlooker => {
                        state.refs.snapshot(&screen, turn.reader, &Scope::default(), turn.budget)
                    }
                };
                return Ok((state, Reply { fault, text, ..Reply::default() }));
            }
            let changed = state.driver.changed();
            drop(state);
            let _ = timeout_at(until, changed).await;
        }
    }
}
