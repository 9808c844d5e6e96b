//! Time as whole milliseconds, which both databases store and compare alike.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A moment, written as RFC 3339 in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "", extend("format" = "date-time"))]
pub struct Timestamp(#[schemars(with = "String")] jiff::Timestamp);

impl Timestamp {
    pub fn now() -> Self {
        Self::from_millis(jiff::Timestamp::now().as_millisecond())
    }

    /// Moments beyond the calendar's range become its first or last.
    pub fn from_millis(millis: i64) -> Self {
        let bound = if millis < 0 { jiff::Timestamp::MIN } else { jiff::Timestamp::MAX };
        Self(jiff::Timestamp::from_millisecond(millis).unwrap_or(bound))
    }

    pub fn millis(self) -> i64 {
        self.0.as_millisecond()
    }

    #[must_use]
    pub fn plus_millis(self, millis: u64) -> Self {
        Self::from_millis(self.millis().saturating_add_unsigned(millis))
    }

    /// Zero when `later` is not later.
    pub fn millis_until(self, later: Self) -> u64 {
        (later.millis() - self.millis()).max(0) as u64
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The system's time, which a test can move forward instead of sleeping. Clones move together.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    ahead_millis: Arc<AtomicI64>,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        Timestamp::from_millis(Timestamp::now().millis() + self.ahead_millis.load(Ordering::Relaxed))
    }

    pub fn advance(&self, millis: u64) {
        self.ahead_millis.fetch_add(millis as i64, Ordering::Relaxed);
    }
}
