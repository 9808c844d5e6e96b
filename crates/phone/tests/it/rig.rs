//! A phone with a worker in front of it, and what its holder has been shown.

use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::StreamExt;
use parking_lot::Mutex;
use tapwright_core::{FileId, ReceiptId};
use tapwright_device::*;
use tapwright_phone::android::{Android, Config, helper};
use tapwright_screen::Ref;
use tapwright_testkit::phone::{TestPhone, TestPhones};
use tempfile::TempDir;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Resident,
    Shell,
}

/// Makes a test for each path from a function that takes a [`Rig`].
macro_rules! on_both_paths {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            use crate::rig::{Rig, Way};

            #[tokio::test]
            async fn resident() {
                super::$name(&Rig::start(Way::Resident).await).await;
            }

            #[tokio::test]
            async fn shell() {
                super::$name(&Rig::start(Way::Shell).await).await;
            }
        }
    )*};
}
pub(crate) use on_both_paths;

/// A folder that lasts between runs, locked against other tests while it is being filled.
pub async fn cache(name: &str) -> (PathBuf, std::fs::File) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&folder).unwrap();
    let lock = std::fs::File::create(folder.join("lock")).unwrap();
    (folder, tokio::task::spawn_blocking(|| lock.lock().map(|()| lock)).await.unwrap().unwrap())
}

/// A folder with the real u2.jar in it.
pub async fn jar_folder() -> PathBuf {
    let (folder, _lock) = cache("u2").await;
    helper::fetch(&folder).await.unwrap();
    folder
}

pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), wait).await.expect("it never came to be");
}

pub struct Holder {
    pub worker: Worker,
    pub jobs: Jobs,
    pub setup: Mutex<Setup>,
    pub timeout_ms: Mutex<u64>,
    fence: Mutex<u64>,
    _folder: TempDir,
}

pub struct Rig {
    pub way: Way,
    pub holder: Holder,
    pub android: Android,
    pub phone: TestPhone,
    pub phones: TestPhones,
}

impl std::ops::Deref for Rig {
    type Target = Holder;

    fn deref(&self) -> &Holder {
        &self.holder
    }
}

pub async fn source(phones: &TestPhones, way: Way) -> Android {
    let folder = if way == Way::Resident { jar_folder().await } else { "/nonexistent".into() };
    Android::start(Config { adb_port: phones.adb_port(), folder })
}

impl Rig {
    pub async fn start(way: Way) -> Self {
        let phones = TestPhones::start(1).await;
        let android = source(&phones, way).await;
        eventually(async || !android.phones().await.is_empty()).await;
        Self {
            way,
            holder: Holder::of(&android, "TEST0001"),
            android,
            phone: phones.phones[0].clone(),
            phones,
        }
    }

    pub async fn state(&self) -> Option<PhoneState> {
        self.android.phones().await.pop().map(|phone| phone.state)
    }

    /// The names of the views that took a tap.
    pub fn tapped(&self) -> Vec<String> {
        self.phone.record().taps.into_iter().map(|tap| tap.on).collect()
    }
}

impl Holder {
    pub fn of(source: &dyn PhoneSource, hardware_id: &str) -> Self {
        let (folder, jobs) = (TempDir::new().unwrap(), Jobs::default());
        let home = Home::new(folder.path().into(), jobs.clone());
        let worker = Worker::new(source.driver(hardware_id, home.clone()), home).unwrap();
        Self {
            worker,
            jobs,
            setup: Mutex::default(),
            timeout_ms: Mutex::new(30_000),
            fence: Mutex::new(1),
            _folder: folder,
        }
    }

    pub async fn send(&self, operation: Operation) -> Reply {
        let (fence, timeout_ms) = (Some(*self.fence.lock()), *self.timeout_ms.lock());
        let (device, setup) = (Address::Phone(String::new()), self.setup.lock().clone());
        self.worker.send(Request { device, fence, setup, timeout_ms, budget: 16_000, operation }).await
    }

    pub async fn release(&self) {
        self.send(Operation::Release).await;
        *self.fence.lock() += 1;
    }

    pub async fn look(&self) -> Reply {
        self.send(Operation::Snapshot { find: None, within: None, cursor: None }).await
    }

    pub async fn snapshot(&self) -> String {
        self.look().await.is("none").text
    }

    pub async fn query(&self, query: Query) -> Reply {
        self.send(Operation::Query { query, offset: 0 }).await
    }

    pub async fn screenshot(&self) -> Reply {
        self.query(Query::Screenshot { of: None, full_page: false }).await
    }

    pub async fn act(&self, input: Input) -> Reply {
        self.send(Operation::Act(Action { receipt: ReceiptId::generate(), input, expect: None })).await
    }

    pub async fn open(&self, app: &str) -> String {
        self.act(Input::OpenApp { app: app.into() }).await.is("confirmed").text
    }

    pub async fn tap(&self, target: Ref) -> Reply {
        self.act(Input::Tap { at: Spot::Element(target), count: 1 }).await
    }

    pub async fn press(&self, key: &str) -> Reply {
        self.act(Input::PressKey(key.parse().unwrap())).await
    }

    pub async fn type_into(&self, name: &str, text: &str) -> Reply {
        self.act(Input::Type { field: Some(self.find(name).await), text: text.into(), submit: false }).await
    }

    pub async fn fill(&self, values: &[(&str, &str)]) -> Reply {
        let screen = self.snapshot().await;
        let fields = values
            .iter()
            .map(|(name, value)| Field { target: ref_in(&screen, name), value: (*value).into() });
        self.act(Input::Fill { fields: fields.collect() }).await
    }

    pub async fn find(&self, name: &str) -> Ref {
        ref_in(&self.snapshot().await, name)
    }

    pub async fn give(&self, name: &str, bytes: Vec<u8>) -> FileId {
        let stream = futures_util::stream::iter([Ok(bytes.into())]).boxed();
        self.worker.home().receive_upload(name, stream).await.unwrap()
    }

    /// Taps the only red thing in a screenshot, which is "Sign in", and gives the picture's size.
    pub async fn tap_red(&self) -> (u32, u32) {
        let picture = image::load_from_memory(&self.screenshot().await.is("none").image.unwrap().bytes)
            .unwrap()
            .into_rgb8();
        let red: Vec<_> =
            picture.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 200 && pixel[1] < 60).collect();
        let [(left, top, _), .., (right, bottom, _)] = red[..] else { panic!("nothing is red") };
        let at = Spot::Point { x: f64::from(left + right) / 2.0, y: f64::from(top + bottom) / 2.0 };
        self.act(Input::Tap { at, count: 1 }).await.is("confirmed");
        picture.dimensions()
    }
}

/// The first ref whose name starts so.
#[track_caller]
pub fn ref_in(screen: &str, name: &str) -> Ref {
    let mut lines =
        screen.lines().filter(|line| line.contains(&format!("\"{name}")) && !line.starts_with('-'));
    let found = lines.find_map(|line| line.split_once("\" [")?.1.split_once(']')?.0.parse().ok());
    found.unwrap_or_else(|| panic!("no ref for {name} in:\n{screen}"))
}

pub trait Judged: Sized {
    /// The fault's code, or else the effect.
    fn outcome(&self) -> String;
    fn is(self, outcome: &str) -> Self;
    /// Looks in its message, its notices and its text.
    fn says(self, words: &str) -> Self;
}

impl Judged for Reply {
    fn outcome(&self) -> String {
        self.fault.as_ref().map_or(self.effect().to_string(), |fault| fault.code.to_string())
    }

    #[track_caller]
    fn is(self, outcome: &str) -> Self {
        assert_eq!(self.outcome(), outcome, "{:?}\n{}", self.fault, self.text);
        self
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        let notices: String = self.notices.iter().map(ToString::to_string).collect();
        let all =
            format!("{}\n{notices}\n{}", self.fault.as_ref().map_or("", |fault| &fault.message), self.text);
        assert!(all.contains(words), "no {words} in:\n{all}");
        self
    }
}
