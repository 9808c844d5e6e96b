//! The real binary, used as its users use it. One test binary keeps the build short.

mod access;
mod actions;
mod commands;
mod files;
mod leases;
mod mcp;
mod oauth;
mod people;
mod phone;
mod references;
mod rest;
mod support;
