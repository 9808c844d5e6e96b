//! The driver for any phone. It reads before it acts, and claims only what it can prove.

mod fill;
mod message;
mod picture;
mod touch;

use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use tapwright_core::{Effect, Fault, FaultCode};
use tapwright_device::{Answer, Chord, Driver, Input, Landed, Query, Scene, Setup, Stopped};
use tapwright_net::AddressPolicy;
use tapwright_screen::{Key, Screen, States};
use tokio::time::{Instant, timeout_at};
use url::{Host, Url};

pub(crate) use self::message::{Message, Progress};
pub(crate) use self::touch::Hand;
use crate::tree::{Element, Point, Reading};

/// How often to look again at a phone that cannot tell when its screen changes.
pub(crate) const LOOK_AGAIN: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub(crate) enum Gesture {
    Tap {
        at: Point,
        count: u8,
    },
    /// A long press is a stroke that stays in place.
    Stroke {
        from: Point,
        to: Point,
        millis: u64,
    },
    Key(Chord),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    /// The system says that a window took the input.
    Acknowledged,
    /// It was sent without error, which shows nothing.
    Unproved,
}

/// One system's way to read a phone and send it input. Any call may be dropped at its deadline.
#[async_trait]
pub(crate) trait Handset: Send {
    async fn connect(&mut self) -> Result<(), Fault>;

    async fn read(&mut self) -> Result<Reading, Fault>;

    /// Ends when another reading may differ.
    async fn pause(&mut self) {
        tokio::time::sleep(LOOK_AGAIN).await;
    }

    async fn send(&mut self, gesture: &Gesture) -> Result<Delivery, Fault>;

    /// Why this text cannot be typed, before anything is touched.
    fn refusal(&self, text: &str) -> Option<String>;

    /// Sets the contents of `field`, which has the focus, without the clipboard.
    async fn replace_text(&mut self, field: &Element, text: &str) -> Result<(), Fault>;

    /// A PNG or JPEG of the screen, or nothing if the phone withholds it.
    async fn capture(&mut self) -> Result<Vec<u8>, Fault>;

    /// Why the picture is black, if that is not just how the app looks.
    async fn why_black(&mut self) -> Result<Option<&'static str>, Fault>;

    /// Any input that is not a gesture or typing.
    async fn errand(
        &mut self,
        input: &Input,
        policy: &AddressPolicy,
        deadline: Instant,
    ) -> Result<Landed, Fault>;

    /// Apps and logs.
    async fn list(&mut self, query: &Query, budget: usize) -> Result<String, Fault>;

    /// Undoes what was set up for the holder.
    async fn rest(&mut self);
}

/// Runs something that changes nothing on the phone, so that its failure is never in doubt.
pub(crate) async fn look<T>(
    deadline: Instant,
    reading: impl Future<Output = Result<T, Fault>>,
) -> Result<T, Fault> {
    match timeout_at(deadline, reading).await {
        Ok(Err(fault)) if fault.code.effect() != Effect::None => {
            Err(FaultCode::DeviceOffline
                .because("The connection to the phone broke. Check its cable or Wi-Fi."))
        }
        Ok(result) => result,
        Err(_) => Err(FaultCode::DeviceBusy.because("The phone did not answer in time. Try again.")),
    }
}

/// Runs something that sends input. It never starts late, and a time-out leaves its effect unknown.
pub(crate) async fn risk<T>(
    deadline: Instant,
    sending: impl Future<Output = Result<T, Fault>>,
) -> Result<T, Fault> {
    if Instant::now() >= deadline {
        return Err(FaultCode::DeviceBusy.because("The phone was too slow, so nothing was sent. Try again."));
    }
    timeout_at(deadline, sending).await.unwrap_or_else(|_| Err(unknown("The phone did not answer in time")))
}

const LOOK_FIRST: &str = " Look before you repeat this.";

pub(crate) fn unknown(cause: impl std::fmt::Display) -> Fault {
    FaultCode::EffectUnknown.because(format!("{cause}.{LOOK_FIRST}"))
}

/// What went wrong, to put inside another sentence.
pub(crate) fn cause(fault: &Fault) -> &str {
    fault.message.trim_end_matches(LOOK_FIRST).trim_end_matches('.')
}

/// A failure of a later step cannot claim that nothing happened.
pub(crate) fn after_input(fault: Fault) -> Fault {
    match fault.code.effect() {
        Effect::None => unknown(format!("Some input was sent, and then it stopped: {}", cause(&fault))),
        _ => fault,
    }
}

pub(crate) fn locked() -> Fault {
    FaultCode::DeviceLocked.because(
        "The phone is locked or asleep. Unlock it by hand. On an Android phone with no PIN, open_app wakes it.",
    )
}

/// Whether a web address means this computer, which to a phone would mean the phone.
pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host().filter(|_| matches!(url.scheme(), "http" | "https")) {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address == std::net::Ipv4Addr::LOCALHOST,
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// The answer to an input that only a browser takes.
pub(crate) fn unsupported(input: &Input) -> Fault {
    FaultCode::Unsupported.because(match input {
        Input::Hover { .. } => "A phone has no pointer to hover. Use long_press or tap.",
        Input::Navigate(_) => "A phone has no page history. Use press_key with Back, or open_page.",
        Input::SwitchTab { .. } => "A phone has apps and no tabs. Use open_app.",
        Input::CloseTab { .. } => "A phone has apps and no tabs. Use close_app.",
        Input::AnswerDialog { .. } => "An Android dialog is part of the screen. Use tap on its button.",
        _ => "A phone runs no scripts. Use snapshot or read_text to read it, and run_steps to act.",
    })
}

pub(crate) struct PhoneDriver {
    handset: Box<dyn Handset>,
    policy: AddressPolicy,
    /// The reading behind the screen that the worker was last given.
    observed: Option<Reading>,
}

impl PhoneDriver {
    pub fn boxed(handset: impl Handset + 'static) -> Box<dyn Driver> {
        Box::new(Self { handset: Box::new(handset), policy: AddressPolicy::default(), observed: None })
    }

    /// The reading on which the worker resolved this request's refs, or else a new one.
    async fn reading(&mut self, scene: &Scene) -> Result<Reading, Fault> {
        match self.observed.take().filter(|_| scene.screen.is_some()) {
            Some(reading) => Ok(reading),
            None => look(scene.deadline, self.handset.read()).await,
        }
    }

    async fn work_screen(&mut self, input: &Input, scene: &Scene) -> Result<Landed, Stopped> {
        let before = self.reading(scene).await?;
        let wakes =
            matches!(input, Input::PressKey(chord) if matches!(chord.key.as_str(), "power" | "wakeup"));
        // Guesses at a PIN can erase a phone, so a lock screen is never touched.
        if (before.display.locked || before.display.asleep) && !wakes {
            return Err(locked().into());
        }
        let is_public = before.focused_field().is_some_and(|field| !before.node(field).is(States::PASSWORD));
        let mut hand = Hand { handset: &mut *self.handset, deadline: scene.deadline };
        let index = |reference| scene.locate(reference).1;
        let mut landed = match input {
            Input::Type { field, text, submit } => {
                hand.type_text(before, field.map(index), text, *submit).await?
            }
            Input::Fill { fields } => {
                let fields: Vec<_> =
                    fields.iter().map(|field| (index(field.target), field.value.as_str())).collect();
                hand.fill(before, &fields).await?
            }
            Input::Scroll { direction, within } => {
                hand.scroll(&before, within.map(index), *direction).await?
            }
            _ => {
                let gesture = touch::gesture(input, &before, scene)?;
                hand.perform(&gesture, &before).await?
            }
        };
        landed.focused_field_is_public =
            is_public && matches!(input, Input::PressKey(_) | Input::Type { field: None, .. });
        Ok(landed)
    }
}

#[async_trait]
impl Driver for PhoneDriver {
    async fn prepare(&mut self, setup: &Setup, deadline: Instant) -> Result<(), Fault> {
        self.policy.clone_from(&setup.policy);
        look(deadline, self.handset.connect()).await
    }

    async fn observe(&mut self, deadline: Instant) -> Result<Screen, Fault> {
        self.observed = None;
        let reading = look(deadline, self.handset.read()).await?;
        Ok(self.observed.insert(reading).screen.clone())
    }

    fn changed(&self) -> BoxFuture<'static, ()> {
        Box::pin(tokio::time::sleep(LOOK_AGAIN))
    }

    async fn act(&mut self, input: &Input, scene: &Scene) -> Result<Landed, Stopped> {
        match input {
            Input::Tap { .. }
            | Input::LongPress { .. }
            | Input::Swipe { .. }
            | Input::Scroll { .. }
            | Input::Type { .. }
            | Input::Fill { .. }
            | Input::PressKey(_) => self.work_screen(input, scene).await,
            Input::Upload { target: Some(_), .. } => Err(FaultCode::Unsupported
                .because("On a phone, call upload_file without a ref. Then tap the app's button and choose the file.")
                .into()),
            _ => Ok(self.handset.errand(input, &self.policy, scene.deadline).await?),
        }
    }

    async fn query(&mut self, query: &Query, scene: &Scene) -> Result<Answer, Fault> {
        match query {
            Query::Text { of } => {
                Ok(Answer::Prose(self.reading(scene).await?.text(of.map_or(0, |it| scene.locate(it).1))))
            }
            Query::Screenshot { full_page: true, .. } => Err(FaultCode::Unsupported.because(
                "A phone can picture only what is on its screen. Leave out fullPage, and use scroll.",
            )),
            Query::Screenshot { of, .. } => {
                let part = match of {
                    Some(reference) => {
                        Some(picture::pixels_of(&self.reading(scene).await?, scene.locate(*reference).1))
                    }
                    None => None,
                };
                look(scene.deadline, picture::take(&mut *self.handset, part)).await.map(Answer::Image)
            }
            Query::Apps | Query::Logs { .. } => {
                look(scene.deadline, self.handset.list(query, scene.budget)).await.map(Answer::Lines)
            }
        }
    }

    async fn explain_absence(&mut self, _key: Key, _deadline: Instant) -> Option<Fault> {
        // The app beneath a dialog is not reported, so its elements seem to have gone.
        let hides_app = self.observed.as_ref()?.shows_only_a_dialog();
        hides_app.then(|| {
            FaultCode::ClickIntercepted
                .because("A dialog has come up in front of the target. Answer it first.")
        })
    }

    async fn rest(&mut self) {
        const MOST: Duration = Duration::from_secs(5);
        self.observed = None;
        let _ = tokio::time::timeout(MOST, self.handset.rest()).await;
    }

    async fn stop(&mut self) {
        self.rest().await;
    }
}
