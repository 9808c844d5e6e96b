//! Tells a clock that ticked from a label that changed. "12:03:44" becoming "12:03:47" three seconds
//! later is the same text; "10:30" becoming "11:00" at once, or "Order 1041" becoming "Order 1042",
//! is not.

use std::sync::LazyLock;
use std::time::Duration;

use regex::{Captures, Regex};

static READING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x)
        (?<first>[0-9]{1,2}):(?<second>[0-9]{2})(?::(?<third>[0-9]{2}))?(?:\.[0-9]+)?
        | (?<count>[0-9]{1,6})(?:\.[0-9]+)?\x20?(?<unit>seconds?|secs?|s|minutes?|mins?)(?-u:\b)",
    )
    .expect("the pattern is valid")
});

/// How far apart two readings of one clock are, in steps of its last digit and in seconds a step.
fn distance(before: &Captures, after: &Captures) -> Option<(u64, u64)> {
    let steps = |reading: &Captures| {
        let parts = ["first", "second", "third", "count"].into_iter().filter_map(|part| reading.name(part));
        parts.fold(0, |total, part| total * 60 + part.as_str().parse::<u64>().unwrap_or(0))
    };
    let step_seconds = |reading: &Captures| match reading.name("unit") {
        Some(unit) if unit.as_str().starts_with('m') => 60,
        _ => 1,
    };
    let alike = step_seconds(before) == step_seconds(after)
        && ["third", "count"].iter().all(|part| before.name(part).is_some() == after.name(part).is_some());
    alike.then(|| (steps(before).abs_diff(steps(after)), step_seconds(before)))
}

/// Whether the two texts differ only in times, each by no more than could pass in `elapsed`.
pub(crate) fn only_time_passed(before: &str, after: &str, elapsed: Duration) -> bool {
    READING.split(before).eq(READING.split(after))
        && READING.captures_iter(before).zip(READING.captures_iter(after)).all(|(before, after)| {
            // A display can turn over just after it was read, hence the one step more.
            distance(&before, &after)
                .is_some_and(|(steps, each)| steps <= elapsed.as_secs().div_ceil(each) + 1)
        })
}

pub(crate) fn only_digits_differ(before: &str, after: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|letter: char| letter.is_ascii_digit()).filter(|word| !word.is_empty())
    }
    words(before).eq(words(after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_may_move_only_as_far_as_time_has() {
        for (before, after, seconds, ticked) in [
            ("Updated 12:03:44", "Updated 12:03:47", 3, true),
            ("2027-01-02T12:03:59.120Z", "2027-01-02T12:04:00.020Z", 0, true),
            ("9:41 AM", "9:42 AM", 1, true),
            ("Resend in 25 s", "Resend in 21 s", 4, true),
            ("1 minute ago", "2 minutes ago", 30, true),
            ("Dentist 10:30", "Dentist 11:00", 5, false),
            ("Order 1041", "Order 1042", 5, false),
            ("Ann 12:03:44", "Bob 12:03:45", 5, false),
            ("3 seats", "4 seats", 5, false),
            ("5 s", "5 min", 5, false),
        ] {
            assert_eq!(only_time_passed(before, after, Duration::from_secs(seconds)), ticked, "{before}");
        }
    }
}
