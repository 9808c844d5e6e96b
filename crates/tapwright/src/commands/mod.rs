pub mod accounts;
pub mod call;
pub mod chat;
pub mod device;
pub mod doctor;
pub mod mcp;
mod self_test;
pub mod serve;
mod welcome;
