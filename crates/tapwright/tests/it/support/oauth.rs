//! OAuth by hand, for the tests of what no real client would send.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use reqwest::{Method, Response};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::server::Server;
use super::{Api, Installation};

pub const REDIRECT: &str = "http://localhost:3000/callback";
const VERIFIER: &str = "0123456789012345678901234567890123456789012";

impl Installation {
    /// A sign-in, whose token goes as a bearer.
    pub async fn sign_in(&self, server: &Server, email: &str) -> Api {
        let link = self.print(&["login-link", "--person", email]).await;
        let opened = server
            .anonymous()
            .request(Method::GET, link.strip_prefix(&server.url).unwrap())
            .send()
            .await
            .unwrap();
        let cookie = opened.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
        let mut person = server.with_token(cookie.split_once('=').unwrap().1);
        person.cookie = cookie.into();
        person
    }
}

/// A registered client, and the browser of the person who is asked.
pub struct Flow {
    nobody: Api,
    client_id: String,
    cookie: String,
}

/// `usual`, with each of `changes` set. An empty one is left out.
fn changed<'a>(usual: &[(&'a str, &'a str)], changes: &[(&'a str, &'a str)]) -> String {
    let kept = usual.iter().filter(|(name, _)| changes.iter().all(|(other, _)| other != name));
    url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(kept.chain(changes).filter(|(_, it)| !it.is_empty()))
        .finish()
}

impl Flow {
    pub async fn register(server: &Server, name: &str, person: &Api) -> Self {
        let registration = json!({"client_name": name, "redirect_uris": [REDIRECT]});
        let client = server.anonymous().post("/api/mcp/oauth/register", registration).await.1;
        let cookie = person.cookie.clone();
        Self { nobody: server.anonymous(), client_id: client["client_id"].as_str().unwrap().into(), cookie }
    }

    fn authorize(&self, method: Method, changes: &[(&str, &str)]) -> reqwest::RequestBuilder {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(VERIFIER));
        let usual = [
            ("client_id", self.client_id.as_str()),
            ("redirect_uri", REDIRECT),
            ("response_type", "code"),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
            ("state", "a b&c"),
        ];
        self.nobody
            .request(method, &format!("/api/mcp/oauth/authorize?{}", changed(&usual, changes)))
            .header("cookie", &self.cookie)
    }

    pub async fn open(&self, changes: &[(&str, &str)]) -> Response {
        self.authorize(Method::GET, changes).send().await.unwrap()
    }

    /// Presses Allow, with `changes` to the request and `form` changed on the page.
    pub async fn allow(&self, changes: &[(&str, &str)], form: &[(&str, &str)]) -> Response {
        let page = self.open(&[]).await.text().await.unwrap();
        let token = page.split("name=\"form_token\" value=\"").nth(1).unwrap().split('"').next().unwrap();
        let body = changed(&[("form_token", token), ("decision", "allow")], form);
        self.authorize(Method::POST, changes)
            .header("content-type", "application/x-www-form-urlencoded")
            .body(body)
            .send()
            .await
            .unwrap()
    }

    pub async fn exchange(&self, code: &str, changes: &[(&str, &str)]) -> (u16, Value) {
        let usual = [
            ("grant_type", "authorization_code"),
            ("client_id", self.client_id.as_str()),
            ("code", code),
            ("code_verifier", VERIFIER),
            ("redirect_uri", REDIRECT),
        ];
        let request = self.nobody.request(Method::POST, "/api/mcp/oauth/token");
        Api::answer(
            request
                .header("content-type", "application/x-www-form-urlencoded")
                .body(changed(&usual, changes)),
        )
        .await
    }

    /// The access token of a new grant. `scope` is the checkbox's value, or empty.
    pub async fn connect(&self, scope: &str) -> String {
        let code = sent_back(&self.allow(&[], &[("scope", scope)]).await, "code");
        self.exchange(&code, &[]).await.1["access_token"].as_str().unwrap().into()
    }
}

/// A parameter of the redirect to the client.
#[track_caller]
pub fn sent_back(response: &Response, name: &str) -> String {
    assert_eq!(response.status(), 303);
    let url = url::Url::parse(response.headers()["location"].to_str().unwrap()).unwrap();
    url.query_pairs().find(|(key, _)| key == name).unwrap_or_else(|| panic!("no {name} in {url}")).1.into()
}
