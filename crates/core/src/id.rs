//! Typed ids. A generated id is a prefix, the time and random digits, so ids sort by age.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Crockford's base 32 in lower case: ascending in ASCII, and free of look-alike letters.
const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

fn generate(prefix: &str) -> String {
    static LAST: AtomicU64 = AtomicU64::new(0);
    // The five spare bits keep ids made within one millisecond in order.
    let now = (crate::Timestamp::now().millis() as u64) << 5;
    let advance = |last: u64| now.max(last + 1);
    let order = advance(LAST.update(Ordering::Relaxed, Ordering::Relaxed, advance));
    let number = u128::from(order) << 40 | u128::from(rand::rng().random::<u64>() >> 24);
    let digits = (0..18).rev().map(|place| char::from(DIGITS[(number >> (place * 5)) as usize & 31]));
    prefix.chars().chain(['_']).chain(digits).collect()
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        #[schemars(inline, description = "")]
        pub struct $name(String);

        impl $name {
            pub fn generate() -> Self {
                Self(generate($prefix))
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.to_owned())
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(&self.0)
            }
        }
    )*};
}

ids! {
    OrgId "org",
    PersonId "pe",
    /// Names a sign-in, a link, an API key or a token, and is not its secret.
    CredentialId "cr",
    /// A registered OAuth client.
    ClientId "cl",
    /// A person's consent to one OAuth client.
    GrantId "gr",
    /// A phone or a browser profile. Phones and `browser-1` have readable ids, not generated ones.
    DeviceId "pr",
    /// The `handle` of a lease. It works only for the caller that took the lease.
    Handle "h",
    /// Something that leases last as long as: a stdio connection, a chat turn or a run.
    HolderId "ho",
    ReceiptId "rc",
    /// A stored screenshot.
    FrameId "fr",
    ArtifactId "af",
    JobId "job",
    /// A file that a machine holds on its way to or from a device.
    FileId "file",
    /// Clients choose these, so one is unique only within its owner's threads.
    ThreadId "thread",
    MessageId "msg",
    ApprovalId "ap",
    /// A tool call in a message, where its model gave none that can be used.
    CallId "call",
    RunId "run",
    ScheduleId "sch",
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_sort_in_the_order_they_were_made() {
        let ids: Vec<_> = (0..5000).map(|_| ReceiptId::generate()).collect();
        assert!(ids.is_sorted_by(|a, b| a < b));
        assert!(ids.iter().all(|id| id.as_str().starts_with("rc_") && id.as_str().len() == 21));
    }
}
