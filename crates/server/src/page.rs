//! The few pages that the server draws itself: signing in, an invitation and OAuth consent. They run no
//! script, and every value in them is escaped.

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::error::ApiError;

/// It has no `form-action`, which would also block the redirects of a client's own callback.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'";

pub(crate) struct Page {
    pub status: StatusCode,
    pub title: String,
    pub body: Markup,
}

pub(crate) type PageResult<T = Response> = Result<T, Page>;

impl Page {
    pub fn new(title: impl Into<String>, body: Markup) -> Self {
        Self { status: StatusCode::OK, title: title.into(), body }
    }

    pub fn problem(status: StatusCode, title: &str, explanation: impl AsRef<str>) -> Self {
        Self {
            status,
            ..Self::new(
                title,
                html! { p role="alert" { (sentence(explanation.as_ref())) } p { a href="/" { "Go to Tapwright" } } },
            )
        }
    }
}

/// An API message, as a page shows it.
pub(crate) fn sentence(message: &str) -> String {
    let mut letters = message.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

impl<E: Into<ApiError>> From<E> for Page {
    fn from(error: E) -> Self {
        let error = error.into();
        Self::problem(error.status, "That did not work", error.message)
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { (self.title) " · Tapwright" }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body { main { header { "Tapwright" } h1 { (self.title) } (self.body) } }
            }
        };
        let headers = [
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::X_FRAME_OPTIONS, "DENY"),
            (header::REFERRER_POLICY, "same-origin"),
        ];
        (self.status, headers, Html(page.into_string())).into_response()
    }
}
