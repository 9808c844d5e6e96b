//! Reads each frame of a tab, and joins them into one screen.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use serde::Serialize;
use serde_json::{Value, json};
use tapwright_screen::{Key, Node, Screen, States};
use tokio::time::timeout;

use super::reading::{Look, Reading};
use crate::chromium::cdp::text;
use crate::chromium::state::{Id, State, World};
use crate::visit::{Halt, Visit};

/// A page can embed itself.
const MOST_NESTING: usize = 6;
/// A frame in another process, such as an advertisement, must not hold up the page around it.
const FRAME_PATIENCE: Duration = Duration::from_secs(2);
/// Past this, asking the browser whether it has restyled is cheaper than asking every element.
const LONG_PAGE_LINES: usize = 1000;
const NEW_FRAME_WORK_MS: u64 = 500;

/// How long a document may take to come to rest before it is read.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Patience {
    pub work_ms: u64,
    pub load_ms: u64,
    pub resume: bool,
}

fn clipped(
    ranges: &[Range<usize>],
    to: Range<usize>,
    new_start: usize,
) -> impl Iterator<Item = Range<usize>> {
    let parts = ranges.iter().map(move |range| range.start.max(to.start)..range.end.min(to.end));
    parts
        .filter(|part| !part.is_empty())
        .map(move |part| part.start - to.start + new_start..part.end - to.start + new_start)
}

/// Puts each frame's nodes, less its root, under the node of its element.
fn joined(outer: &Reading, inner: Vec<Option<Reading>>) -> Reading {
    let (mut nodes, mut in_view, mut next) = (Vec::new(), Vec::new(), 0);
    for (&at, inner) in outer.frames.iter().zip(inner) {
        in_view.extend(clipped(&outer.in_view, next..at + 1, nodes.len()));
        nodes.extend_from_slice(&outer.nodes[next..at]);
        next = at + 1;
        let mut element = outer.nodes[at].clone();
        let Some(inner) = inner else {
            element.states |= States::BUSY;
            nodes.push(element);
            continue;
        };
        if element.name.is_empty() {
            element.name = inner.nodes[0].name.clone();
        }
        if inner.nodes[0].is(States::SCROLLABLE) {
            element.states |= States::SCROLLABLE | States::TARGET;
        }
        let depth = element.depth;
        nodes.push(element);
        if outer.in_view.iter().any(|range| range.contains(&at)) {
            in_view.extend(clipped(&inner.in_view, 1..inner.nodes.len(), nodes.len()));
        }
        nodes.extend(inner.nodes[1..].iter().map(|node| Node { depth: node.depth + depth, ..node.clone() }));
    }
    in_view.extend(clipped(&outer.in_view, next..outer.nodes.len(), nodes.len()));
    nodes.extend_from_slice(&outer.nodes[next..]);
    Reading { nodes: Arc::new(nodes), in_view, ..Reading::default() }
}

/// With several tabs, the page's line says which this is and lists the others.
fn name_tabs(state: &State, shown: &str, nodes: &mut Arc<Vec<Node>>) {
    let Some(tab) = state.tab(shown).filter(|_| state.tabs.len() > 1) else { return };
    let others = state.list_tabs(shown);
    Arc::make_mut(nodes)[0].attributes.extend([("tab", tab.name.as_str().into()), ("others", others.into())]);
}

impl Visit {
    /// The screen, and whether the page had come to rest.
    pub async fn observe(&self, patience: Option<Patience>) -> Result<(Screen, bool), Halt> {
        loop {
            let world = self.main_world().await?;
            let (mut reading, settled) = match self.read_tree(&world, patience, 0).await {
                Err(Halt::Changed) => continue,
                read => read?,
            };
            let state = self.link.state.lock();
            name_tabs(&state, &self.tab, &mut reading.nodes);
            let document = u64::from(state.run) << 32 | u64::from(world.serial);
            let read_at = std::time::Instant::now();
            return Ok((
                Screen { document, nodes: reading.nodes, in_view: reading.in_view, read_at },
                settled,
            ));
        }
    }

    fn read_tree<'a>(
        &'a self,
        world: &'a World,
        patience: Option<Patience>,
        nesting: usize,
    ) -> BoxFuture<'a, Result<(Reading, bool), Halt>> {
        Box::pin(async move {
            let (reading, settled) = self.read(world, patience).await?;
            if reading.frames.is_empty() || nesting == MOST_NESTING {
                return Ok((reading, settled));
            }
            self.find_owners(world).await;
            let read_inner =
                |&at: &usize| self.read_inner(world, reading.nodes[at].key, patience, nesting + 1);
            let inner = join_all(reading.frames.iter().map(read_inner)).await;
            self.check()?;
            Ok((joined(&reading, inner), settled))
        })
    }

    /// Nothing for a frame that is between documents or does not answer.
    async fn read_inner(
        &self,
        outer: &World,
        owner: Key,
        patience: Option<Patience>,
        nesting: usize,
    ) -> Option<Reading> {
        let (world, is_new) = {
            let state = self.link.state.lock();
            let frame = state.frames.values().find(|frame| frame.owner == Some(owner) && !frame.stalled)?;
            (frame.world.clone()?, frame.reading.is_none())
        };
        let brief = Patience { work_ms: NEW_FRAME_WORK_MS, load_ms: NEW_FRAME_WORK_MS, resume: false };
        let reading = self.read_tree(&world, patience.filter(|_| is_new).map(|_| brief), nesting);
        if world.session == outer.session {
            return Some(reading.await.ok()?.0);
        }
        let read = timeout(FRAME_PATIENCE, reading).await;
        if read.is_err() {
            self.skip_until_it_answers(&world);
        }
        Some(read.ok()?.ok()?.0)
    }

    fn skip_until_it_answers(&self, world: &World) {
        let ping = self.link.cdp.ping(&world.session);
        let (link, id) = (self.link.clone(), world.frame.clone());
        let mark = move |stalled| link.state.lock().frames.get_mut(&id).map(|frame| frame.stalled = stalled);
        mark(true);
        tokio::spawn(async move {
            let _ = ping.await;
            mark(false);
        });
    }

    /// Learns which element holds each of a document's frames.
    async fn find_owners(&self, world: &World) {
        let unplaced: Vec<Id> = {
            let state = self.link.state.lock();
            let children =
                state.frames.iter().filter(|(_, frame)| frame.parent.as_ref() == Some(&world.frame));
            children.filter(|(_, frame)| frame.owner.is_none()).map(|(id, _)| id.clone()).collect()
        };
        let place = async |id: &Id| {
            let owner = self.ask_in(world, "DOM.getFrameOwner", json!({"frameId": &**id})).await.ok()?;
            let key =
                self.call_with_node(world, "keyOf", &owner["backendNodeId"]).await.ok()?["value"].as_u64()?;
            self.link.state.lock().frames.get_mut(id)?.owner = Some(world.key(key as u32));
            Some(())
        };
        join_all(unplaced.iter().map(place)).await;
    }

    async fn read(&self, world: &World, mut patience: Option<Patience>) -> Result<(Reading, bool), Halt> {
        let (mut old, request) = {
            let state = self.link.state.lock();
            let frame = state.frames.get(&world.frame).ok_or(Halt::Changed)?;
            (frame.reading.clone().unwrap_or_default(), frame.request.clone())
        };
        let mut settled = true;
        loop {
            let mut counts = None;
            if old.nodes.len() > LONG_PAGE_LINES {
                if let Some(patience) = patience.take() {
                    settled &= self.call::<bool>(world, "settle", json!(patience)).await?;
                }
                counts = self.style_and_layout_counts(world).await?;
            }
            let restyled = counts.is_none() || counts != old.counts;
            let given = json!({"have": old.version, "restyled": restyled, "patience": patience.take()});
            let look: Look = self.call(world, "look", given).await?;

            settled &= look.settled;
            let (is_due, was_parsed) = (!old.searched && !look.loading, look.parsed);
            let reading = old.after(look, world, |url| self.link.state.lock().logs.redacted(url));
            old = reading.ok_or_else(|| Halt::Failed("the page's lines are out of step".into()))?;
            (old.searched, old.counts) = (old.searched || is_due, counts);
            let may_hide_roots =
                was_parsed || is_due && self.declares_closed_roots(world, request.as_deref()).await;
            if !(may_hide_roots && self.reveal_closed_roots(world).await?) {
                break;
            }
        }
        let mut state = self.link.state.lock();
        let frame = state.frames.get_mut(&world.frame).filter(|frame| frame.world.as_ref() == Some(world));
        frame.ok_or(Halt::Changed)?.reading = Some(old.clone());
        Ok((old, settled))
    }

    /// While these stand still, no element can have appeared or vanished without a mutation.
    async fn style_and_layout_counts(&self, world: &World) -> Result<Option<[u64; 2]>, Halt> {
        self.link.cdp.post(&world.session, "Performance.enable", json!({}));
        // The metrics are answered out of turn, so they cannot be pipelined behind this.
        self.call::<()>(world, "layOut", Value::Null).await?;
        let answer = self.ask_in(world, "Performance.getMetrics", json!({})).await?;
        let count = |name: &str| {
            Some(answer["metrics"].as_array()?.iter().find(|it| it["name"] == name)?["value"].as_f64()? as u64)
        };
        Ok(count("RecalcStyleCount").zip(count("LayoutCount")).map(Into::into))
    }

    /// The hooks see every shadow root that a script attaches, but none that markup declares.
    async fn declares_closed_roots(&self, world: &World, request: Option<&str>) -> bool {
        let Some(request) = request else { return false };
        let search = json!({"requestId": request, "query": "shadowrootmode\\W*closed", "isRegex": true});
        let found = self.answer::<Value>(
            self.link.cdp.send(&world.session, "Network.searchInResponseBody", search),
            None,
        );
        !found.await.is_ok_and(|found| found["result"] == json!([]))
    }

    async fn reveal_closed_roots(&self, world: &World) -> Result<bool, Halt> {
        let tree = self.ask_in(world, "DOMSnapshot.captureSnapshot", json!({"computedStyles": []})).await?;
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let index = |value: &Value| value.as_u64().unwrap_or(u64::MAX) as usize;
        let string = |at: &Value| text(&tree["strings"][index(at)]).to_owned();
        let documents = tree["documents"].as_array().into_iter().flatten();
        let mut reveals = Vec::new();
        for nodes in documents.filter(|it| string(&it["frameId"]) == *world.frame).map(|it| &it["nodes"]) {
            let shadowed = list(&nodes["shadowRootType"]["index"])
                .into_iter()
                .zip(list(&nodes["shadowRootType"]["value"]));
            let closed = shadowed.filter(|(_, mode)| string(mode) == "closed");
            reveals.extend(closed.map(|(at, _)| {
                self.call_with_node(world, "addRootsAround", &nodes["backendNodeId"][index(&at)])
            }));
        }
        Ok(!join_all(reveals).await.is_empty())
    }
}
