//! What the copilot costs: each organisation's allowance, and the alert when credit runs out.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use strum::VariantArray;
use tapwright_core::OrgId;
use tapwright_store::threads::Account;

use crate::Copilot;
use crate::model::{Failure, FailureCode};

/// Every turn fails while credit is out, and the operator needs to hear of it once.
const ALERT_PAUSE: Duration = Duration::from_secs(600);
const WEBHOOK_TIME: Duration = Duration::from_secs(10);

/// An organisation's use of the model in this calendar month, by UTC.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Allowance {
    /// How much of the allowance is spent. It means nothing unless `metered`.
    pub percent: u64,
    /// Whether the operator has set an allowance.
    pub metered: bool,
    pub used_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed_tokens: Option<u64>,
    /// Null if chat has no model.
    pub model: Option<String>,
}

pub(crate) struct Alerts {
    url: Option<String>,
    /// The causes that the webhook has lately been told of, and when.
    sent: Mutex<Vec<(String, Instant)>>,
    failures: [AtomicU64; FailureCode::VARIANTS.len()],
}

impl Alerts {
    pub fn new(url: Option<String>) -> Self {
        Self { url, sent: Mutex::default(), failures: Default::default() }
    }

    fn is_news(&self, cause: &str) -> bool {
        let mut sent = self.sent.lock();
        sent.retain(|(_, when)| when.elapsed() < ALERT_PAUSE);
        let is_news = !sent.iter().any(|(told, _)| told == cause);
        sent.extend(is_news.then(|| (cause.to_owned(), Instant::now())));
        is_news
    }
}

impl Copilot {
    pub async fn allowance(&self, org: &OrgId) -> tapwright_store::Result<Allowance> {
        let used_tokens = self.store.tokens_spent(Account::of(org, self.engine.now())).await?;
        let allowed_tokens = Some(self.engine.limits().model_token_allowance).filter(|&most| most > 0);
        Ok(Allowance {
            percent: allowed_tokens.map_or(0, |most| (used_tokens.saturating_mul(100) / most).min(100)),
            metered: allowed_tokens.is_some(),
            used_tokens,
            allowed_tokens,
            model: self.model().map(ToString::to_string),
        })
    }

    /// None if there is no allowance, which saves a read.
    pub(crate) async fn percent_spent(&self, org: &OrgId) -> tapwright_store::Result<Option<u64>> {
        match self.engine.limits().model_token_allowance {
            0 => Ok(None),
            _ => Ok(Some(self.allowance(org).await?.percent)),
        }
    }

    /// In Prometheus's text format.
    pub fn metrics(&self) -> String {
        const NAME: &str = "tapwright_copilot_failures_total";
        let counts = FailureCode::VARIANTS.iter().zip(&self.alerts.failures);
        let lines = counts
            .map(|(code, count)| format!("{NAME}{{code=\"{code}\"}} {}\n", count.load(Ordering::Relaxed)));
        format!("# HELP {NAME} Chat turns and runs that ended in an error.\n# TYPE {NAME} counter\n")
            + &lines.collect::<String>()
    }

    pub(crate) fn report(&self, failure: &Failure) {
        self.alerts.failures[failure.code as usize].fetch_add(1, Ordering::Relaxed);
        let Some(cause) = failure.alert.clone() else {
            return tracing::warn!(code = %failure.code, "{}", failure.message);
        };
        tracing::error!(code = %failure.code, "{cause}");
        let Some(url) = self.alerts.url.clone().filter(|_| self.alerts.is_news(&cause)) else { return };
        // Slack and its likes show the field `text`.
        let body = json!({"event": failure.code, "text": cause, "at": self.engine.now()});
        let copilot = self.clone();
        self.tasks.spawn(async move {
            let post =
                async { crate::http_client()?.post(url).timeout(WEBHOOK_TIME).json(&body).send().await };
            if let Err(error) = post.await.and_then(reqwest::Response::error_for_status) {
                tracing::error!(error = %error.without_url(), "the alert could not be posted to --alert-url");
                copilot.alerts.sent.lock().retain(|(told, _)| *told != cause);
            }
        });
    }
}
