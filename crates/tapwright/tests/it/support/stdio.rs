//! `tapwright mcp`, a line at a time.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use super::{Answer, Installation, PATIENCE};

pub struct StdioClient {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Installation {
    pub fn mcp(&self, flags: &[&str]) -> StdioClient {
        let mut child = self.command(&["mcp"]).args(flags).spawn().unwrap();
        StdioClient { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }
}

impl StdioClient {
    pub async fn exchange(&mut self, line: &str) -> Value {
        self.child.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).await.unwrap();
        let answer = tokio::time::timeout(PATIENCE, self.lines.next_line()).await.expect("it answers");
        serde_json::from_str(&answer.unwrap().unwrap()).unwrap()
    }

    pub async fn rpc(&mut self, method: &str, params: Value) -> Value {
        self.exchange(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string())
            .await
    }

    pub async fn tool(&mut self, name: &str, arguments: Value) -> Answer {
        let answer = self.rpc("tools/call", json!({"name": name, "arguments": arguments})).await;
        Answer::parse(answer["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer}")))
    }
}
