//! Counts requests in windows of a minute.

use std::collections::HashMap;
use std::hash::Hash;

use parking_lot::Mutex;
use tapwright_core::{PersonId, Timestamp};

use crate::source::Source;

const WINDOW_MS: u64 = 60_000;

#[derive(Default)]
pub(crate) struct Rates {
    pub mcp: RateLimit<PersonId>,
    /// By where they come from too, so that a stranger's guesses lock nobody else out.
    pub passwords: RateLimit<(Source, [u8; 32])>,
    /// What costs us something and needs no credential: any password, and registering a client.
    pub strangers: RateLimit<Source>,
}

pub(crate) struct RateLimit<K>(Mutex<HashMap<K, Window>>);

impl<K> Default for RateLimit<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

struct Window {
    ends_at: Timestamp,
    used: u64,
}

impl Window {
    /// One that ends too far ahead is from before the clock was set back.
    fn is_current(&self, now: Timestamp) -> bool {
        (1..=2 * WINDOW_MS).contains(&now.millis_until(self.ends_at))
    }
}

pub(crate) struct Usage {
    pub admitted: bool,
    pub remaining: u64,
    pub resets_at: Timestamp,
    pub wait_seconds: u64,
}

impl<K: Clone + Eq + Hash> RateLimit<K> {
    /// Counts all of `requests` or, if they do not fit, none.
    pub fn admit(&self, key: &K, requests: u64, limit: u64, now: Timestamp) -> Usage {
        let fresh = || Window { ends_at: now.plus_millis(WINDOW_MS), used: 0 };
        let mut windows = self.0.lock();
        if windows.len() == windows.capacity() {
            windows.retain(|_, window| window.is_current(now));
        }
        let window = windows.entry(key.clone()).or_insert_with(fresh);
        if !window.is_current(now) {
            *window = fresh();
        }
        let admitted = window.used + requests <= limit;
        window.used += if admitted { requests } else { 0 };
        let wait_seconds = now.millis_until(window.ends_at).div_ceil(1000);
        Usage { admitted, remaining: limit - window.used, resets_at: window.ends_at, wait_seconds }
    }

    /// Takes back one request that turned out not to count.
    pub fn refund(&self, key: &K) {
        if let Some(window) = self.0.lock().get_mut(key) {
            window.used = window.used.saturating_sub(1);
        }
    }
}
