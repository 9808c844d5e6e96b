//! A browser, a site of its own, and short ways to work the one and question the other.

use std::time::Duration;

use tapwright_browser::{Browser, Config};
use tapwright_core::{Effect, FaultCode, ReceiptId};
use tapwright_device::{
    Action, Address, Field, Home, Input, Jobs, Operation, Query, Reply, Request, Setup, Spot, Worker,
};
use tapwright_net::AddressPolicy;
use tapwright_screen::Ref;
use tapwright_testkit::site::Site;
use tempfile::TempDir;

pub struct Rig {
    pub site: Site,
    pub worker: Worker,
    pub jobs: Jobs,
    pub setup: Setup,
    pub timeout_ms: u64,
    /// Every answer since the last page was opened, to find refs in.
    seen: String,
    pub folder: TempDir,
}

/// A reply as an agent would read it.
#[derive(Debug)]
pub struct Said {
    pub reply: Reply,
    pub text: String,
}

impl Said {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(self.reply.fault.is_none(), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn landed(self) -> Self {
        assert_eq!(self.reply.effect(), Effect::Confirmed, "{}", self.text);
        self.ok()
    }

    #[track_caller]
    pub fn fails(self, code: FaultCode) -> Self {
        assert_eq!(self.reply.fault.as_ref().map(|fault| fault.code), Some(code), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn has(self, part: &str) -> Self {
        assert!(self.text.contains(part), "{part:?} is not in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn lacks(self, part: &str) -> Self {
        assert!(!self.text.contains(part), "{part:?} is in:\n{}", self.text);
        self
    }

    /// The lines below the page's own, without their refs.
    pub fn outline(&self) -> String {
        let refs = regex::Regex::new(r" \[e\d+\]").unwrap();
        self.reply.text.lines().skip(1).map(|line| refs.replace(line, "") + "\n").collect()
    }
}

impl Rig {
    pub async fn new() -> Self {
        let _ = tracing_subscriber::fmt()
            .with_env_filter(tracing_subscriber::EnvFilter::from_default_env())
            .try_init();
        let (site, folder, jobs) = (Site::start().await, TempDir::new().unwrap(), Jobs::default());
        let home = Home::new(folder.path().into(), jobs.clone());
        let worker = Worker::new(Box::new(Browser::new(Config::default(), home.clone())), home).unwrap();
        let allowed_hosts = vec![format!("localhost:{}", site.port()).parse().unwrap()];
        let policy = AddressPolicy { allowed_hosts, ..AddressPolicy::default() };
        let setup = Setup { policy, headed: false, max_download_bytes: 1 << 20 };
        Self { site, worker, jobs, setup, timeout_ms: 30_000, seen: String::new(), folder }
    }

    pub fn request(&self, operation: Operation) -> Request {
        let (device, setup) = (Address::Profile("test".into()), self.setup.clone());
        Request { device, fence: Some(1), setup, timeout_ms: self.timeout_ms, budget: 16_000, operation }
    }

    pub fn action(&self, input: Input) -> Request {
        self.request(Operation::Act(Action { receipt: ReceiptId::generate(), input, expect: None }))
    }

    pub async fn send(&mut self, request: Request) -> Said {
        let reply = self.worker.send(request).await;
        let fault = reply.fault.iter().map(|fault| format!("{}: {fault}\n", fault.code));
        let text = fault.chain(reply.notices.iter().map(|notice| format!("{notice}\n"))).collect::<String>()
            + &reply.text;
        self.seen += &reply.text;
        Said { reply, text }
    }

    pub async fn act(&mut self, input: Input) -> Said {
        self.send(self.action(input)).await
    }

    pub async fn query(&mut self, query: Query) -> Said {
        self.send(self.request(Operation::Query { query, offset: 0 })).await
    }

    pub async fn find(&mut self, text: Option<&str>) -> Said {
        self.send(self.request(Operation::Snapshot {
            find: text.map(Into::into),
            within: None,
            cursor: None,
        }))
        .await
    }

    pub async fn snapshot(&mut self) -> Said {
        self.find(None).await
    }

    pub async fn wait_for(&mut self, text: &str) -> Said {
        self.send(self.request(Operation::Wait { text: text.into(), gone: false, timeout_ms: 20_000 }))
            .await
            .ok()
    }

    pub async fn go(&mut self, url: &str) -> Said {
        self.seen.clear();
        self.act(Input::OpenPage { url: url.into(), new_tab: false }).await
    }

    pub async fn open(&mut self, html: &str) -> Said {
        let url = self.site.page("/", html);
        self.go(&url).await.landed()
    }

    /// The first ref at or after the last place where an answer had `"name"`.
    #[track_caller]
    pub fn the(&self, name: &str) -> Ref {
        let quoted = format!("\"{name}\"");
        let at = self.seen.rfind(&format!("{quoted} [e")).or_else(|| self.seen.rfind(&quoted));
        let rest = at.and_then(|at| self.seen[at..].split_once(" [e"));
        let (_, number) = rest.unwrap_or_else(|| panic!("no ref for {quoted} in:\n{}", self.seen));
        format!("e{}", number.split(']').next().unwrap()).parse().unwrap()
    }

    pub async fn tap_ref(&mut self, reference: Ref) -> Said {
        self.act(tap(reference)).await
    }

    pub async fn tap(&mut self, name: &str) -> Said {
        self.tap_ref(self.the(name)).await
    }

    pub async fn type_in(&mut self, name: &str, text: &str) -> Said {
        self.act(Input::Type { field: Some(self.the(name)), text: text.into(), submit: false }).await
    }

    pub async fn fill(&mut self, fields: &[(&str, &str)]) -> Said {
        let fields =
            fields.iter().map(|(name, value)| Field { target: self.the(name), value: (*value).into() });
        self.act(Input::Fill { fields: fields.collect() }).await
    }

    pub async fn press(&mut self, key: &str) -> Said {
        self.act(Input::PressKey(key.parse().unwrap())).await
    }

    pub async fn script(&mut self, script: &str) -> Said {
        self.act(Input::RunScript { script: script.into() }).await
    }

    /// Changes the page as it might by itself: the holder is not shown the result.
    pub async fn behind_the_back(&mut self, script: &str) {
        let change = format!("{script}; note('changed')");
        self.site.serve("/change", tapwright_testkit::site::Resource::new("text/plain", change));
        eventually(|| self.site.take_notes().contains(&"changed".into())).await;
    }

    /// Asserts what the pages have noted since the last time.
    #[track_caller]
    pub fn noted(&self, expected: &[&str]) {
        assert_eq!(self.site.take_notes(), expected);
    }

    pub async fn end(self) {
        self.worker.stop().await;
    }
}

/// Makes a page run what [`Rig::behind_the_back`] gives it.
pub const CHANGES_BY_ITSELF: &str = "<script>let last; setInterval(async () => {
    const reply = await fetch('/change'), code = await reply.text();
    if (reply.ok && code !== last) (0, eval)(last = code) }, 30)</script>";

pub fn tap(reference: Ref) -> Input {
    Input::Tap { at: Spot::Element(reference), count: 1 }
}

pub async fn eventually(mut holds: impl FnMut() -> bool) {
    for _ in 0..2000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("it did not happen in 20 seconds");
}
