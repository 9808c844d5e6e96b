//! Every limit, quota and timeout. Each is also a flag, an environment variable and a settings key.

use serde::{Deserialize, Serialize};

/// One row of the table of limits.
#[derive(Clone, Copy, Debug)]
pub struct LimitInfo {
    /// In snake case, as in `tapwright.toml`.
    pub name: &'static str,
    pub default: u64,
    pub meaning: &'static str,
    pub field: fn(&mut Limits) -> &mut u64,
}

macro_rules! limits {
    ($($name:ident = $default:expr, $meaning:literal;)*) => {
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub struct Limits {
            $(#[doc = $meaning] pub $name: u64,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Limits {
            pub const TABLE: &[LimitInfo] = &[$(LimitInfo {
                name: stringify!($name),
                default: $default,
                meaning: $meaning,
                field: |limits| &mut limits.$name,
            },)*];
        }
    };
}

const KIB: u64 = 1024;
const MIB: u64 = 1024 * KIB;
const GIB: u64 = 1024 * MIB;
const SECOND: u64 = 1000;
const MINUTE: u64 = 60 * SECOND;
const DAY: u64 = 24 * 60 * MINUTE;

limits! {
    action_timeout_ms = 15 * SECOND, "Time for one call on a device, from its arrival to its answer";
    expect_timeout_ms = 5 * SECOND, "Time that an action waits for its `expect` text";
    max_wait_ms = 50 * SECOND, "Longest `wait_for`; MCP clients give up on a call after a minute";
    snapshot_bytes = 16_000, "Size of one snapshot, diff or page of text";
    lease_ttl_ms = 5 * MINUTE, "Time that an unused lease lasts, unless `ttlMs` says otherwise";
    max_lease_ttl_ms = DAY, "Largest `ttlMs`";
    max_browsers = 8, "Browsers that this machine runs at once";
    max_artifact_bytes = 2 * GIB, "Size of one artifact";
    artifact_quota_bytes = 20 * GIB, "Size of all of an organisation's artifacts";
    max_running_jobs = 32, "Jobs that an organisation runs at once";
    max_body_bytes = MIB, "Size of a JSON request";
    max_copilot_body_bytes = 64 * MIB, "Size of a chat request, which carries the client's whole transcript";
    rate_limit = 200, "MCP requests a minute for each person over HTTP";
    sign_in_ttl_ms = 30 * DAY, "Time that a sign-in lasts";
    login_link_ttl_ms = DAY, "Time that an unused sign-in link lasts";
    invitation_ttl_ms = 7 * DAY, "Time that an unused invitation lasts";
    password_attempts = 10, "Wrong passwords a minute for one email from one address";
    access_token_ttl_ms = 60 * MINUTE, "Time that an OAuth access token lasts";
    refresh_token_ttl_ms = 90 * DAY, "Time that an OAuth refresh token lasts";
    refresh_grace_ms = MINUTE, "Time in which a used refresh token gets the same new pair again";
    max_unused_clients = 1000, "OAuth registrations that nobody has agreed to; the oldest give way";
    thread_title_max_chars = 80, "Length of a thread's title";
    default_thread_message_rows = 50, "Messages in a page of a thread, unless `limit` says otherwise";
    max_thread_message_rows = 200, "Messages in a page of a thread";
    max_thread_rows = 100, "Threads in a page of the list";
    max_inline_file_bytes = 512 * KIB, "Size of a screenshot that a chat carries inline";
    max_inline_page_bytes = 4 * MIB, "Size of all inline screenshots in a page of a thread";
    approval_timeout_ms = 15 * MINUTE, "Time that an approval card waits for its answer";
    max_turn_steps = 24, "Model steps in one chat turn";
    max_copilot_prompt_chars = 16_000, "Length of one chat message";
    history_budget_chars = 120_000, "Length of the history that the model is shown";
    model_timeout_ms = MINUTE, "Time that a model may stay silent within one step";
    model_token_allowance = 0, "Model tokens that each organisation may use in a calendar month; 0 is no limit";
    stream_stall_ms = 30 * SECOND, "Time that a chat client may leave its stream unread before its turn is stopped";
    run_steps = 50, "Model steps in a run, unless `maxSteps` says otherwise";
    run_deadline_ms = 15 * MINUTE, "Time for a run, unless `deadlineMs` says otherwise";
}
