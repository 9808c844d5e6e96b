//! A model behind an HTTP API, through genai. This file also makes up for what genai drops: refusals,
//! some errors within a stream, and the difference between a finished stream and a cut one.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, future};
use genai::adapter::AdapterKind;
use genai::chat::{
    CacheControl, ChatMessage, ChatOptions, ChatRequest, ChatStreamEvent, ContentPart, MessageContent,
    StopReason, StreamEnd, Tool, ToolCall, ToolResponse,
};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, Error, ModelIden, ServiceTarget};
use serde_json::{Value, json};

use super::settings::Provider;
use super::{Call, End, Entry, Event, Failure, FailureCode, Model, ModelSettings, Prompt, Thought};

pub(crate) struct Remote {
    settings: Arc<ModelSettings>,
    /// Made at first use, since loading the system's certificates would slow every start.
    client: OnceLock<Result<Client, Failure>>,
}

impl Remote {
    pub fn new(settings: ModelSettings) -> Self {
        Self { settings: Arc::new(settings), client: OnceLock::new() }
    }

    fn target(&self) -> ServiceTarget {
        let adapter = match self.settings.provider {
            Provider::Anthropic => AdapterKind::Anthropic,
            Provider::OpenAi => AdapterKind::OpenAIResp,
            Provider::Gemini => AdapterKind::Gemini,
            Provider::OpenRouter => AdapterKind::OpenRouter,
            Provider::Ollama => AdapterKind::Ollama,
            Provider::Compatible => AdapterKind::OpenAI,
        };
        ServiceTarget {
            endpoint: Endpoint::from_owned(self.settings.url.as_str()),
            auth: AuthData::from_single(self.settings.key.as_deref().unwrap_or("none")),
            model: ModelIden::new(adapter, self.settings.name.as_str()),
        }
    }

    fn options(&self, prompt: &Prompt) -> ChatOptions {
        let options = ChatOptions::default()
            .with_capture_usage(true)
            .with_capture_tool_calls(true)
            .with_capture_reasoning_content(true);
        let options = match (self.settings.provider, &self.settings.key) {
            (Provider::OpenAi, _) => options.with_prompt_cache_key(&prompt.cache_key),
            (Provider::OpenRouter, _) if self.settings.name.starts_with("anthropic/") => {
                options.with_extra_body(json!({"cache_control": {"type": "ephemeral"}}))
            }
            (Provider::Ollama, Some(key)) => {
                options.with_extra_headers(("Authorization", format!("Bearer {key}")))
            }
            _ => options,
        };
        match self.settings.context_tokens.filter(|_| self.settings.is_small()) {
            // A small model that samples picks wrong tools, and may write until its context is full.
            Some(tokens) => options.with_temperature(0.0).with_max_tokens(tokens as u32 / 4),
            None => options,
        }
    }

    fn request(&self, prompt: Prompt) -> ChatRequest {
        let mut messages = vec![ChatMessage::system(prompt.instructions)];
        let (mut unanswered, mut ids) = (VecDeque::new(), HashSet::new());
        for entry in prompt.entries {
            messages.push(match entry {
                Entry::Person(text) => ChatMessage::user(text),
                Entry::Model { text, calls, thoughts } => {
                    let mut content: MessageContent = thoughts.into_iter().map(ContentPart::from).collect();
                    content.extend((!text.trim().is_empty()).then_some(ContentPart::Text(text)));
                    for call in calls {
                        let call = wire_call(call, &mut ids);
                        unanswered.push_back(call.call_id.clone());
                        content.push(call);
                    }
                    ChatMessage::assistant(content)
                }
                Entry::Result(text) => {
                    ToolResponse::new(unanswered.pop_front().unwrap_or_default(), text).into()
                }
                // Few APIs take a picture within a tool's result.
                Entry::Picture { media_type, base64 } => ChatMessage::user(vec![
                    ContentPart::from_text("The picture that the tool took:"),
                    ContentPart::from_binary_base64(media_type, base64, None),
                ]),
            });
        }
        let tool = |offer: super::Offer| {
            Tool::new(offer.name).with_description(offer.description).with_schema(offer.schema)
        };
        let mut tools: Vec<_> = prompt.tools.into_iter().map(tool).collect();
        if self.settings.provider == Provider::Anthropic {
            for index in [0, prompt.settled, messages.len() - 1] {
                messages[index].options = Some(CacheControl::Ephemeral.into());
            }
            if let Some(last) = tools.last_mut() {
                last.cache_control = Some(CacheControl::Ephemeral);
            }
        }
        let request = ChatRequest::new(messages);
        if tools.is_empty() { request } else { request.with_tools(tools) }
    }
}

/// Providers refuse a prompt with a repeated id, or with arguments that are not an object.
fn wire_call(call: Call, ids: &mut HashSet<String>) -> ToolCall {
    let call_id = if ids.contains(&call.id) { format!("call_again_{}", ids.len()) } else { call.id };
    ids.insert(call_id.clone());
    let fn_arguments = if call.input.is_object() { call.input } else { json!({}) };
    ToolCall { call_id, fn_name: call.name, fn_arguments, thought_signatures: call.signatures }
}

impl From<Thought> for ContentPart {
    fn from(thought: Thought) -> Self {
        match thought {
            Thought::Signature(signature) => Self::ThoughtSignature(signature),
            Thought::Text(text) => Self::ReasoningContent(text),
            Thought::Opaque(data) => Self::from_custom(data, None),
        }
    }
}

#[async_trait]
impl Model for Remote {
    async fn answer(&self, prompt: Prompt) -> Result<BoxStream<'static, Result<Event, Failure>>, Failure> {
        let internal = |error: &dyn std::error::Error| {
            FailureCode::Internal.because(format!("The request to the model could not be made: {error}"))
        };
        let client = self.client.get_or_init(|| {
            let http = crate::http_client().map_err(|error| internal(&error))?;
            Client::builder().with_reqwest(http).build().map_err(|error| internal(&error))
        });
        let (settings, noticed) = (self.settings.clone(), Arc::new(OnceLock::new()));
        let options = self.options(&prompt).with_raw_frame_fn({
            let (settings, noticed) = (settings.clone(), noticed.clone());
            move |_, frame| {
                if let Some(failure) = failure_in_frame(&settings, frame.data) {
                    let _ = noticed.set(failure);
                }
            }
        });
        let client = client.as_ref().map_err(Failure::clone)?;
        let response = client.exec_chat_stream(self.target(), self.request(prompt), Some(&options)).await;
        // Only a stream that had no end is read as far as this.
        let broken_off = futures_util::stream::iter([Err(Error::Internal("the stream broke off".into()))]);
        let events =
            response.map_err(|error| internal(&error))?.stream.chain(broken_off).filter_map(move |event| {
                future::ready(match noticed.get() {
                    Some(failure) => Some(Err(failure.clone())),
                    None => event
                        .map_err(|error| failure_of(&settings, error))
                        .and_then(|it| read(&settings, it))
                        .transpose(),
                })
            });
        Ok(events.boxed())
    }
}

fn failure_in_frame(model: &ModelSettings, data: &str) -> Option<Failure> {
    // Most frames are a word of text, and are not worth parsing twice.
    let is_suspect =
        ["\"error\"", "refusal", "blockReason", "content_filter"].iter().any(|word| data.contains(word));
    let frame: Value = serde_json::from_str(is_suspect.then_some(data)?).ok()?;
    let error = [&frame["error"], &frame["response"]["error"]].into_iter().find(|error| !error.is_null());
    let is_refusal = frame["choices"][0]["delta"]["refusal"].as_str().is_some_and(|text| !text.is_empty())
        || frame["type"] == "response.refusal.delta"
        || frame["response"]["incomplete_details"]["reason"] == "content_filter"
        || frame["promptFeedback"]["blockReason"].is_string();
    error
        .map(|error| Failure::of_provider(model, None, false, error))
        .or_else(|| is_refusal.then(Failure::refusal))
}

fn failure_of(model: &ModelSettings, error: Error) -> Failure {
    match error {
        Error::HttpError { status, body, headers, .. } => {
            let body = serde_json::from_str(&body).unwrap_or_else(|_| status.to_string().into());
            Failure::of_provider(model, Some(status.as_u16()), headers.contains_key("retry-after"), &body)
        }
        Error::ChatResponse { body, .. } => Failure::of_provider(model, None, false, &body),
        Error::WebStream { error, .. } => match error.downcast::<Error>() {
            Ok(inner) => failure_of(model, *inner),
            Err(other) if other.downcast_ref().is_some_and(reqwest::Error::is_connect) => {
                Failure::unreachable(model)
            }
            Err(_) => Failure::cut_short(),
        },
        _ => Failure::cut_short(),
    }
}

fn read(model: &ModelSettings, event: ChatStreamEvent) -> Result<Option<Event>, Failure> {
    Ok(match event {
        ChatStreamEvent::Chunk(chunk) => Some(Event::Text(chunk.content)),
        ChatStreamEvent::ReasoningChunk(chunk) => Some(Event::Reasoning(chunk.content)),
        ChatStreamEvent::ToolCallChunk(chunk) => {
            let ToolCall { call_id: id, fn_name: name, fn_arguments, .. } = chunk.tool_call;
            let arguments = match fn_arguments {
                Value::String(so_far) => so_far,
                whole => whole.to_string(),
            };
            Some(Event::Forming { id, name, arguments })
        }
        ChatStreamEvent::End(end) => Some(Event::End(read_end(model, end)?)),
        // A connection that is only kept alive still counts as silence.
        ChatStreamEvent::Start | ChatStreamEvent::Heartbeat | ChatStreamEvent::ThoughtSignatureChunk(_) => {
            None
        }
    })
}

fn read_end(model: &ModelSettings, end: StreamEnd) -> Result<End, Failure> {
    const BROKEN: &[&str] = &["error", "OTHER", "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"];
    // For these three, genai reports an end whenever the connection closes.
    let needs_reason = matches!(model.provider, Provider::OpenAi | Provider::Gemini | Provider::Ollama);
    match &end.captured_stop_reason {
        Some(StopReason::ContentFilter(_)) => return Err(Failure::refusal()),
        Some(StopReason::Other(reason)) if BROKEN.contains(&reason.as_str()) => {
            return Err(Failure::cut_short());
        }
        None if needs_reason => return Err(Failure::cut_short()),
        _ => {}
    }
    let count = |usage: genai::chat::Usage| {
        let parts = usage.prompt_tokens.map(|read| read + usage.completion_tokens.unwrap_or(0));
        usage.total_tokens.or(parts)?.try_into().ok().filter(|&tokens| tokens > 0)
    };
    let mut read = End {
        tokens: end.captured_usage.and_then(count),
        is_cut_off: end.captured_stop_reason.is_some_and(|reason| reason.is_max_tokens()),
        ..End::default()
    };
    for part in end.captured_content.into_iter().flatten() {
        match part {
            ContentPart::ThoughtSignature(signature) => read.thoughts.push(Thought::Signature(signature)),
            ContentPart::ReasoningContent(text) => read.thoughts.push(Thought::Text(text)),
            ContentPart::Custom(custom) => read.thoughts.push(Thought::Opaque(custom.data)),
            ContentPart::ToolCall(call) => {
                let is_empty = call.fn_arguments.is_null()
                    || call.fn_arguments.as_str().is_some_and(|it| it.trim().is_empty());
                let input = if is_empty { json!({}) } else { call.fn_arguments };
                read.calls.push(Call {
                    id: call.call_id,
                    name: call.fn_name,
                    input,
                    signatures: call.thought_signatures,
                });
            }
            _ => {}
        }
    }
    // Reasoning models behind the OpenAI-style APIs ask for their reasoning back as plain text.
    if matches!(model.provider, Provider::OpenRouter | Provider::Compatible) {
        read.thoughts.extend(end.captured_reasoning_content.map(Thought::Text));
    }
    Ok(read)
}
