//! An answer as each provider streams it. Every answer costs 100 tokens to read and 20 to write, numbers
//! its calls from 0, and signs its reasoning with [`SIGNATURE`].

use serde_json::{Value, json};

use super::script::{Answer, Call, Ending};

const SIGNATURE: &str = "signed-reasoning";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wire {
    Completions,
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

/// The frames of an answer, and those that end it.
type Frames = (Vec<Value>, Vec<Value>);

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(' ')
}

impl Call {
    /// The text of the arguments, in two pieces.
    fn halves(&self) -> [String; 2] {
        let mut first = self.input.as_str().map_or_else(|| self.input.to_string(), Into::into);
        let second = first.split_off(first.floor_char_boundary(first.len() / 2));
        [first, second]
    }
}

impl Answer {
    fn reason<'a>(&self, [stop, calls, length, refusal]: [&'a str; 4]) -> &'a str {
        match self.ending {
            Ending::Length => length,
            Ending::Refusal => refusal,
            _ if self.calls.is_empty() => stop,
            _ => calls,
        }
    }
}

impl Wire {
    pub fn at(path: &str) -> Option<Self> {
        let endings = [
            ("/chat/completions", Self::Completions),
            ("/responses", Self::Responses),
            ("/messages", Self::Anthropic),
            (":streamGenerateContent", Self::Gemini),
            ("/api/chat", Self::Ollama),
        ];
        endings.into_iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, wire)| wire)
    }

    pub fn media_type(self) -> &'static str {
        if self == Self::Ollama { "application/x-ndjson" } else { "text/event-stream" }
    }

    pub fn frames(self, answer: &Answer) -> Vec<String> {
        let (mut frames, ending) = match self {
            Self::Completions => completions(answer),
            Self::Responses => responses(answer),
            Self::Anthropic => anthropic(answer),
            Self::Gemini => gemini(answer),
            Self::Ollama => ollama(answer),
        };
        match (&answer.last_frame, answer.ending) {
            (Some(last), _) => frames.push(last.clone()),
            (None, Ending::Cut | Ending::Silence) => {}
            (None, _) => frames.extend(ending),
        }
        let write = |frame: Value| match (self, frame["type"].as_str(), frame.as_str()) {
            (Self::Ollama, ..) => format!("{frame}\n"),
            (_, Some(event), _) => format!("event: {event}\ndata: {frame}\n\n"),
            (_, _, Some(bare)) => format!("data: {bare}\n\n"),
            _ => format!("data: {frame}\n\n"),
        };
        frames.into_iter().map(write).collect()
    }
}

fn completions(answer: &Answer) -> Frames {
    let chunk = |choices: Value| json!({"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": choices});
    let delta = |delta: Value| chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]));
    let mut frames = vec![delta(json!({"role": "assistant", "content": null}))];
    frames.extend(words(&answer.reasoning).map(|word| delta(json!({"reasoning_content": word}))));
    frames.extend(words(&answer.text).map(|word| delta(json!({"content": word}))));
    for (index, call) in answer.calls.iter().enumerate() {
        let ([first, second], id) = (call.halves(), format!("call_{index}"));
        let opening = json!({"index": index, "id": id, "type": "function", "function": {"name": call.name, "arguments": first}});
        let pieces = [opening, json!({"index": index, "function": {"arguments": second}})];
        frames.extend(pieces.map(|piece| delta(json!({"tool_calls": [piece]}))));
    }
    let reason = answer.reason(["stop", "tool_calls", "length", "content_filter"]);
    let mut usage = chunk(json!([]));
    usage["usage"] = json!({"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120});
    (frames, vec![chunk(json!([{"index": 0, "delta": {}, "finish_reason": reason}])), usage, "[DONE]".into()])
}

fn responses(answer: &Answer) -> Frames {
    let event = |kind: &str, index: usize, field: &str, value: Value| json!({"type": format!("response.{kind}"), "output_index": index, field: value});
    let mut frames = vec![json!({"type": "response.created", "response": {"id": "resp_1"}})];
    frames.extend(
        words(&answer.reasoning).map(|word| event("reasoning_summary_text.delta", 0, "delta", word.into())),
    );
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE});
    frames.extend((!answer.reasoning.is_empty()).then(|| event("output_item.done", 0, "item", reasoning)));
    frames.extend(words(&answer.text).map(|word| event("output_text.delta", 1, "delta", word.into())));
    for (index, call) in answer.calls.iter().enumerate() {
        let mut item = json!({"type": "function_call", "call_id": format!("call_{index}"), "name": call.name, "arguments": ""});
        frames.push(event("output_item.added", index + 2, "item", item.clone()));
        frames.extend(
            call.halves().map(|half| event("function_call_arguments.delta", index + 2, "delta", half.into())),
        );
        item["arguments"] = call.halves().concat().into();
        frames.push(event("output_item.done", index + 2, "item", item));
    }
    let status = answer.reason(["completed", "completed", "incomplete", "incomplete"]);
    let reason = answer.reason(["", "", "max_output_tokens", "content_filter"]);
    let response = json!({
        "id": "resp_1", "status": status, "model": "scripted", "output": [], "error": null,
        "incomplete_details": (!reason.is_empty()).then(|| json!({"reason": reason})),
        "usage": {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120},
    });
    (frames, vec![json!({"type": format!("response.{status}"), "response": response})])
}

fn anthropic(answer: &Answer) -> Frames {
    let mut blocks: Vec<(Value, Vec<Value>)> = Vec::new();
    if !answer.reasoning.is_empty() {
        let deltas = words(&answer.reasoning).map(|word| json!({"type": "thinking_delta", "thinking": word}));
        let signed = deltas.chain([json!({"type": "signature_delta", "signature": SIGNATURE})]);
        blocks.push((json!({"type": "thinking", "thinking": ""}), signed.collect()));
    }
    if !answer.text.is_empty() {
        let deltas = words(&answer.text).map(|word| json!({"type": "text_delta", "text": word}));
        blocks.push((json!({"type": "text", "text": ""}), deltas.collect()));
    }
    for (index, call) in answer.calls.iter().enumerate() {
        let deltas = call.halves().map(|half| json!({"type": "input_json_delta", "partial_json": half}));
        blocks.push((
            json!({"type": "tool_use", "id": format!("toolu_{index}"), "name": call.name, "input": {}}),
            deltas.into(),
        ));
    }
    let message = json!({"id": "msg_1", "role": "assistant", "content": [], "usage": {"input_tokens": 100, "output_tokens": 1}});
    let mut frames = vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        frames.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        frames.extend(
            deltas
                .into_iter()
                .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
        );
        frames.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = answer.reason(["end_turn", "tool_use", "max_tokens", "refusal"]);
    let last =
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 20}});
    (frames, vec![last, json!({"type": "message_stop"})])
}

fn gemini(answer: &Answer) -> Frames {
    let frame =
        |part: Value| json!({"candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}}]});
    let mut frames: Vec<_> =
        words(&answer.reasoning).map(|word| frame(json!({"text": word, "thought": true}))).collect();
    frames.extend(words(&answer.text).map(|word| frame(json!({"text": word}))));
    for (index, call) in answer.calls.iter().enumerate() {
        let mut part = json!({"functionCall": {"name": call.name, "args": call.input}});
        if index == 0 {
            part["thoughtSignature"] = SIGNATURE.into();
        }
        frames.push(frame(part));
    }
    let mut last = frame(json!({"text": ""}));
    last["candidates"][0]["finishReason"] = answer.reason(["STOP", "STOP", "MAX_TOKENS", "SAFETY"]).into();
    last["usageMetadata"] =
        json!({"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120});
    (frames, vec![last])
}

fn ollama(answer: &Answer) -> Frames {
    let frame = |field: &str, value: Value| json!({"model": "scripted", "message": {"role": "assistant", field: value}, "done": false});
    let mut frames: Vec<_> = words(&answer.reasoning).map(|word| frame("thinking", word.into())).collect();
    frames.extend(words(&answer.text).map(|word| frame("content", word.into())));
    frames.extend(
        answer
            .calls
            .iter()
            .map(|it| frame("tool_calls", json!([{"function": {"name": it.name, "arguments": it.input}}]))),
    );
    let reason = answer.reason(["stop", "stop", "length", "stop"]);
    let message = json!({"role": "assistant", "content": ""});
    (
        frames,
        vec![
            json!({"message": message, "done": true, "done_reason": reason, "prompt_eval_count": 100, "eval_count": 20}),
        ],
    )
}
