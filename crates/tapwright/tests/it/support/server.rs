//! `tapwright serve`, and HTTP calls to it.

use reqwest::{Method, RequestBuilder};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::{Answer, Installation};

pub struct Server {
    pub url: String,
    /// What it printed after the address.
    pub welcome: String,
    child: Child,
}

impl Installation {
    pub async fn serve(&self, flags: &[&str]) -> Server {
        Server::start(self.command(&["serve", "--listen", "127.0.0.1:0"]).args(flags)).await
    }

    /// A new key for the owner, or as `flags` say.
    pub async fn api(&self, server: &Server, flags: &[&str]) -> Api {
        server.with_token(&self.print(&[&["key", "create"], flags].concat()).await)
    }

    /// Adds a person, and gives a key of theirs.
    pub async fn api_of_new(&self, server: &Server, email: &str, flags: &[&str]) -> Api {
        self.print(&[&["person", "add", email], flags].concat()).await;
        self.api(server, &["--person", email]).await
    }
}

impl Server {
    pub async fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let first = lines.next_line().await.unwrap().expect("the server starts");
        let mut welcome = String::new();
        while !welcome.contains("Chat ") {
            welcome += &(lines.next_line().await.unwrap().unwrap() + "\n");
        }
        Self { url: first.strip_prefix("Listening on ").unwrap().into(), welcome, child }
    }

    pub fn with_token(&self, token: &str) -> Api {
        let client = reqwest::Client::builder()
            .tls_certs_only([])
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none());
        Api {
            client: client.build().unwrap(),
            url: self.url.clone(),
            token: token.into(),
            cookie: String::new(),
        }
    }

    pub fn anonymous(&self) -> Api {
        self.with_token("")
    }

    pub async fn stop_with(mut self, signal: Signal) -> Option<i32> {
        kill_process(Pid::from_raw(self.child.id().unwrap() as i32).unwrap(), signal).unwrap();
        self.child.wait().await.unwrap().code()
    }
}

#[derive(Clone)]
pub struct Api {
    client: reqwest::Client,
    url: String,
    pub token: String,
    /// The same token as a browser would send it, if it is a sign-in's.
    pub cookie: String,
}

impl Api {
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.url));
        if self.token.is_empty() { request } else { request.bearer_auth(&self.token) }
    }

    /// The status and the JSON body, which is null if there is none.
    pub async fn answer(request: RequestBuilder) -> (u16, Value) {
        let response = request.send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    pub async fn send(&self, method: Method, path: &str) -> (u16, Value) {
        Self::answer(self.request(method, path)).await
    }

    pub async fn get(&self, path: &str) -> (u16, Value) {
        self.send(Method::GET, path).await
    }

    pub async fn post(&self, path: &str, body: Value) -> (u16, Value) {
        Self::answer(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn tool(&self, name: &str, arguments: Value) -> Answer {
        let (status, body) = self.post(&format!("/v1/tools/{name}"), arguments).await;
        assert_eq!(status, 200, "{body}");
        let answer = Answer::parse(body["output"]["text"].as_str().unwrap());
        assert_eq!(body["isError"], answer.header["code"].is_string());
        answer
    }

    pub async fn rpc(&self, method: &str, params: Value) -> (u16, Value) {
        self.post("/api/mcp", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).await
    }
}
