//! One answer of the model, from the prompt to the calls that it asks for.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::stream::BoxStream;
use futures_util::{FutureExt, StreamExt};
use tapwright_core::CallId;
use tapwright_engine::{Tool, Via};
use tokio::time::timeout;

use super::{Ending, Flow, Journal, Turn};
use crate::message::{Part, Step, StopReason};
use crate::model::{Call, End, Entry, Event, Failure, FailureCode, Prompt, Thought};
use crate::prompt::{Past, Situation, offers};
use crate::stream::Chunk;
use crate::text::clipped;

/// A model that goes on past this will never stop by itself.
const MOST_ANSWER_BYTES: usize = 1024 * 1024;
const MOST_CALLS_IN_A_STEP: usize = 64;
/// For the count of tokens where a provider gives none, as when its stream is cut.
const BYTES_IN_A_TOKEN: usize = 4;

type Events = BoxStream<'static, Result<Event, Failure>>;

/// The first call of a step. Only its arguments are shown as they come, because a client cannot answer a
/// card while a call behind it is open.
struct Forming {
    provider_id: String,
    id: String,
    shown: usize,
}

fn is_plain_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '-'
}

/// Providers refuse any other name, even in the history of a call that failed.
fn plain_name(name: &str) -> String {
    let plain: String =
        name.trim().chars().take(64).map(|it| if is_plain_letter(it) { it } else { '_' }).collect();
    if plain.is_empty() { "unnamed".into() } else { plain }
}

impl<J: Journal> Turn<J> {
    /// Fills the step that has been started. It ends the turn unless there are calls to run.
    pub(super) async fn ask_model(&mut self) -> Flow {
        let end = match self.answer().await {
            Err(Ending::Failed(failure)) if failure.is_overflow => {
                self.fit = self.fit.squeezed(self.past.as_ref().map_or(0, Past::size));
                self.answer().await
            }
            other => other,
        };
        let (End { mut calls, thoughts, is_cut_off, .. }, mut forming) = end?;
        self.draft.end_prose();
        if is_cut_off || calls.len() > MOST_CALLS_IN_A_STEP {
            return Err(Ending::Stopped(StopReason::OutputLimit));
        }
        if calls.is_empty() {
            let has_said_anything = self.draft.message.parts.iter().any(|part| match part {
                Part::Text(text) => !text.trim().is_empty(),
                other => other.as_tool().is_some(),
            });
            return Err(match has_said_anything {
                true => Ending::Stopped(StopReason::Completed),
                false => {
                    FailureCode::ModelUnavailable.because("The model gave an empty answer. Try again.").into()
                }
            });
        }
        for index in 0..calls.len() {
            calls[index].id =
                forming.take().map_or_else(|| self.unused_id(&calls[index].id, &calls[..index]), |it| it.id);
            calls[index].name = plain_name(&calls[index].name);
        }
        self.queue(calls, thoughts);
        Ok(())
    }

    /// Makes `calls` those of the current step, each with its device.
    pub fn queue(&mut self, mut calls: Vec<Call>, thoughts: Vec<Thought>) {
        let mut touched = self.memory.devices.clone();
        for call in &mut calls {
            if let Some(tool) = Tool::named(&call.name) {
                self.targeting.address(tool, &mut call.input, &touched);
                touched.splice(0..0, call.input["deviceId"].as_str().map(Into::into));
            }
        }
        if let Some(step) = self.draft.message.steps.last_mut() {
            *step = Step { calls, thoughts };
        }
    }

    /// Some providers number each answer's calls from the start, and a message needs them apart.
    fn unused_id(&self, id: &str, others: &[Call]) -> String {
        let earlier = self.draft.message.steps.iter().flat_map(|step| &step.calls);
        let is_used =
            earlier.chain(others).any(|call| call.id == id) || self.draft.message.tool(id).is_some();
        let is_plain = (1..=64).contains(&id.len()) && id.chars().all(is_plain_letter);
        if is_plain && !is_used { id.to_owned() } else { CallId::generate().into() }
    }

    async fn answer(&mut self) -> Result<(End, Option<Forming>), Ending> {
        let prompt = self.prompt().await?;
        let mut forming: Option<Forming> = None;
        let end = self
            .listen(prompt, |turn, event| match event {
                Event::Text(delta) => turn.draft.write(&delta, false),
                Event::Reasoning(delta) => turn.draft.write(&delta, true),
                Event::Forming { id, name, arguments } => {
                    let first = forming.get_or_insert_with(|| {
                        let own_id = turn.unused_id(&id, &[]);
                        turn.draft.begin_call(&own_id, &plain_name(&name));
                        Forming { provider_id: id.clone(), id: own_id, shown: 0 }
                    });
                    let new =
                        arguments.get(first.shown..).filter(|new| !new.is_empty() && first.provider_id == id);
                    if let Some(input_text_delta) = new {
                        turn.draft
                            .outbox
                            .push(Chunk::ToolInputDelta { tool_call_id: &first.id, input_text_delta });
                        first.shown = arguments.len();
                    }
                }
                Event::End(_) => {}
            })
            .await?;
        Ok((end, forming))
    }

    /// Hands each event of the model's answer to `hear`, and counts what the answer cost.
    async fn listen(
        &mut self,
        prompt: Prompt,
        mut hear: impl FnMut(&mut Self, Event) + Send,
    ) -> Result<End, Ending> {
        let asked = prompt.instructions.len() + prompt.entries.iter().map(Entry::size).sum::<usize>();
        let copilot = self.copilot.clone();
        let no_model = || FailureCode::Internal.because("The server has no model.");
        let mut events = copilot.model.as_ref().ok_or_else(no_model)?.1.answer(prompt).await?;
        let (mut prose, mut arguments) = (0, 0);
        let end = loop {
            let event = match self.next_event(&mut events).await {
                Ok(Event::End(end)) => break Ok(end),
                Ok(event) => event,
                Err(ending) => break Err(ending),
            };
            match &event {
                Event::Text(delta) | Event::Reasoning(delta) => prose += delta.len(),
                Event::Forming { arguments: so_far, .. } => arguments = so_far.len().max(arguments + 1),
                Event::End(_) => {}
            }
            hear(self, event);
            if prose + arguments > MOST_ANSWER_BYTES {
                break Ok(End { is_cut_off: true, ..End::default() });
            }
        };
        // A request that the provider turned away cost nothing.
        let was_refused = matches!(end, Err(Ending::Failed(_))) && prose + arguments == 0;
        let guess = if was_refused { 0 } else { (asked + prose + arguments) / BYTES_IN_A_TOKEN };
        self.unsaved_tokens += end.as_ref().ok().and_then(|end| end.tokens).unwrap_or(guess as u64);
        end
    }

    /// Whatever has been written goes out when the model pauses, so a fast model costs few writes and a
    /// slow one is never kept waiting.
    async fn next_event(&mut self, events: &mut Events) -> Result<Event, Ending> {
        let ready = if self.draft.outbox.is_full() { None } else { events.next().now_or_never() };
        let event = match ready {
            Some(event) => event,
            None => {
                self.draft.outbox.flush().await;
                let millis = self.copilot.engine.limits().model_timeout_ms;
                let next = timeout(Duration::from_millis(millis), events.next());
                let next = self.draft.outbox.gone.run_until_cancelled(next).await;
                next.ok_or(Ending::Stopped(StopReason::Aborted))?.map_err(|_| {
                    let message = format!(
                        "The model was silent for {millis} ms. Try again, or raise --model-timeout-ms."
                    );
                    FailureCode::ModelUnavailable.because(message)
                })?
            }
        };
        Ok(event.unwrap_or_else(|| Err(Failure::cut_short()))?)
    }

    async fn prompt(&mut self) -> Result<Prompt, Ending> {
        let mut past = match self.past.take() {
            Some(past) => past,
            None => {
                self.draft.outbox.flush().await;
                self.journal.past(self.memory.summarised).await?
            }
        };
        let overflow = past.overflow(self.fit.history_chars);
        if overflow > 0 {
            self.memory.summary = self.summarise(&past, overflow).await?;
            self.memory.summarised += overflow as u64;
            past.forget(overflow);
            self.checkpoint().await?;
        }
        let mut shown = self.past.insert(past).with(&self.memory.summary, &self.draft.message, &self.fit);
        let engine = &self.copilot.engine;
        if let Some((index, frame)) =
            shown.picture.filter(|_| self.copilot.model().is_some_and(|model| model.vision))
            && let Ok((media_type, bytes)) = engine.frame(&self.caller, &frame).await
        {
            shown.entries.insert(index, Entry::Picture { media_type, base64: BASE64_STANDARD.encode(bytes) });
        }
        let situation = Situation {
            targeting: &self.targeting,
            touched: &self.memory.devices,
            mode: self.mode,
            is_run: self.caller.via == Via::Run,
            now: engine.now(),
        };
        Ok(Prompt {
            instructions: situation.instructions(self.fit.is_small),
            tools: offers(engine, &self.caller, &self.targeting, self.fit.is_small),
            entries: shown.entries,
            settled: shown.settled,
            cache_key: self.caller.person().id.to_string(),
        })
    }

    async fn summarise(&mut self, past: &Past, count: usize) -> Result<String, Ending> {
        let most_chars = (self.fit.history_chars / 4).clamp(400, 4000);
        let prompt = past.summary_prompt(count, &self.memory.summary, most_chars, &self.fit);
        let mut summary = String::new();
        let heard = self.listen(prompt, |_, event| {
            if let Event::Text(delta) = event {
                summary += &delta;
            }
        });
        match heard.await {
            // These would happen again on every turn, and the thread could never go on.
            Err(Ending::Failed(it)) if it.is_overflow || it.code == FailureCode::ModelRefused => {
                summary.clear()
            }
            other => drop(other?),
        }
        if summary.trim().is_empty() {
            summary = past.plain_summary(count, &self.memory.summary);
        }
        Ok(clipped(summary.trim(), most_chars))
    }
}
