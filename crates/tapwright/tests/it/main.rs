//! The real binary, used as its users use it. One test binary keeps the build short.

mod actions;
mod commands;
mod files;
mod leases;
mod mcp;
mod phone;
mod references;
mod rest;
mod support;
