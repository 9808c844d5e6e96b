//! Why a turn ended badly. Providers use one status for several causes, so the body is read first.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tapwright_core::OrgId;

use super::ModelSettings;
use crate::text::clipped;

const UNFUNDED: &str =
    "The copilot is out of credit on our side. Your phone and / commands still work. We've been told.";

const CREDIT_CODES: &[&str] = &[
    "billing_error",
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit_exceeded",
    "spend_limit_reached",
    "usage_limit_exceeded",
];
/// For causes that have no code of their own, a provider's sentence is all that there is.
const CREDIT_PHRASES: &[&str] = &[
    "credit balance is too low",
    "you have reached your specified",
    "credits are depleted",
    "insufficient credits",
    "key limit exceeded",
];
const OVERFLOW_WORDS: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size_error",
    "request_too_large",
    "prompt is too long",
    "exceeds the maximum number of tokens",
    "maximum context length",
];
const THROTTLE_CODES: &[&str] = &["rate_limit", "slow_down", "resource_exhausted"];
const REFUSAL_WORDS: &[&str] =
    &["content_filter", "content_policy", "invalid_prompt", "moderation", "flagged"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum FailureCode {
    CopilotUnfunded,
    RateLimited,
    ModelUnavailable,
    ModelRefused,
    ToolFailed,
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub code: FailureCode,
    /// A sentence to show, with the remedy.
    pub message: String,
    /// The prompt did not fit the model.
    #[serde(skip)]
    pub is_overflow: bool,
    /// What the operator must be told, since only they can mend it.
    #[serde(skip)]
    pub alert: Option<String>,
}

impl FailureCode {
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { code: self, message: message.into(), is_overflow: false, alert: None }
    }
}

impl From<tapwright_store::Error> for Failure {
    fn from(error: tapwright_store::Error) -> Self {
        tracing::error!(%error, "a conversation could not be read or stored");
        FailureCode::Internal
            .because("The conversation could not be read or stored. The server's log says why.")
    }
}

impl Failure {
    pub fn refusal() -> Self {
        FailureCode::ModelRefused.because("The model declined to answer this. Try putting it another way.")
    }

    pub fn allowance_spent(org: &OrgId) -> Self {
        let message = "Your organisation has used this month's copilot allowance. Your phone and / commands still work.";
        let alert =
            format!("The organisation {org} has used this month's --model-token-allowance in Tapwright.");
        Self { alert: Some(alert), ..FailureCode::CopilotUnfunded.because(message) }
    }

    pub fn cut_short() -> Self {
        FailureCode::ModelUnavailable.because("The model's answer broke off before its end. Try again.")
    }

    pub(super) fn unreachable(model: &ModelSettings) -> Self {
        FailureCode::ModelUnavailable.because(format!(
            "The model {model} could not be reached at {}: check that it is running and that --model-url is right.",
            model.url.origin().ascii_serialization()
        ))
    }

    /// Reads a provider's error, which has no `status` of its own if it came within a stream.
    pub(super) fn of_provider(
        model: &ModelSettings,
        status: Option<u16>,
        says_when: bool,
        body: &Value,
    ) -> Self {
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").unwrap_or(body);
        let status = status.or(error["code"].as_u64().and_then(|code| code.try_into().ok()));
        let said = error["message"].as_str().or(error.as_str()).unwrap_or_default();
        let codes = [&error["type"], &error["code"], &error["status"], &error["details"]["error_code"]];
        let codes = codes.map(|code| code.as_str().unwrap_or_default()).join(" ").to_lowercase();
        let all = format!("{codes} {}", said.to_lowercase());
        let has = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));

        let is_unpaid = status == Some(402) || status == Some(403) && all.contains("budget");
        let is_passing = status == Some(402) && says_when;
        if has(&codes, CREDIT_CODES) || !is_passing && (is_unpaid || has(&all, CREDIT_PHRASES)) {
            let alert =
                Some(format!("Tapwright's copilot has stopped: the account for {model} is out of credit."));
            return Self { alert, ..FailureCode::CopilotUnfunded.because(UNFUNDED) };
        }
        if is_passing || status == Some(429) || has(&codes, THROTTLE_CODES) {
            return FailureCode::RateLimited
                .because("The model's provider is throttling requests. Try again in a moment.");
        }
        if has(&all, OVERFLOW_WORDS) {
            let message = "This is too long for the model. Start a new thread, or set --model-context to the model's real size.";
            return Self { is_overflow: true, ..FailureCode::Internal.because(message) };
        }
        if has(&all, REFUSAL_WORDS) {
            return Self::refusal();
        }
        let said = clipped(said.lines().next().unwrap_or_default(), 200);
        let said =
            Some(said.trim_end_matches('.')).filter(|said| !said.is_empty()).unwrap_or("it gave no reason");
        // A complaint about a key can quote it, so that one is not passed on.
        FailureCode::ModelUnavailable.because(match status {
            _ if matches!(status, Some(401 | 403)) || has(&all, &["api key", "api_key"]) => {
                format!(
                    "The model {model} refused this server's key: check {}.",
                    model.provider.key_variable()
                )
            }
            Some(404) => format!("The model {model} was not found ({said}): check --model and --model-url."),
            Some(300..=499) => format!("The model {model} refused the request ({said}): check its settings."),
            _ => format!("The model {model} failed ({said}). Try again in a moment."),
        })
    }
}
