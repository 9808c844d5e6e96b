//! One action: check its refs against the live screen, send it, and read what it changed.

use std::time::Duration;

use tapwright_core::{Effect, Fault, FaultCode};
use tapwright_screen::{Key, Phrase, Reader, Scope, Screen, Since, States, quoted};
use tokio::time::{Instant, timeout_at};

use super::look::{Refusal, phrase};
use super::{GRACE, State, Turn};
use crate::{Action, Cause, Expectation, Field, Input, Landed, Reply, Scene};

/// How often one target may change between its check and its input before the action is refused.
const MOST_ATTEMPTS: usize = 5;
/// Time for reading the screen when the action itself has used all of its own.
const LAST_LOOK: Duration = Duration::from_secs(2);

/// What the checks before the input showed about its targets.
#[derive(Default)]
struct Targets {
    last: Option<Key>,
    are_public: bool,
}

impl Targets {
    fn of(scene: &Scene) -> Self {
        let nodes = || scene.resolved.iter().map(|(reference, _)| scene.node(*reference));
        let are_public = nodes().next().is_some() && nodes().all(|node| !node.is(States::PASSWORD));
        Self { last: nodes().next_back().map(|node| node.key), are_public }
    }
}

impl State {
    pub(super) async fn act(&mut self, action: &Action, turn: Turn) -> Reply {
        let expected = match action.expect.as_ref().map(|it| phrase(&it.text)).transpose() {
            Ok(phrase) => action.expect.as_ref().zip(phrase),
            Err(fault) => return fault.into(),
        };
        let mut targets = None;
        let delivered = self.deliver(&action.input, turn, &mut targets).await;
        let targets = targets.unwrap_or_default();
        let mut reply = match delivered {
            Ok(landed) => self.report(action, landed, expected, targets.last, turn).await,
            Err(refusal) => self.report_failure(refusal, turn).await,
        };
        reply.text_is_public |= targets.are_public;
        reply
    }

    async fn deliver(
        &mut self,
        input: &Input,
        turn: Turn,
        targets: &mut Option<Targets>,
    ) -> Result<Landed, Refusal> {
        let fields = if let Input::Fill { fields } = input { fields.as_slice() } else { &[] };
        let (mut landed, mut attempts) = (0, 0);
        let refusal = loop {
            let rest = (landed > 0).then(|| Input::Fill { fields: fields[landed..].to_vec() });
            let (input, since) =
                rest.as_ref().map_or((input, Since::Nothing), |rest| (rest, Since::OwnInput));
            let scene = match self.scene(&input.refs(), since, turn).await {
                Ok(scene) => scene,
                Err(refusal) => break refusal,
            };
            targets.get_or_insert_with(|| Targets::of(&scene));
            attempts += 1;
            if attempts > MOST_ATTEMPTS || Instant::now() >= turn.deadline {
                break gave_up(attempts, scene);
            }
            let stopped = match timeout_at(turn.deadline + GRACE, self.driver.act(input, &scene)).await {
                Ok(Ok(done)) => return Ok(Landed { unneeded: done.unneeded && landed == 0, ..done }),
                Ok(Err(stopped)) => stopped,
                Err(_) => FaultCode::EffectUnknown
                    .because("The device stopped answering. Look before you repeat this.")
                    .into(),
            };
            if stopped.fields_landed > 0 {
                (landed, attempts) = (landed + stopped.fields_landed, 0);
            }
            if let Cause::Fault(fault) = stopped.cause {
                break fault.into();
            }
        };
        Err(if landed == 0 {
            refusal
        } else {
            Refusal { fault: partial(fields, landed, &refusal.fault), ..refusal }
        })
    }

    async fn report(
        &mut self,
        action: &Action,
        mut landed: Landed,
        expected: Option<(&Expectation, Phrase)>,
        acted_on: Option<Key>,
        turn: Turn,
    ) -> Reply {
        let mut reply = Reply {
            landed: !landed.unneeded,
            text_is_public: landed.focused_field_is_public,
            text: std::mem::take(&mut landed.output),
            ..Reply::default()
        };
        let mut seen = self.screen_after(&mut landed, turn).await;
        let mut unmet = None;
        if let Some((expectation, phrase)) = expected {
            let met = if expectation.by_repeating {
                self.repeat_until(&action.input, &phrase, expectation, &mut seen, turn).await
            } else {
                self.wait_until(&phrase, expectation, &mut seen, turn).await
            };
            unmet = (!met).then(|| format!("{} did not appear", quoted(&expectation.text)));
        }
        let failure = match seen {
            Ok(screen) => {
                let budget = turn.budget.saturating_sub(reply.text.len()).max(turn.budget / 4);
                reply.text += &match action.input {
                    Input::Scroll { .. } => {
                        let scope = Scope { only_in_view: true, ..Scope::default() };
                        self.refs.snapshot(&screen, Reader::Holder, &scope, budget)
                    }
                    _ => self.refs.changes(&screen, acted_on, budget),
                };
                unmet.map(|reason| (FaultCode::ExpectationUnmet, FaultCode::WaitTimedOut, reason))
            }
            // The driver's notice says what the dialog asks.
            Err(fault) if fault.code == FaultCode::DialogOpen => unmet.map(|reason| {
                (FaultCode::ExpectationUnmet, FaultCode::DialogOpen, format!("{reason}: a dialog is open"))
            }),
            Err(fault) => Some((
                FaultCode::SnapshotFailed,
                fault.code,
                format!("the screen could not be read: {fault}"),
            )),
        };
        reply.fault = failure.map(|(if_landed, if_unneeded, reason)| match reply.landed {
            true => if_landed
                .because(format!("The action already happened, but {}.", reason.trim_end_matches('.'))),
            false => {
                if_unneeded.because(format!("There was nothing to do, and {}.", reason.trim_end_matches('.')))
            }
        });
        reply
    }

    async fn screen_after(&mut self, landed: &mut Landed, turn: Turn) -> Result<Screen, Fault> {
        match landed.screen.take() {
            Some(screen) => Ok(screen),
            None => self.observe(turn.deadline.max(Instant::now() + LAST_LOOK)).await,
        }
    }

    async fn wait_until(
        &mut self,
        phrase: &Phrase,
        expectation: &Expectation,
        seen: &mut Result<Screen, Fault>,
        turn: Turn,
    ) -> bool {
        let until = Instant::now() + Duration::from_millis(expectation.timeout_ms);
        loop {
            match seen {
                Ok(screen) if phrase.is_on(screen) => return true,
                Ok(_) if Instant::now() < until => drop(timeout_at(until, self.driver.changed()).await),
                _ => return false,
            }
            *seen = self.screen_after(&mut Landed::default(), turn).await;
        }
    }

    async fn repeat_until(
        &mut self,
        input: &Input,
        phrase: &Phrase,
        expectation: &Expectation,
        seen: &mut Result<Screen, Fault>,
        turn: Turn,
    ) -> bool {
        let until = Instant::now() + Duration::from_millis(expectation.timeout_ms);
        let turn = Turn { deadline: turn.deadline.max(until + LAST_LOOK), ..turn };
        let mut moved = true;
        loop {
            match seen {
                Ok(screen) if phrase.is_in_view(screen) => return true,
                Ok(_) if moved && Instant::now() < until => {}
                _ => return false,
            }
            let mut landed = self
                .deliver(input, turn, &mut None)
                .await
                .unwrap_or(Landed { unneeded: true, ..Landed::default() });
            moved = !landed.unneeded;
            *seen = self.screen_after(&mut landed, turn).await;
        }
    }

    /// Shows the screen wherever the failure may have changed it, or the screen explains the failure.
    async fn report_failure(&mut self, refusal: Refusal, turn: Turn) -> Reply {
        let code = refusal.fault.code;
        let worth_a_look = code == FaultCode::ClickIntercepted
            || code.effect() != Effect::None && code != FaultCode::TargetLost;
        let must_look = worth_a_look && refusal.screen.is_none();
        let mut reply = self.refuse(refusal, turn);
        if must_look && let Ok(screen) = self.observe(Instant::now() + LAST_LOOK).await {
            reply.text = self.refs.changes(&screen, None, turn.budget);
        }
        reply
    }
}

fn gave_up(attempts: usize, scene: Scene) -> Refusal {
    if attempts == 1 {
        return FaultCode::DeviceBusy
            .because("The device was too slow to check, so nothing was sent. Try again.")
            .into();
    }
    let fault = FaultCode::StaleRef
        .because("The target keeps changing, so nothing was sent. Look at the snapshot below.");
    Refusal { fault, screen: scene.screen }
}

fn partial(fields: &[Field], landed: usize, cause: &Fault) -> Fault {
    let list =
        |fields: &[Field]| fields.iter().map(|field| field.target.to_string()).collect::<Vec<_>>().join(", ");
    let (set, rest) = fields.split_at(landed.min(fields.len()));
    let mut message = format!("Set: {}.", list(set));
    let (doubtful, unset) = rest.split_at(usize::from(cause.code.effect() != Effect::None).min(rest.len()));
    for (label, fields) in [("Unknown", doubtful), ("Not set", unset)] {
        if !fields.is_empty() {
            message += &format!(" {label}: {}.", list(fields));
        }
    }
    FaultCode::PartialEffect.because(format!("{message} Stopped by {}: {cause}", cause.code))
}
