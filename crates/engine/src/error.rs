//! The failures that are not a tool's own result.

use tapwright_core::Fault;

use crate::BadArguments;
use crate::approval::Reason;

const MISSING_SCOPE: &str = "this needs the scope mcp:write, which a read-only key or a viewer does not have";

/// A call that was never started.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("unknown tool {0:?}")]
    UnknownTool(String),
    #[error("{MISSING_SCOPE}")]
    MissingScope,
    #[error(transparent)]
    BadArguments(#[from] BadArguments),
    #[error("a person must approve this call first")]
    NeedsApproval(Reason),
    #[error("this chat is in manual mode, where the copilot looks and does not act")]
    RefusedByMode,
}

/// A failure to read or manage a resource.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no such {0}")]
    NotFound(&'static str),
    #[error("{MISSING_SCOPE}")]
    MissingScope,
    #[error("{0}")]
    Forbidden(&'static str),
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error(transparent)]
    Store(#[from] tapwright_store::Error),
}
