//! The worker's own rules, against a driver whose every answer the test scripts.

use std::collections::VecDeque;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tapwright_core::{Effect, Fault, FaultCode, ReceiptId};
use tapwright_screen::{Key, Node, Ref, Screen, States};
use tokio::sync::{Notify, watch};
use tokio::time::Instant;

use crate::*;

#[derive(Default)]
struct Script {
    /// Each row's label, beside a field.
    rows: Vec<&'static str>,
    /// How the next inputs end. Past the last, they land.
    stops: VecDeque<Stopped>,
    /// Holds the next input until it is notified.
    gate: Option<Arc<Notify>>,
    unreadable: bool,
    received: Vec<Input>,
}

#[derive(Clone, Default)]
struct Scripted {
    script: Arc<Mutex<Script>>,
    changes: watch::Sender<()>,
}

#[async_trait]
impl Driver for Scripted {
    async fn prepare(&mut self, _: &Setup, _: Instant) -> Result<(), Fault> {
        Ok(())
    }

    async fn observe(&mut self, _: Instant) -> Result<Screen, Fault> {
        let script = self.script.lock();
        if script.unreadable {
            return Err(FaultCode::DeviceOffline.because("It was unplugged."));
        }
        let mut nodes = vec![Node::new(0, Key(0), "page", "Test")];
        for (label, key) in script.rows.iter().zip((10..).step_by(10)) {
            let field = Node {
                states: States::TARGET | States::EDITABLE,
                ..Node::new(2, Key(key + 2), "textbox", "Note")
            };
            nodes.extend([
                Node::new(1, Key(key), "row", ""),
                Node::new(2, Key(key + 1), "text", label),
                field,
            ]);
        }
        Ok(Screen::new(1, nodes))
    }

    fn changed(&self) -> BoxFuture<'static, ()> {
        let mut changes = self.changes.subscribe();
        Box::pin(async move { _ = changes.changed().await })
    }

    async fn act(&mut self, input: &Input, _: &Scene) -> Result<Landed, Stopped> {
        self.script.lock().received.push(input.clone());
        self.changes.send_replace(());
        let gate = self.script.lock().gate.take();
        if let Some(gate) = gate {
            gate.notified().await;
        }
        self.script.lock().stops.pop_front().map_or(Ok(Landed::default()), Err)
    }

    async fn query(&mut self, _: &Query, _: &Scene) -> Result<Answer, Fault> {
        Err(FaultCode::Unsupported.because("It has only a screen."))
    }

    async fn stop(&mut self) {}
}

struct Bench {
    folder: tempfile::TempDir,
    driver: Scripted,
    worker: Worker,
}

fn request(fence: Option<u64>, operation: Operation) -> Request {
    let device = Address::Profile("test".into());
    Request { device, fence, setup: Setup::default(), timeout_ms: 10_000, budget: 16_000, operation }
}

fn snapshot() -> Operation {
    Operation::Snapshot { find: None, within: None, cursor: None }
}

fn act(input: Input) -> Operation {
    Operation::Act(Action { receipt: ReceiptId::generate(), input, expect: None })
}

fn reference(number: u32) -> Ref {
    format!("e{number}").parse().unwrap()
}

fn tap(number: u32) -> Operation {
    act(Input::Tap { at: Spot::Element(reference(number)), count: 1 })
}

fn fill(numbers: &[u32]) -> Input {
    Input::Fill {
        fields: numbers.iter().map(|&it| Field { target: reference(it), value: "x".into() }).collect(),
    }
}

fn code(reply: &Reply) -> Option<FaultCode> {
    reply.fault.as_ref().map(|fault| fault.code)
}

impl Bench {
    /// Three rows, whose fields the holder with the fencing number 1 knows as `e1` to `e3`.
    async fn new() -> Self {
        let (folder, driver) = (tempfile::tempdir().unwrap(), Scripted::default());
        driver.script.lock().rows = vec!["Ann", "Bob", "Cy"];
        let worker =
            Worker::new(Box::new(driver.clone()), Home::new(folder.path().into(), Jobs::default())).unwrap();
        let bench = Self { folder, driver, worker };
        assert!(bench.send(snapshot()).await.text.contains("[e3]"));
        bench
    }

    async fn send(&self, operation: Operation) -> Reply {
        self.worker.send(request(Some(1), operation)).await
    }

    fn script(&self) -> parking_lot::MutexGuard<'_, Script> {
        self.driver.script.lock()
    }

    /// Starts a tap, and holds it in the driver until the gate is notified.
    async fn stall(&self) -> (Arc<Notify>, tokio::task::JoinHandle<Reply>) {
        let (gate, worker, started) = (Arc::new(Notify::new()), self.worker.clone(), self.driver.changed());
        self.script().gate = Some(gate.clone());
        let caller = tokio::spawn(async move { worker.send(request(Some(1), tap(1))).await });
        started.await;
        (gate, caller)
    }
}

#[tokio::test]
async fn a_ref_whose_row_changed_sends_nothing_and_brings_a_fresh_snapshot() {
    let bench = Bench::new().await;
    bench.script().rows[0] = "Dee";
    let reply = bench.send(tap(1)).await;
    assert_eq!((code(&reply), reply.effect()), (Some(FaultCode::StaleRef), Effect::None));
    assert!(reply.text.contains("text \"Dee\"\n  textbox \"Note\" [e4]"), "{}", reply.text);
    assert!(bench.script().received.is_empty());
}

#[tokio::test]
async fn an_earlier_or_released_lease_cannot_act() {
    let bench = Bench::new().await;
    bench.worker.send(request(Some(2), snapshot())).await;
    assert_eq!(code(&bench.send(tap(1)).await), Some(FaultCode::LeaseExpired));
    bench.worker.send(request(Some(2), Operation::Release)).await;
    assert_eq!(code(&bench.worker.send(request(Some(2), tap(1))).await), Some(FaultCode::LeaseExpired));
    assert_eq!(code(&bench.worker.send(request(None, tap(1))).await), Some(FaultCode::HandleRequired));
    assert!(bench.script().received.is_empty());
    assert_eq!(
        bench.worker.send(request(Some(3), tap(1))).await.effect(),
        Effect::Confirmed,
        "refs outlive leases"
    );
}

#[tokio::test]
async fn a_request_that_arrives_twice_acts_once() {
    let (bench, operation) = (Bench::new().await, tap(1));
    assert!(bench.send(operation.clone()).await.landed && bench.send(operation).await.landed);
    assert_eq!(bench.script().received.len(), 1);
}

#[tokio::test]
async fn a_started_action_ends_without_its_caller_and_a_late_one_never_starts() {
    let bench = Bench::new().await;
    let (gate, caller) = bench.stall().await;
    caller.abort();
    let late = bench.worker.send(Request { timeout_ms: 20, ..request(Some(1), tap(2)) }).await;
    assert_eq!(code(&late), Some(FaultCode::DeviceBusy));
    bench.script().stops.push_back(FaultCode::ElementDisabled.because("It is.").into());
    gate.notify_one();
    bench.send(snapshot()).await;
    assert!(bench.script().stops.is_empty(), "the first tap ran to its end");
    assert_eq!(bench.script().received.len(), 1);
}

#[tokio::test]
async fn a_form_goes_on_after_a_re_render_and_says_where_it_stopped() {
    let bench = Bench::new().await;
    let refused = FaultCode::ValueRefused.because("It is read-only.");
    let stops = [Cause::TargetChanged, refused.into()].map(|cause| Stopped { fields_landed: 1, cause });
    bench.script().stops.extend(stops);
    let fault = bench.send(act(fill(&[1, 2, 3]))).await.fault.unwrap();
    assert_eq!(fault.code, FaultCode::PartialEffect);
    assert_eq!(fault.message, "Set: e1, e2. Not set: e3. Stopped by value_refused: It is read-only.");
    assert_eq!(bench.script().received, [fill(&[1, 2, 3]), fill(&[2, 3])]);
}

#[tokio::test]
async fn a_failure_to_read_after_a_landed_action_is_still_confirmed() {
    let bench = Bench::new().await;
    let (gate, caller) = bench.stall().await;
    bench.script().unreadable = true;
    gate.notify_one();
    let reply = caller.await.unwrap();
    assert_eq!((code(&reply), reply.effect()), (Some(FaultCode::SnapshotFailed), Effect::Confirmed));
}

#[tokio::test]
async fn an_onlookers_wait_does_not_hold_up_the_holder() {
    let bench = Bench::new().await;
    let wait = Operation::Wait { text: "dee".into(), gone: false, timeout_ms: 60_000 };
    let (waited, ()) = tokio::join!(bench.worker.send(request(None, wait)), async {
        assert!(bench.send(tap(1)).await.landed);
        bench.script().rows.push("Dee");
        bench.driver.changes.send_replace(());
    });
    assert!(waited.fault.is_none() && waited.text.contains("Dee"));
}

#[tokio::test]
async fn no_ref_is_given_out_again_after_a_restart() {
    let bench = Bench::new().await;
    let home = Home::new(bench.folder.path().into(), Jobs::default());
    let restarted = Worker::new(Box::new(bench.driver.clone()), home).unwrap();
    assert!(restarted.send(request(Some(2), snapshot())).await.text.contains("[e1000]"));
    assert_eq!(code(&restarted.send(request(Some(2), tap(1))).await), Some(FaultCode::StaleRef));
}
