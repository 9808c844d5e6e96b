//! Counts each person's MCP requests in windows of a minute.

use std::collections::HashMap;

use parking_lot::Mutex;
use tapwright_core::{PersonId, Timestamp};

const WINDOW_MS: u64 = 60_000;

#[derive(Default)]
pub(crate) struct RateLimit(Mutex<HashMap<PersonId, Window>>);

struct Window {
    ends_at: Timestamp,
    used: u64,
}

pub(super) struct Usage {
    pub admitted: bool,
    pub remaining: u64,
    pub resets_at: Timestamp,
}

impl RateLimit {
    /// Counts all of `requests` or, if they do not fit, none.
    pub(super) fn admit(&self, person: &PersonId, requests: u64, limit: u64, now: Timestamp) -> Usage {
        let fresh = || Window { ends_at: now.plus_millis(WINDOW_MS), used: 0 };
        let mut windows = self.0.lock();
        let window = windows.entry(person.clone()).or_insert_with(fresh);
        if !(1..=WINDOW_MS).contains(&now.millis_until(window.ends_at)) {
            *window = fresh();
        }
        let admitted = window.used + requests <= limit;
        window.used += if admitted { requests } else { 0 };
        Usage { admitted, remaining: limit - window.used, resets_at: window.ends_at }
    }
}
