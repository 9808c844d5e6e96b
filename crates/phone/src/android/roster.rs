//! The adb server's list, followed live, and which phone each of its entries is.

use std::collections::HashMap;
use std::future::ready;
use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::{once, select, unfold};
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::adb::{Link, Stream};

const ANSWER_TIME: Duration = Duration::from_secs(10);
/// The least time between two tries at a server that is not there, or a phone that does not answer.
const RETRY: Duration = Duration::from_secs(1);
const WHO_ARE_YOU: &str = "getprop ro.serialno; getprop ro.product.model; getprop ro.boot.qemu.avd_name; \
                           getprop ro.kernel.qemu.avd_name; settings get secure android_id; \
                           cat /proc/sys/kernel/random/boot_id";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Identity {
    pub hardware_id: String,
    pub model: String,
    /// Tells one phone attached twice from two phones with one serial number.
    boot: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Identifying,
    Ready,
    Unusable(&'static str),
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub serial: String,
    pub transport: u64,
    /// Differs each time the phone comes back, which its transport id need not.
    pub attachment: u64,
    /// While it is not ready, this is who was last seen at its serial.
    pub identity: Option<Identity>,
    pub standing: Standing,
    /// In adb's own word.
    pub state: String,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Roster {
    pub entries: Vec<Entry>,
    pub problem: Option<String>,
    /// The server has been tried since it was last known to run.
    pub tried: bool,
}

impl Entry {
    pub fn is_networked(&self) -> bool {
        self.serial.contains(':') || self.serial.contains("._adb")
    }

    /// Over USB, adb's serial is the phone's own, so it is known even before the phone answers.
    fn presumed(&self) -> Option<Identity> {
        let is_own = !self.is_networked() && !self.serial.starts_with("emulator-") && is_unique(&self.serial);
        let identity =
            Identity { hardware_id: self.serial.clone(), model: "Android phone".into(), boot: String::new() };
        is_own.then_some(identity)
    }
}

fn is_unique(serial: &str) -> bool {
    !["", "unknown", "0123456789ABCDEF"].contains(&serial)
        && !serial.starts_with("EMULATOR")
        && !serial.starts_with(['?', '('])
}

fn remedy(state: &str) -> &'static str {
    match state {
        "unauthorized" | "authorizing" => {
            "It is unauthorized. Unlock it and accept \"Allow USB debugging?\", ticking \"Always allow\"."
        }
        "offline" | "connecting" => {
            "It is offline. Plug it in again, or for Wi-Fi run: tapwright device connect ADDRESS"
        }
        "no" => {
            "This user has no permission for its USB port. Install android-sdk-platform-tools-common, join the plugdev group and plug it in again."
        }
        _ => "It is in a recovery or bootloader mode. Start Android on it.",
    }
}

/// Each line's serial, the first word of its state, and its transport id.
fn parse(list: &str) -> impl Iterator<Item = (&str, &str, u64)> {
    const STATES: [&str; 12] = [
        "device",
        "offline",
        "unauthorized",
        "authorizing",
        "connecting",
        "no",
        "bootloader",
        "recovery",
        "rescue",
        "sideload",
        "host",
        "unknown",
    ];
    list.lines().filter_map(|line| {
        // A serial may have spaces in it, as a repeated mDNS name does.
        let mut rests = line
            .match_indices([' ', '\t'])
            .map(|(at, _)| (at, line[at + 1..].split(' ').next().unwrap_or_default()));
        let (end, state) = rests.find(|(_, word)| STATES.contains(word))?;
        Some((line[..end].trim_end(), state, line.rsplit_once("transport_id:")?.1.trim().parse().ok()?))
    })
}

pub(super) struct Follower {
    pub port: u16,
    pub roster: watch::Sender<Roster>,
    /// Someone has asked for phones. A missing server is tried again only then.
    pub wanted: Arc<Notify>,
}

impl Follower {
    pub async fn run(self) {
        let (mut attachments, mut known) = (0, HashMap::new());
        loop {
            match self.reach_server().await {
                Ok(stream) => {
                    self.follow(stream, &mut attachments, &mut known).await;
                    let problem =
                        "The adb server stopped, and is being started again. Try again in a moment.";
                    self.roster.send_replace(Roster { problem: Some(problem.into()), ..Roster::default() });
                }
                Err(problem) => {
                    _ = self.roster.send_replace(Roster {
                        problem: Some(problem),
                        tried: true,
                        ..Roster::default()
                    })
                }
            }
            sleep(RETRY).await;
            self.wanted.notified().await;
        }
    }

    async fn reach_server(&self) -> Result<Stream, String> {
        let port = self.port;
        let track = || async move {
            let tracking = async {
                let mut stream = Stream::connect(port).await?;
                stream.request("host:track-devices-l").await.map(|()| stream)
            };
            timeout(ANSWER_TIME, tracking).await?
        };
        let mut tracked = track().await;
        if tracked.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused) {
            start_server(port).await?;
            tracked = track().await;
        }
        tracked.map_err(|error| {
            format!("Port {port} does not answer as an adb server ({error}); free it, or set ANDROID_ADB_SERVER_PORT to another.")
        })
    }

    async fn follow(&self, stream: Stream, attachments: &mut u64, known: &mut HashMap<String, Identity>) {
        let tracked = unfold(stream, async |mut stream| Some((Some(stream.counted().await.ok()?), stream)))
            .chain(once(ready(None)));
        // Some versions of adb do not tell a tracker that a phone has turned out to be unauthorized.
        let polled = unfold((), async |()| {
            let is_unsure =
                |entry: &Entry| ["offline", "connecting", "authorizing"].contains(&entry.state.as_str());
            self.roster.subscribe().wait_for(|roster| roster.entries.iter().any(is_unsure)).await.ok()?;
            sleep(RETRY).await;
            Some((Stream::ask(self.port, "host:devices-l").await.ok(), ()))
        });
        let (mut lists, mut questions) = (std::pin::pin!(select(tracked, polled)), JoinSet::new());
        let mut entries: Vec<Entry> = Vec::new();
        loop {
            let ask = |questions: &mut JoinSet<_>, entry: &Entry, wait: Duration| {
                let (link, attachment) =
                    (Link { port: self.port, transport: entry.transport }, entry.attachment);
                questions.spawn(async move {
                    sleep(wait).await;
                    (attachment, identify(link).await)
                });
            };
            tokio::select! {
                list = lists.next() => {
                    let Some(Some(list)) = list else { return };
                    let old = std::mem::take(&mut entries);
                    for (serial, state, transport) in parse(&list) {
                        let unchanged = old.iter().find(|entry| entry.transport == transport && entry.state == state);
                        entries.push(unchanged.cloned().unwrap_or_else(|| {
                            *attachments += 1;
                            let entry = Entry::new(serial, state, transport, *attachments, known.get(serial));
                            if entry.standing == Standing::Identifying {
                                ask(&mut questions, &entry, Duration::ZERO);
                            }
                            entry
                        }));
                    }
                }
                Some(Ok((attachment, identity))) = questions.join_next() => {
                    let Some(index) = entries.iter().position(|entry| entry.attachment == attachment) else { continue };
                    admit(&mut entries, index, identity);
                    match &entries[index] {
                        Entry { standing: Standing::Ready, identity: Some(identity), serial, .. } => _ = known.insert(serial.clone(), identity.clone()),
                        entry => ask(&mut questions, entry, RETRY * 5),
                    }
                }
            }
            self.roster.send_replace(Roster { entries: entries.clone(), problem: None, tried: true });
        }
    }
}

impl Entry {
    fn new(serial: &str, state: &str, transport: u64, attachment: u64, known: Option<&Identity>) -> Self {
        let standing =
            if state == "device" { Standing::Identifying } else { Standing::Unusable(remedy(state)) };
        let entry = Self {
            serial: serial.into(),
            state: state.into(),
            transport,
            attachment,
            standing,
            identity: None,
        };
        Self { identity: known.cloned().or_else(|| entry.presumed()), ..entry }
    }
}

fn admit(entries: &mut [Entry], index: usize, identity: Option<Identity>) {
    let Some(mut identity) = identity else {
        entries[index].standing = Standing::Unusable(
            "It does not answer commands. Wait until it has started; it needs Android 7 or later.",
        );
        return;
    };
    let ready = entries
        .iter()
        .filter(|entry| entry.standing == Standing::Ready)
        .filter_map(|entry| entry.identity.as_ref());
    if ready.into_iter().any(|other| other.hardware_id == identity.hardware_id && other.boot != identity.boot)
    {
        identity.hardware_id = format!("{}@{}", identity.hardware_id, entries[index].serial);
    }
    (entries[index].identity, entries[index].standing) = (Some(identity), Standing::Ready);
}

async fn identify(link: Link) -> Option<Identity> {
    let output = timeout(ANSWER_TIME * 3, link.script(WHO_ARE_YOU)).await.ok()?.ok()?;
    let text = String::from_utf8_lossy(&output.out);
    let mut lines = text.lines().map(str::trim);
    let [serial, model, avd, older_avd, android_id, boot] =
        std::array::from_fn(|_| lines.next().unwrap_or_default());
    let hardware_id = match [avd, older_avd].into_iter().find(|name| !name.is_empty()) {
        Some(name) => format!("emulator-{name}"),
        None if is_unique(serial) => serial.to_owned(),
        None if android_id.len() >= 8 && android_id.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            android_id.to_owned()
        }
        None => return None,
    };
    Some(Identity { hardware_id, model: model.into(), boot: boot.into() })
}

async fn start_server(port: u16) -> Result<(), String> {
    let sdk = ["ANDROID_HOME", "ANDROID_SDK_ROOT"].into_iter().filter_map(std::env::var_os);
    let in_sdk =
        || sdk.map(|sdk| std::path::Path::new(&sdk).join("platform-tools/adb")).find(|adb| adb.is_file());
    let adb = which::which("adb").ok().or_else(in_sdk).ok_or(
        "adb is not installed, so no Android phone can be found; install it with `apt-get install adb` or `brew install android-platform-tools`.",
    )?;
    let mut command = tokio::process::Command::new(adb);
    // The server outlives this call, and would hold open any pipe that it was given.
    command
        .args(["-P", &port.to_string(), "start-server"])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    match timeout(ANSWER_TIME * 2, command.kill_on_drop(true).status()).await {
        Ok(Ok(status)) if status.success() => Ok(()),
        _ => Err(format!("The adb server did not start; run `adb -P {port} start-server` to see why.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_list_line_is_read() {
        let list = "emulator-5554          device product:sdk model:sdk device:emu transport_id:1\n\
                    adb-R5C-x1 (2)._adb-tls-connect._tcp offline transport_id:12\n\
                    R5CT     no permissions (user in plugdev group); see [x] usb:1-1 transport_id:3\n";
        let expected = [
            ("emulator-5554", "device", 1),
            ("adb-R5C-x1 (2)._adb-tls-connect._tcp", "offline", 12),
            ("R5CT", "no", 3),
        ];
        assert_eq!(parse(list).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn one_phone_attached_twice_is_one_and_two_with_one_serial_are_two() {
        let mut entries =
            ["AB1", "10.0.0.2:5555", "10.0.0.3:5555"].map(|serial| Entry::new(serial, "device", 1, 1, None));
        for (index, boot) in ["one", "one", "two"].into_iter().enumerate() {
            admit(
                &mut entries,
                index,
                Some(Identity { hardware_id: "AB1".into(), model: String::new(), boot: boot.into() }),
            );
        }
        assert_eq!(
            entries.map(|entry| entry.identity.unwrap().hardware_id),
            ["AB1", "AB1", "AB1@10.0.0.3:5555"]
        );
    }
}
