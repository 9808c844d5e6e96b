pub mod accounts;
pub mod call;
pub mod chat;
pub mod doctor;
pub mod mcp;
pub mod serve;
mod welcome;
