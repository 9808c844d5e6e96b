//! The sign-in page that OAuth consent leads to, sign-in links and invitations.

use axum::Form;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};
use serde::Deserialize;

use super::{by_password, enter, own_path, then_to};
use crate::App;
use crate::error::ApiError;
use crate::extract::Query;
use crate::page::{Page, PageResult, sentence};
use crate::source::Source;

#[derive(Deserialize)]
pub(super) struct Visit {
    /// The secret of a link.
    pub token: Option<String>,
    #[serde(default)]
    pub next: String,
}

#[derive(Deserialize)]
pub(super) struct Typed {
    #[serde(default)]
    email: String,
    password: String,
}

/// A form that posts to the address it is shown at, with what went wrong the last time.
fn form(title: &str, problem: Option<ApiError>, fields: Markup, below: Markup) -> Page {
    let body = html! {
        @if let Some(problem) = &problem { p role="alert" { (sentence(&problem.message)) } }
        form method="post" { (fields) }
        (below)
    };
    Page { status: problem.map_or(StatusCode::OK, |problem| problem.status), ..Page::new(title, body) }
}

fn login_form(app: &App, next: &str, email: &str, problem: Option<ApiError>) -> Page {
    let fields = html! {
        label { "Email" input name="email" value=(email) inputmode="email" autocomplete="username" required autofocus[email.is_empty()]; }
        label { "Password" input name="password" type="password" autocomplete="current-password" required autofocus[!email.is_empty()]; }
        div.buttons { button.main { "Sign in" } }
    };
    let below = html! {
        @if app.config.identity_provider.is_some() {
            p { a href=(then_to("/login/sso", next)) { "Sign in with single sign-on" } }
        }
        small { "No password? Run " code { "tapwright login-link" } " on the server, open its link in this browser, and then " a href=(own_path(app, next)) { "go on" } "." }
    };
    form("Sign in", problem, fields, below)
}

pub(super) async fn show_login(State(app): State<App>, Query(visit): Query<Visit>) -> PageResult {
    if let Some(link) = &visit.token {
        // The console explains a spent link, or lets in someone who is signed in already.
        let spent = || Redirect::to("/?link=spent").into_response();
        return Ok(app
            .auth
            .sign_in_by_link(link)
            .await?
            .map_or_else(spent, |token| enter(&app, token, &visit.next)));
    }
    Ok(login_form(&app, &visit.next, "", None).into_response())
}

pub(super) async fn log_in(
    State(app): State<App>,
    source: Source,
    Query(visit): Query<Visit>,
    Form(typed): Form<Typed>,
) -> PageResult {
    match by_password(&app, source, &typed.email, typed.password).await {
        Ok(token) => Ok(enter(&app, token, &visit.next)),
        Err(problem) => Err(login_form(&app, &visit.next, &typed.email, Some(problem))),
    }
}

fn spent_invitation() -> Page {
    Page::problem(
        StatusCode::GONE,
        "This link no longer works",
        "It was used, or has expired. Ask an admin for another",
    )
}

/// Opening an invitation does not spend it, since mail scanners open links too.
async fn invitation_form(app: &App, visit: &Visit, problem: Option<ApiError>) -> PageResult<Page> {
    let person =
        app.auth.invited(visit.token.as_deref().unwrap_or_default()).await?.ok_or_else(spent_invitation)?;
    let fields = html! {
        label { "Email" input value=(person.email) autocomplete="username" readonly; }
        label { "Password" input name="password" type="password" autocomplete="new-password" minlength="8" required autofocus; }
        small { "At least 8 characters." }
        div.buttons { button.main { "Set password and sign in" } }
    };
    Ok(form("Choose a password", problem, fields, html! {}))
}

pub(super) async fn show_invitation(State(app): State<App>, Query(visit): Query<Visit>) -> PageResult<Page> {
    invitation_form(&app, &visit, None).await
}

pub(super) async fn accept_invitation(
    State(app): State<App>,
    Query(visit): Query<Visit>,
    Form(typed): Form<Typed>,
) -> PageResult {
    match app.auth.sign_in_by_invitation(visit.token.as_deref().unwrap_or_default(), typed.password).await {
        Ok(token) => Ok(enter(&app, token.ok_or_else(spent_invitation)?, "/")),
        Err(problem) => Err(invitation_form(&app, &visit, Some(problem.into())).await?),
    }
}
