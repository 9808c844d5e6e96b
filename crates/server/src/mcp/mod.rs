//! MCP: one dispatcher for every protocol revision, behind HTTP and behind the link's lines.

mod dispatch;
mod http;
mod lines;
mod prompts;
mod revision;
mod rpc;
mod tools;

pub(crate) use self::http::routes;
pub(crate) use self::lines::converse;
pub use self::tools::tool_result;
