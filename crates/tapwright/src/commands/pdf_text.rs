//! Turns a PDF on stdin into its text on stdout. Any page can serve a PDF, and a damaged one can make
//! the library overflow its stack or fill the memory, so the server runs this as a process of its own.

use std::io::{Read, Write};
use std::process::ExitCode;

use anyhow::Result;
use rustix::process::{Resource, Rlimit, setrlimit};

pub const NAME: &str = "pdf-text";
const MOST_MEMORY_BYTES: u64 = 1 << 30;
const MOST_SECONDS: u64 = 30;

pub fn run() -> Result<ExitCode> {
    for (resource, most) in
        [(Resource::Data, MOST_MEMORY_BYTES), (Resource::Cpu, MOST_SECONDS), (Resource::Core, 0)]
    {
        // It fails only where the limit is lower already, or the system has no such limit.
        let _ = setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
    }
    let mut pdf = Vec::new();
    std::io::stdin().read_to_end(&mut pdf)?;
    std::io::stdout().write_all(pdf_extract::extract_text_from_mem(&pdf)?.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
