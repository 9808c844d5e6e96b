//! An installation in a scratch folder, and its processes.

mod answer;
pub mod oauth;
mod server;
mod stdio;
mod visit;

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

pub use self::answer::Answer;
pub use self::server::{Api, Server};
pub use self::visit::Visit;

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Installation {
    scratch: tempfile::TempDir,
}

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Installation {
    pub fn new() -> Self {
        let installation = Self { scratch: tempfile::tempdir().unwrap() };
        std::fs::create_dir(installation.project()).unwrap();
        installation
    }

    pub fn data(&self) -> PathBuf {
        self.scratch.path().join("data")
    }

    /// The working folder of its commands.
    pub fn project(&self) -> PathBuf {
        self.scratch.path().join("project")
    }

    /// It sees none of the developer's settings or keys, and leaves their adb server alone.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tapwright"));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.scratch.path());
        command.env("TAPWRIGHT_DATA_DIR", self.data()).env("TAPWRIGHT_TOOLS", "browser");
        // Many browsers start at once under a test run.
        command.env("TAPWRIGHT_ACTION_TIMEOUT_MS", "45000");
        command.args(arguments).current_dir(self.project()).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Ran {
        finish(&mut self.command(arguments), "").await
    }

    /// What a command that must succeed prints.
    pub async fn print(&self, arguments: &[&str]) -> String {
        let ran = self.run(arguments).await;
        assert_eq!(ran.status, Some(0), "{}{}", ran.stdout, ran.stderr);
        ran.stdout.trim_end().into()
    }

    /// The ids of the processes whose command line names this installation's data folder.
    pub async fn processes(&self) -> Vec<i32> {
        let all = Command::new("ps").args(["-Aww", "-o", "pid=,args="]).output().await.unwrap().stdout;
        let folder = self.data().display().to_string();
        let own = String::from_utf8_lossy(&all)
            .lines()
            .filter(|line| line.contains(&folder))
            .map(str::to_owned)
            .collect::<Vec<_>>();
        own.iter().map(|line| line.split_whitespace().next().unwrap().parse().unwrap()).collect()
    }
}

pub async fn finish(command: &mut Command, stdin: &str) -> Ran {
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes()).await;
    let output = tokio::time::timeout(PATIENCE, child.wait_with_output()).await.expect("it ends").unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// Waits for something that another process does in its own time.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = tokio::time::Instant::now() + PATIENCE;
    while !holds().await {
        assert!(tokio::time::Instant::now() < deadline, "it never came true that {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}
