//! The `tapwright` command. It reads the settings and wires the service to this machine's devices.

mod cli;
mod client;
mod commands;
mod data_folder;
mod settings;

use std::process::ExitCode;

/// The first 12 digits of the commit that was built.
const VERSION: &str = env!("TAPWRIGHT_COMMIT");

fn main() -> ExitCode {
    cli::run().unwrap_or_else(|error| {
        eprintln!("tapwright: {error:#}");
        ExitCode::FAILURE
    })
}
