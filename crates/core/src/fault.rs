//! The fault table. A code fixes its phase and its effect, so no call site can claim the wrong one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::RestCode;

/// How far a failed call got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    Precondition,
    BeforeEffect,
    Effect,
    Observation,
}

/// What a call did to the world. `none` and `confirmed` are proved; the other two are not.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Effect {
    None,
    Possible,
    Confirmed,
    Partial,
}

macro_rules! fault_table {
    (@transient transient) => { true };
    (@transient lasting) => { false };
    (@twin) => { None };
    (@twin $twin:ident) => { Some(RestCode::$twin) };
    ($($name:ident $phase:ident $effect:ident $lasts:ident $(($twin:ident))? $meaning:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum FaultCode {
            $(#[doc = $meaning] $name,)*
        }

        impl FaultCode {
            pub fn phase(self) -> Phase {
                match self { $(Self::$name => Phase::$phase,)* }
            }

            pub fn effect(self) -> Effect {
                match self { $(Self::$name => Effect::$effect,)* }
            }

            /// Whether the same call, unchanged, may succeed later.
            pub fn is_transient(self) -> bool {
                match self { $(Self::$name => fault_table!(@transient $lasts),)* }
            }

            /// The number that a REST resource answers for the same cause.
            pub fn rest_twin(self) -> Option<RestCode> {
                match self { $(Self::$name => fault_table!(@twin $($twin)?),)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$name => $meaning,)* }
            }
        }
    };
}

fault_table! {
    UrlBlocked Precondition None lasting "The address is not a public http or https one, and is not allowed by `--allow-host`.",
    HandleRequired Precondition None lasting "The call needs the `handle` that `acquire_device` returns.",
    HandleInvalid Precondition None lasting "No lease of yours has this handle.",
    LeaseExpired Precondition None lasting "The lease has ended. Acquire the device again.",
    ProfileLeased Precondition None transient "Someone holds the profile, so it cannot be changed or deleted.",
    ReadOnlyMode Precondition None lasting "The server or the connection is read-only.",
    ArtifactMissing Precondition None lasting (NotFound) "No artifact that you can use here has this id.",
    ArtifactQuota Precondition None lasting "There is no room for another artifact. Delete some.",
    JobQuota Precondition None transient "Too many jobs are running.",
    NoProfileAvailable Precondition None transient (MachineFull) "No device of that kind is free, and none can be started.",
    ConcurrencyLimit Precondition None lasting (AllowanceUsed) "The organisation runs as many browsers as it may.",
    ProfileInUseElsewhere Precondition None lasting (ProfileElsewhere) "Another machine has the profile open.",
    SecretBindingRefused Precondition None lasting "The secret is not bound to this site or app.",
    SecretFieldRefused Precondition None lasting "This kind of secret does not go in this kind of field.",
    SecretExpired Precondition None lasting "The secret is past its expiry.",
    SecretUnreadable Precondition None lasting "The secret could not be decrypted.",
    SecretFilterUnavailable Precondition None transient "Secrets could not be filtered from the answer, so it was withheld.",
    DeviceNotFound Precondition None lasting (NotFound) "No device that you can see has this id.",
    DeviceBusy Precondition None transient "Someone else holds the device, or it did not answer in time.",
    DeviceOffline Precondition None transient "The device cannot be reached. The message gives the remedy.",
    DeviceLocked Precondition None lasting "The phone shows its lock screen.",
    TakenOver Precondition None transient "A person has taken the device over.",
    DialogOpen Precondition None lasting "A dialog blocks the page until `answer_dialog` closes it.",
    Unsupported Precondition None lasting "The tool makes no sense on this device. The message names the one to use.",
    WaitTimedOut Precondition None transient "What `wait_for` waited for did not happen in time.",
    ToolFailed Precondition None lasting "Any other failure that came before anything was sent.",

    StaleRef BeforeEffect None lasting "The ref's element is gone or now means something else. A fresh snapshot follows.",
    AmbiguousRef BeforeEffect None lasting "Several elements could now be the ref's. A fresh snapshot follows.",
    ClickIntercepted BeforeEffect None transient "Another element covers the target.",
    ElementOffscreen BeforeEffect None lasting "The target has no point that can be brought on screen.",
    ElementDisabled BeforeEffect None transient "The target is disabled.",
    ValueRefused BeforeEffect None lasting "The field cannot take this value: it is read-only, too short or of another kind.",

    EffectUnknown Effect Possible lasting "Input was sent, and nothing proves whether it arrived.",
    PartialEffect Effect Partial lasting "Only some parts of the action landed. The message says which.",
    TargetLost Effect Possible lasting "The tab or the browser went away during the action.",
    NavigationFailed Effect Possible lasting "A page was requested and did not load.",

    SnapshotFailed Observation Confirmed transient "The action landed, and the screen could not be read afterwards.",
    ExpectationUnmet Observation Confirmed transient "The action landed, and the `expect` text did not appear in time.",
}

impl FaultCode {
    /// True only where the effect is proved, since otherwise a repeat could act twice.
    pub fn is_retryable(self) -> bool {
        matches!(self.effect(), Effect::None | Effect::Confirmed)
    }

    /// This fault, with a sentence that names the cause and what to do next.
    pub fn because(self, message: impl Into<String>) -> Fault {
        Fault { code: self, message: message.into(), retry_after_ms: None }
    }
}

/// A failed tool call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub code: FaultCode,
    pub message: String,
    pub retry_after_ms: Option<u64>,
}

impl Fault {
    #[must_use]
    pub fn retry_after(self, millis: u64) -> Self {
        Self { retry_after_ms: Some(millis), ..self }
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn a_phase_allows_only_its_own_effects() {
        for code in FaultCode::VARIANTS {
            let allowed: &[Effect] = match code.phase() {
                Phase::Precondition | Phase::BeforeEffect => &[Effect::None],
                Phase::Effect => &[Effect::Possible, Effect::Partial],
                Phase::Observation => &[Effect::Confirmed],
            };
            assert!(allowed.contains(&code.effect()), "{code}");
            assert_eq!(code.is_retryable(), code.phase() != Phase::Effect, "{code}");
        }
    }
}
