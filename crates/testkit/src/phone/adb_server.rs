//! A real adb server that sees nothing but what a test connects to it.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// The server ends when its stdin closes, so that even a killed test leaves none behind.
const RUN_UNTIL_STDIN_CLOSES: &str = r#"exec 4<&0
(trap '' INT TERM HUP; cat <&4; kill -9 $$) >/dev/null 2>&1 &
exec adb -L "tcp:$ANDROID_ADB_SERVER_PORT" nodaemon server >/dev/null 2>&1"#;

/// Names the server's port, and keeps any server started there from USB, emulators and mDNS.
pub fn adb_env(port: u16) -> Vec<(&'static str, String)> {
    let off = ["ADB_USB", "ADB_EMU", "ADB_MDNS"].map(|name| (name, "0".to_owned()));
    [("ANDROID_ADB_SERVER_PORT", port.to_string())].into_iter().chain(off).collect()
}

pub fn free_port() -> u16 {
    let bound = std::net::TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr());
    bound.expect("loopback has a free port").port()
}

pub(super) struct AdbServer {
    pub port: u16,
    child: Child,
    _home: TempDir,
}

impl AdbServer {
    pub async fn start() -> Self {
        // Another process may take the port first.
        let started = tokio::task::spawn_blocking(|| (0..3).find_map(|_| Self::try_start())).await;
        started.ok().flatten().expect("adb did not start; install it (Debian: apt-get install adb)")
    }

    fn try_start() -> Option<Self> {
        let (port, home) = (free_port(), TempDir::new().ok()?);
        let mut command = Command::new("sh");
        command.args(["-c", RUN_UNTIL_STDIN_CLOSES]).envs(adb_env(port)).env("HOME", home.path());
        command.env_remove("ANDROID_USER_HOME").env_remove("ANDROID_SDK_HOME");
        let child = command.stdin(Stdio::piped()).spawn().ok()?;
        let key = home.path().join(".android/adbkey");
        let mut server = Self { port, child, _home: home };
        // adb makes its key after it has bound the port, so the key shows that the port is its own.
        for _ in 0..6000 {
            if key.exists() {
                return Some(server);
            } else if server.child.try_wait().ok()?.is_some() {
                break;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        None
    }
}

impl Drop for AdbServer {
    fn drop(&mut self) {
        // Waiting closes its stdin first.
        let _ = self.child.wait();
    }
}

async fn open(port: u16, request: &str) -> TcpStream {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).await.expect("the adb server runs");
    stream.write_all(format!("{:04x}{request}", request.len()).as_bytes()).await.expect("it listens");
    stream.read_exact(&mut [0; 4]).await.expect("it answers");
    stream
}

pub(super) async fn ask(port: u16, request: &str) {
    let _ = open(port, request).await.read_to_end(&mut Vec::new()).await;
}

pub(super) async fn until_listed(port: u16, holds: impl Fn(&str) -> bool) {
    let mut lists = open(port, "host:track-devices").await;
    let watch = async {
        loop {
            let mut length = [0; 4];
            lists.read_exact(&mut length).await.ok()?;
            let mut list = vec![0; usize::from_str_radix(str::from_utf8(&length).ok()?, 16).ok()?];
            lists.read_exact(&mut list).await.ok()?;
            if holds(&String::from_utf8_lossy(&list)) {
                return Some(());
            }
        }
    };
    let seen = tokio::time::timeout(Duration::from_secs(60), watch).await;
    seen.ok().flatten().expect("the adb server's list never showed the change");
}
