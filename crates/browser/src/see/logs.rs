//! The answers of `read_logs`.

use std::fmt::Write;

use serde_json::{Value, json};
use tapwright_core::FaultCode;
use tapwright_device::LogSource;
use tapwright_screen::quoted;

use crate::chromium::cdp::{Reply, text};
use crate::chromium::logs::Request;
use crate::chromium::state::Id;
use crate::visit::{Halt, Visit};

const CLOSING_BYTES: usize = 64;
/// Under the length at which a quoted line is cut.
const LINE_CHARS: usize = 800;

fn request_line(request: &Request) -> String {
    let what = quoted(&format!("{} {}", request.method, request.url));
    let mut line = format!("request {what} id=\"r{}\" type={}", request.number, quoted(&request.kind));
    line.extend(request.status.map(|status| format!(" status={status}")));
    line.extend(request.error.as_ref().map(|error| format!(" error={}", quoted(error))));
    line.extend(request.ended.map(|ended| format!(" ms={}", (ended - request.at).as_millis())));
    line + if request.ended.is_none() && request.status.is_none() { " pending\n" } else { "\n" }
}

fn write_section(out: &mut String, title: &str, text: &str, budget: usize) {
    let end = out.len() + budget.saturating_sub(CLOSING_BYTES);
    let _ = writeln!(out, "{title}");
    let mut rest = text;
    while !rest.is_empty() {
        let most = rest.floor_char_boundary(LINE_CHARS.min(budget / 4).max(4));
        let length = rest[..most].find('\n').map_or(most, |at| at + 1);
        let line = quoted(rest[..length].trim_end_matches(['\r', '\n']));
        if out.len() + line.len() > end {
            let _ = writeln!(out, "  … {} more bytes", rest.len());
            return;
        }
        let _ = writeln!(out, "  {line}");
        rest = &rest[length..];
    }
}

impl Visit {
    /// The tab's newest entries that fit, oldest first.
    pub(super) fn logs(&self, source: Option<LogSource>, find: Option<&str>, budget: usize) -> String {
        let state = self.link.state.lock();
        let wanted = |tab: &Id, from| *tab == self.tab && source.is_none_or(|source| source == from);
        let messages = state.logs.messages.iter().filter(|it| wanted(&it.tab, LogSource::Console));
        let requests = state.logs.requests.iter().filter(|it| wanted(&it.tab, LogSource::Network));
        let mut entries: Vec<_> = messages
            .map(|it| (it.at, format!("console {} level={}\n", quoted(&it.text), quoted(&it.level))))
            .chain(requests.map(|it| (it.at, request_line(it))))
            .collect();
        let find = find.unwrap_or_default().trim().to_lowercase();
        entries.retain(|(_, line)| line.to_lowercase().contains(&find));
        entries.sort_by_key(|(at, _)| *at);
        let mut room = budget.saturating_sub(CLOSING_BYTES);
        let mut fits = |line: &String| room.checked_sub(line.len()).inspect(|left| room = *left).is_some();
        let older = entries.len() - entries.iter().rev().take_while(|(_, line)| fits(line)).count();
        let heading = match older {
            0 if entries.is_empty() => "… no entries\n".to_owned(),
            0 => String::new(),
            _ => format!("… {older} older entries left out: narrow with find\n"),
        };
        entries[older..].iter().fold(heading, |out, (_, line)| out + line)
    }

    /// One request with its headers and bodies.
    pub(super) async fn request(&self, name: &str, budget: usize) -> Result<String, Halt> {
        let number = name.trim().trim_start_matches(['r', 'R']).parse::<u64>().ok();
        let (mut out, headers, sent, received) = {
            let state = self.link.state.lock();
            let request =
                state.logs.requests.iter().find(|it| Some(it.number) == number).ok_or_else(|| {
                    let message =
                        format!("No recent request is {}. Call read_logs for their ids.", quoted(name));
                    Halt::Refused(FaultCode::ToolFailed.because(message))
                })?;
            // A redirect's next request takes over its id, and so its bodies.
            let is_last =
                !state.logs.requests.iter().any(|it| it.id == request.id && it.number > request.number);
            let ask = |method| self.link.cdp.send(&request.session, method, json!({"requestId": request.id}));
            let sent = request.has_body.then(|| is_last.then(|| ask("Network.getRequestPostData")));
            (
                request_line(request),
                request.headers.clone(),
                sent,
                is_last.then(|| ask("Network.getResponseBody")),
            )
        };
        let mut sections = vec![("request headers", headers[0].clone())];
        if let Some(sent) = sent {
            sections.push(("request body", self.body(sent, "postData").await?));
        }
        sections.extend([
            ("response headers", headers[1].clone()),
            ("response body", self.body(received, "body").await?),
        ]);
        for (done, (title, text)) in sections.iter().enumerate() {
            let share = budget.saturating_sub(out.len()) / (sections.len() - done);
            write_section(&mut out, title, &self.link.state.lock().logs.redacted(text), share);
        }
        Ok(out)
    }

    async fn body(&self, reply: Option<Reply>, field: &str) -> Result<String, Halt> {
        const NOT_KEPT: &str = "(the browser does not have it)";
        let Some(reply) = reply else { return Ok(NOT_KEPT.into()) };
        match self.answer::<Value>(reply, None).await {
            Ok(body) if body["base64Encoded"] == true => Ok("(binary data)".into()),
            Ok(body) => Ok(text(&body[field]).into()),
            Err(Halt::Failed(_)) => Ok(NOT_KEPT.into()),
            Err(halt) => Err(halt),
        }
    }
}
