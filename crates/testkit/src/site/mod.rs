//! A web site on loopback that serves what a test gives it, and keeps its own record of what its pages
//! did. A test's verdict comes from that record, never from Tapwright's answer.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

/// `note(text)` returns only once the site has the text, so a record is never late.
const PREAMBLE: &str = "<!doctype html><meta charset=utf-8><script nonce=site>{
    const { open, send } = XMLHttpRequest.prototype, Request = XMLHttpRequest, { apply } = Reflect;
    window.note = (text) => {
        const request = new Request();
        apply(open, request, ['POST', '/note', false]);
        apply(send, request, [`${text}`]);
    };
}</script>";

/// What the site answers at one path.
#[derive(Clone, Debug)]
pub struct Resource {
    status: StatusCode,
    headers: Vec<(String, String)>,
    body: Bytes,
    delay: Duration,
}

impl Resource {
    pub fn new(media_type: &str, body: impl Into<Bytes>) -> Self {
        let headers = vec![("content-type".into(), media_type.into())];
        Self { status: StatusCode::OK, headers, body: body.into(), delay: Duration::ZERO }
    }

    /// A page whose scripts can call `note`.
    pub fn page(html: &str) -> Self {
        Self::new("text/html", format!("{PREAMBLE}{html}"))
    }

    #[must_use]
    pub fn status(self, status: u16) -> Self {
        Self { status: StatusCode::from_u16(status).expect("a status has three digits"), ..self }
    }

    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    #[must_use]
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

/// One request that the site got.
#[derive(Clone, Debug)]
pub struct Received {
    pub method: Method,
    pub uri: Uri,
    pub cookies: String,
    pub body: String,
}

#[derive(Default)]
struct Contents {
    resources: HashMap<String, Resource>,
    received: Vec<Received>,
}

/// Serves until it is dropped.
pub struct Site {
    port: u16,
    contents: Arc<Mutex<Contents>>,
    serving: JoinHandle<()>,
}

impl Site {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("loopback has a free port");
        let port = listener.local_addr().expect("the listener is bound").port();
        let contents = Arc::<Mutex<Contents>>::default();
        let app =
            Router::new().fallback(answer).layer(DefaultBodyLimit::disable()).with_state(contents.clone());
        let serving = tokio::spawn(async { axum::serve(listener, app).await.expect("the site serves") });
        let site = Self { port, contents, serving };
        site.serve("/note", Resource::new("text/plain", ""));
        site
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The same resource under a name that a browser takes for another site.
    pub fn cross_site_url(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    /// Serves `resource` at `path`, for any method and query, and returns its address.
    pub fn serve(&self, path: &str, resource: Resource) -> String {
        self.contents.lock().resources.insert(path.into(), resource);
        self.url(path)
    }

    pub fn page(&self, path: &str, html: &str) -> String {
        self.serve(path, Resource::page(html))
    }

    /// The requests for `path` so far.
    pub fn received(&self, path: &str) -> Vec<Received> {
        self.contents.lock().received.iter().filter(|request| request.uri.path() == path).cloned().collect()
    }

    /// What the pages have noted since this was last called.
    pub fn take_notes(&self) -> Vec<String> {
        let received = &mut self.contents.lock().received;
        received.extract_if(.., |request| request.uri.path() == "/note").map(|request| request.body).collect()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.serving.abort();
    }
}

async fn answer(
    State(contents): State<Arc<Mutex<Contents>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let resource = contents.lock().resources.get(uri.path()).cloned();
    let cookies =
        headers.get(header::COOKIE).and_then(|value| value.to_str().ok()).unwrap_or_default().into();
    contents.lock().received.push(Received {
        method,
        uri,
        cookies,
        body: String::from_utf8_lossy(&body).into(),
    });
    let resource = resource.unwrap_or_else(|| Resource::page("Not found").status(404));
    if !resource.delay.is_zero() {
        tokio::time::sleep(resource.delay).await;
    }
    (resource.status, AppendHeaders(resource.headers), axum::body::Body::from(resource.body)).into_response()
}
