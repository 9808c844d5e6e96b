//! Stamps the binary with the commit that it is built from.

use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output =
        Command::new("git").args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// A packaged crate has no repository, and carries its commit in this file.
fn packaged_commit() -> Option<String> {
    let info = std::fs::read_to_string(".cargo_vcs_info.json").ok()?;
    Some(info.split_once("\"sha1\"")?.1.split('"').nth(1)?.to_owned())
}

fn main() {
    let commit = packaged_commit().or_else(|| git(&["rev-parse", "HEAD"]));
    println!(
        "cargo::rustc-env=TAPWRIGHT_COMMIT={}",
        commit.as_deref().and_then(|it| it.get(..12)).unwrap_or("unknown")
    );
    println!("cargo::rerun-if-changed=build.rs");
    if let Some(log) =
        git(&["rev-parse", "--git-path", "logs/HEAD"]).filter(|log| std::path::Path::new(log).exists())
    {
        println!("cargo::rerun-if-changed={log}");
    }
}
