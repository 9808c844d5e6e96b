//! What the chat prints and reads. Text from a model or a screen is stripped of control characters, which
//! could otherwise redraw a card.

use std::io::{IsTerminal, Write, stderr, stdin, stdout};

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader, Lines, Stdin};

pub(super) struct Terminal {
    input: Lines<BufReader<Stdin>>,
    is_mid_line: bool,
}

fn harmless(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), "")
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A line that is no part of the conversation.
pub(super) fn note(line: &str) {
    let _ = writeln!(stderr(), "{}", harmless(line));
}

impl Terminal {
    pub fn new() -> Self {
        Self { input: BufReader::new(tokio::io::stdin()).lines(), is_mid_line: false }
    }

    pub fn is_interactive(&self) -> bool {
        stdin().is_terminal()
    }

    /// A reader such as `head` may close the pipe early, which does not change what the turn does.
    pub fn write(&mut self, prose: &str) {
        let _ = stdout().write_all(harmless(prose).as_bytes()).and_then(|()| stdout().flush());
        self.is_mid_line = prose.chars().next_back().map_or(self.is_mid_line, |last| last != '\n');
    }

    pub fn end_line(&mut self) {
        if self.is_mid_line {
            self.write("\n");
        }
    }

    pub fn line(&mut self, line: &str) {
        self.end_line();
        self.write(&format!("{line}\n"));
    }

    pub fn call(&mut self, tool: &str, input: &Value) {
        self.line(&format!("→ {tool} {input}"));
    }

    /// From a tool's part or its chunk, whose fields have the same names.
    pub fn outcome(&mut self, of: &Value) {
        let line = match (of["output"]["summary"].as_str(), of["errorText"].as_str()) {
            (Some(summary), _) => format!("  ✓ {summary}"),
            (_, Some(error)) => {
                let header: Value =
                    serde_json::from_str(error.lines().next().unwrap_or_default()).unwrap_or_default();
                format!("  ✗ {} (effect: {})", text(&header["message"]), text(&header["effect"]))
            }
            _ if of["state"] == "approval-requested" => "  ? waits for your answer".into(),
            _ => "  ✗ not run".into(),
        };
        self.line(&line);
    }

    /// None at the end of the input, or on Ctrl-C.
    pub async fn read_line(&mut self, prompt: &str) -> Option<String> {
        self.end_line();
        if self.is_interactive() {
            let _ = write!(stderr(), "{prompt}");
        }
        tokio::select! {
            line = self.input.next_line() => Some(line.ok()??.trim().to_owned()),
            _ = tokio::signal::ctrl_c() => None,
        }
    }

    /// Shows a card. None if nobody answers.
    pub async fn agree(&mut self, card: &Value) -> Option<bool> {
        self.line(&format!("? {}", text(&card["prompt"])));
        if let Some(summary) = card["summary"].as_str() {
            self.line(&format!("  {summary}"));
        }
        loop {
            match self.read_line("  y or n: ").await?.to_lowercase().as_str() {
                "y" | "yes" => return Some(true),
                "n" | "no" => return Some(false),
                _ => note("Answer y or n."),
            }
        }
    }

    /// Gives the id of the device that was picked, by its number or its id.
    pub async fn pick(&mut self, devices: &[Value]) -> Option<String> {
        self.line("? Which device?");
        for (device, number) in devices.iter().zip(1..) {
            self.line(&format!("  {number}. {} ({})", text(&device["label"]), text(&device["id"])));
        }
        loop {
            let answer = self.read_line("  number: ").await?;
            let mut ids = devices.iter().map(|device| text(&device["id"])).zip(1..);
            match ids.find(|(id, number)| answer.eq_ignore_ascii_case(id) || answer == number.to_string()) {
                Some((id, _)) => return Some(id.to_owned()),
                None => note("Answer with a number from the list."),
            }
        }
    }
}
