//! Looking at a device, waiting for it, and reading the record of what was done.

use schemars::JsonSchema;
use serde::Deserialize;
use tapwright_core::{Effect, Fault, FaultCode, JobId};
use tapwright_device::{LogSource, Operation, Query};
use tapwright_screen::{Cursor, Ref};
use tapwright_store::ReceiptFilter;

use super::{Paging, findable, page_listing};
use crate::call::Call;
use crate::tool::{Needs, Work, work};
use crate::{Tier, Tool, ToolResult};

const DEFAULT_WAIT_MS: u64 = 10_000;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::reading(
            "snapshot",
            "Read the screen: a line per element, with a [ref] on each that can be acted on. It starts from what is in view \
             and says what it left out. Actions already answer with what changed.",
            |it: Snapshot| {
                Ok(Operation::Snapshot {
                    find: findable("find", it.find)?,
                    within: it.r#ref,
                    cursor: it.cursor,
                })
            },
        ),
        Tool::reading(
            "screenshot",
            "Take a picture of the screen, of one element or of the whole page.",
            |it: Screenshot| {
                if it.full_page && it.r#ref.is_some() {
                    return Err("give ref or fullPage, not both".into());
                }
                Ok(Operation::Query {
                    query: Query::Screenshot { of: it.r#ref, full_page: it.full_page },
                    offset: 0,
                })
            },
        ),
        Tool::reading(
            "read_text",
            "Read all the text of the screen or of one element, without its structure.",
            |it: ReadText| Ok(Operation::Query { query: Query::Text { of: it.r#ref }, offset: it.offset }),
        ),
        Tool::checked(
            "wait_for",
            Tier::Look,
            Needs::MaybeDevice,
            "Wait until text appears, until text is gone, or until a job such as a download ends. Give one of the three.",
            wait_for,
        ),
        Tool::reading(
            "read_logs",
            "Read a browser's console and network log, or a phone's system log. Cookies are withheld.",
            |it: ReadLogs| {
                Ok(Operation::Query {
                    query: Query::Logs { source: it.source, find: it.find, request: it.request },
                    offset: 0,
                })
            },
        ),
        Tool::new(
            "list_receipts",
            Tier::Look,
            Needs::MaybeDevice,
            "List past actions, newest first, each with its effect. Use it to learn what happened when an answer was lost.",
            list_receipts,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Snapshot {
    /// Only elements with this text or role, each with its row
    find: Option<String>,
    /// Only this element and its contents
    r#ref: Option<Ref>,
    /// Go on where a snapshot left off
    cursor: Option<Cursor>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Screenshot {
    r#ref: Option<Ref>,
    #[serde(default)]
    full_page: bool,
}

#[derive(Deserialize, JsonSchema)]
struct ReadText {
    r#ref: Option<Ref>,
    /// Go on where the last answer left off
    #[serde(default)]
    offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WaitFor {
    text: Option<String>,
    /// Text that must disappear
    gone: Option<String>,
    job: Option<JobId>,
    /// Default 10000
    timeout_ms: Option<u64>,
}

fn wait_for(it: WaitFor) -> Result<Work, String> {
    let limited = move |call: &Call| {
        let most = call.engine.limits().max_wait_ms;
        let too_long = || {
            FaultCode::ToolFailed
                .because(format!("timeoutMs can be at most {most}. Wait several times for longer."))
        };
        Some(it.timeout_ms.unwrap_or(DEFAULT_WAIT_MS.min(most)))
            .filter(|&asked| asked <= most)
            .ok_or_else(too_long)
    };
    let (text, gone) = match (findable("text", it.text)?, findable("gone", it.gone)?, it.job) {
        (Some(text), None, None) => (text, false),
        (None, Some(text), None) => (text, true),
        (None, None, Some(job)) => {
            return Ok(work(move |call| async move {
                call.engine.wait_for_job(&call.caller, &job, limited(&call)?).await
            }));
        }
        _ => return Err("give exactly one of text, gone and job".into()),
    };
    Ok(work(move |call| async move {
        call.send(Operation::Wait { text, gone, timeout_ms: limited(&call)? }).await
    }))
}

#[derive(Deserialize, JsonSchema)]
struct ReadLogs {
    source: Option<LogSource>,
    /// Only entries with this text
    find: Option<String>,
    /// A request's id, to get its headers and bodies
    request: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct ListReceipts {
    #[schemars(description = "Only those with this effect")]
    effect: Option<Effect>,
    #[serde(flatten)]
    paging: Paging,
}

async fn list_receipts(call: Call, it: ListReceipts) -> Result<ToolResult, Fault> {
    let filter = ReceiptFilter { device: call.device.map(|device| device.id), effect: it.effect };
    Ok(page_listing(call.engine.receipts(&call.caller, filter, &it.paging.page()).await?, "no receipts"))
}
