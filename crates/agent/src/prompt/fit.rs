//! How much of everything fits a model's context.

use tapwright_core::Limits;

use crate::ModelSettings;

/// Snapshots are full of quotes and refs, and take more tokens than prose does.
const CHARS_IN_A_TOKEN: u64 = 3;
/// Every tool, the instructions, and an answer.
const FIXED_TOKENS: u64 = 8000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fit {
    /// The model gets a few tools, short instructions and one screen.
    pub is_small: bool,
    pub screen_bytes: usize,
    pub history_chars: usize,
    /// For the results that are still shown whole.
    pub result_chars: usize,
    /// For the text that a summary is written from.
    pub summary_source_chars: usize,
}

impl Fit {
    pub fn of(limits: &Limits, model: Option<&ModelSettings>) -> Self {
        let is_small = model.is_some_and(ModelSettings::is_small);
        let tokens = model.and_then(|model| model.context_tokens).unwrap_or(u64::MAX);
        let room =
            (if is_small { tokens / 2 } else { tokens - FIXED_TOKENS }).saturating_mul(CHARS_IN_A_TOKEN);
        let screen_bytes = limits.snapshot_bytes.min(room / 4);
        Self {
            is_small,
            screen_bytes: screen_bytes as usize,
            history_chars: limits.history_budget_chars.min(room / 3) as usize,
            result_chars: screen_bytes.saturating_mul(6).min(room / 2) as usize,
            summary_source_chars: limits.history_budget_chars.max(32_000).saturating_mul(2).min(room)
                as usize,
        }
    }

    /// For a second try, after the model has said that a prompt was too long.
    pub fn squeezed(self, history_chars: usize) -> Self {
        let history_chars = self.history_chars.min(history_chars) / 2;
        Self { history_chars, result_chars: 0, summary_source_chars: history_chars.max(2000), ..self }
    }
}
